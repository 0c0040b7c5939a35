package agent

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"

	"bolted/firmware/memory"
	"bolted/firmware/tpm"
)

type fakePlatform struct {
	kernel, initrd []byte
	cmdline        string
	entries        map[string][]byte
	encryption     memory.Encryption
}

func (p *fakePlatform) MemoryEncryption() (memory.Encryption, error) {
	if p.encryption == memory.None {
		return memory.None, errors.New("a register cannot be read")
	}
	return p.encryption, nil
}

func (*fakePlatform) Survey() (Hardware, error)                 { return Hardware{CPUs: 2}, nil }
func (p *fakePlatform) BootEntries() (map[string][]byte, error) { return p.entries, nil }
func (*fakePlatform) RequestTPMClear() error                    { return nil }
func (p *fakePlatform) SetBootEntries(entries map[string][]byte) error {
	p.entries = entries
	return nil
}

func (*fakePlatform) Erase(disk Disk, limit time.Duration) (string, error) {
	if disk.Model == "locked" {
		return "", errors.New("it is locked")
	}
	return "zeros within " + limit.String(), nil
}

// Rejoin finds the tenant's gateway, which is at another address of the loopback.
func (*fakePlatform) Rejoin() (netip.Addr, error) { return netip.MustParseAddr("127.0.0.2"), nil }

func (*fakePlatform) EventLog() ([]byte, error)     { return nil, nil }
func (*fakePlatform) SetClock(time.Time) error      { return nil }
func (*fakePlatform) AddAddress(netip.Prefix) error { return nil }
func (p *fakePlatform) Load(kernel, initrd []byte, cmdline string) error {
	p.kernel, p.initrd, p.cmdline = kernel, initrd, cmdline
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// swtpm is a real TPM whose wire can be cut.
type swtpm struct {
	transport.TPM
	cut bool
}

func (s *swtpm) Send(command []byte) ([]byte, error) {
	if s.cut {
		return nil, errors.New("the TPM is gone")
	}
	return s.TPM.Send(command)
}

func (s *swtpm) handoff() []byte {
	selection := tpm2.TPMSPCRSelection{Hash: tpm2.TPMAlgSHA256, PCRSelect: tpm2.PCClientCompatible.PCRs(HandoffPCR)}
	read := tpm2.PCRRead{PCRSelectionIn: tpm2.TPMLPCRSelection{PCRSelections: []tpm2.TPMSPCRSelection{selection}}}
	return must(read.Execute(s)).PCRValues.Digests[0].Buffer
}

func startTPM(t *testing.T) *swtpm {
	folder := t.TempDir()
	socket := filepath.Join(folder, "s")
	daemon := exec.CommandContext(t.Context(), "swtpm", "socket", "--tpm2", "--tpmstate", "dir="+folder,
		"--flags", "not-need-init,startup-clear", "--server", "type=unixio,path="+socket)
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })
	for range 500 {
		if connection, err := net.Dial("unix", socket); err == nil {
			return &swtpm{TPM: transport.FromReadWriter(connection)}
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatal("swtpm did not start")
	return nil
}

// boot is one run of the agent, with the test as its gateway and controller.
type boot struct {
	t        *testing.T
	tpm      *swtpm
	platform *fakePlatform
	key      ed25519.PrivateKey
	files    map[string][]byte // what the gateway serves
	url, pem string
	done     chan error
	gateway  *httptest.Server
}

var kernel, initrd = []byte("a kernel"), []byte("an initrd")

func describe(data []byte) File { return File{digest(data), int64(len(data))} }

func powerOn(t *testing.T, claim []byte) *boot { return powerOnWith(t, claim, memory.None) }

func powerOnWith(t *testing.T, claim []byte, encryption memory.Encryption) *boot {
	b := &boot{t: t, tpm: startTPM(t), platform: &fakePlatform{encryption: encryption}, done: make(chan error, 1)}
	b.key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	b.files = map[string][]byte{"/v1/files/" + digest(kernel): kernel, "/v1/files/" + digest(initrd): initrd}
	if claim != nil {
		b.files["/v1/claim.json"] = claim
	}
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data, ok := b.files[r.URL.Path]; ok {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(gateway.Close)
	b.gateway = gateway
	listener := must(net.Listen("tcp4", "127.0.0.1:0"))
	b.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	go func() {
		b.done <- Run(ctx, Config{
			Platform: b.platform, TPM: tpm.New(b.tpm), Listener: listener,
			Gateway: netip.MustParseAddrPort(gateway.Listener.Addr().String()),
		})
	}()
	return b
}

func openClaim() []byte {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public().(ed25519.PublicKey)
	return must(json.Marshal(Claim{Format: format, Mode: Open, AgentID: "node-1", Key: key}))
}

func claimed(t *testing.T) *boot {
	b := powerOn(t, openClaim())
	results, _ := b.ask(keylimeAPI+"/keys/pubkey", nil)
	b.pem = results["pubkey"]
	return b
}

// ask returns the results, or the agent's reason for refusing.
func (b *boot) ask(path string, body []byte) (map[string]string, string) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	response := must(http.DefaultClient.Do(must(http.NewRequest(method, b.url+path, bytes.NewReader(body)))))
	defer response.Body.Close()
	var answer struct {
		Status  string
		Results map[string]string
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		b.t.Fatal(err)
	}
	if response.StatusCode == http.StatusOK {
		answer.Status = ""
	}
	return answer.Results, answer.Status
}

func (b *boot) header() header { return header{format, digest([]byte(b.pem)), 1_800_000_000} }

func (b *boot) payload() Payload {
	return Payload{
		header: b.header(), Address: netip.MustParsePrefix("10.0.0.2/24"), Gateway: netip.MustParseAddr("10.0.0.1"),
		Cmdline: "quiet", Kernel: describe(kernel), Initrds: []File{describe(initrd)},
		Files: map[string][]byte{"bolted/key": []byte("the secret")},
	}
}

func sign(key ed25519.PrivateKey, kind string, message any) []byte {
	body := must(json.Marshal(message))
	signature := ed25519.Sign(key, append([]byte("bolted "+kind+"\x00"), body...))
	return must(json.Marshal(map[string][]byte{"body": body, "signature": signature}))
}

func (b *boot) sendHalf(name string, value byte, request half) string {
	block, _ := pem.Decode([]byte(b.pem))
	public := must(x509.ParsePKIXPublicKey(block.Bytes)).(*rsa.PublicKey)
	request.EncryptedKey = must(rsa.EncryptOAEP(sha1.New(), rand.Reader, public, bytes.Repeat([]byte{value}, keySize), nil))
	_, refusal := b.ask(keylimeAPI+"/keys/"+name, must(json.Marshal(request)))
	return refusal
}

const u, v = 0x0f, 0xf0

func (b *boot) sendU(signed []byte) string {
	key, iv := bytes.Repeat([]byte{u ^ v}, keySize), make([]byte, ivSize)
	gcm := must(cipher.NewGCMWithNonceSize(must(aes.NewCipher(key)), ivSize))
	return b.sendHalf("ukey", u, half{AuthTag: keylimeHMAC(key, "node-1"), Payload: gcm.Seal(iv, iv, signed, nil)})
}

// deliver sends both halves, and returns the state and error that the agent settles on.
func (b *boot) deliver(signed []byte) (string, string) {
	b.sendHalf("vkey", v, half{})
	b.sendU(signed)
	return b.settled()
}

func (b *boot) settled() (string, string) {
	for {
		if status, _ := b.ask("/bolted/v1/status", nil); status["state"] != stateFetching {
			return status["state"], status["error"]
		}
		time.Sleep(time.Millisecond)
	}
}

func (b *boot) launch(order []byte) string {
	_, refusal := b.ask("/bolted/v1/launch", order)
	return refusal
}

func (b *boot) order(signed []byte) Launch { return Launch{b.header(), digest(signed), "nonce"} }
