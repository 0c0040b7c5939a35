package containers

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// label is the annotation by which a container asks for a grant.
const label = "metal.bolted.container"

// What podman itself puts into every container from the member.
var usualMounts = []string{"/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/run/.containerenv", "/dev/shm"}

type mount struct {
	Destination string   `json:"destination"`
	Type        string   `json:"type"`
	Source      string   `json:"source"`
	Options     []string `json:"options"`
}

// configuration is the part of an OCI runtime configuration that says what would run.
type configuration struct {
	Annotations map[string]string
	Process     struct {
		Args, Env []string
		User      struct{ UID, GID int }
	}
	Mounts []mount
	Linux  struct{ CgroupsPath string }
}

// supply passes a container's configuration on, with the mounts of its grant. An error keeps it from starting.
func (s Store) supply(in io.Reader, out io.Writer) error {
	var asked configuration
	var whole map[string]json.RawMessage
	var mounts []any
	raw, err := io.ReadAll(in)
	if err = errors.Join(err, json.Unmarshal(raw, &asked), json.Unmarshal(raw, &whole)); err != nil {
		return err
	}
	grant, err := s.grant(asked.Annotations[label])
	if err != nil {
		return err
	}
	if why := grant.objection(asked); why != "" {
		return fmt.Errorf("this is not the container %s that the tenant named, so it gets nothing: %s", grant.Name, why)
	}
	if err := json.Unmarshal(whole["mounts"], &mounts); err != nil {
		return err
	}
	mounts = append(mounts, mount{"/run/bolted", "bind", s.path(grant.Name), []string{"bind", "ro", "nosuid", "nodev", "noexec"}})
	if grant.Data != "" {
		volume := filepath.Join(Volumes, grant.Name)
		if err := handOver(volume, asked.Process.User.UID, asked.Process.User.GID); err != nil {
			return err
		}
		// With idmap, the volume has the container's own user ids, whichever it has on the member.
		mounts = append(mounts, mount{grant.Data, "bind", volume, []string{"bind", "idmap", "nosuid", "nodev"}})
	}
	whole["mounts"], err = json.Marshal(mounts)
	return errors.Join(err, json.NewEncoder(out).Encode(whole))
}

func (g Grant) objection(asked configuration) string {
	id := asked.Linux.CgroupsPath[max(0, len(asked.Linux.CgroupsPath)-64):]
	if image := imageOf(id, asked.Mounts); image != g.Image {
		return fmt.Sprintf("its image is %q", image)
	}
	if !slices.Equal(asked.Process.Args, g.Command) {
		return "it has another command"
	}
	environment := map[string]string{}
	for _, entry := range asked.Process.Env {
		name, value, _ := strings.Cut(entry, "=")
		if _, isRepeated := environment[name]; isRepeated {
			return "its environment has " + name + " twice"
		}
		environment[name] = value
	}
	if _, isNamed := g.Environment["HOME"]; !isNamed { // podman takes it from the image's accounts
		delete(environment, "HOME")
	}
	if !maps.Equal(environment, g.Environment) {
		return "it has another environment"
	}
	for _, one := range asked.Mounts {
		isKernels := slices.Contains([]string{"proc", "sysfs", "devpts", "mqueue", "cgroup"}, one.Type) || one.Destination == "/dev"
		isPodmans := slices.Contains(usualMounts, one.Destination) && strings.HasSuffix(filepath.Dir(one.Source), ownFiles(id))
		if !isKernels && !isPodmans {
			return "something else is mounted on its " + one.Destination
		}
	}
	return ""
}

// ownFiles is how the folder ends in which podman keeps a container's files.
func ownFiles(id string) string { return "/" + id + "/userdata" }

// imageOf returns the id of the image that podman made a container from, or "". The root's path cannot say, since podman
// shows a user namespace its root under another. The container's /dev/shm is in podman's store, beside the lists.
func imageOf(id string, mounts []mount) string {
	at := slices.IndexFunc(mounts, func(one mount) bool { return one.Destination == "/dev/shm" })
	if at < 0 {
		return ""
	}
	store := strings.TrimSuffix(mounts[at].Source, ownFiles(id)+"/shm")
	for _, list := range []string{"containers.json", "volatile-containers.json"} {
		var containers []struct{ ID, Image string }
		raw, _ := os.ReadFile(filepath.Join(store, list))
		_ = json.Unmarshal(raw, &containers) // A list that cannot be read names no image.
		for _, one := range containers {
			if one.ID == id {
				return one.Image
			}
		}
	}
	return ""
}

// handOver gives a volume that was never used to the container's user. It refuses one that is not mounted.
func handOver(volume string, user, group int) error {
	var own, above unix.Stat_t
	if errors.Join(unix.Stat(volume, &own), unix.Stat(filepath.Dir(volume), &above)) != nil || own.Dev == above.Dev {
		return fmt.Errorf("its volume is not mounted on %s", volume)
	}
	entries, err := os.ReadDir(volume)
	if err == nil && len(entries) == 1 && entries[0].Name() == "lost+found" {
		// Databases refuse a folder that is not empty, and e2fsck makes this one again if it needs it.
		return errors.Join(os.Chown(volume, user, group), os.Remove(volume+"/lost+found"))
	}
	return err
}
