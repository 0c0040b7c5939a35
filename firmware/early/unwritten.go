package early

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bolted/firmware/agent"
	"bolted/firmware/board"
	"bolted/firmware/resident"
)

// closeLocalDisks says which local disks this boot has written in the clear. It makes the others read-only, so that
// the answer still holds when the system has shut down.
func closeLocalDisks() (found []resident.LocalDisk, err error) {
	if _, err := os.Stat("/sys/block"); err != nil {
		return nil, err
	}
	for _, driver := range []string{"vfio", "uio"} {
		if _, absent := os.Stat("/sys/module/" + driver); absent == nil {
			return nil, errors.New("with " + driver + ", a program can write to a disk without the kernel counting it")
		}
	}
	for _, disk := range board.Disks() {
		if place, _ := filepath.EvalSymlinks("/sys/block/" + disk.Name); !strings.Contains(place, "/session") { // of iSCSI
			written := isWritten("/sys/block", disk) || makeReadOnly(disk.Name) != nil || isWritten("/sys/block", disk)
			found = append(found, resident.LocalDisk{Disk: disk, Written: written})
		}
	}
	return found, nil
}

// isWritten is true unless the kernel's counts show otherwise. Those miss commands that are passed through to a
// drive, which is a usual way to write to NVMe.
func isWritten(blocks string, disk agent.Disk) bool {
	count := sectorsWritten(filepath.Join(blocks, disk.Name))
	if count < 0 || strings.HasPrefix(disk.Name, "nvme") {
		return true
	}
	// The scratch space is encrypted, so its disks are clean if all that they were given came through it.
	holders, _ := filepath.Glob(filepath.Join(blocks, disk.Name, "holders/*"))
	for _, holder := range holders {
		scratch := filepath.Join(blocks, filepath.Base(holder))
		if name, _ := os.ReadFile(scratch + "/dm/name"); string(name) == filepath.Base(scratchDevice)+"\n" {
			parts, _ := filepath.Glob(scratch + "/slaves/*")
			count = -sectorsWritten(scratch)
			for _, part := range parts {
				count += sectorsWritten(filepath.Join(blocks, filepath.Base(part)))
			}
		}
	}
	return count != 0
}

// sectorsWritten is negative if the kernel keeps no count.
func sectorsWritten(block string) int64 {
	text, _ := os.ReadFile(block + "/stat")
	counting, _ := os.ReadFile(block + "/queue/iostats")
	fields := strings.Fields(string(text))
	if len(fields) < 7 || string(counting) != "1\n" {
		return -1 << 50
	}
	count, _ := strconv.ParseInt(fields[6], 10, 64)
	return count
}

// makeReadOnly also writes out what the disk or its partitions still have in memory, so that it is counted.
func makeReadOnly(name string) error {
	partitions, _ := filepath.Glob("/sys/block/" + name + "/" + name + "*")
	for _, part := range append(partitions, name) {
		if err := setReadOnly("/dev/" + filepath.Base(part)); err != nil {
			return err
		}
	}
	return nil
}

func setReadOnly(device string) error {
	return access(device, os.O_RDONLY, func(file *os.File) error {
		return errors.Join(unix.IoctlSetPointerInt(int(file.Fd()), unix.BLKROSET, 1), file.Sync())
	})
}
