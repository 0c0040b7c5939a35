package resident

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bolted/firmware/tunnel"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func toPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

var (
	authorityKey, memberKey, foreignKey = newKey(), newKey(), newKey()

	authority = &x509.Certificate{SerialNumber: big.NewInt(1), IsCA: true, BasicConstraintsValid: true}
)

func certificate(signer, subject *ecdsa.PrivateKey, expires int64) string {
	template := &x509.Certificate{SerialNumber: big.NewInt(2), NotAfter: time.Unix(expires, 0)}
	return toPEM("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, authority, subject.Public(), signer)))
}

// draft is news before it is signed. Its version is also its CRL and the name of its one peer.
type draft struct {
	signer          *ecdsa.PrivateKey
	kind            string
	format, version int
	certificate     string
}

func honest(version int) draft {
	return draft{authorityKey, "bulletin", 1, version, certificate(authorityKey, memberKey, 1000)}
}

func (d draft) news() News {
	news := News{Certificate: d.certificate}
	news.Bulletin.Body = fmt.Appendf(nil, `{"format": %d, "version": %d, "crl": "%[2]d", "peers": [{"id": "%[2]d"}]}`, d.format, d.version)
	digest := sha256.Sum256(append([]byte("bolted "+d.kind+"\x00"), news.Bulletin.Body...))
	news.Bulletin.Signature = must(ecdsa.SignASN1(rand.Reader, d.signer, digest[:]))
	return news
}

func TestAContainersCertificateIsKeptOnlyUnderTheNameThatTheCAGaveIt(t *testing.T) {
	issue := func(signer *ecdsa.PrivateKey) string {
		template := &x509.Certificate{SerialNumber: big.NewInt(3), Subject: pkix.Name{CommonName: "web."}}
		return toPEM("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, authority, foreignKey.Public(), signer)))
	}
	for _, one := range []struct {
		name, certificate string
		kept              bool
	}{{"web", issue(authorityKey), true}, {"db", issue(authorityKey), false}, {"web", issue(foreignKey), false}} {
		m, news := newMember(t), honest(6).news()
		m.Folder += "/tls"
		news.Containers = map[string]string{one.name: one.certificate}
		err := m.Take(news)
		kept, _ := os.ReadFile(filepath.Join(m.Folder, "../containers", one.name, "tls/cert.pem"))
		if (err == nil) != one.kept || (string(kept) == one.certificate) != one.kept {
			t.Errorf("%s: %v, %q", one.name, err, kept)
		}
	}
}

// member has taken the news of version 5.
type member struct {
	Keeper
	peer    string
	trouble error
}

func newMember(t *testing.T) *member {
	m := &member{}
	m.Authority = toPEM("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)))
	m.Key, m.Folder = toPEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(memberKey))), t.TempDir()
	m.SetPeers = func(peers []tunnel.Peer) error {
		m.peer = peers[0].ID
		return m.trouble
	}
	if err := m.Take(honest(5).news()); err != nil {
		t.Fatal(err)
	}
	return m
}

func (m *member) file(name string) string {
	return string(must(os.ReadFile(filepath.Join(m.Folder, name))))
}

func TestLaterNewsReplacesPeersCRLAndCertificateAndLeavesTheKey(t *testing.T) {
	m, next := newMember(t), honest(6)
	key := must(os.Stat(filepath.Join(m.Folder, "key.pem")))
	next.certificate = certificate(authorityKey, memberKey, 2000)
	if err := m.Take(next.news()); err != nil {
		t.Fatal(err)
	}
	if m.peer != "6" || m.file("crl.pem") != "6" || m.file("cert.pem") != next.certificate || m.file("ca.pem") != m.Authority {
		t.Errorf("the member has peer %s and CRL %s, or the wrong certificates", m.peer, m.file("crl.pem"))
	}
	if m.file("key.pem") != m.Key || key.Mode() != 0o600 || !os.SameFile(key, must(os.Stat(filepath.Join(m.Folder, "key.pem")))) {
		t.Errorf("the key was replaced, or has mode %v", key.Mode())
	}
}

func TestALaterBulletinBringsAnEarlierCertificateOnceTheGatewaysClockIsPutRight(t *testing.T) {
	m, next := newMember(t), honest(6)
	next.certificate = certificate(authorityKey, memberKey, 999)
	if err := m.Take(next.news()); err != nil || m.file("cert.pem") != next.certificate || m.peer != "6" {
		t.Errorf("the member has peer %s (%v)", m.peer, err)
	}
}

func TestFalseOrOldNewsChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*draft)
		want  string
	}{
		"foreign signature":   {func(d *draft) { d.signer = foreignKey }, "not signed by the enclave's CA"},
		"member's signature":  {func(d *draft) { d.signer = memberKey }, "not signed by the enclave's CA"},
		"another kind":        {func(d *draft) { d.kind = "revocation" }, "not signed by the enclave's CA"},
		"another format":      {func(d *draft) { d.format = 2 }, "not of format 1"},
		"older version":       {func(d *draft) { d.version = 4 }, "later news"},
		"older certificate":   {func(d *draft) { d.version, d.certificate = 5, certificate(authorityKey, memberKey, 999) }, "later news"},
		"foreign certificate": {func(d *draft) { d.certificate = certificate(foreignKey, memberKey, 2000) }, "not this member's"},
		"peer's certificate":  {func(d *draft) { d.certificate = certificate(authorityKey, foreignKey, 2000) }, "not this member's"},
	} {
		m, bad := newMember(t), honest(9)
		before := m.file("cert.pem")
		c.spoil(&bad)
		if err := m.Take(bad.news()); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if m.peer != "5" || m.file("crl.pem") != "5" || m.file("cert.pem") != before {
			t.Errorf("%s: the member acted on it", name)
		}
		if err := m.Take(honest(6).news()); err != nil {
			t.Errorf("%s: honest news is refused after it: %v", name, err)
		}
	}
}

func TestNewsIsUnconfirmedUntilThePeersAreSetAndCanBeRepeated(t *testing.T) {
	m, news := newMember(t), honest(6).news()
	m.trouble = errors.New("charon is down")
	if err := m.Take(news); !errors.Is(err, m.trouble) || m.file("crl.pem") != "6" {
		t.Errorf("got %v and CRL %s, want charon's error and CRL 6", err, m.file("crl.pem"))
	}
	m.trouble = nil
	if err := m.Take(news); err != nil {
		t.Errorf("the same news again: %v", err)
	}
}

func TestOnlyTheGatewayIsHeard(t *testing.T) {
	for from, want := range map[string]string{"127.0.0.1:1": "200 6", "127.0.0.2:1": "400 5"} {
		m, answer := newMember(t), httptest.NewRecorder()
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(string(must(json.Marshal(honest(6).news())))))
		request.RemoteAddr = from
		routes{"POST /": (&Server{Keeper: &m.Keeper}).bulletin}.forOnly(netip.MustParseAddr("127.0.0.1")).ServeHTTP(answer, request)
		if got := fmt.Sprintf("%d %s", answer.Code, m.peer); got != want {
			t.Errorf("from %s: status and peer are %s, want %s", from, got, want)
		}
	}
}
