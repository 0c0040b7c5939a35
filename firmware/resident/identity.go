// Package resident is what a member's early userspace does for the gateway until power-off: it says how the boot
// went, takes the warden's bulletins, and attests to what the member has run.
package resident

import (
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"bolted/firmware/tunnel"
)

// News is what the warden sends. None of it is secret, and all of it is signed by the enclave's CA.
type News struct {
	Certificate string `json:"certificate"`
	Bulletin    Signed `json:"bulletin"`
	// Containers has the certificate of each of the member's containers, by its name.
	Containers map[string]string `json:"containers,omitempty"`
}

// Signed is a message from the enclave's CA.
type Signed struct {
	Body      []byte `json:"body"`
	Signature []byte `json:"signature"`
}

// Identity is the payload's part: the CA, the member's key, and the first news.
type Identity struct {
	News
	Authority string `json:"authority"`
	Key       string `json:"key"`
}

type bulletin struct {
	Format  int           `json:"format"`
	Version int64         `json:"version"`
	Peers   []tunnel.Peer `json:"peers"`
	CRL     string        `json:"crl"`
	Policy  *Policy       `json:"watch"`
}

// Keeper keeps a member's TLS files and its peers as the latest news has them.
type Keeper struct {
	Identity
	Folder   string
	SetPeers func([]tunnel.Peer) error

	mu      sync.Mutex
	version int64
	expires int64
	policy  *Policy
	frozen  bool
}

// verify decodes a message once the CA's signature holds, and returns the CA. The kind is signed too.
func (k *Keeper) verify(kind string, message Signed, into any) (*x509.Certificate, error) {
	block, _ := pem.Decode([]byte(k.Authority))
	if block == nil {
		return nil, errors.New("the payload has no CA")
	}
	authority, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, err
	}
	key, _ := authority.PublicKey.(*ecdsa.PublicKey)
	digest := sha256.Sum256(append([]byte("bolted "+kind+"\x00"), message.Body...))
	if key == nil || !ecdsa.VerifyASN1(key, digest[:], message.Signature) {
		return nil, fmt.Errorf("the %s is not signed by the enclave's CA", kind)
	}
	var header struct{ Format int }
	if json.Unmarshal(message.Body, &header) != nil || header.Format != 1 {
		return nil, fmt.Errorf("the %s is not of format 1", kind)
	}
	return authority, json.Unmarshal(message.Body, into)
}

// checkContainers holds each certificate to the name that the CA gave it, which so cannot lead out of the folder.
func checkContainers(news News, own, authority *x509.Certificate) error {
	for name, text := range news.Containers {
		block, rest := pem.Decode([]byte(text))
		if block == nil || len(rest) > 0 {
			return errors.New("a container's certificate cannot be read")
		}
		found, err := x509.ParseCertificate(block.Bytes)
		if err != nil || found.CheckSignatureFrom(authority) != nil || found.Subject.CommonName != name+"."+own.Subject.CommonName {
			return fmt.Errorf("the certificate is not that of the container %q", name)
		}
	}
	return nil
}

func (k *Keeper) open(news News) (latest bulletin, own *x509.Certificate, err error) {
	authority, err := k.verify("bulletin", news.Bulletin, &latest)
	if err != nil {
		return latest, nil, err
	}
	pair, err := tls.X509KeyPair([]byte(news.Certificate), []byte(k.Key))
	if err == nil {
		err = pair.Leaf.CheckSignatureFrom(authority)
	}
	if err != nil {
		return latest, nil, fmt.Errorf("the certificate is not this member's: %w", err)
	}
	return latest, pair.Leaf, checkContainers(news, pair.Leaf, authority)
}

// Take acts on news, unless it is older than the last.
func (k *Keeper) Take(news News) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.frozen {
		return errors.New("this member is rebooting")
	}
	latest, own, err := k.open(news)
	if err != nil {
		return err
	}
	// A later bulletin may bring an earlier certificate, once a gateway's clock that was ahead has been put right.
	if latest.Version < k.version || latest.Version == k.version && own.NotAfter.Unix() < k.expires {
		return errors.New("this member has had later news")
	}
	k.version, k.expires, k.News, k.policy = latest.Version, own.NotAfter.Unix(), news, latest.Policy
	for name, certificate := range news.Containers {
		for file, text := range map[string]string{"ca.pem": k.Authority, "crl.pem": latest.CRL, "cert.pem": certificate} {
			err = errors.Join(err, k.replace(filepath.Join("../containers", name, "tls", file), []byte(text), 0o644))
		}
	}
	return errors.Join(
		err,
		k.SetPeers(latest.Peers),
		k.replace("ca.pem", []byte(k.Authority), 0o644),
		k.replace("key.pem", []byte(k.Key), 0o600),
		k.replace("crl.pem", []byte(latest.CRL), 0o644),
		k.replace("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: own.Raw}), 0o644),
	)
}

// Freeze returns the latest news for the next boot. No more is taken, so the warden sends any that follows to that boot.
func (k *Keeper) Freeze() (News, *Policy) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.frozen = true
	return k.News, k.policy
}

// replace leaves a file that is right alone, so that the key keeps any owner that the tenant gave it.
func (k *Keeper) replace(name string, data []byte, mode os.FileMode) error {
	path := filepath.Join(k.Folder, name)
	if old, err := os.ReadFile(path); err == nil && string(old) == string(data) {
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".new", data, mode)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
