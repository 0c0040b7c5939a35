package main

import (
	"bufio"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"
	"golang.org/x/sys/unix"

	"bolted/firmware/early"
	"bolted/firmware/machine"
	"bolted/firmware/resident"
	"bolted/firmware/tpm"
)

// A light node's kernel measures nothing. Each line that is written to this pipe is an order:
//
//	ran PATH     list the file and extend the PCR, as IMA would
//	ahead PATH   the same, between the next quote and the reading of the list
//	hide PATH    extend the PCR, and leave it out of the list
//	hang         the agent answers no more
const orders = "/run/ima"

// interrupted calls a function before each read.
type interrupted struct {
	io.Reader
	first chan func()
}

func (i interrupted) Read(into []byte) (int, error) {
	select {
	case act := <-i.first:
		act()
	default:
	}
	return i.Reader.Read(into)
}

func entry(name string, contents []byte) (listed []byte, extension [32]byte) {
	digest := sha256.Sum256(contents)
	var data []byte
	for _, field := range []string{"sha256:\x00" + string(digest[:]), name + "\x00"} {
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(field))), field...)
	}
	template := sha1.Sum(data)
	listed = append(binary.LittleEndian.AppendUint32(nil, 10), template[:]...)
	for _, field := range []string{"ima-ng", string(data)} {
		listed = append(binary.LittleEndian.AppendUint32(listed, uint32(len(field))), field...)
	}
	return listed, sha256.Sum256(data)
}

// attest runs the real agent on a list of its own making.
func attest(member early.Member, wire transport.TPM) error {
	// With no resource manager, the firmware's keys are still loaded.
	for handle := range tpm2.TPMHandle(3) {
		_, _ = tpm2.FlushContext{FlushHandle: 0x80000000 + handle}.Execute(wire)
	}
	list, err1 := os.Create("/run/ima-list")
	reader, err2 := os.Open("/run/ima-list")
	err3 := unix.Mkfifo(orders, 0o600)
	pipe, err4 := os.OpenFile(orders, os.O_RDWR, 0)
	identity, err5 := tpm.New(wire).Attester(tpm.AttestationKey)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	measure := func(path string, listed bool) {
		contents, _ := os.ReadFile(path)
		line, extension := entry(path, contents)
		if listed {
			_, _ = list.Write(line)
		}
		digests := tpm2.TPMLDigestValues{Digests: []tpm2.TPMTHA{{HashAlg: tpm2.TPMAlgSHA256, Digest: extension[:]}}}
		_, _ = tpm2.PCRExtend{PCRHandle: tpm2.TPMHandle(10), Digests: digests}.Execute(wire)
	}
	measure("boot_aggregate", true)
	later := make(chan func())
	go func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			switch order, path, _ := strings.Cut(lines.Text(), " "); order {
			case "ahead":
				later <- func() { measure(path, true) }
			case "hang":
				later <- func() { select {} }
			default:
				measure(path, order != "hide")
			}
		}
	}()
	agent := resident.Agent{Identity: identity, Name: member.Name, List: &resident.List{Kernel: interrupted{reader, later}}}
	go func() { machine.Stop(agent.Serve(member.Address.Addr(), member.Gateway)) }()
	return nil
}
