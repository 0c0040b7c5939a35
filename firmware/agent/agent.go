// Package agent is what a node does between power-on and its tenant's kernel: it measures its claim, answers
// Keylime and the controller, takes one signed payload, and loads it on a signed launch.
package agent

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-tpm/tpm2"

	"bolted/firmware/memory"
	"bolted/firmware/tpm"
)

const (
	// Port is where the agent listens.
	Port = 9002
	// HandoffPCR records the claim, the memory's encryption and the launch. It cannot be reset.
	HandoffPCR = 15
	// TransportPCR is where Keylime looks for the transport key.
	TransportPCR = 16
)

// ErrNoClaim means that nobody is expecting this node.
var ErrNoClaim = errors.New("the gateway has no claim for this node")

// Platform is the machine under the agent.
type Platform interface {
	Board
	EventLog() ([]byte, error)
	// MemoryEncryption gives an error only as the reason for memory.None.
	MemoryEncryption() (memory.Encryption, error)
	SetClock(time.Time) error
	AddAddress(netip.Prefix) error
	// Rejoin gets a new lease, and returns its gateway.
	Rejoin() (netip.Addr, error)
	// Load prepares a kernel. The caller of Run starts it.
	Load(kernel, initrd []byte, cmdline string) error
}

// Config is what Run works with.
type Config struct {
	Platform       Platform
	TPM            *tpm.TPM // nil only on a machine that has none
	AttestationKey tpm2.TPMTPublic
	Gateway        netip.AddrPort // its web server
	Listener       net.Listener
}

type agent struct {
	Config
	claim     Claim
	identity  *tpm.Identity // nil in a mode that does not attest
	transport *rsa.PrivateKey
	publicPEM string
	launched  chan struct{}

	mu      sync.Mutex
	state   string
	failure string
	halves  halves
	key     []byte
	staged  *staged

	disks    []Disk // as the last survey found them
	erasures map[string]Erasure
}

// Run returns nil once a kernel is loaded and its launch is measured. After a refused payload it keeps
// answering, so that the controller can learn why, and takes no other.
func Run(ctx context.Context, config Config) error {
	a := &agent{Config: config, state: stateWaiting, launched: make(chan struct{})}
	var routes atomic.Pointer[http.ServeMux]
	answer := func(w http.ResponseWriter, r *http.Request) {
		if claimed := routes.Load(); claimed != nil {
			claimed.ServeHTTP(w, r)
		} else {
			unclaimed(w, r)
		}
	}
	server := &http.Server{Handler: http.HandlerFunc(answer), ReadTimeout: time.Minute, MaxHeaderBytes: 8 << 10}
	defer server.Close()
	stopped := make(chan error, 1)
	serve := sync.OnceFunc(func() { go func() { stopped <- server.Serve(a.Listener) }() })

	if err := a.makeTransportKey(); err != nil {
		return err
	}
	claim, err := a.awaitClaim(ctx, serve)
	if err == nil {
		err = a.start(claim)
	}
	if err != nil {
		return err
	}
	routes.Store(a.routes())
	serve()

	if a.identity != nil {
		if err := a.register(ctx); err != nil {
			return fmt.Errorf("registering with Keylime: %w", err)
		}
	}
	log.Print("waiting for the controller")
	select {
	case <-a.launched:
		grace, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // lets the answer to the launch out; the launch stands regardless
		return nil
	case err := <-stopped:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (a *agent) makeTransportKey() (err error) {
	if a.transport, err = rsa.GenerateKey(rand.Reader, 2048); err != nil {
		return err
	}
	der, err := x509.MarshalPKIXPublicKey(&a.transport.PublicKey)
	a.publicPEM = string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
	return err
}

// start measures the claim and the memory's encryption, and binds this boot's keys to the TPM.
func (a *agent) start(raw []byte) (err error) {
	if a.claim, err = parseClaim(raw); err != nil {
		return err
	}
	if err := a.measure("claim", raw); err != nil {
		return err
	}
	log.Printf("claimed as %s, mode %s", a.claim.AgentID, a.claim.Mode)
	encryption, why := a.Platform.MemoryEncryption()
	if why != nil {
		log.Printf("memory encryption: %s: %v", encryption, why)
	} else {
		log.Printf("memory encryption: %s", encryption)
	}
	if err := a.measure("memory", []byte(encryption)); err != nil {
		return err
	}
	if !a.claim.attests() {
		return nil
	}
	if a.TPM == nil {
		return errors.New("this node has no TPM 2.0, so it cannot attest: enable it in the BIOS")
	}
	if err := a.TPM.RequireSHA256(); err != nil {
		return err
	}
	if a.claim.Mode == Repair {
		if err := a.clearTPM(); err != nil {
			return err
		}
	}
	if a.identity, err = a.TPM.Identity(a.AttestationKey); err != nil {
		return err
	}
	return errors.Join(a.TPM.MakeClockSafe(), a.TPM.Reset(TransportPCR), a.TPM.Measure(TransportPCR, []byte(a.publicPEM)))
}

// measure extends the hand-off PCR wherever there is a TPM, in every mode.
func (a *agent) measure(kind string, raw []byte) error {
	if a.TPM == nil {
		return nil
	}
	return a.TPM.Measure(HandoffPCR, handoffEvent(kind, raw))
}
