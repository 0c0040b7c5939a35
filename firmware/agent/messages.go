package agent

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
)

// The limits on what the agent reads. docs/limits.md lists them.
const (
	maxClaim   = 4 << 10
	maxRequest = 4 << 20
	maxFile    = 512 << 20
	maxInitrds = 8
)

const format = 1

// The modes of a claim.
const (
	Attested = "attested" // attest, take a payload by Keylime's split key, launch
	Open     = "open"     // take a payload and launch, with no Keylime
	Inspect  = "inspect"  // attest and never launch: for release and enrolment
	Repair   = "repair"   // the same, but clear the TPM first, and take a repair order: for recovery
	Clean    = "clean"    // neither attest nor launch: for erasing the disks of a node that was in an open enclave
)

// Claim says what this boot is for, and whose signature the firmware obeys.
type Claim struct {
	Format  int               `json:"format"`
	Mode    string            `json:"mode"`
	AgentID string            `json:"agent_id"` // new for each visit to an airlock
	Key     ed25519.PublicKey `json:"key"`
}

func (c Claim) attests() bool  { return c.Mode != Open && c.Mode != Clean }
func (c Claim) launches() bool { return c.Mode == Open || c.Mode == Attested }

var (
	agentID   = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,79}$`)
	hexDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func parseClaim(raw []byte) (claim Claim, err error) {
	switch err = decode(raw, &claim); {
	case err != nil:
	case claim.Format != format:
		err = fmt.Errorf("format %d is not %d", claim.Format, format)
	case !slices.Contains([]string{Attested, Open, Inspect, Repair, Clean}, claim.Mode):
		err = fmt.Errorf("unknown mode %q", claim.Mode)
	case !agentID.MatchString(claim.AgentID):
		err = errors.New("bad agent_id")
	case len(claim.Key) != ed25519.PublicKeySize:
		err = errors.New("the key is not an Ed25519 key")
	}
	if err != nil {
		return Claim{}, fmt.Errorf("the claim is unusable: %w", err)
	}
	return claim, nil
}

// header opens every signed message and ties it to one boot.
type header struct {
	Format       int    `json:"format"`
	TransportKey string `json:"transport_key"` // SHA-256 of the key's PEM text
	Time         int64  `json:"time"`          // seconds since 1970
}

func (h header) check(transportKey string) error {
	if h.Format != format {
		return fmt.Errorf("its format is %d, and this firmware reads %d", h.Format, format)
	}
	if h.TransportKey != transportKey {
		return errors.New("it was made for another boot")
	}
	return nil
}

// File names a file on the gateway by its content.
type File struct {
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

// Payload is everything that a node needs to boot as a member.
type Payload struct {
	header
	Address netip.Prefix      `json:"address"`
	Gateway netip.Addr        `json:"gateway"`
	Cmdline string            `json:"cmdline"`
	Kernel  File              `json:"kernel"`
	Initrds []File            `json:"initrds"`
	Files   map[string][]byte `json:"files"` // appended to the initrd; this is where keys travel
}

func (p *Payload) check(transportKey string) error {
	if err := p.header.check(transportKey); err != nil {
		return err
	}
	if !p.Address.Contains(p.Gateway) {
		return errors.New("its gateway is not on its network")
	}
	if len(p.Initrds) > maxInitrds {
		return fmt.Errorf("it names more than %d initrds", maxInitrds)
	}
	for _, file := range append([]File{p.Kernel}, p.Initrds...) {
		if !hexDigest.MatchString(file.SHA256) || file.Size < 1 || file.Size > maxFile {
			return fmt.Errorf("a boot file needs a SHA-256 digest and a size of at most %d MiB", maxFile>>20)
		}
	}
	return nil
}

// Launch is the order to run the payload.
type Launch struct {
	header
	Payload string `json:"payload"` // SHA-256 of the signed payload
	Nonce   string `json:"nonce"`
}

// openSigned decodes a message once its signature holds. The kind is signed too, so that a payload cannot pass as a launch.
func openSigned(key ed25519.PublicKey, kind string, raw []byte, into any) error {
	var envelope struct {
		Body      []byte `json:"body"`
		Signature []byte `json:"signature"`
	}
	if err := decode(raw, &envelope); err != nil {
		return err
	}
	if !ed25519.Verify(key, append([]byte("bolted "+kind+"\x00"), envelope.Body...), envelope.Signature) {
		return errors.New("it is not signed by the claimed key")
	}
	return decode(envelope.Body, into)
}

// decode refuses unknown fields: one of them might be a protection that this firmware would not give.
func decode(raw []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// handoffEvent is what the hand-off PCR is extended with for a claim, the memory's encryption or a launch.
func handoffEvent(kind string, raw []byte) []byte {
	return []byte("bolted " + kind + " " + digest(raw))
}
