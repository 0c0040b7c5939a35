// Package early is the userspace that every image boots with. It brings up the boot NIC and the iSCSI root, gives
// the image its identity, and hands over to the image's init. A helper stays in RAM to keep the disk connected.
package early

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bolted/firmware/agent"
	"bolted/firmware/machine"
	"bolted/firmware/memory"
)

const (
	newRoot = "/sysroot"
	// Memory holds a member's keys and secrets. It is never swapped out, and the helper and the image share it.
	Memory = "/run/bolted"
)

// boot is what process 1 carries from step to step.
type boot struct {
	Member
	earlier   carried
	outside   *os.File // the network namespace of a member with IPsec
	helper    *os.File // where to say why the boot stopped
	untrusted []string // disks that the image must not look into
	devices   []string // for Disk.Mounts
	rescued   []string // the devices of the member's own disk, in a rescue
	program   []byte   // this one, which the root disk hides
	helperID  int
}

// Boot never returns. It starts the image's init, or says why it cannot.
func Boot() {
	b := &boot{}
	err := b.run()
	if b.helper != nil {
		fmt.Fprint(b.helper, err)
		b.helper.Close()
		machine.Stop(err)
	}
	b.outside.Close() // which gives its NICs back
	agent.Stop(err)
}

func (b *boot) run() error {
	if err := machine.MountKernel(); err != nil {
		return err
	}
	machine.Speak()
	// First, so that any later failure can be told to the gateway.
	if err := errors.Join(offerFirmware("/"), machine.LoadDrivers()); err != nil {
		return fmt.Errorf("loading the NICs' drivers: %w", err)
	}
	member, err := readMember()
	if err != nil {
		return err
	}
	if member.SME {
		if err := memory.CheckSME(memory.Linux{Root: "/"}); err != nil {
			return fmt.Errorf("%w\nenclave_require_memory_encryption needs Linux 5.18 or later with CONFIG_AMD_MEM_ENCRYPT on this node", err)
		}
	}
	if member.Watch != nil {
		if err := machine.Mount("securityfs", "/sys/kernel/security", unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
			return err
		}
	}
	b.Member = member
	for _, step := range []struct {
		what string
		do   func() error
	}{
		{"setting the clock", setClock},
		{"taking over from the last boot", b.takeOver},
		{"loading drivers", b.loadDrivers},
		{"joining the enclave's network", b.joinNetwork},
		{"starting the helper", b.startHelper},
		{"mounting the root disk", b.mountRoot},
		{"opening the member's own disk", b.openRescued},
		{"opening the volumes", b.awaitVolumes},
		{"making the scratch disk", b.makeScratch},
		{"starting IMA", b.startMeasuring},
		{"entering the root disk", enterRoot},
		{"mounting the image's other partitions", b.mountOthers},
		{"mounting the scratch disk", b.mountScratch},
		{"mounting the member's own disk", b.mountRescued},
		{"configuring the image", b.configure},
		{"preparing for a reboot", b.catchShutdown},
		{"preparing for containers and guests", b.prepareWorkloads},
		{"handing over the user data", b.seedCloudInit},
		{"starting /sbin/init", func() error { return unix.Exec("/sbin/init", []string{"/sbin/init"}, os.Environ()) }},
	} {
		log.Print(step.what)
		if err := step.do(); err != nil {
			return fmt.Errorf("%s: %w", step.what, err)
		}
	}
	return nil
}

func setClock() error {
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
func (b *boot) loadDrivers() error {
	names := append(networkDrivers(b.Member), "sd_mod", "iscsi_tcp")
	for _, one := range b.Disk.partitions() {
		if !slices.Contains(names, one.Filesystem) {
			names = append(names, one.Filesystem)
		}
	}
	if err := errors.Join(machine.LoadCiphers(), machine.LoadDrivers(names...)); err != nil {
		return err
	}
	return machine.TryDrivers(slices.Concat(b.Modules, b.moreFilesystems()))
}

// startHelper starts Stay in a mount namespace of its own, where the initramfs remains the root.
// systemd leaves a process alone at shutdown if its name starts with "@".
func (b *boot) startHelper() error {
	report, helper, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()
	if err := errors.Join(machine.Mount("ramfs", Memory, unix.MS_NODEV|unix.MS_NOEXEC, "mode=0755"), Remember(b.Member), writeInitiator(b.Member)); err != nil {
		return err
	}
	stay := exec.Cmd{
		Path: "/init", Args: []string{"@bolted-early"}, Stdin: report, Stderr: os.Stderr, ExtraFiles: []*os.File{b.outside},
		SysProcAttr: &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS, Setsid: true},
	}
	if err := stay.Start(); err != nil {
		return err
	}
	b.helper, b.helperID = helper, stay.Process.Pid
	return nil
}

func enterRoot() error {
	kept, err := unix.OpenTree(unix.AT_FDCWD, Memory, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return err
	}
	for _, directory := range []string{"/dev", "/proc", "/sys"} {
		if err := unix.Mount(directory, newRoot+directory, "", unix.MS_MOVE, ""); err != nil {
			return fmt.Errorf("moving %s: %w", directory, err)
		}
	}
	if err := errors.Join(os.Chdir(newRoot), unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."), os.Chdir("/")); err != nil {
		return err
	}
	return errors.Join(
		machine.Mount("tmpfs", "/run", unix.MS_NODEV, "mode=0755,size=20%"),
		os.Mkdir(Memory, 0o755),
		unix.MoveMount(kept, "", unix.AT_FDCWD, Memory, unix.MOVE_MOUNT_F_EMPTY_PATH),
	)
}
