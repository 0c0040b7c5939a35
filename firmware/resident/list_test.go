package resident

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const zeros = "0000000000000000000000000000000000000000"

// entry follows ima_measurements_show in the kernel's security/integrity/ima/ima_fs.c.
func entry(template string, fields ...string) []byte {
	sized := func(to []byte, text string) []byte {
		return append(binary.LittleEndian.AppendUint32(to, uint32(len(text))), text...)
	}
	var data []byte
	for _, one := range fields {
		data = sized(data, one)
	}
	head := append(binary.LittleEndian.AppendUint32(nil, 10), make([]byte, 20)...)
	return sized(sized(head, template), string(data))
}

func ran(name string) []byte { return entry("ima-ng", "sha256:\x00\xab", name+"\x00") }

func listed(names ...string) (text string) {
	for _, name := range names {
		text += "10 " + zeros + " ima-ng sha256:ab " + name + "\n"
	}
	return text
}

func TestTheListIsGivenInWholeEntriesFromTheOneAskedFor(t *testing.T) {
	var kernel bytes.Buffer
	list := List{Kernel: &kernel}
	for _, step := range []struct {
		measured []byte
		asked    int
		want     Page
	}{
		{nil, 0, Page{"", 0, false}},
		{append(ran("a"), ran("b")...), 0, Page{listed("a", "b"), 0, false}},
		{nil, 1, Page{listed("b"), 1, false}},
		{ran("c")[:30], 2, Page{"", 2, false}},
		{ran("c")[30:45], 2, Page{"", 2, false}},
		{ran("c")[45:], 2, Page{listed("c"), 2, false}},
		{nil, 4, Page{listed("a", "b", "c"), 0, false}},
		{nil, -1, Page{listed("a", "b", "c"), 0, false}},
	} {
		kernel.Write(step.measured)
		if page, err := list.Since(step.asked); page != step.want || err != nil {
			t.Errorf("from %d: got %v (%v), want %v", step.asked, page, err, step.want)
		}
	}
}

func TestEachKindOfEntryIsOneLineOfASCII(t *testing.T) {
	for _, one := range []struct {
		entry []byte
		want  string
	}{
		{ran("/caf\xe9"), "ima-ng-hex sha256:ab 2f636166e9"},
		{ran("/a\nb"), "ima-ng-hex sha256:ab 2f610a62"},
		{ran("/é"), "ima-ng-hex sha256:ab 2fc3a9"},
		{entry("ima-buf", "sha256:\x00\xab", "module\x00", "\x01\x02"), "ima-buf sha256:ab module 0102"},
	} {
		list := List{Kernel: bytes.NewReader(one.entry)}
		if page, _ := list.Since(0); page.Text != "10 "+zeros+" "+one.want+"\n" {
			t.Errorf("got %q, want %q", page.Text, one.want)
		}
	}
}

func TestALongListComesWholeInPagesOfBoundedSize(t *testing.T) {
	const entries = 500_000
	var kernel bytes.Buffer
	for number := range entries {
		kernel.Write(ran(fmt.Sprint("/", number)))
	}
	list, first := List{Kernel: &kernel}, 0
	for more := true; more; {
		page, err := list.Since(first)
		if err != nil || len(page.Text) > pageBytes+100 || !strings.HasPrefix(page.Text, listed(fmt.Sprint("/", first))) {
			t.Fatalf("from %d: %d bytes (%v)", first, len(page.Text), err)
		}
		first, more = first+strings.Count(page.Text, "\n"), page.More
	}
	if first != entries {
		t.Errorf("got %d entries", first)
	}
}

func TestAFailedReadOfTheListIsReportedAndLosesNothing(t *testing.T) {
	both := append(ran("a"), ran("b")...)
	list := List{Kernel: iotest.TimeoutReader(io.MultiReader(bytes.NewReader(both[:70]), bytes.NewReader(both[70:])))}
	if _, err := list.Since(0); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %v, want the read's error", err)
	}
	if page, err := list.Since(0); page.Text != listed("a", "b") || err != nil {
		t.Errorf("afterwards: got %q (%v)", page.Text, err)
	}
}
