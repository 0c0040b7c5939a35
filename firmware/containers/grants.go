// Package containers gives a container its secrets, its certificate and its volume, if it is the one that the tenant
// named. podman and systemd do the running.
package containers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/syslog"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

const (
	// Program is the early userspace's program, under the name by which it runs Main.
	Program = "/run/initramfs/bolted-container"
	// Folder is in the member's memory, and only root may enter it. Each container is shown one folder in it.
	Folder Store = "/run/bolted/containers"
	// Volumes has the mount of each container's volume. Only root may enter it either.
	Volumes = "/run/bolted-containers"
	// Owners is the first of the user ids that containers have on the member. No account has one.
	Owners = 1 << 30

	unitName = "bolted-container@"
	unit     = `[Unit]
Description=Bolted container %i
After=local-fs.target
StartLimitIntervalSec=0
[Service]
ExecStart=` + Program + ` run %i
ExecStopPost=-podman rm --force --ignore --time=0 bolted-%i
KillMode=mixed
Delegate=yes
Restart=always
RestartSec=5
`
	// At the stage precreate, podman passes a container's configuration through the hook.
	hook = `{"version": "1.0.0", "hook": {"path": "` + Program + `", "args": ["bolted-container", "supply"]},
"when": {"always": true}, "stages": ["precreate"]}`
)

// Grant is what the tenant has named, and what that gets. testdata has a sample that the controller wrote.
type Grant struct {
	Name        string            `json:"name"`
	Number      int               `json:"number"` // of its range of user ids
	Image       string            `json:"image"`  // the SHA-256 of the image's configuration
	Command     []string          `json:"command"`
	Environment map[string]string `json:"environment"`
	Ports       []string          `json:"ports"`
	Data        string            `json:"data"`      // where it sees its volume, if it has one
	Recipient   string            `json:"recipient"` // to whom its output is encrypted, if it is
	Secrets     map[string][]byte `json:"secrets"`
	Key         string            `json:"key"`
}

// Store is a folder that has the grants, and a folder for each of them.
type Store string

func (s Store) path(names ...string) string {
	return filepath.Join(append([]string{string(s)}, names...)...)
}

// Grants returns those in force.
func (s Store) Grants() (found []Grant, err error) {
	raw, err := os.ReadFile(s.path("grants.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(raw, &found)
	}
	return found, err
}

func (s Store) grant(name string) (Grant, error) {
	all, err := s.Grants()
	at := slices.IndexFunc(all, func(one Grant) bool { return one.Name == name })
	if at < 0 {
		return Grant{}, errors.Join(err, fmt.Errorf("the tenant has named no container %q on this member", name))
	}
	return all[at], nil
}

// Put replaces the grants. A container may run as any user, so its own files are readable by all who can reach them.
func (s Store) Put(grants []Grant) error {
	raw, err := json.Marshal(grants)
	files := map[string][]byte{"hooks.d/bolted.json": []byte(hook)}
	for _, one := range grants {
		files[one.Name+"/tls/key.pem"] = []byte(one.Key)
		for name, data := range one.Secrets {
			files[one.Name+"/secrets/"+name] = data
		}
	}
	err = errors.Join(err, os.MkdirAll(string(s), 0o700), os.Chmod(string(s), 0o700))
	for name, data := range files {
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(s.path(name)), 0o755), replace(s.path(name), data, 0o444))
		}
	}
	if err != nil {
		return err
	}
	return replace(s.path("grants.json"), raw, 0o600)
}

func replace(path string, data []byte, mode fs.FileMode) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.WriteFile(path+"~", data, mode); err != nil {
		return err
	}
	return os.Rename(path+"~", path)
}

// Units returns systemd's files, by name, with which a member starts these containers as it boots.
func Units(grants []Grant) map[string]string {
	wanted := "[Unit]\nWants=" + strings.Join(services(grants), " ") + "\n"
	return map[string]string{unitName + ".service": unit, "multi-user.target.d/bolted-containers.conf": wanted}
}

func services(grants []Grant) (names []string) {
	for _, one := range grants {
		names = append(names, unitName+one.Name+".service")
	}
	return names
}

// converge stops each container whose grant has changed before it changes that grant, and then starts them all.
func (s Store) converge(order io.Reader, systemctl func(verb string, units []string) error) error {
	var wanted []Grant
	decoder := json.NewDecoder(order)
	decoder.DisallowUnknownFields()
	old, err := s.Grants()
	if err = errors.Join(err, decoder.Decode(&wanted)); err != nil {
		return err
	}
	stale := slices.DeleteFunc(slices.Clone(old), func(one Grant) bool {
		return slices.ContainsFunc(wanted, func(other Grant) bool { return reflect.DeepEqual(one, other) })
	})
	if err := systemctl("stop", services(stale)); err != nil {
		return err
	}
	for _, one := range stale {
		err = errors.Join(err, os.RemoveAll(s.path(one.Name, "secrets")), os.RemoveAll(s.path(one.Name, "tls/key.pem")))
	}
	if err = errors.Join(err, s.Put(wanted)); err != nil {
		return err
	}
	return systemctl("start", services(wanted))
}

func systemctl(verb string, units []string) error {
	if len(units) == 0 {
		return nil
	}
	command := exec.Command("systemctl", append([]string{verb}, units...)...)
	command.Stderr = os.Stderr
	return command.Run()
}

// Main does what the controller, systemd or podman asks.
func Main(arguments []string) error {
	switch {
	case slices.Equal(arguments, []string{"converge"}):
		return Folder.converge(os.Stdin, systemctl)
	case slices.Equal(arguments, []string{"supply"}):
		return inJournal(Folder.supply(os.Stdin, os.Stdout))
	case len(arguments) == 2 && arguments[0] == "run":
		return Folder.run(arguments[1])
	}
	return errors.New("usage: bolted-container converge | supply | run NAME")
}

// inJournal logs an error too, since podman drops what a hook prints.
func inJournal(problem error) error {
	if problem == nil {
		return nil
	}
	journal, err := syslog.New(syslog.LOG_ERR|syslog.LOG_DAEMON, filepath.Base(Program))
	if err == nil {
		err = journal.Err(problem.Error())
	}
	return errors.Join(problem, err)
}
