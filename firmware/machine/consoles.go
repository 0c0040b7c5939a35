package machine

import (
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// consoles never waits: a port that nobody reads must not hold up the boot.
type consoles []int

func (c consoles) Write(text []byte) (int, error) {
	for _, descriptor := range c {
		_, _ = unix.Write(descriptor, text)
	}
	return os.Stderr.Write(text)
}

// otherConsoles names the screen and the serial ports, less the one that is standard error already. The kernel
// writes to only one serial port, and a BMC may record any. A kernel that has no console gets none here.
func otherConsoles(root string) (names []string) {
	text, _ := os.ReadFile(root + "/sys/class/tty/console/active")
	active := slices.DeleteFunc(strings.Fields(string(text)), func(name string) bool { return name == "ttynull0" })
	if len(active) == 0 {
		return nil
	}
	ports, _ := filepath.Glob(root + "/sys/class/tty/ttyS*/type")
	names = slices.Clone(active)
	for _, port := range ports {
		name := filepath.Base(filepath.Dir(port))
		if kind, _ := os.ReadFile(port); strings.TrimSpace(string(kind)) != "0" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return slices.Delete(names, len(active)-1, len(active))
}

// Speak sends the log to every console, and returns what does so.
func Speak() io.Writer {
	var all consoles
	for _, name := range otherConsoles("") {
		descriptor, err := unix.Open("/dev/"+name, unix.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		if mode, err := unix.IoctlGetTermios(descriptor, unix.TCGETS); err == nil && strings.HasPrefix(name, "ttyS") {
			mode.Cflag, mode.Iflag, mode.Lflag = unix.B115200|unix.CS8|unix.CLOCAL, 0, 0
			_ = unix.IoctlSetTermios(descriptor, unix.TCSETS, mode) // at another speed it is still worth trying
		}
		all = append(all, descriptor)
	}
	log.SetOutput(all)
	return all
}
