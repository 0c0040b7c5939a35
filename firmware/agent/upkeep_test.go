package agent

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"net/http/httptest"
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

func TestOnlyTheClaimedKeyOrdersARepair(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	_, other, _ := ed25519.GenerateKey(nil)
	a := &agent{Config: Config{Platform: &fakePlatform{}}, claim: Claim{Key: public}, state: stateWaiting}
	order := RepairOrder{header: header{format, digest(nil), 1}, WipeDisks: true}
	stale := RepairOrder{header: header{format, digest([]byte("another boot")), 1}, WipeDisks: true}
	for _, body := range [][]byte{sign(other, "repair", order), sign(private, "launch", order), sign(private, "repair", stale)} {
		if _, err := a.repair(nil, body); err == nil {
			t.Fatalf("took %s", body)
		}
	}
	if _, err := a.repair(nil, sign(private, "repair", order)); err != nil {
		t.Fatal(err)
	}
}

func TestABootThatCanLaunchTouchesNoDiskOrBootEntry(t *testing.T) {
	for mode, want := range map[string][2]bool{Attested: {}, Open: {}, Inspect: {true, false}, Repair: {true, true}} {
		mux := (&agent{claim: Claim{Mode: mode}}).routes()
		got := [2]bool{serves(mux, "GET", "/bolted/v1/hardware"), serves(mux, "POST", "/bolted/v1/repair")}
		if got != want || serves(mux, "POST", "/bolted/v1/launch") == want[0] {
			t.Errorf("mode %s serves %s", mode, must(json.Marshal(got)))
		}
	}
}

func serves(routes http.Handler, method, path string) bool {
	answer := httptest.NewRecorder()
	routes.ServeHTTP(answer, httptest.NewRequest(method, path, nil))
	return answer.Code != http.StatusNotFound
}
