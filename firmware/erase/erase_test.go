package erase

import (
	"bytes"
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"
	"unsafe"
)

func init() { pollInterval = 0 }

var secret = bytes.Repeat([]byte("a tenant's data "), sampleSize/16)

// memory is a disk. One that is deaf takes an order for zeros, and does nothing.
type memory struct {
	data         []byte
	deaf, locked bool
}

func used() *memory { return &memory{data: bytes.Repeat(secret, 300)} }

func (m *memory) ReadAt(p []byte, at int64) (int, error) { return copy(p, m.data[at:]), nil }
func (m *memory) settle() error                          { return nil }

func (m *memory) WriteAt(p []byte, at int64) (int, error) {
	if m.locked {
		return 0, errors.New("input/output error")
	}
	return copy(m.data[at:], p), nil
}

func (m *memory) zero(offset, length int64) error {
	if !m.deaf {
		clear(m.data[offset : offset+length])
	}
	return nil
}

func TestTheFirstMethodThatIsSeenToWorkIsUsed(t *testing.T) {
	var d *memory
	scramble := func() error { rand.Read(d.data); return nil }
	all := map[string]method{
		"works":   {"works", false, scramble},
		"refuses": {"refuses", false, func() error { return errRefused }},
		"lies":    {"lies", false, func() error { return nil }},
		"half":    {"half", false, func() error { clear(d.data[:len(d.data)-sampleSize]); return nil }},
		"fails":   {"fails", false, func() error { return errors.New("media error") }},
		"slow":    {"slow", true, scramble},
	}
	for _, c := range []struct {
		methods, want, problem string
		limit                  time.Duration
	}{
		{"", "zeros", "", 0},
		{"", "zeros", "", time.Hour},
		{"works slow", "works", "", time.Hour},
		{"refuses lies works", "works", "", 0},
		{"lies half", "zeros", "", 0},
		{"refuses slow", "slow", "", 0},
		{"refuses slow", "", errSlow.Error(), time.Hour},
		{"fails works", "", "fails: media error", 0},
	} {
		var methods []method
		for _, name := range strings.Fields(c.methods) {
			methods = append(methods, all[name])
		}
		d = used()
		got, err := erase(d, int64(len(d.data)), methods, c.limit)
		if got != c.want || (err != nil && err.Error() != c.problem) || bytes.Contains(d.data, secret) != (c.want == "") {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}

func TestADiskThatKeepsItsDataIsNeverCalledErased(t *testing.T) {
	blank := &memory{data: make([]byte, 1<<20), deaf: true}
	for want, d := range map[string]*memory{"still has its data": blank, "may be locked": {data: used().data, locked: true}} {
		if how, err := erase(d, int64(len(d.data)), nil, 0); how != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, and got %q, %v", want, how, err)
		}
	}
}

// endless counts its zeros, and takes a moment over each lot.
type endless struct {
	disk
	zeros int64
}

func (e *endless) zero(_, length int64) error {
	time.Sleep(time.Millisecond)
	e.zeros += length
	return nil
}

func TestZerosStopOnceTheyAreSeenToOutlastTheLimit(t *testing.T) {
	d := &endless{}
	if err := writeZeros(d, 1<<50, time.Microsecond); err != errSlow || d.zeros != zerosAtOnce {
		t.Fatalf("%v after %d bytes", err, d.zeros)
	}
	d = &endless{}
	if err := writeZeros(d, 3*zerosAtOnce+512, 0); err != nil || d.zeros != 3*zerosAtOnce+512 {
		t.Fatalf("%v after %d bytes", err, d.zeros)
	}
}

func TestTheKernelsStructuresHaveTheirSizes(t *testing.T) {
	var nvme nvmeCommand
	var sg sgHeader
	got := [...]uintptr{
		unsafe.Sizeof(nvme), unsafe.Offsetof(nvme.data), unsafe.Offsetof(nvme.dword10), unsafe.Offsetof(nvme.milliseconds),
		unsafe.Sizeof(sg), unsafe.Offsetof(sg.milliseconds), unsafe.Offsetof(sg.status), unsafe.Offsetof(sg.host),
	}
	if got != [...]uintptr{72, 24, 40, 64, 88, 40, 64, 68} {
		t.Fatal(got)
	}
}
