package tpm

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/google/go-tpm/tpm2/transport/linuxtpm"
)

// Connect opens the kernel's resource manager twice. That loads and saves all of a connection's keys around each of its
// commands, so the commands that need no key have a connection with none.
func Connect() (*TPM, error) {
	wire, err := linuxtpm.Open("/dev/tpmrm0")
	if err != nil {
		return nil, err
	}
	keys, err := linuxtpm.Open("/dev/tpmrm0")
	if err != nil {
		return nil, errors.Join(err, wire.Close())
	}
	return &TPM{wire: wire, keys: keys}, nil
}

// Open returns nil only if the machine has no TPM 2.0. One that is there but silent is an error: a launch that it
// missed would let the tenant's OS pass for the firmware.
func Open() (*TPM, error) {
	chip, err := Connect()
	if err == nil {
		return chip, nil
	}
	for _, sign := range []string{"/dev/tpmrm0", "/sys/firmware/acpi/tables/TPM2", "/sys/bus/acpi/devices/MSFT0101:00"} {
		if _, absent := os.Stat(sign); !errors.Is(absent, fs.ErrNotExist) {
			return nil, fmt.Errorf("this node has a TPM, but it does not answer: %w", err)
		}
	}
	return nil, nil
}
