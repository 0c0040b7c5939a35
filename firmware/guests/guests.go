// Package guests is a member's part in running virtual machines: their power, their airlocks and their TPMs.
// libvirt and swtpm do the running.
package guests

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Program is the early userspace's program, under the name by which it runs Main.
	Program = "/run/initramfs/bolted-guest"
	// Folder is in the member's memory, so that no disk ever has a virtual TPM's seeds.
	Folder Store = "/run/bolted/guests"
)

var validName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,15}$`)

// Guest is one virtual machine in the controller's order.
type Guest struct {
	Name   string `json:"name"`
	Number int    `json:"number"`
	MAC    string `json:"mac"`
	VLAN   uint16 `json:"vlan"`
	Memory int    `json:"memory"` // in MiB
	CPUs   int    `json:"cpus"`
}

type order struct {
	Guests []Guest `json:"guests"`
	Line   string  `json:"line"` // OpenVPN's configuration
}

// Store has a folder for each guest that has been started.
type Store string

func (s Store) path(names ...string) string {
	return filepath.Join(append([]string{string(s)}, names...)...)
}

// processes finds a guest's QEMU by the UEFI that it was started with. An account that names the file is only killed.
func (s Store) processes(name string) (found []int) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range lines {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte(s.path(name, codeFile))) {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			found = append(found, id)
		}
	}
	return found
}

// Describe is as in resident.Guests.
func (s Store) Describe(name string) ([]byte, string, error) {
	if !validName.MatchString(name) || len(s.processes(name)) == 0 {
		return nil, "", errors.New("this member runs no guest of that name")
	}
	ek, err1 := os.ReadFile(s.path(name, "ek"))
	code, err2 := os.ReadFile(s.path(name, codeFile))
	return ek, fmt.Sprintf("%x", sha256.Sum256(code)), errors.Join(err1, err2)
}

// Note is as in resident.Guests. Each key is kept, so that asking with another cannot save a guest from its order.
func (s Store) Note(name string, ak []byte) error {
	return os.WriteFile(s.keyMark(name, ak), nil, 0o600)
}

func (s Store) keyMark(name string, ak []byte) string {
	return s.path(name, fmt.Sprintf("ak-%x", sha256.Sum256(ak)))
}

// Kill is as in resident.Guests.
func (s Store) Kill(name string, ak []byte) error {
	if _, err := os.Stat(s.keyMark(name, ak)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return s.kill(name)
}

func (s Store) kill(name string) error {
	for range 300 {
		running := s.processes(name)
		if len(running) == 0 {
			return nil
		}
		for _, id := range running {
			_ = unix.Kill(id, unix.SIGKILL) // The next look shows whether that worked.
		}
		time.Sleep(10 * time.Millisecond)
	}
	return errors.New("its QEMU does not end")
}

// stop leaves nothing of a guest but its console's log.
func (s Store) stop(guest Guest) error {
	if _, err := os.Stat(s.path(guest.Name)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := errors.Join(unplug(guest), s.kill(guest.Name))
	_ = run("", "virsh", "destroy", domain(guest)) // which waits until libvirt has cleared up, and fails if it had
	return errors.Join(err, os.RemoveAll(s.path(guest.Name)))
}

func run(input string, command ...string) error {
	tool := exec.Command(command[0], command[1:]...)
	tool.Stdin = strings.NewReader(input)
	if said, err := tool.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", command[0], err, said)
	}
	return nil
}

func (s Store) list() error {
	folders, _ := os.ReadDir(string(s))
	for _, one := range folders {
		if len(s.processes(one.Name())) > 0 {
			fmt.Println(one.Name())
		}
	}
	return nil
}

// Main does what the controller asks.
func Main(arguments []string) error {
	verb := strings.Join(arguments, " ")
	if simple := map[string]func() error{"survey": survey, "list": Folder.list}[verb]; simple != nil {
		return simple()
	}
	act := map[string]func(Guest) error{"start": Folder.start, "stop": Folder.stop, "admit": plug, "console": console}[verb]
	if act == nil {
		return errors.New("usage: bolted-guest survey | list | start | stop | admit | console")
	}
	var asked order
	decoder := json.NewDecoder(os.Stdin)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&asked); err != nil {
		return err
	}
	if asked.Line != "" {
		if err := Folder.openLine(asked.Line); err != nil {
			return fmt.Errorf("opening the line to the gateway: %w", err)
		}
	}
	var problems []error
	for _, guest := range asked.Guests {
		if !validName.MatchString(guest.Name) {
			return fmt.Errorf("%q is not the name of a guest", guest.Name)
		}
		problems = append(problems, act(guest))
	}
	return errors.Join(problems...)
}
