package tpm

import (
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"
)

// endorsement is one of the keys in the TCG's EK Credential Profile, and the NV index of its certificate.
type endorsement struct {
	index    tpm2.TPMHandle
	template tpm2.TPMTPublic
	branches []string // if its policy has more than one
}

// endorsements is in order of preference.
var endorsements = []endorsement{
	{0x01c00002, tpm2.RSAEKTemplate, nil},
	{0x01c0000a, tpm2.ECCEKTemplate, nil},
	{0x01c00016, p384Template, p384Branches},
}

// p384Template is the profile's template H-3, which go-tpm lacks.
var p384Template = tpm2.TPMTPublic{
	Type:    tpm2.TPMAlgECC,
	NameAlg: tpm2.TPMAlgSHA384,
	ObjectAttributes: tpm2.TPMAObject{
		FixedTPM: true, FixedParent: true, SensitiveDataOrigin: true, UserWithAuth: true,
		AdminWithPolicy: true, Restricted: true, Decrypt: true,
	},
	AuthPolicy: tpm2.TPM2BDigest{Buffer: []byte{
		0xb2, 0x6e, 0x7d, 0x28, 0xd1, 0x1a, 0x50, 0xbc, 0x53, 0xd8, 0x82, 0xbc, 0xf5, 0xfd, 0x3a, 0x1a,
		0x07, 0x41, 0x48, 0xbb, 0x35, 0xd3, 0xb4, 0xe4, 0xcb, 0x1c, 0x0a, 0xd9, 0xbd, 0xe4, 0x19, 0xca,
		0xcb, 0x47, 0xba, 0x09, 0x69, 0x96, 0x46, 0x15, 0x0f, 0x9f, 0xc0, 0x00, 0xf3, 0xf8, 0x0e, 0x12,
	}},
	Parameters: tpm2.NewTPMUPublicParms(tpm2.TPMAlgECC, &tpm2.TPMSECCParms{
		Symmetric: tpm2.TPMTSymDefObject{
			Algorithm: tpm2.TPMAlgAES,
			KeyBits:   tpm2.NewTPMUSymKeyBits(tpm2.TPMAlgAES, tpm2.TPMKeyBits(256)),
			Mode:      tpm2.NewTPMUSymMode(tpm2.TPMAlgAES, tpm2.TPMAlgCFB),
		},
		CurveID: tpm2.TPMECCNistP384,
	}),
	Unique: tpm2.NewTPMUPublicID(tpm2.TPMAlgECC, &tpm2.TPMSECCPoint{}),
}

// p384Branches are the two ways to meet p384Template's policy: the profile's PolicyA and PolicyC.
var p384Branches = []string{
	"8bbf2266537c171cb56e403c4dc1d4b64f432611dc386e6f532050c3278c930e143e8bb1133824ccb431053871c6db53",
	"d6032ce61f2fb3c240eb3cf6a33237ef2b6a16f4293c22b455e261cffd217ad5b4947c2d73e63005eed2dc2b3593d165",
}

// session authorizes the key's use by its policy. The P-384 key would take its empty password too, but the TPM counts
// each power cut after that as a wrong guess, and soon locks itself.
func (e endorsement) session() tpm2.Session {
	return tpm2.Policy(e.template.NameAlg, 16, func(t transport.TPM, s tpm2.TPMISHPolicy, nonce tpm2.TPM2BNonce) error {
		_, err := tpm2.PolicySecret{AuthHandle: tpm2.TPMRHEndorsement, PolicySession: s, NonceTPM: nonce}.Execute(t)
		if err != nil || e.branches == nil {
			return err
		}
		either := tpm2.PolicyOr{PolicySession: s}
		for _, branch := range e.branches {
			digest, _ := hex.DecodeString(branch)
			either.PHashList.Digests = append(either.PHashList.Digests, tpm2.TPM2BDigest{Buffer: digest})
		}
		_, err = either.Execute(t)
		return err
	})
}

// endorsement picks the first key that the TPM's maker certified, or else RSA. An index that the owner made does not
// count: a tenant could make one, and so change the key by which the node is known.
func (t *TPM) endorsement() (endorsement, error) {
	for _, one := range endorsements {
		public, _, err := t.certificateIndex(one.index)
		if err != nil || public != nil && public.Attributes.PlatformCreate {
			return one, err
		}
	}
	return endorsements[0], nil
}

// certificateIndex describes an NV index, or returns nil if nothing is stored there.
func (t *TPM) certificateIndex(index tpm2.TPMHandle) (*tpm2.TPMSNVPublic, tpm2.TPM2BName, error) {
	about, err := tpm2.NVReadPublic{NVIndex: index}.Execute(t.wire)
	if errors.Is(err, tpm2.TPMRCHandle) {
		return nil, tpm2.TPM2BName{}, nil
	} else if err != nil {
		return nil, tpm2.TPM2BName{}, fmt.Errorf("finding the EK certificate: %w", err)
	}
	public, err := about.NVPublic.Contents()
	if err != nil || !public.Attributes.Written {
		return nil, tpm2.TPM2BName{}, err
	}
	return public, about.NVName, nil
}

// EKChain returns the certificates that the TPM's maker stored to link the endorsement key's to its root. One can
// span two indexes. An index that the owner made is left alone, since a wrong password for it counts as a guess.
func (id *Identity) EKChain() (chain []byte, err error) {
	const first, last = 0x01c00100, 0x01c001ff
	id.mu.Lock()
	defer id.mu.Unlock()
	for next := tpm2.TPMHandle(first); next <= last; {
		answer, err := tpm2.GetCapability{Capability: tpm2.TPMCapHandles, Property: uint32(next), PropertyCount: 1}.Execute(id.wire)
		if err != nil {
			return nil, fmt.Errorf("finding the EK certificate's chain: %w", err)
		}
		found, err := answer.CapabilityData.Data.Handles()
		if err != nil || len(found.Handle) == 0 || found.Handle[0] < next || found.Handle[0] > last {
			return chain, err
		}
		public, name, err := id.certificateIndex(found.Handle[0])
		if public != nil && public.Attributes.PlatformCreate {
			var part []byte
			part, err = id.read(public, name)
			chain = append(chain, part...)
		}
		if err != nil {
			return nil, err
		}
		next = found.Handle[0] + 1
	}
	return chain, nil
}

// EKCertificate returns what is stored as the certificate of this endorsement key, or nil.
func (id *Identity) EKCertificate() ([]byte, error) {
	id.mu.Lock()
	defer id.mu.Unlock()
	public, name, err := id.certificateIndex(id.kind.index)
	if public == nil {
		return nil, err
	}
	return id.read(public, name)
}

func (t *TPM) read(public *tpm2.TPMSNVPublic, name tpm2.TPM2BName) (certificate []byte, err error) {
	const chunk = 512
	handle := tpm2.NamedHandle{Handle: public.NVIndex, Name: name}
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
