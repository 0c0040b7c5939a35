package early

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/google/go-tpm/tpm2/transport/linuxtpm"
	"golang.org/x/sys/unix"

	"bolted/firmware/resident"
	"bolted/firmware/tpm"
)

const (
	// AgentName is the name under which this program runs Attest.
	AgentName = "@bolted-agent"
	ima       = "/sys/kernel/security/ima/"
	// bootedFile appears in the initramfs once process 1 is the image's.
	bootedFile = "/booted"
)

// Watch says what a member's kernel measures.
type Watch struct {
	Scope string   `json:"scope"` // all, or system
	Files []string `json:"files"` // configuration, which nothing executes
}

// rules leave out no filesystem. The first that matches counts.
func (w Watch) rules() []string {
	rules := []string{
		"measure func=MODULE_CHECK",
		"measure func=CRITICAL_DATA label=modules", // those that are loaded from memory
		"measure func=KEXEC_KERNEL_CHECK",
	}
	for _, use := range []string{"func=BPRM_CHECK mask=MAY_EXEC", "func=MMAP_CHECK mask=MAY_EXEC"} {
		if w.Scope != "system" {
			rules = append(rules, "measure "+use)
			continue
		}
		// System accounts are those below 1000, and systemd's dynamic users and nobody, which lie above 60000.
		for _, rule := range []string{"measure %s uid<1000", "measure %s euid<1000", "dont_measure %s uid>65535", "measure %s uid>60000"} {
			rules = append(rules, fmt.Sprintf(rule, use))
		}
	}
	return rules
}

// startMeasuring comes before anything from the image runs. All that ran earlier is named by digest in the payload.
func (b *boot) startMeasuring() error {
	if b.Watch == nil {
		return nil
	}
	return access(ima+"policy", os.O_WRONLY, func(policy *os.File) error {
		for _, rule := range b.Watch.rules() {
			if _, err := policy.WriteString(rule + "\n"); err != nil {
				return fmt.Errorf("the image's kernel refuses the IMA rule %q: %w", rule, err)
			}
		}
		return nil
	})
}

// Attest is the agent in the tenant's system. It keeps no state, so it can be started again at any time.
func Attest() error {
	member, err := readMember()
	if err != nil {
		return err
	}
	wire, err := linuxtpm.Open("/dev/tpmrm0")
	if err != nil {
		return err
	}
	identity, err := tpm.New(wire).Attester(tpm.AttestationKey)
	if err != nil {
		return err
	}
	list, err := os.Open(ima + "binary_runtime_measurements")
	if err != nil {
		return err
	}
	go keepMeasuring(member.Watch.Files)
	agent := resident.Agent{Identity: identity, Name: member.Name, List: &resident.List{Kernel: list}}
	return agent.Serve(member.Address.Addr(), member.Gateway)
}

// keepMeasuring has IMA, whose rules cannot name a path, measure each of these whenever it has changed.
func keepMeasuring(paths []string) {
	for len(paths) > 0 {
		time.Sleep(time.Second)
		if _, err := os.Stat(bootedFile); err != nil {
			continue
		}
		if root, err := unix.Open("/proc/1/root", unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
			for _, path := range paths {
				measure(root, path)
			}
			unix.Close(root)
		}
	}
}

// measure maps a file as if to run it. For one that is gone or is no longer a plain file, it maps a stand-in that no
// allowlist has.
func measure(root int, path string) {
	how := unix.OpenHow{Flags: unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS}
	file, err := unix.Openat2(root, path, &how)
	if err == nil {
		err = mapToRun(file)
	}
	for _, sign := range []error{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.ENXIO, unix.ENODEV, unix.EPERM} {
		if errors.Is(err, sign) {
			note := "missing:" + path
			if file, err := unix.MemfdCreate(note[:min(len(note), 240)], unix.MFD_CLOEXEC); err == nil {
				_, _ = unix.Write(file, []byte(note))
				_ = mapToRun(file)
			}
		}
	}
}

func mapToRun(file int) error {
	defer unix.Close(file)
	var stat unix.Stat_t
	if err := unix.Fstat(file, &stat); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return unix.ENODEV
	}
	mapped, err := unix.Mmap(file, 0, 1, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE)
	if err != nil {
		return err
	}
	return unix.Munmap(mapped)
}
