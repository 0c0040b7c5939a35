// Package early is the userspace that every image boots with. It brings up the boot NIC and the iSCSI root, gives
// the image its identity, and hands over to the image's init. A helper stays in RAM to keep the disk connected.
package early

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bolted/firmware/agent"
	"bolted/firmware/machine"
)

const (
	memberFile = "/bolted/member.json"
	newRoot    = "/sysroot"
)

// Member is the payload's account of who this node is.
type Member struct {
	Format         int          `json:"format"`
	Name           string       `json:"name"`
	MachineID      string       `json:"machine_id"`
	MAC            string       `json:"mac"`
	Address        netip.Prefix `json:"address"`
	Gateway        netip.Addr   `json:"gateway"`
	MTU            int          `json:"mtu"`
	Bond           []string     `json:"bond"` // the MACs of its port channel, if it has one
	Networks       []Network    `json:"networks"`
	Disk           Disk         `json:"disk"`
	HostKey        string       `json:"host_key"`
	AuthorizedKeys []string     `json:"authorized_keys"`
}

func readMember() (member Member, err error) {
	raw, err := os.ReadFile(memberFile)
	if err == nil {
		err = json.Unmarshal(raw, &member)
	}
	if err == nil && member.Format != 1 {
		err = fmt.Errorf("%s has format %d, and this early userspace reads 1", memberFile, member.Format)
	}
	return member, err
}

// Boot returns only on failure.
func Boot() error {
	if err := machine.MountKernel(); err != nil {
		return err
	}
	member, err := readMember()
	if err != nil {
		return err
	}
	for _, step := range []struct {
		what string
		do   func(Member) error
	}{
		{"setting the clock", setClock},
		{"loading drivers", loadDrivers},
		{"joining the enclave's network", joinNetwork},
		{"starting the iSCSI initiator", startHelper},
		{"mounting the root disk", mountRoot},
		{"entering the root disk", enterRoot},
		{"configuring the image", configure},
	} {
		log.Print(step.what)
		if err := step.do(member); err != nil {
			return fmt.Errorf("%s: %w", step.what, err)
		}
	}
	return fmt.Errorf("starting /sbin/init: %w", unix.Exec("/sbin/init", []string{"/sbin/init"}, os.Environ()))
}

func setClock(Member) error {
	text, err := os.ReadFile("/" + agent.TimeFile)
	if err != nil {
		return err
	}
	launched, err := strconv.ParseInt(string(text), 10, 64)
	var uptime unix.Timespec
	if err = errors.Join(err, unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)); err != nil {
		return err
	}
	return machine.SetClock(time.Unix(launched+uptime.Sec, uptime.Nsec))
}

// loadDrivers loads no driver for a local disk, so none can be taken for the root.
func loadDrivers(member Member) error {
	return machine.LoadDrivers(append(networkDrivers(member), "crc32c_generic", "sd_mod", "iscsi_tcp", member.Disk.Filesystem)...)
}

// startHelper starts Stay in a mount namespace of its own, where the initramfs remains the root.
// systemd leaves a process alone at shutdown if its name starts with "@".
func startHelper(member Member) error {
	if err := writeInitiator(member); err != nil {
		return err
	}
	helper := exec.Cmd{
		Path: "/init", Args: []string{"@bolted-early"}, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS, Setsid: true},
	}
	return helper.Start()
}

func enterRoot(Member) error {
	for _, directory := range []string{"/dev", "/proc", "/sys"} {
		if err := unix.Mount(directory, newRoot+directory, "", unix.MS_MOVE, ""); err != nil {
			return fmt.Errorf("moving %s: %w", directory, err)
		}
	}
	if err := errors.Join(os.Chdir(newRoot), unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."), os.Chdir("/")); err != nil {
		return err
	}
	return machine.Mount("tmpfs", "/run", unix.MS_NODEV, "mode=0755,size=20%")
}
