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
	Bulletin    struct {
		Body      []byte `json:"body"`
		Signature []byte `json:"signature"`
	} `json:"bulletin"`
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
}

// Keeper keeps a member's TLS files and its peers as the latest news has them.
type Keeper struct {
	Identity
	Folder   string
	SetPeers func([]tunnel.Peer) error

	mu      sync.Mutex
	version int64
	expires int64
}

func (k *Keeper) open(news News) (latest bulletin, own *x509.Certificate, err error) {
	block, _ := pem.Decode([]byte(k.Authority))
	if block == nil {
		return latest, nil, errors.New("the payload has no CA")
	}
	authority, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return latest, nil, err
	}
	key, _ := authority.PublicKey.(*ecdsa.PublicKey)
	digest := sha256.Sum256(append([]byte("bolted bulletin\x00"), news.Bulletin.Body...))
	if key == nil || !ecdsa.VerifyASN1(key, digest[:], news.Bulletin.Signature) {
		return latest, nil, errors.New("the bulletin is not signed by the enclave's CA")
	}
	if err := json.Unmarshal(news.Bulletin.Body, &latest); err != nil || latest.Format != 1 {
		return latest, nil, errors.New("the bulletin is not of format 1")
	}
	pair, err := tls.X509KeyPair([]byte(news.Certificate), []byte(k.Key))
	if err == nil {
		err = pair.Leaf.CheckSignatureFrom(authority)
	}
	if err != nil {
		return latest, nil, fmt.Errorf("the certificate is not this member's: %w", err)
	}
	return latest, pair.Leaf, nil
}

// Take acts on news, unless it is older than the last.
func (k *Keeper) Take(news News) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	latest, own, err := k.open(news)
	if err != nil {
		return err
	}
	// A later bulletin may bring an earlier certificate, once a gateway's clock that was ahead has been put right.
	if latest.Version < k.version || latest.Version == k.version && own.NotAfter.Unix() < k.expires {
		return errors.New("this member has had later news")
	}
	k.version, k.expires = latest.Version, own.NotAfter.Unix()
	return errors.Join(
		k.SetPeers(latest.Peers),
		k.replace("ca.pem", []byte(k.Authority), 0o644),
		k.replace("key.pem", []byte(k.Key), 0o600),
		k.replace("crl.pem", []byte(latest.CRL), 0o644),
		k.replace("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: own.Raw}), 0o644),
	)
}

// replace leaves a file that is right alone, so that the key keeps any owner that the tenant gave it.
func (k *Keeper) replace(name string, data []byte, mode os.FileMode) error {
	path := filepath.Join(k.Folder, name)
	if old, err := os.ReadFile(path); err == nil && string(old) == string(data) {
		return nil
	}
	if err := errors.Join(os.MkdirAll(k.Folder, 0o755), os.WriteFile(path+".new", data, mode)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
