package erase

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// From ATA Command Set 4. The commands travel in SCSI's ATA PASS-THROUGH (16).
const (
	ataIdentify = 0xec
	ataSanitize = 0xb4

	// In the count that goes with a sanitize: a drive that fails can be put back to work.
	failureMode = 1 << 4
	// In the count that comes back.
	succeeded  = 1 << 15
	inProgress = 1 << 14
	frozen     = 1 << 13
)

// sanitizeATA sends one SANITIZE DEVICE command, and returns the count that the drive answers with.
func sanitizeATA(send scsi, feature, count uint16, lba uint64) (uint16, error) {
	const nonDataExtended, returnRegisters = 3<<1 | 1, 0x20
	sense, err := send([]byte{
		0x85, nonDataExtended, returnRegisters, byte(feature >> 8), byte(feature), byte(count >> 8), byte(count),
		byte(lba >> 24), byte(lba), byte(lba >> 32), byte(lba >> 8), byte(lba >> 40), byte(lba >> 16), 0x40, ataSanitize, 0,
	}, nil, nil)
	if err != nil {
		return 0, err
	}
	// The registers are in the first descriptor. The lowest bit of the status says that the command failed.
	if len(sense) < 22 || sense[0]&0x7f != 0x72 || sense[8] != 9 || sense[21]&1 != 0 {
		return 0, fmt.Errorf("%w, with the sense % x", errRefused, senseCode(sense))
	}
	return binary.BigEndian.Uint16(sense[12:]), nil
}

// ataMethods has none for a drive that the BIOS has frozen, or behind a controller that hides its progress.
func ataMethods(send scsi) (found []method) {
	const dataIn, oneBlockIn = 4 << 1, 0x0e
	identity := make([]byte, 512)
	sense, err := send([]byte{0x85, dataIn, oneBlockIn, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0x40, ataIdentify, 0}, identity, nil)
	has := binary.LittleEndian.Uint16(identity[2*59:])
	if err != nil || sense != nil || has&(1<<12) == 0 {
		return nil
	}
	var status uint16
	busy := func() (bool, error) {
		if status, err = sanitizeATA(send, 0, 0, 0); err != nil {
			return false, fmt.Errorf("reading its progress: %v", err)
		}
		return status&inProgress != 0, nil
	}
	if await(busy) != nil || status&frozen != 0 {
		return nil
	}
	for _, action := range []struct {
		name                 string
		bit, feature, passes uint16
		key                  uint64
	}{
		{"cryptographic", 13, 0x11, 0, 0x43727970},
		{"block erase", 15, 0x12, 0, 0x426b4572},
		{"overwrite", 14, 0x14, 1, 0x4f57 << 32},
	} {
		if has&(1<<action.bit) == 0 {
			continue
		}
		found = append(found, method{"ATA sanitize, " + action.name, action.passes > 0, func() error {
			if _, err := sanitizeATA(send, action.feature, failureMode|action.passes, action.key); err != nil {
				return err
			}
			if err := await(busy); err != nil || status&succeeded != 0 {
				return err
			}
			return errors.New("the drive does not report success")
		}})
	}
	return found
}
