package erase

import "fmt"

// From SCSI Primary Commands 5 and SCSI Block Commands 4.
const (
	scsiSanitize = 0x48
	// The command returns at once, and a drive whose sanitize has failed can be put back to work.
	immediateAndUnrestricted = 0x80 | 0x20

	notReady      = 2
	unitAttention = 6
)

// scsi sends one command, which fills in or takes out. It returns sense data if the drive has something to report.
type scsi func(command, in, out []byte) (sense []byte, err error)

// senseCode reads the key, the additional code and its qualifier, in either format.
func senseCode(sense []byte) [3]byte {
	sense = append(sense, make([]byte, 14)...)
	if sense[0]&0x7f >= 0x72 {
		return [3]byte{sense[1] & 0xf, sense[2], sense[3]}
	}
	return [3]byte{sense[2] & 0xf, sense[12], sense[13]}
}

func scsiMethods(send scsi) (found []method) {
	busy := func() (bool, error) {
		sense, err := send(make([]byte, 6), nil, nil) // TEST UNIT READY
		if err != nil || sense == nil {
			return false, err
		}
		if code := senseCode(sense); code != [3]byte{notReady, 0x04, 0x1b} && code[0] != unitAttention {
			return false, fmt.Errorf("the drive reports the sense % x", code)
		}
		return true, nil
	}
	for _, action := range []struct {
		name       string
		code       byte
		parameters []byte
	}{
		{"cryptographic", 3, nil},
		{"block erase", 2, nil},
		{"overwrite", 1, []byte{1, 0, 0, 4, 0, 0, 0, 0}}, // one pass of a pattern of four zeros
	} {
		support := make([]byte, 32) // REPORT SUPPORTED OPERATION CODES, for one service action
		sense, err := send([]byte{0xa3, 0x0c, 2, scsiSanitize, 0, action.code, 0, 0, 0, byte(len(support)), 0, 0}, support, nil)
		if err != nil || sense != nil || support[1]&7 != 3 {
			continue
		}
		found = append(found, method{"SCSI sanitize, " + action.name, action.parameters != nil, func() error {
			command := []byte{scsiSanitize, immediateAndUnrestricted | action.code, 0, 0, 0, 0, 0, 0, byte(len(action.parameters)), 0}
			sense, err := send(command, nil, action.parameters)
			if err != nil {
				return err
			}
			if sense != nil {
				return fmt.Errorf("%w, with the sense % x", errRefused, senseCode(sense))
			}
			return await(busy)
		}})
	}
	return found
}
