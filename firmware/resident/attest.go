package resident

import (
	"errors"
	"net/http"
	"net/netip"
	"strconv"
	"sync"

	"bolted/firmware/agent"
	"bolted/firmware/tpm"
)

// AgentPort is where a watched member answers the verifier.
const AgentPort = 9004

// Agent answers Keylime with quotes and the IMA list.
type Agent struct {
	Identity *tpm.Identity
	// Name takes the place of a transport key, since nothing secret is sent to this agent.
	Name string
	List *List
	// Reboots gives the digest of what each reboot has launched, and says whether another has begun.
	Reboots func() ([]string, bool)
	Guests  Guests

	quoting sync.Mutex
}

// Serve returns only on failure.
func (a *Agent) Serve(address, gateway netip.Addr) error {
	if err := errors.Join(a.Identity.Reset(agent.TransportPCR), a.Identity.Measure(agent.TransportPCR, []byte(a.Name))); err != nil {
		return err
	}
	return serve(netip.AddrPortFrom(address, AgentPort), gateway, routes{
		"GET /v2.1/quotes/integrity":  a.quote,
		"GET /bolted/v1/measurements": a.measurements,
		"POST /bolted/v1/bind":        a.bind,
	})
}

// quote reads the lists after the quote, so they may be ahead of it and are never behind.
func (a *Agent) quote(r *http.Request) (results, error) {
	a.quoting.Lock()
	answer, err := agent.AnswerQuote(a.Identity, a.Name, r.URL.Query())
	a.quoting.Unlock()
	if err != nil {
		return nil, err
	}
	if a.Reboots != nil {
		answer["reboots"], answer["rebooting"] = a.Reboots()
	}
	first, _ := strconv.Atoi(r.URL.Query().Get("ima_ml_entry"))
	page, err := a.List.Since(first)
	answer["ima_measurement_list"], answer["ima_measurement_list_entry"], answer["more"] = page.Text, page.First, page.More
	return answer, err
}

func (a *Agent) measurements(r *http.Request) (results, error) {
	first, _ := strconv.Atoi(r.URL.Query().Get("first"))
	page, err := a.List.Since(first)
	return results{"list": page.Text, "more": page.More}, err
}
