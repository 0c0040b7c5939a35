package agent

import (
	"crypto/rsa"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"

	"bolted/firmware/tpm"
)

type results = map[string]any

// A handler gets a request's query and body, and runs with the agent locked.
type handler func(query url.Values, body []byte) (results, error)

func (a *agent) routes() *http.ServeMux {
	routes := map[string]handler{
		"GET /version":                       a.version,
		"GET " + keylimeAPI + "/keys/pubkey": a.pubkey,
		"GET /bolted/v1/status":              a.status,
	}
	if a.claim.attests() {
		routes["GET "+keylimeAPI+"/quotes/integrity"] = a.quote
		routes["POST /bolted/v1/activate"] = a.activate
		routes["GET /bolted/v1/eventlog"] = a.eventLog
	}
	routes["POST "+keylimeAPI+"/keys/vkey"] = a.takeV
	if a.claim.Mode == Repair {
		routes["POST /bolted/v1/repair"] = a.repair
	}
	if !a.claim.launches() {
		routes["GET /bolted/v1/hardware"] = a.hardware
		routes["GET /bolted/v1/neighbours"] = a.neighbours
		routes["GET /bolted/v1/boot-entries"] = a.bootEntries
		routes["POST /bolted/v1/erase"] = a.erase
		routes["GET /bolted/v1/erase"] = a.erased
	} else {
		routes["POST "+keylimeAPI+"/keys/ukey"] = a.takeU
		routes["GET "+keylimeAPI+"/keys/verify"] = a.proveKey
		routes["POST /bolted/v1/launch"] = a.launch
	}
	mux := http.NewServeMux()
	for pattern, handle := range routes {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			answer, err := a.serve(handle, w, r)
			Reply(w, answer, err)
		})
	}
	return mux
}

// Reply answers in Keylime's form.
func Reply(w http.ResponseWriter, answer any, err error) {
	code, status := http.StatusOK, "Success"
	if err != nil {
		code, status = http.StatusBadRequest, err.Error()
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(results{"code": code, "status": status, "results": answer})
}

func (a *agent) serve(handle handler, w http.ResponseWriter, r *http.Request) (results, error) {
	if !a.fromGateway(r) {
		return nil, errors.New("only the gateway may ask")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return handle(r.URL.Query(), body)
}

// fromGateway keeps other members away while the node waits on the enclave's VLAN. No secret rests on it.
func (a *agent) fromGateway(r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && (peer.Addr() == a.Gateway.Addr() || a.staged != nil && peer.Addr() == a.staged.Gateway)
}

func (a *agent) version(url.Values, []byte) (results, error) {
	return results{"supported_version": keylimeAPI[len("/v"):]}, nil
}

func (a *agent) pubkey(url.Values, []byte) (results, error) {
	return results{"pubkey": a.publicPEM}, nil
}

func (a *agent) status(url.Values, []byte) (results, error) {
	return results{"agent_id": a.claim.AgentID, "state": a.state, "error": a.failure}, nil
}

func (a *agent) quote(query url.Values, _ []byte) (results, error) {
	return AnswerQuote(a.identity, a.publicPEM, query)
}

// AnswerQuote answers Keylime's request for a quote. TransportPCR must hold publicPEM.
func AnswerQuote(identity *tpm.Identity, publicPEM string, query url.Values) (map[string]any, error) {
	nonce := query.Get("nonce")
	mask, err := strconv.ParseUint(query.Get("mask"), 0, 24)
	if err != nil || nonce == "" || len(nonce) > 32 {
		return nil, errors.New("a quote needs a PCR mask and a nonce of 1 to 32 bytes")
	}
	quote, err := identity.Quote([]byte(nonce), uint32(mask)|1<<TransportPCR)
	if err != nil {
		return nil, err
	}
	answer := results{"quote": encodeQuote(quote), "hash_alg": "sha256", "enc_alg": "ecc", "sign_alg": "ecdsa"}
	if query.Get("partial") != "1" {
		answer["pubkey"] = publicPEM
	}
	return answer, nil
}

func (a *agent) activate(_ url.Values, body []byte) (results, error) {
	var request struct{ Blob []byte }
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, err
	}
	secret, err := a.identity.Activate(request.Blob)
	return results{"secret": secret}, err
}

func (a *agent) eventLog(url.Values, []byte) (results, error) {
	log, err := a.Platform.EventLog()
	return results{"eventlog": log}, err
}

type half struct {
	EncryptedKey []byte `json:"encrypted_key"`
	AuthTag      string `json:"auth_tag"`
	Payload      []byte `json:"payload"`
}

func (a *agent) openHalf(body []byte) (request half, key []byte, err error) {
	if err = json.Unmarshal(body, &request); err == nil {
		key, err = rsa.DecryptOAEP(sha1.New(), nil, a.transport, request.EncryptedKey, nil)
	}
	return request, key, err
}

func (a *agent) takeU(_ url.Values, body []byte) (results, error) {
	if a.key != nil {
		return nil, errors.New("this boot has had its payload")
	}
	request, u, err := a.openHalf(body)
	if err != nil {
		return nil, err
	}
	a.halves.u, a.halves.authTag, a.halves.payload = u, request.AuthTag, request.Payload
	a.accept()
	return results{}, nil
}

// takeV does not refuse a repeat, since a verifier that restarts sends its half again.
func (a *agent) takeV(_ url.Values, body []byte) (results, error) {
	_, v, err := a.openHalf(body)
	if err == nil && a.key == nil {
		a.halves.v = v
		a.accept()
	}
	return results{}, err
}

func (a *agent) proveKey(query url.Values, _ []byte) (results, error) {
	if a.key == nil || query.Get("challenge") == "" {
		return nil, errors.New("this needs a challenge, and both halves of the key")
	}
	return results{"hmac": keylimeHMAC(a.key, query.Get("challenge"))}, nil
}
