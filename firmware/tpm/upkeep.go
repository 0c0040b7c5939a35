package tpm

import (
	"errors"
	"fmt"

	"github.com/google/go-tpm/tpm2"
)

// EKCertificate returns what the TPM's maker stored as the RSA endorsement key's certificate, or nil.
func (t *TPM) EKCertificate() (certificate []byte, err error) {
	const index, chunk = tpm2.TPMHandle(0x01c00002), 512
	t.mu.Lock()
	defer t.mu.Unlock()
	about, err := tpm2.NVReadPublic{NVIndex: index}.Execute(t.wire)
	if errors.Is(err, tpm2.TPMRCHandle) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("finding the EK certificate: %w", err)
	}
	public, err := about.NVPublic.Contents()
	if err != nil {
		return nil, err
	}
	handle := tpm2.NamedHandle{Handle: index, Name: about.NVName}
	for offset := 0; offset < int(public.DataSize); offset += chunk {
		size := min(chunk, public.DataSize-uint16(offset))
		part, err := tpm2.NVRead{AuthHandle: handle, NVIndex: handle, Size: size, Offset: uint16(offset)}.Execute(t.wire)
		if err != nil {
			return nil, fmt.Errorf("reading the EK certificate: %w", err)
		}
		certificate = append(certificate, part.Data.Buffer...)
	}
	return certificate, nil
}

// Clear clears the TPM by whichever hierarchy has no password. It reports whether passwords remain.
func (t *TPM) Clear() (locked bool, err error) {
	const ownerSet, endorsementSet, lockoutSet = 1, 2, 4
	t.mu.Lock()
	defer t.mu.Unlock()
	answer, err := tpm2.GetCapability{
		Capability: tpm2.TPMCapTPMProperties, Property: uint32(tpm2.TPMPTPermanent), PropertyCount: 1,
	}.Execute(t.wire)
	if err != nil {
		return false, fmt.Errorf("asking which TPM passwords are set: %w", err)
	}
	properties, err := answer.CapabilityData.Data.TPMProperties()
	if err != nil || len(properties.TPMProperty) == 0 {
		return false, errors.New("the TPM does not say which passwords are set")
	}
	flags, hierarchies := properties.TPMProperty[0].Value, []tpm2.TPMHandle{tpm2.TPMRHPlatform}
	if flags&lockoutSet == 0 { // one wrong guess would bar it for a day
		hierarchies = append(hierarchies, tpm2.TPMRHLockout)
	}
	for _, hierarchy := range hierarchies {
		if _, err := (tpm2.Clear{AuthHandle: tpm2.AuthHandle{Handle: hierarchy, Auth: tpm2.PasswordAuth(nil)}}).Execute(t.wire); err == nil {
			return false, nil
		}
	}
	return flags&(ownerSet|endorsementSet|lockoutSet) != 0, nil
}
