package agent

import (
	"errors"
	"fmt"
	"net/url"
	"time"
)

// This file is for the boots that can launch nothing: enrolment, release and recovery.

// Board is the machine, as enrolment and recovery need it.
type Board interface {
	Survey() (Hardware, error)
	BootEntries() (map[string][]byte, error)
	SetBootEntries(map[string][]byte) error
	// Erase says how it has erased a disk. A limit of zero is none.
	Erase(disk Disk, limit time.Duration) (method string, err error)
	// RequestTPMClear asks UEFI to clear the TPM at the next boot.
	RequestTPMClear() error
}

// Hardware is what a node has. Sizes are in bytes.
type Hardware struct {
	CPU    string   `json:"cpu"`
	CPUs   int      `json:"cpus"`
	Memory int64    `json:"memory"`
	Disks  []Disk   `json:"disks"`
	NICs   []NIC    `json:"nics"`
	PCI    []Device `json:"pci"`
}

// Disk is a local disk.
type Disk struct {
	Name   string `json:"name"`
	Model  string `json:"model"`
	Serial string `json:"serial"`
	Size   int64  `json:"size"`
}

// NIC is a network port. Its speed is in Mbit/s.
type NIC struct {
	MAC   string `json:"mac"`
	Speed int64  `json:"speed"`
	Link  bool   `json:"link"`
}

// Device is a PCI function.
type Device struct {
	Class  string `json:"class"`
	ID     string `json:"id"`
	Driven bool   `json:"driven"` // whether this firmware has a driver for it
}

// RepairOrder says what to undo.
type RepairOrder struct {
	header
	BootEntries map[string][]byte `json:"boot_entries"`
}

// clearTPM drops a tenant's passwords, keys and NV indexes. The endorsement key and the PCRs stay as they are.
func (a *agent) clearTPM() error {
	locked, err := a.TPM.Clear()
	if !locked {
		return err
	}
	if err := a.Platform.RequestTPMClear(); err != nil {
		return fmt.Errorf("the TPM has passwords that only UEFI can clear: do so in its setup (%w)", err)
	}
	return errors.New("the TPM has passwords that only UEFI can clear: it is asked to at the next boot, and may want a key pressed")
}

func (a *agent) hardware(url.Values, []byte) (results, error) {
	found, err := a.Platform.Survey()
	a.disks = found.Disks
	if err != nil || a.identity == nil {
		return results{"hardware": found}, err
	}
	certificate, err := a.identity.EKCertificate()
	if err != nil {
		return nil, err
	}
	chain, err := a.identity.EKChain()
	return results{"hardware": found, "ek_certificate": certificate, "ek_chain": chain}, err
}

func (a *agent) bootEntries(url.Values, []byte) (results, error) {
	entries, err := a.Platform.BootEntries()
	return results{"boot_entries": entries}, err
}

func (a *agent) repair(_ url.Values, body []byte) (results, error) {
	var order RepairOrder
	if err := a.openOrder("repair", body, &order); err != nil {
		return nil, err
	}
	return results{}, a.Platform.SetBootEntries(order.BootEntries)
}

// openOrder decodes an order that the claimed key has signed for this boot.
func (a *agent) openOrder(kind string, body []byte, order interface{ check(string) error }) error {
	err := openSigned(a.claim.Key, kind, body, order)
	if err == nil {
		err = order.check(digest([]byte(a.publicPEM)))
	}
	if err != nil {
		return fmt.Errorf("the order to %s is refused: %w", kind, err)
	}
	return nil
}
