package resident

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-tpm/tpm2/transport"
	"golang.org/x/sys/unix"

	"bolted/firmware/tpm"
)

type oneGuest struct{ noted, killed string }

func (*oneGuest) Describe(string) ([]byte, string, error) { return []byte("ek"), "uefi", nil }
func (g *oneGuest) Note(_ string, ak []byte) error        { g.noted = string(ak); return nil }
func (g *oneGuest) Kill(name string, _ []byte) error      { g.killed = name; return nil }

func post(body any) *http.Request {
	return httptest.NewRequest("POST", "/?nonce=fresh&mask=0x800000", bytes.NewReader(must(json.Marshal(body))))
}

func softwareTPM(t *testing.T) *tpm.Identity {
	pair := must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	ours, theirs := os.NewFile(uintptr(pair[0]), "tpm"), os.NewFile(uintptr(pair[1]), "swtpm")
	swtpm := exec.Command("swtpm", "socket", "--tpm2", "--tpmstate", "dir="+t.TempDir(), "--flags", "not-need-init,startup-clear", "--terminate", "--fd=3")
	swtpm.ExtraFiles = []*os.File{theirs}
	if err := swtpm.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = theirs.Close(), ours.Close(), swtpm.Wait() })
	return must(tpm.New(transport.FromReadWriter(ours)).Attester(tpm.AttestationKey))
}

func TestAMemberVouchesOnlyForTheTPMThatItMadeAndLeavesItsPCREmpty(t *testing.T) {
	guest := &oneGuest{}
	a := &Agent{Identity: softwareTPM(t), Guests: guest}
	ask := func(ek string) (results, error) {
		return a.bind(post(map[string]any{"guest": "vm", "ek": []byte(ek), "ak": []byte("ak")}))
	}
	if _, err := ask("a stranger's"); err == nil || guest.noted != "" {
		t.Error("it vouched for a stranger")
	}
	event := sha256.Sum256(fmt.Appendf(nil, "bolted guest vm %x %x uefi", sha256.Sum256([]byte("ek")), sha256.Sum256([]byte("ak"))))
	value := sha256.Sum256(append(make([]byte, 32), event[:]...))
	quoted := func(answer results, err error) bool {
		parts := strings.Split(must(answer, err)["quote"].(string), ":")
		return bytes.Contains(must(base64.StdEncoding.DecodeString(parts[2])), value[:])
	}
	if !quoted(ask("ek")) || !quoted(ask("ek")) || guest.noted != "ak" {
		t.Error("the quote lacks the binding")
	}
	a.List = &List{Kernel: strings.NewReader("")}
	if quoted(a.quote(post(nil))) {
		t.Error("a later quote still has the binding")
	}
}

func TestOnlyTheEnclavesCAStopsAGuest(t *testing.T) {
	for _, one := range []struct {
		order draft
		obeys bool
	}{{draft{authorityKey, "stop", 1, 0, ""}, true}, {draft{foreignKey, "stop", 1, 0, ""}, false}, {honest(1), false}} {
		guest := &oneGuest{killed: "none"}
		_, err := (&Server{Keeper: &newMember(t).Keeper, Guests: guest}).stopGuest(post(one.order.news().Bulletin))
		if (err == nil) != one.obeys || (guest.killed != "none") != one.obeys {
			t.Errorf("%s: %v", one.order.kind, err)
		}
	}
}
