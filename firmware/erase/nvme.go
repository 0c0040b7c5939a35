package erase

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// From the NVM Express Base Specification, 2.0.
const (
	nvmeGetLog   = 0x02
	nvmeIdentify = 0x06
	nvmeFormat   = 0x80
	nvmeSanitize = 0x84

	allNamespaces = 0xffffffff
	sanitizeLog   = 0x81
	// With this, a drive whose sanitize has failed can be put back to work without a successful one.
	allowUnrestrictedExit = 1 << 3
)

// admin sends one admin command to an NVMe drive, which fills data. A status from the drive is errRefused.
type admin func(opcode uint8, namespace, dword10 uint32, data []byte) error

// nvmeMethods first waits out a sanitize that a power cut has interrupted, which the drive resumes by itself.
func nvmeMethods(send admin, namespace uint32) (found []method, err error) {
	controller, layout := make([]byte, 4096), make([]byte, 4096)
	if err := errors.Join(send(nvmeIdentify, 0, 1, controller), send(nvmeIdentify, namespace, 0, layout)); err != nil {
		return nil, fmt.Errorf("identifying it: %w", err)
	}
	sanitizes, formats, formatsByKey := controller[328], controller[256]&2 != 0, controller[524]&4 != 0

	var status uint16
	busy := func() (bool, error) {
		page := make([]byte, 512)
		if err := send(nvmeGetLog, allNamespaces, sanitizeLog|uint32(len(page)/4-1)<<16, page); err != nil {
			return false, fmt.Errorf("reading its progress: %v", err)
		}
		status = binary.LittleEndian.Uint16(page[2:]) & 7
		return status == 2, nil
	}
	sanitize := func(action uint32) func() error {
		return func() error {
			if err := send(nvmeSanitize, 0, action|allowUnrestrictedExit, nil); err != nil {
				return err
			}
			if err := await(busy); err != nil || status == 1 || status == 4 {
				return err
			}
			return fmt.Errorf("the drive reports the status %d", status)
		}
	}
	// A format also sets the sectors' size and their protection, so it is given those that the namespace has.
	size, protection := uint32(layout[26]), uint32(layout[29])
	same := size&0x1f | protection&0xf<<5 | size>>5&3<<12
	format := func(secure uint32) func() error {
		return func() error { return send(nvmeFormat, namespace, same|secure<<9, nil) }
	}

	offer := func(has bool, m method) {
		if has {
			found = append(found, m)
		}
	}
	offer(sanitizes&1 != 0, method{"NVMe sanitize, cryptographic", false, sanitize(4)})
	offer(sanitizes&2 != 0, method{"NVMe sanitize, block erase", false, sanitize(2)})
	offer(formats && formatsByKey, method{"NVMe format, cryptographic", false, format(2)})
	offer(formats, method{"NVMe format, user data erase", false, format(1)})
	offer(sanitizes&4 != 0, method{"NVMe sanitize, overwrite", true, sanitize(3 | 1<<4)}) // in one pass
	if sanitizes&7 != 0 {
		err = await(busy)
	}
	return found, err
}
