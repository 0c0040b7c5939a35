package early

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"bolted/firmware/board"
)

const (
	scratchFolder = "/scratch"
	scratchDevice = mapper + "scratch"
)

// localDisks leaves out the gateway's disks, and media such as a BMC offers.
func localDisks() (names []string) {
	for _, disk := range board.Disks() {
		place, _ := filepath.EvalSymlinks("/sys/block/" + disk.Name)
		removable, _ := os.ReadFile(place + "/removable")
		if string(removable) == "0\n" && !strings.Contains(place, "/session") && !strings.Contains(place, "/usb") {
			names = append(names, disk.Name)
		}
	}
	return names
}

// makeScratch joins the local disks under a key that only the kernel keeps. What they held is never read.
func (b *boot) makeScratch() error {
	if !b.Scratch {
		return nil
	}
	if err := board.FindDisks(); err != nil {
		return err
	}
	key := make([]byte, 64)
	rand.Read(key)
	defer clear(key)
	var table []string
	var start int64
	for _, name := range localDisks() {
		size, err := deviceSectors("/dev/" + name)
		if err != nil {
			return err
		}
		size &^= 7
		table = append(table, fmt.Sprintf("%d %d crypt aes-xts-plain64 %x %[1]d /dev/%[4]s 0 1 sector_size:4096", start, size, key, name))
		start, b.untrusted = start+size, append(b.untrusted, name)
	}
	if table == nil {
		return errors.New("enclave_scratch needs a local disk, and the image's kernel finds none")
	}
	if err := mapDevice("scratch", strings.Join(table, "\n")); err != nil {
		return err
	}
	return run("", "/usr/sbin/mke2fs", "-q", "-F", "-t", "ext4", "-m", "0", "-O", "^has_journal", "-E", "nodiscard,lazy_itable_init", scratchDevice)
}

func (b *boot) mountScratch() error {
	if !b.Scratch {
		return nil
	}
	if err := os.MkdirAll(scratchFolder, 0o755); err != nil {
		return err
	}
	if err := unix.Mount(scratchDevice, scratchFolder, "ext4", unix.MS_NOSUID|unix.MS_NODEV, "noinit_itable"); err != nil {
		return err
	}
	return unix.Chmod(scratchFolder, 0o1777)
}
