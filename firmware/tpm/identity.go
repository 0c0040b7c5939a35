package tpm

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/google/go-tpm/tpm2"
)

// AttestationKey is the template of the key that signs quotes. It is a primary key, so it is the same at every
// boot, and exempt from dictionary-attack counting, so power cuts cannot lock the TPM.
var AttestationKey = tpm2.TPMTPublic{
	Type:    tpm2.TPMAlgECC,
	NameAlg: tpm2.TPMAlgSHA256,
	ObjectAttributes: tpm2.TPMAObject{
		FixedTPM: true, FixedParent: true, SensitiveDataOrigin: true, UserWithAuth: true,
		NoDA: true, Restricted: true, SignEncrypt: true,
	},
	Parameters: tpm2.NewTPMUPublicParms(tpm2.TPMAlgECC, &tpm2.TPMSECCParms{
		CurveID: tpm2.TPMECCNistP256,
		Scheme: tpm2.TPMTECCScheme{
			Scheme:  tpm2.TPMAlgECDSA,
			Details: tpm2.NewTPMUAsymScheme(tpm2.TPMAlgECDSA, &tpm2.TPMSSigSchemeECDSA{HashAlg: tpm2.TPMAlgSHA256}),
		},
	}),
}

// Identity is a TPM with its endorsement key and an attestation key loaded.
type Identity struct {
	*TPM
	EK, AK []byte // each a TPM2B_PUBLIC
	ek, ak tpm2.NamedHandle
	kind   endorsement
}

// Identity loads the endorsement key and an attestation key made from template.
func (t *TPM) Identity(template tpm2.TPMTPublic) (*Identity, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := &Identity{TPM: t}
	var err error
	if id.kind, err = t.endorsement(); err != nil {
		return nil, err
	}
	if id.ek, id.EK, err = t.primary(id.kind.template); err != nil {
		return nil, fmt.Errorf("loading the endorsement key (is an endorsement password set?): %w", err)
	}
	if id.ak, id.AK, err = t.primary(template); err != nil {
		return nil, fmt.Errorf("making the attestation key: %w", err)
	}
	return id, nil
}

// Attester loads only the attestation key, which is all that a quote needs.
func (t *TPM) Attester(template tpm2.TPMTPublic) (*Identity, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := &Identity{TPM: t}
	var err error
	id.ak, id.AK, err = t.primary(template)
	return id, err
}

func (t *TPM) primary(template tpm2.TPMTPublic) (tpm2.NamedHandle, []byte, error) {
	key, err := tpm2.CreatePrimary{PrimaryHandle: tpm2.TPMRHEndorsement, InPublic: tpm2.New2B(template)}.Execute(t.keys)
	if err != nil {
		return tpm2.NamedHandle{}, nil, err
	}
	return tpm2.NamedHandle{Handle: key.ObjectHandle, Name: key.Name}, tpm2.Marshal(key.OutPublic), nil
}

// credentialHeader starts a credential in tpm2-tools' file format, which Keylime uses.
var credentialHeader = []byte{0xba, 0xdc, 0xc0, 0xde, 0, 0, 0, 1}

func splitCredential(blob []byte) (object, seed []byte, err error) {
	rest, ok := bytes.CutPrefix(blob, credentialHeader)
	var parts [2][]byte
	for i := range parts {
		if !ok || len(rest) < 2 || len(rest)-2 < int(binary.BigEndian.Uint16(rest)) {
			return nil, nil, errors.New("the credential is malformed")
		}
		end := 2 + int(binary.BigEndian.Uint16(rest))
		parts[i], rest = rest[2:end], rest[end:]
	}
	return parts[0], parts[1], nil
}

// Activate recovers a credential's secret, which only the TPM that holds both keys can do.
func (id *Identity) Activate(blob []byte) ([]byte, error) {
	object, seed, err := splitCredential(blob)
	if err != nil {
		return nil, err
	}
	id.mu.Lock()
	defer id.mu.Unlock()
	opened, err := tpm2.ActivateCredential{
		ActivateHandle: id.ak,
		KeyHandle:      tpm2.AuthHandle{Handle: id.ek.Handle, Name: id.ek.Name, Auth: id.kind.session()},
		CredentialBlob: tpm2.TPM2BIDObject{Buffer: object},
		Secret:         tpm2.TPM2BEncryptedSecret{Buffer: seed},
	}.Execute(id.keys)
	if err != nil {
		return nil, fmt.Errorf("activating the credential: %w", err)
	}
	return opened.CertInfo.Buffer, nil
}

// Quote is a signed statement of some SHA-256 PCRs.
type Quote struct {
	Attest, Signature []byte
	Mask              uint32   // bit n selects PCR n
	Values            [][]byte // lowest PCR first
}

func selection(mask uint32) tpm2.TPMLPCRSelection {
	return tpm2.TPMLPCRSelection{PCRSelections: []tpm2.TPMSPCRSelection{
		{Hash: tpm2.TPMAlgSHA256, PCRSelect: binary.LittleEndian.AppendUint32(nil, mask)[:3]},
	}}
}

// Quote signs the PCRs in mask together with nonce. IMA can extend one between the signing and the reading of their
// values, and then it is done again.
func (id *Identity) Quote(nonce []byte, mask uint32) (*Quote, error) {
	id.mu.Lock()
	defer id.mu.Unlock()
	for range 10 {
		quote, err := id.quote(nonce, mask)
		if err != nil {
			return nil, err
		}
		if digest := sha256.Sum256(bytes.Join(quote.Values, nil)); bytes.HasSuffix(quote.Attest, digest[:]) {
			return quote, nil
		}
	}
	return nil, errors.New("the PCRs keep changing")
}

func (id *Identity) quote(nonce []byte, mask uint32) (*Quote, error) {
	signed, err := tpm2.Quote{
		SignHandle:     id.ak,
		QualifyingData: tpm2.TPM2BData{Buffer: nonce},
		InScheme:       tpm2.TPMTSigScheme{Scheme: tpm2.TPMAlgNull},
		PCRSelect:      selection(mask),
	}.Execute(id.keys)
	if err != nil {
		return nil, fmt.Errorf("quoting: %w", err)
	}
	quote := &Quote{Attest: signed.Quoted.Bytes(), Signature: tpm2.Marshal(signed.Signature), Mask: mask}
	for left := mask; left != 0; { // a TPM returns at most eight PCRs a call
		read, err := tpm2.PCRRead{PCRSelectionIn: selection(left)}.Execute(id.wire)
		if err != nil {
			return nil, fmt.Errorf("reading PCRs: %w", err)
		}
		if len(read.PCRValues.Digests) == 0 {
			return nil, errNoBank
		}
		for _, digest := range read.PCRValues.Digests {
			quote.Values = append(quote.Values, digest.Buffer)
			left &= left - 1
		}
	}
	return quote, nil
}
