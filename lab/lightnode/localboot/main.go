// Command localboot is the initramfs of a conventional server, which has nothing of Bolted's. It starts the system on
// the local disk or, given a source, installs one there and powers off. The kernel passes its arguments on as
// the environment.
package main

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"bolted/firmware/machine"
)

const (
	disk    = "/dev/vda"
	root    = "/sysroot"
	overlay = "/overlay" // files that the system is given
	chunk   = 4 << 20
)

func main() { machine.Stop(run()) }

func run() error {
	if err := machine.MountKernel(); err != nil {
		return err
	}
	if err := errors.Join(machine.LoadCiphers(), machine.LoadDrivers("virtio_blk", "ext4"), connect()); err != nil {
		return err
	}
	if source := os.Getenv("source"); source != "" {
		return install(source)
	}
	return boot()
}

func connect() error {
	link, err := netlink.LinkByName("eth0")
	if err != nil {
		return err
	}
	return errors.Join(
		netlink.LinkSetUp(link),
		machine.AddAddress(link, netip.MustParsePrefix(os.Getenv("address"))),
		netlink.RouteAdd(&netlink.Route{Gw: net.ParseIP(os.Getenv("gateway"))}),
	)
}

// install writes pieces that each follow their offset and length, so that no hole is sent and nothing is unpacked.
func install(source string) error {
	answer, err1 := http.Get(source)
	target, err2 := os.OpenFile(disk, os.O_WRONLY|unix.O_DIRECT, 0)
	aligned, err3 := unix.Mmap(-1, 0, chunk, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	err := errors.Join(err1, err2, err3)
	for err == nil {
		var piece struct{ Offset, Length int64 }
		if err = binary.Read(answer.Body, binary.LittleEndian, &piece); err == io.EOF {
			return errors.Join(target.Sync(), unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF))
		}
		if _, err = io.ReadFull(answer.Body, aligned[:piece.Length]); err == nil {
			_, err = target.WriteAt(aligned[:piece.Length], piece.Offset)
		}
	}
	return err
}

func boot() error {
	if err := errors.Join(os.Mkdir(root, 0o755), unix.Mount(disk+"1", root, "ext4", 0, "")); err != nil {
		return err
	}
	err := filepath.WalkDir(overlay, func(path string, entry fs.DirEntry, err error) error {
		target := root + strings.TrimPrefix(path, overlay)
		if err != nil || entry.IsDir() {
			return errors.Join(err, os.MkdirAll(target, 0o755))
		}
		data, err := os.ReadFile(path)
		return errors.Join(err, os.WriteFile(target, data, 0o600))
	})
	if err != nil {
		return err
	}
	if err := errors.Join(os.Chdir(root), unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot(".")); err != nil {
		return err
	}
	return unix.Exec("/sbin/init", []string{"/sbin/init"}, nil)
}
