package agent

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"
)

func TestANodeThatHasWaitedMeasuresWhatOneThatJustBootedDoes(t *testing.T) {
	b := powerOn(t, []byte(noClaim))
	if status, _ := b.ask("/bolted/v1/status", nil); status["state"] != "unclaimed" {
		t.Fatalf("its status is %v", status)
	}
	if _, why := b.ask(keylimeAPI+"/keys/pubkey", nil); why == "" {
		t.Fatal("it serves its key with no claim")
	}
	if !bytes.Equal(b.tpm.handoff(), make([]byte, 32)) {
		t.Fatal("waiting is measured")
	}

	port := b.gateway.Listener.Addr().(*net.TCPAddr).Port
	tenant := must(net.Listen("tcp4", fmt.Sprint("127.0.0.2:", port)))
	t.Cleanup(func() { _ = tenant.Close() })
	go func() {
		_ = http.Serve(tenant, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(openClaim()) }))
	}()
	b.gateway.Close()
	for range 100 {
		// Once it is claimed, it hears only its new gateway.
		if _, why := b.ask("/bolted/v1/status", nil); why != "" {
			if !bytes.Equal(b.tpm.handoff(), claimed(t).tpm.handoff()) {
				t.Fatal("its hand-off PCR differs")
			}
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("it did not take the claim")
}
