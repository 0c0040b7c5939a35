package erase

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The bytes here are worked out from the standards. No real drive has answered them.

// runAll returns each method's name, with "slow" and how it ended.
func runAll(methods []method) (found []string) {
	for _, m := range methods {
		ending := "done"
		if err := m.run(); errors.Is(err, errRefused) {
			ending = "refused"
		} else if err != nil {
			ending = "failed"
		}
		found = append(found, m.name+map[bool]string{true: ", slow"}[m.slow]+": "+ending)
	}
	return found
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nand wanted\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func bytesOf(text string) []byte {
	data, _ := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	return data
}

type nvmeDrive struct {
	sanicap, oacs, fna, ending byte
	busy                       int
	sent                       []string
}

func (d *nvmeDrive) send(opcode uint8, namespace, dword10 uint32, data []byte) error {
	switch {
	case opcode == 6 && dword10 == 1:
		data[256], data[328], data[524] = d.oacs, d.sanicap, d.fna
	case opcode == 6 && namespace == 7:
		data[26], data[29] = 0b0_01_1_0010, 0b1_001 // format 18, with its metadata in line, and protection 1 first
	case opcode == 2 && dword10 == 0x007f0081:
		if data[2] = d.ending; d.busy > 0 {
			d.busy, data[2] = d.busy-1, 2
		}
	case d.busy > 0:
		return errRefused
	default:
		d.sent = append(d.sent, fmt.Sprintf("%x %x %x", opcode, namespace, dword10))
		if opcode == 0x84 {
			d.busy = 3
		}
	}
	return nil
}

func TestNVMe(t *testing.T) {
	run := func(d *nvmeDrive) []string {
		methods, err := nvmeMethods(d.send, 7)
		if err != nil {
			t.Fatal(err)
		}
		return runAll(methods)
	}
	full := &nvmeDrive{sanicap: 7, oacs: 2, fna: 4, ending: 1, busy: 2}
	expect(t, run(full),
		"NVMe sanitize, cryptographic: done", "NVMe sanitize, block erase: done", "NVMe format, cryptographic: done",
		"NVMe format, user data erase: done", "NVMe sanitize, overwrite, slow: done")
	expect(t, full.sent, "84 0 c", "84 0 a", "80 7 1532", "80 7 1332", "84 0 1b")
	expect(t, run(&nvmeDrive{sanicap: 2, ending: 3}), "NVMe sanitize, block erase: failed")
	expect(t, run(&nvmeDrive{sanicap: 1, ending: 0}), "NVMe sanitize, cryptographic: failed")
	expect(t, run(&nvmeDrive{fna: 4}))
}

type ataDrive struct {
	word59, idle, ending uint16
	busy                 int
	aborts, hidden       bool
	sent                 []string
}

func (d *ataDrive) send(command, in, _ []byte) ([]byte, error) {
	count, status := d.idle, 0x50
	switch {
	case command[14] == 0xec:
		in[118], in[119] = byte(d.word59), byte(d.word59>>8)
		return nil, nil
	case d.hidden:
		return bytesOf("70 00 05 00000000 0a 00000000 2000"), nil
	case command[4] != 0 && d.aborts:
		status = 0x51
	case command[4] != 0:
		d.sent, d.busy, d.idle = append(d.sent, hex.EncodeToString(command)), 3, d.ending
	case d.busy > 0:
		d.busy, count = d.busy-1, 0x4000
	}
	return bytesOf(fmt.Sprintf("72 01 00 1d 000000 0e 09 0c 01 00 %04x 000000000000 40 %02x", count, status)), nil
}

func TestATA(t *testing.T) {
	run := func(d *ataDrive) []string { return runAll(ataMethods(d.send)) }
	full := &ataDrive{word59: 0xf000, ending: 0x8000}
	expect(t, run(full), "ATA sanitize, cryptographic: done", "ATA sanitize, block erase: done", "ATA sanitize, overwrite, slow: done")
	expect(t, full.sent,
		"8507200011001043700079007240b400", "8507200012001042720045006b40b400", "85072000140011000057004f0040b400")
	expect(t, run(&ataDrive{word59: 0x3000}), "ATA sanitize, cryptographic: failed")
	expect(t, run(&ataDrive{word59: 0x9000, aborts: true}), "ATA sanitize, block erase: refused")
	expect(t, run(&ataDrive{word59: 0xf000, idle: 0x2000}))
	expect(t, run(&ataDrive{word59: 0xf000, hidden: true}))
	expect(t, run(&ataDrive{word59: 0xe000}))
}

type scsiDrive struct {
	actions         string
	refusal, ending []byte
	pending         [][]byte
	sent            []string
}

func (d *scsiDrive) send(command, in, out []byte) (sense []byte, err error) {
	switch command[0] {
	case 0xa3:
		if in[1] = 1; strings.Contains(d.actions, fmt.Sprint(command[5])) {
			in[1] = 3
		}
	case 0x48:
		d.sent = append(d.sent, fmt.Sprintf("%x %x", command, out))
		d.pending = [][]byte{bytesOf("70 00 02 00000000 0a 00000000 041b"), bytesOf("72 02 04 1b"), bytesOf("72 06 29 00"), d.ending}
		return d.refusal, nil
	case 0:
		sense, d.pending = d.pending[0], d.pending[1:]
	}
	return sense, nil
}

func TestSCSI(t *testing.T) {
	run := func(d *scsiDrive) []string { return runAll(scsiMethods(d.send)) }
	full := &scsiDrive{actions: "123"}
	expect(t, run(full), "SCSI sanitize, cryptographic: done", "SCSI sanitize, block erase: done", "SCSI sanitize, overwrite, slow: done")
	expect(t, full.sent, "48a30000000000000000 ", "48a20000000000000000 ", "48a10000000000000800 0100000400000000")
	if len(full.pending) > 0 {
		t.Error("it did not wait for the drive")
	}
	expect(t, run(&scsiDrive{actions: "2", ending: bytesOf("72 03 31 03")}), "SCSI sanitize, block erase: failed")
	expect(t, run(&scsiDrive{actions: "3", refusal: bytesOf("72 05 24 00")}), "SCSI sanitize, cryptographic: refused")
	expect(t, run(&scsiDrive{}))
}
