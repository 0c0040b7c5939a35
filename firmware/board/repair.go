package board

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/u-root/u-root/pkg/efivarfs"

	"bolted/firmware/machine"
)

const globalVariables = "-8be4df61-93ca-11d2-aa0d-00e098032b8c"

// loadOption matches the EFI variables that make UEFI run something.
var loadOption = regexp.MustCompile(`^((Boot|Driver|SysPrep)([0-9A-F]{4}|Order)|BootNext)` + globalVariables + `$`)

// Variables gives the machine's EFI variables.
func Variables() (efivarfs.EFIVar, error) {
	if variables, err := efivarfs.New(); err == nil {
		return variables, nil
	}
	if err := errors.Join(machine.LoadDrivers("efivarfs"), machine.Mount("efivarfs", efivarfs.DefaultVarFS, 0, "")); err != nil {
		return nil, err
	}
	return efivarfs.New()
}

// BootEntries returns the load options by name.
func BootEntries(variables efivarfs.EFIVar) (map[string][]byte, error) {
	names, err := efivarfs.SimpleListVariables(variables)
	entries := map[string][]byte{}
	for _, name := range names {
		if match := loadOption.FindStringSubmatch(name); match != nil {
			_, value, err := efivarfs.SimpleReadVariable(variables, name)
			if err != nil {
				return nil, fmt.Errorf("reading %s: %w", match[1], err)
			}
			entries[match[1]], _ = io.ReadAll(value)
		}
	}
	return entries, err
}

// SetBootEntries makes these the only load options.
func SetBootEntries(variables efivarfs.EFIVar, wanted map[string][]byte) error {
	const attributes = efivarfs.AttributeNonVolatile | efivarfs.AttributeBootserviceAccess | efivarfs.AttributeRuntimeAccess
	present, err := BootEntries(variables)
	if err != nil {
		return err
	}
	for name := range wanted {
		if !loadOption.MatchString(name + globalVariables) {
			return fmt.Errorf("%q is not a boot entry", name)
		}
	}
	for name, value := range present {
		if !bytes.Equal(value, wanted[name]) {
			err = errors.Join(err, efivarfs.SimpleRemoveVariable(variables, name+globalVariables))
		}
	}
	for name, value := range wanted {
		if !bytes.Equal(value, present[name]) {
			err = errors.Join(err, efivarfs.SimpleWriteVariable(variables, name+globalVariables, attributes, bytes.NewBuffer(value)))
		}
	}
	return err
}

// RequestTPMClear asks UEFI, which can whatever passwords are set, to clear the TPM at the next boot.
func RequestTPMClear() error {
	const clear = "5" // in the TCG's Physical Presence Interface
	return os.WriteFile("/sys/class/tpm/tpm0/ppi/request", []byte(clear), 0)
}
