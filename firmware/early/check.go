package early

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
)

// isMarkedDamaged says whether a kernel or a check has found errors in an ext4 filesystem that are still there.
func isMarkedDamaged(device string) bool {
	const stateAt, hasErrors = 1024 + 0x3a, 2
	state := make([]byte, 2)
	err := access(device, os.O_RDONLY, func(file *os.File) error { _, err := file.ReadAt(state, stateAt); return err })
	return err == nil && binary.LittleEndian.Uint16(state)&hasErrors != 0
}

// check replays an ext4 filesystem's journal, and if it is marked as damaged makes the repairs that lose nothing.
// A sound one that e2fsck cannot read, such as one with later features, is left to the kernel.
func check(tool, device string) error {
	err := run("", tool, "-p", device)
	if err != nil && isMarkedDamaged(device) {
		return fmt.Errorf("the filesystem is damaged, and was not mounted: restore a snapshot, or export the disk to repair it: %w", err)
	}
	if err != nil { // which is also how it reports a repair
		log.Print(err)
	}
	return nil
}
