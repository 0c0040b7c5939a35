package agent

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/netip"
	"time"
)

// noClaim is what the provider's gateway serves to a node that it keeps waiting. It is never measured, so the
// hand-off PCR of a node that has waited is that of one that has just booted.
const noClaim = `{"format": 1, "mode": "wait"}`

const (
	lookEvery   = 300 * time.Millisecond
	lookTimeout = 500 * time.Millisecond
)

// unclaimed answers while the node waits. It takes no input.
func unclaimed(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/bolted/v1/status" {
		Reply(w, results{"state": "unclaimed"}, nil)
	} else {
		Reply(w, nil, errors.New("nobody has claimed this node"))
	}
}

// awaitClaim returns this boot's one claim. It calls waiting if it is told to wait for that.
func (a *agent) awaitClaim(ctx context.Context, waiting func()) ([]byte, error) {
	raw, err := a.fetch(ctx, "claim.json", maxClaim)
	if errors.Is(err, errNotFound) {
		return nil, ErrNoClaim
	} else if err != nil {
		return nil, fmt.Errorf("fetching the claim: %w", err)
	} else if string(raw) != noClaim {
		return raw, nil
	}
	log.Print("waiting for a claim")
	waiting()
	for ctx.Err() == nil {
		look, cancel := context.WithTimeout(ctx, lookTimeout)
		raw, status, err := exchange(look, http.MethodGet, "http://"+a.Gateway.String()+"/v1/claim.json", nil, maxClaim, nil)
		cancel()
		switch {
		case err != nil: // The port may be in a tenant's airlock now.
			gateway, err := a.Platform.Rejoin()
			if err != nil {
				return nil, err
			}
			a.Gateway = netip.AddrPortFrom(gateway, a.Gateway.Port())
			time.Sleep(lookEvery / 10)
		case status == http.StatusOK && string(raw) != noClaim && len(raw) <= maxClaim:
			return raw, nil
		default:
			time.Sleep(lookEvery)
		}
	}
	return nil, ctx.Err()
}
