package early

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"bolted/firmware/containers"
	"bolted/firmware/guests"
	"bolted/firmware/resident"
	"bolted/firmware/tpm"
)

const (
	// AgentName is the name under which this program runs Attest.
	AgentName = "@bolted-agent"
	ima       = "/sys/kernel/security/ima/"
	imaList   = ima + "binary_runtime_measurements"
	imaCount  = ima + "runtime_measurements_count"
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
		ours := "measure %s uid>" + strconv.Itoa(containers.Owners-1)
		for _, rule := range []string{"measure %s uid<1000", "measure %s euid<1000", ours, "dont_measure %s uid>65535", "measure %s uid>60000"} {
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
	chip, err := tpm.Connect()
	if err != nil {
		return err
	}
	identity, err := chip.Attester(tpm.AttestationKey)
	if err != nil {
		return err
	}
	earlier, err1 := os.ReadFile(earlierList)
	own, err2 := os.Open(imaList)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	go keepMeasuring(member)
	list := &resident.List{Earlier: earlier, Kernel: own}
	agent := resident.Agent{Identity: identity, Name: member.Name, List: list, Reboots: tellReboots, Guests: guests.Folder}
	return agent.Serve(member.Address.Addr(), member.Gateway)
}

// keepMeasuring has IMA, whose rules cannot name a path, measure each watched file whenever it has changed.
func keepMeasuring(member Member) {
	root := -1 // It is opened once, since process 1 leaves it at the end of a shutdown.
	for len(member.Watch.Files) > 0 {
		time.Sleep(time.Second)
		if _, err := os.Stat(bootedFile); err == nil && root < 0 {
			root, _ = unix.Open("/proc/1/root", unix.O_PATH|unix.O_CLOEXEC, 0)
		}
		for _, path := range member.Watch.Files {
			if root >= 0 {
				measure(root, path, member.Disk.Mounts)
			}
		}
	}
}

// isUnmounted says whether a path is on one of the image's other partitions, and a shutdown has taken that away.
func isUnmounted(root int, path string, mounts []Partition) bool {
	return slices.ContainsFunc(mounts, func(one Partition) bool {
		var top, place unix.Stat_t
		return strings.HasPrefix(path, one.Path+"/") && unix.Fstat(root, &top) == nil &&
			unix.Fstatat(root, one.Path[1:], &place, unix.AT_SYMLINK_NOFOLLOW) == nil && place.Dev == top.Dev
	})
}

// measure maps a file as if to run it. For one that is gone or is no longer a plain file, it maps a stand-in that no
// allowlist has.
func measure(root int, path string, mounts []Partition) {
	how := unix.OpenHow{Flags: unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS}
	descriptor, err := unix.Openat2(root, path, &how)
	if err == nil {
		file := os.NewFile(uintptr(descriptor), path)
		err = mapToRun(file)
		file.Close()
	}
	if err == unix.ENOENT && isUnmounted(root, path, mounts) {
		return
	}
	for _, sign := range []error{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.ENXIO, unix.ENODEV, unix.EPERM} {
		if errors.Is(err, sign) {
			_ = measureAll(map[string][]byte{"missing:" + path: []byte("missing:" + path)})
		}
	}
}

func inMemory(name string, data []byte) (*os.File, error) {
	descriptor, err := unix.MemfdCreate(name[:min(len(name), 240)], unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptor), name)
	_, err = file.Write(data)
	return file, err
}

// measureAll has IMA measure these very bytes, under these names.
func measureAll(files map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := inMemory(name, files[name])
		if err == nil {
			err = errors.Join(mapToRun(file), file.Close())
		}
		if err != nil {
			return fmt.Errorf("measuring %s: %w", name, err)
		}
	}
	return nil
}

func mapToRun(file *os.File) error {
	if about, err := file.Stat(); err == nil && !about.Mode().IsRegular() {
		return unix.ENODEV
	}
	mapped, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE)
	if err != nil {
		return err
	}
	return unix.Munmap(mapped)
}
