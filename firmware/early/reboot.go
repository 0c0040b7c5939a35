package early

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/u-root/u-root/pkg/boot/kexec"
	"golang.org/x/sys/unix"

	"bolted/firmware/agent"
	"bolted/firmware/containers"
	"bolted/firmware/kernels"
	"bolted/firmware/machine"
	"bolted/firmware/resident"
	"bolted/firmware/tpm"
)

const (
	// The limits of one admission. docs/limits.md lists them.
	maxReboots     = 1000
	maxEarlierList = 256 << 20

	// rebootingFile is there once a reboot has begun. The agent adds a byte whenever it has told the verifier so.
	rebootingFile = "/rebooting"
)

// reboot starts the member's next kernel with the keys that it has. The system has stopped. It returns only on failure.
func (h *helper) reboot() error {
	if len(h.earlier.Reboots) >= maxReboots {
		return fmt.Errorf("it has rebooted %d times since the gate", maxReboots)
	}
	if err := os.WriteFile(rebootingFile, nil, 0o600); err != nil {
		return err
	}
	news, policy := h.server.Keeper.Freeze()
	next, err := h.choose(policy)
	if err != nil {
		return err
	}
	member, err := h.nextMember(news)
	if err != nil {
		return err
	}
	log.Printf("rebooting into kernel %s", next.kernel.Release)
	if err := h.load(next, member); err != nil {
		return err
	}
	_ = h.setPeers(nil) // so that they make new tunnels at once
	if h.isLeaving.Load() {
		return Shutdown("poweroff")
	}
	return unix.Reboot(unix.LINUX_REBOOT_CMD_KEXEC)
}

func (h *helper) choose(policy *resident.Policy) (next nextBoot, err error) {
	var allowed resident.Allowlist
	if h.Watch != nil {
		if policy == nil {
			return next, errors.New("the gateway has not said what it may run")
		}
		for range 120 {
			if allowed, err = policy.Fetch(h.Gateway.String()); err == nil {
				break
			}
			time.Sleep(5 * time.Second)
		}
		if err != nil {
			return next, fmt.Errorf("fetching the allowlist: %w", err)
		}
	}
	err = mountSystem(newRoot, h.devices(), h.Disk.Layout, func(device, path, filesystem string) error {
		err := unix.Mount(device, path, filesystem, unix.MS_RDONLY, "")
		if err == unix.EBUSY { // systemd could not make it read-only
			err = unix.Mount(device, path, filesystem, 0, "")
		}
		return err
	})
	needs := *h.Reboot
	nics, unknown := machine.MatchedDrivers()
	needs.Required = slices.Concat(needs.Required, nics)
	var system unix.Utsname
	if err = errors.Join(err, unknown, unix.Uname(&system)); err != nil {
		return next, err
	}
	isEphemeral := h.Disk.Stack != nil && h.Disk.Stack.Key == "" // so its next boot has only the image's modules
	return chooseBoot(kernels.Folder(newRoot), needs, allowed, unix.ByteSliceToString(system.Release[:]), isEphemeral)
}

// nextMember returns the member.json of the next boot.
func (h *helper) nextMember(news resident.News) ([]byte, error) {
	member, err := recall(Memory, h.Member)
	if err != nil {
		return nil, err
	}
	member.Identity.News = news
	if member.Volumes, err = h.volumes.forNextBoot(); err != nil {
		return nil, err
	}
	stamping.Lock() // for good, so that the controller learns of no later stamp
	if stack := member.ownStack(); stack != nil {
		stamp, err := stack.readStamp()
		if err != nil {
			return nil, err
		}
		*stack = *stack.reopened(stamp)
	}
	return json.Marshal(member)
}

// load has the kernel take the next one, and extends the hand-off PCR with it.
func (h *helper) load(next nextBoot, member []byte) error {
	own, err1 := ownFiles("")
	cmdline, err2 := os.ReadFile("/proc/cmdline")
	image := next.code[next.kernel.Path]
	kernel, err3 := inMemory(next.kernel.Path, image)
	initrd, err4 := inMemory("initrd", nil)
	chip, err5 := tpm.Open()
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	if h.Watch != nil { // All this runs before the next kernel's IMA starts, so the verifier is shown it now.
		delete(next.code, next.kernel.Path)
		if err := errors.Join(measureAll(own), measureAll(next.code), mapToRun(kernel)); err != nil {
			return err
		}
		awaitVerifier()
	}
	maps.Copy(next.files, own)
	arguments := strings.TrimSpace(string(cmdline))
	launched, err := packSystem(initrd, next.files, image, arguments)
	if err != nil {
		return err
	}
	disks, doubt := h.closeLocalDisks()
	state := carried{
		Reboots: append(h.earlier.Reboots, launched), Kernel: fmt.Sprintf("%x", sha256.Sum256(image)), Refusal: next.refusal,
		WroteLocalDisks: doubt != nil || slices.ContainsFunc(disks, func(one resident.LocalDisk) bool { return one.Written }),
	}
	state.Containers, err = containers.Folder.Grants()
	if err := errors.Join(err, state.store()); err != nil {
		return err
	}
	if chip != nil {
		if err := chip.Measure(agent.HandoffPCR, []byte("bolted reboot "+launched)); err != nil {
			return err
		}
	}
	return h.handOver(kernel, initrd, arguments, member)
}

// handOver adds the keys and IMA's list to the initrd. Loading a kernel can add to that list, and is then done again.
func (h *helper) handOver(kernel, initrd *os.File, cmdline string, member []byte) error {
	end, err1 := initrd.Seek(0, io.SeekCurrent)
	state, err2 := os.ReadFile(carriedFile)
	files := kernels.Files{memberFile[1:]: member, carriedFile[1:]: state}
	for range 5 {
		before, _ := os.ReadFile(imaCount)
		var err3, err4 error
		if h.Watch != nil {
			files[earlierList[1:]], err3 = os.ReadFile(earlierList)
			files[lastList[1:]], err4 = os.ReadFile(imaList)
		}
		if len(files[earlierList[1:]])+len(files[lastList[1:]]) > maxEarlierList {
			return fmt.Errorf("its IMA list is over %d MiB", maxEarlierList>>20)
		}
		files[agent.TimeFile] = strconv.AppendInt(nil, time.Now().Unix(), 10)
		_, err5 := initrd.Seek(end, io.SeekStart)
		if err := errors.Join(err1, err2, err3, err4, err5, pack(initrd, files, 0o600)); err != nil {
			return err
		}
		if err := kexec.FileLoad(kernel, initrd, cmdline); err != nil {
			return fmt.Errorf("loading the kernel: %w", err)
		}
		if after, _ := os.ReadFile(imaCount); string(after) == string(before) {
			return nil
		}
	}
	return errors.New("IMA's list keeps growing")
}

// awaitVerifier returns once the verifier has asked again after it was told of the reboot, or after a minute.
func awaitVerifier() {
	for range 600 {
		if told, _ := os.ReadFile(rebootingFile); len(told) > 1 {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// tellReboots is the agent's part.
func tellReboots() ([]string, bool) {
	state, _ := readCarried()
	err := access(rebootingFile, os.O_WRONLY|os.O_APPEND, func(file *os.File) error { _, err := file.Write([]byte{0}); return err })
	return state.Reboots, err == nil
}
