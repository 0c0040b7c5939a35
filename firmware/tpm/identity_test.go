package tpm

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func FuzzSplitCredential(f *testing.F) {
	f.Add(append(bytes.Clone(credentialHeader), 0, 1, 'a', 0, 2, 'b', 'c'))
	f.Add(append(bytes.Clone(credentialHeader), 0xff, 0xff, 'a'))
	f.Fuzz(func(t *testing.T, blob []byte) {
		object, seed, err := splitCredential(blob)
		again := bytes.Clone(credentialHeader)
		for _, part := range [][]byte{object, seed} {
			again = append(binary.BigEndian.AppendUint16(again, uint16(len(part))), part...)
		}
		if (err == nil) != bytes.HasPrefix(blob, again) {
			t.Errorf("%x was split into %x and %x: %v", blob, object, seed, err)
		}
	})
}
