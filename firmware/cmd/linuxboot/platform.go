package main

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"time"

	"github.com/u-root/u-root/pkg/boot/kexec"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"bolted/firmware/agent"
	"bolted/firmware/board"
	"bolted/firmware/erase"
	"bolted/firmware/machine"
	"bolted/firmware/memory"
)

// platform is a real machine, with the NIC that it booted from.
type platform struct{ link netlink.Link }

func (platform) EventLog() ([]byte, error) {
	return os.ReadFile("/sys/kernel/security/tpm0/binary_bios_measurements")
}

func (platform) MemoryEncryption() (memory.Encryption, error) {
	return memory.Read(memory.Linux{Root: "/", LoadDrivers: machine.LoadDrivers})
}

func (platform) SetClock(now time.Time) error { return machine.SetClock(now) }

func (p platform) AddAddress(address netip.Prefix) error { return machine.AddAddress(p.link, address) }

func (p *platform) Rejoin() (gateway netip.Addr, err error) {
	p.link, gateway, err = machine.Rejoin(p.link)
	return gateway, err
}

func (platform) Load(kernel, initrd []byte, cmdline string) error {
	var files [2]*os.File
	for i, data := range [][]byte{kernel, initrd} {
		descriptor, err := unix.MemfdCreate("boot", unix.MFD_CLOEXEC)
		if err != nil {
			return err
		}
		files[i] = os.NewFile(uintptr(descriptor), "boot")
		defer files[i].Close()
		if _, err := files[i].WriteAt(data, 0); err != nil {
			return err
		}
	}
	err := kexec.FileLoad(files[0], files[1], cmdline)
	if errors.Is(err, unix.EPERM) {
		return fmt.Errorf("with Secure Boot on, the image's kernel needs a signer that is in this node's db: %w", err)
	}
	return err
}

func (platform) Survey() (agent.Hardware, error) {
	err := board.FindDisks()
	return board.Survey("/"), err
}

func (platform) BootEntries() (map[string][]byte, error) {
	variables, err := board.Variables()
	if err != nil {
		return nil, err
	}
	return board.BootEntries(variables)
}

func (platform) SetBootEntries(entries map[string][]byte) error {
	variables, err := board.Variables()
	if err != nil {
		return err
	}
	return board.SetBootEntries(variables, entries)
}

func (platform) Erase(disk agent.Disk, limit time.Duration) (string, error) {
	return erase.Disk(disk.Name, disk.Size, limit)
}

func (platform) RequestTPMClear() error { return board.RequestTPMClear() }
