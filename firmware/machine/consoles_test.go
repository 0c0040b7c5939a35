package machine

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestEveryConsoleIsNamedOnceAndASilentKernelGetsNone(t *testing.T) {
	for active, wanted := range map[string][]string{
		"tty0 ttyS0\n": {"tty0", "ttyS1"},
		"ttyS1 tty0\n": {"ttyS1", "ttyS0"},
		"\n":           nil,
		"ttynull0\n":   nil,
	} {
		root := t.TempDir()
		for name, text := range map[string]string{"console/active": active, "ttyS0/type": "4\n", "ttyS1/type": "4\n", "ttyS2/type": "0\n"} {
			path := filepath.Join(root, "sys/class/tty", name)
			if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
				t.Fatal(path)
			}
		}
		if got := otherConsoles(root); !slices.Equal(got, wanted) {
			t.Errorf("with %q active: %q, and not %q", active, got, wanted)
		}
	}
}
