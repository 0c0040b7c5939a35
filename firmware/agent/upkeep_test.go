package agent

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-tpm/tpm2"

	"bolted/firmware/tpm"
)

func TestRecoveryClearsATenantsPasswordsAndKeepsTheEndorsementKey(t *testing.T) {
	wire := startTPM(t)
	chip := tpm.New(wire)
	lock := func(hierarchies ...tpm2.TPMHandle) {
		for _, hierarchy := range hierarchies {
			must(tpm2.HierarchyChangeAuth{AuthHandle: hierarchy, NewAuth: tpm2.TPM2BAuth{Buffer: []byte("x")}}.Execute(wire))
		}
	}
	enrolled := must(chip.Identity(tpm.AttestationKey)).EK
	lock(tpm2.TPMRHPlatform, tpm2.TPMRHOwner, tpm2.TPMRHEndorsement)
	if _, err := chip.Identity(tpm.AttestationKey); err == nil {
		t.Fatal("the password did not take")
	}
	a := &agent{Config: Config{TPM: chip, Platform: &fakePlatform{}}}
	if err := a.clearTPM(); err != nil || !bytes.Equal(must(chip.Identity(tpm.AttestationKey)).EK, enrolled) {
		t.Fatalf("it was not cleared to its own key: %v", err)
	}
	lock(tpm2.TPMRHLockout)
	if err := a.clearTPM(); err == nil || !strings.Contains(err.Error(), "only UEFI can clear") {
		t.Fatalf("a TPM that stays locked gave %v", err)
	}
}

func TestOnlyTheClaimedKeyOrdersARepairOrAnErasure(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	_, other, _ := ed25519.GenerateKey(nil)
	a := &agent{Config: Config{Platform: &fakePlatform{}}, claim: Claim{Key: public}}
	order, stale := header{format, digest(nil), 1}, header{format, digest([]byte("another boot")), 1}
	for kind, take := range map[string]handler{"repair": a.repair, "erase": a.erase} {
		for _, body := range [][]byte{sign(other, kind, order), sign(private, "launch", order), sign(private, kind, stale)} {
			if _, err := take(nil, body); err == nil {
				t.Fatalf("took %s", body)
			}
		}
		if _, err := take(nil, sign(private, kind, order)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOnlyTheDisksThatAreNamedAreErased(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	a := &agent{Config: Config{Platform: &fakePlatform{}}, claim: Claim{Key: public}}
	a.disks = []Disk{{Name: "sda"}, {Name: "sdb", Model: "locked"}, {Name: "sdc"}}
	ask := func(handle handler, disks ...string) (string, error) {
		a.mu.Lock()
		defer a.mu.Unlock()
		answer, err := handle(nil, sign(private, "erase", EraseOrder{header{format, digest(nil), 1}, disks, 60}))
		return string(must(json.Marshal(answer))), err
	}
	if _, err := ask(a.erase, "sda", "../mem"); err == nil || must(ask(a.erased)) != `{"disks":{}}` {
		t.Fatalf("an unknown disk gave %v", err)
	}
	must(ask(a.erase, "sda", "sdb"))
	for strings.Contains(must(ask(a.erased)), `{"method":"","error":""}`) {
		runtime.Gosched()
	}
	const want = `{"disks":{"sda":{"method":"zeros within 1m0s","error":""},"sdb":{"method":"","error":"it is locked"}}}`
	if _, err := ask(a.erase, "sdc"); err == nil || must(ask(a.erased)) != want {
		t.Fatalf("a second order gave %v, and left %s", err, must(ask(a.erased)))
	}
}

func TestABootThatCanLaunchTouchesNoDiskOrBootEntry(t *testing.T) {
	for mode, want := range map[string][2]bool{
		Attested: {}, Open: {}, Inspect: {true, false}, Clean: {true, false}, Repair: {true, true},
	} {
		mux := (&agent{claim: Claim{Mode: mode}}).routes()
		got := [2]bool{serves(mux, "POST", "/bolted/v1/erase"), serves(mux, "POST", "/bolted/v1/repair")}
		if got != want || serves(mux, "GET", "/bolted/v1/hardware") != want[0] || serves(mux, "POST", "/bolted/v1/launch") == want[0] {
			t.Errorf("mode %s serves %s", mode, must(json.Marshal(got)))
		}
	}
}

func serves(routes http.Handler, method, path string) bool {
	answer := httptest.NewRecorder()
	routes.ServeHTTP(answer, httptest.NewRequest(method, path, nil))
	return answer.Code != http.StatusNotFound
}
