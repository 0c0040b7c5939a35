package resident

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"bolted/firmware/agent"
)

// bindingPCR can be reset. It is empty except while a binding is quoted.
const bindingPCR = 23

// Guests are the virtual machines that a member has started.
type Guests interface {
	// Describe returns the endorsement key of a running guest's TPM, and the digest of its UEFI.
	Describe(name string) (ek []byte, firmware string, err error)
	// Note keeps the attestation key by which the gateway knows this start of a guest.
	Note(name string, ak []byte) error
	// Kill ends a guest, unless it has been started again since it had that key.
	Kill(name string, ak []byte) error
}

// bind quotes that a guest of this member's has these keys and this UEFI. Credential activation shows the controller
// that the attestation key is in the same TPM.
func (a *Agent) bind(r *http.Request) (answer results, err error) {
	var asked struct {
		Guest  string
		EK, AK []byte
	}
	if err := json.NewDecoder(io.LimitReader(r.Body, maxNews)).Decode(&asked); err != nil || a.Guests == nil {
		return nil, errors.New("the question cannot be read")
	}
	ek, firmware, err := a.Guests.Describe(asked.Guest)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(ek, asked.EK) {
		return nil, errors.New("that TPM is not the one that this member made for the guest")
	}
	a.quoting.Lock()
	defer a.quoting.Unlock()
	defer func() { err = errors.Join(err, a.Identity.Reset(bindingPCR)) }()
	statement := fmt.Appendf(nil, "bolted guest %s %x %x %s", asked.Guest, sha256.Sum256(ek), sha256.Sum256(asked.AK), firmware)
	if err := errors.Join(a.Guests.Note(asked.Guest, asked.AK), a.Identity.Reset(bindingPCR), a.Identity.Measure(bindingPCR, statement)); err != nil {
		return nil, err
	}
	if answer, err = agent.AnswerQuote(a.Identity, a.Name, r.URL.Query()); err != nil {
		return nil, err
	}
	if answer["firmware"] = firmware; a.Reboots != nil {
		answer["reboots"], _ = a.Reboots()
	}
	return answer, nil
}

// stopGuest is how the warden cuts a guest's power. Another member could take the gateway's address, so it is signed.
func (s *Server) stopGuest(r *http.Request) (results, error) {
	var message Signed
	var order struct {
		Guest string
		AK    []byte
	}
	if err := json.NewDecoder(io.LimitReader(r.Body, maxNews)).Decode(&message); err != nil || s.Guests == nil {
		return nil, errors.New("the order cannot be read")
	}
	if _, err := s.Keeper.verify("stop", message, &order); err != nil {
		return nil, err
	}
	return results{}, s.Guests.Kill(order.Guest, order.AK)
}
