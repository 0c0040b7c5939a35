// Package tpm holds the few TPM 2.0 operations that the agent needs.
package tpm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"
)

// TPM is one connection to a TPM. Its methods may be called concurrently.
type TPM struct {
	mu   sync.Mutex
	wire transport.TPM
	keys transport.TPM // for the commands that make or use a key
}

// New wraps an open transport.
func New(wire transport.TPM) *TPM { return &TPM{wire: wire, keys: wire} }

var errNoBank = errors.New("the TPM has no active SHA-256 PCR bank, and no other will do: " +
	`in the BIOS's TPM settings, enable "SHA256 PCR Bank", or set "TPM2 Algorithm Selection" or "Active PCRs" to SHA256`)

// RequireSHA256 fails unless the SHA-256 bank, which is the one that is quoted, is active.
func (t *TPM) RequireSHA256() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	read, err := tpm2.PCRRead{PCRSelectionIn: selection(1)}.Execute(t.wire)
	if errors.Is(err, tpm2.TPMRCHash) || err == nil && len(read.PCRValues.Digests) == 0 {
		return errNoBank
	} else if err != nil {
		return fmt.Errorf("reading PCR 0: %w", err)
	}
	return nil
}

// Measure hashes event into a PCR in every active bank, so that no bank is left looking untouched.
func (t *TPM) Measure(pcr int, event []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, err := tpm2.PCREvent{PCRHandle: tpm2.TPMHandle(pcr), EventData: tpm2.TPM2BEvent{Buffer: event}}.Execute(t.wire)
	if err != nil {
		return fmt.Errorf("extending PCR %d: %w", pcr, err)
	}
	return nil
}

// Reset returns a resettable PCR to zero.
func (t *TPM) Reset(pcr int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := (tpm2.PCRReset{PCRHandle: tpm2.TPMHandle(pcr)}).Execute(t.wire); err != nil {
		return fmt.Errorf("resetting PCR %d: %w", pcr, err)
	}
	return nil
}

// MakeClockSafe clears the doubt that a power cut leaves on the TPM's clock. Keylime refuses quotes until then.
// The TPM trusts its clock again once it has passed the next point at which it is saved, at most 2^22 ms on.
func (t *TPM) MakeClockSafe() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, err := tpm2.ReadClock{}.Execute(t.wire)
	if err != nil {
		return fmt.Errorf("reading the TPM clock: %w", err)
	}
	if now.CurrentTime.ClockInfo.Safe {
		return nil
	}
	// go-tpm has no TPM2_ClockSet.
	command, err := binary.Append(nil, binary.BigEndian, struct {
		Tag                                    tpm2.TPMST
		Size, Code, Hierarchy, AuthSize, Login uint32
		EmptyPassword                          [5]byte
		Time                                   uint64
	}{
		Tag: tpm2.TPMSTSessions, Size: 35, Code: uint32(tpm2.TPMCCClockSet), Hierarchy: uint32(tpm2.TPMRHOwner),
		AuthSize: 9, Login: uint32(tpm2.TPMRSPW), Time: now.CurrentTime.ClockInfo.Clock + 1<<22 + 1<<16,
	})
	if err != nil {
		return err
	}
	response, err := t.wire.Send(command)
	if err == nil && len(response) >= 10 && binary.BigEndian.Uint32(response[6:]) != 0 {
		err = tpm2.TPMRC(binary.BigEndian.Uint32(response[6:]))
	}
	if err != nil {
		return fmt.Errorf("advancing the TPM clock (is an owner password set?): %w", err)
	}
	return nil
}
