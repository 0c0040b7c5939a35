package main

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"net"
	"os"
	"unicode/utf16"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"
)

// boot measures what UEFI and the kernel's stub would, and returns their event log.
func boot(wire transport.TPM, mac net.HardwareAddr) ([]byte, error) {
	var image struct {
		LinuxBoot struct {
			Applications    []string
			Cmdline, Initrd string
		}
	}
	raw, err := os.ReadFile(*manifest)
	if err == nil {
		err = json.Unmarshal(raw, &image)
	}
	if err != nil {
		return nil, err
	}
	flash, cmdline := "light node firmware", image.LinuxBoot.Cmdline
	switch *fault {
	case "firmware":
		flash += " with an implant"
	case "cmdline":
		cmdline += " init_on_free=0"
	}
	options, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(cmdline+"\x00")))

	le := binary.LittleEndian
	const noAction, action, sha256ID = 3, 5, 0xb
	header := le.AppendUint32([]byte("Spec ID Event03\x00\x00\x00\x00\x00\x00\x02\x00\x02"), 1)
	header = append(le.AppendUint16(le.AppendUint16(header, sha256ID), sha256.Size), 0)
	log := append(le.AppendUint32(le.AppendUint32(nil, 0), noAction), make([]byte, 20)...)
	log = append(le.AppendUint32(log, uint32(len(header))), header...)

	extend := func(pcr int, digest string) {
		value, _ := hex.DecodeString(digest)
		log = le.AppendUint16(le.AppendUint32(le.AppendUint32(le.AppendUint32(log, uint32(pcr)), action), 1), sha256ID)
		log = le.AppendUint32(append(log, value...), 0)
		if err == nil {
			digests := tpm2.TPMLDigestValues{Digests: []tpm2.TPMTHA{{HashAlg: tpm2.TPMAlgSHA256, Digest: value}}}
			_, err = tpm2.PCRExtend{PCRHandle: tpm2.TPMHandle(pcr), Digests: digests}.Execute(wire)
		}
	}
	measure := func(pcr int, data string) {
		sum := sha256.Sum256([]byte(data))
		extend(pcr, hex.EncodeToString(sum[:]))
	}
	measure(0, flash)
	measure(1, mac.String())
	measure(4, "Calling EFI Application from Boot Option")
	for _, pcr := range []int{0, 1, 2, 3, 4, 7} {
		measure(pcr, "\x00\x00\x00\x00")
	}
	for _, application := range image.LinuxBoot.Applications {
		extend(4, application)
	}
	measure(9, string(options))
	extend(9, image.LinuxBoot.Initrd)
	return log, err
}
