package guests

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
	"time"
)

// running stands in for a guest's QEMU with a program that has the same file among its arguments.
func running(t *testing.T, s Store, name string) {
	t.Helper()
	if err := os.Mkdir(s.path(name), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{"ek", codeFile} {
		if err := os.WriteFile(s.path(name, file), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	program := exec.Command("tail", "--follow", s.path(name, codeFile))
	if err := program.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = program.Process.Kill(), program.Wait() })
	for tries := 0; len(s.processes(name)) == 0 && tries < 500; tries++ {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestAnOrderEndsOnlyTheStartOfAGuestThatItWasMadeFor(t *testing.T) {
	s := Store(t.TempDir())
	running(t, s, "one")
	running(t, s, "two")
	isRunning := func(name string) bool { _, _, err := s.Describe(name); return err == nil }
	if err := s.Note("one", []byte("now")); err != nil {
		t.Fatal(err)
	}
	if s.Kill("one", []byte("earlier")) != nil || s.Kill("two", []byte("now")) != nil || !isRunning("one") {
		t.Error("an order for another start ended the guest")
	}
	if s.Kill("one", []byte("now")) != nil || isRunning("one") || !isRunning("two") || isRunning("x/../two") {
		t.Error("the order did not end that guest alone")
	}
}

func TestEachStartHasAnotherEndorsementKey(t *testing.T) {
	first, err1 := newTPM(t.TempDir() + "/tpm")
	second, err2 := newTPM(t.TempDir() + "/tpm")
	if err1 != nil || err2 != nil || len(first) == 0 || bytes.Equal(first, second) {
		t.Errorf("%x, %x: %v, %v", first, second, err1, err2)
	}
}
