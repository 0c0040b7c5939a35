package agent

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/google/go-tpm/tpm2"

	"bolted/firmware/tpm"
)

// This file holds Keylime's wire formats.

const (
	keylimeAPI = "/v2.1"
	keySize    = 32
	ivSize     = 16
)

func keylimeHMAC(key []byte, text string) string {
	mac := hmac.New(sha512.New384, key)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// halves collects the split key. U comes from the controller with the payload, V from the verifier.
type halves struct {
	u, v    []byte
	authTag string
	payload []byte
}

// join returns the whole key, or nil while a half is missing or wrong.
func (h *halves) join(agentID string) []byte {
	if len(h.u) != keySize || len(h.v) != keySize {
		return nil
	}
	key := make([]byte, keySize)
	subtle.XORBytes(key, h.u, h.v)
	if !hmac.Equal([]byte(keylimeHMAC(key, agentID)), []byte(h.authTag)) {
		return nil
	}
	return key
}

func decryptPayload(key, sealed []byte) ([]byte, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithNonceSize(block, ivSize)
	if err != nil {
		return nil, err
	}
	if len(sealed) < ivSize {
		return nil, errors.New("it is too short")
	}
	return gcm.Open(nil, sealed[:ivSize], sealed[ivSize:], nil)
}

// encodeQuote writes a quote as tpm2-tools would: the PCR values are a little-endian dump of its C structures.
func encodeQuote(quote *tpm.Quote) string {
	le := binary.LittleEndian
	const selectionSize, digestSize, digestsPerList = 8, 2 + 64, 8

	dump := le.AppendUint32(nil, 1)
	dump = append(le.AppendUint16(dump, uint16(tpm2.TPMAlgSHA256)), 3)
	dump = append(le.AppendUint32(dump, quote.Mask), 0)
	dump = append(dump, make([]byte, 15*selectionSize)...)

	lists := slices.Collect(slices.Chunk(quote.Values, digestsPerList))
	dump = le.AppendUint32(dump, uint32(len(lists)))
	for _, values := range lists {
		list := make([]byte, digestsPerList*digestSize)
		for i, value := range values {
			le.PutUint16(list[i*digestSize:], uint16(len(value)))
			copy(list[i*digestSize+2:], value)
		}
		dump = append(le.AppendUint32(dump, uint32(len(values))), list...)
	}
	text := base64.StdEncoding.EncodeToString
	return "r" + text(quote.Attest) + ":" + text(quote.Signature) + ":" + text(dump)
}
