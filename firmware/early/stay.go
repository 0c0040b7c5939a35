package early

import (
	"errors"
	"io"
	"log"
	"net/netip"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/beevik/ntp"
	"golang.org/x/sys/unix"

	"bolted/firmware/guests"
	"bolted/firmware/machine"
	"bolted/firmware/resident"
	"bolted/firmware/tunnel"
)

// helper is what stays of the early userspace while the system runs.
type helper struct {
	Member
	earlier   carried
	server    *resident.Server
	volumes   volumes
	setPeers  func([]tunnel.Peer) error
	isLeaving atomic.Bool // the controller has ordered a shutdown
}

// Stay runs from RAM until power-off, so that nothing it does waits on the root disk.
func Stay() error {
	rebooting := make(chan os.Signal, 1)
	signal.Notify(rebooting, rebootSignal)
	member, err1 := readMember()
	earlier, err2 := readCarried()
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	h := &helper{Member: member, earlier: earlier, volumes: volumes{member: member, open: map[string]*openVolume{}}}
	if err := os.WriteFile("/proc/self/oom_score_adj", []byte("-1000"), 0); err != nil {
		return err
	}
	// The console may be silent. The tenant finds all this in dmesg.
	if kernel, err := os.OpenFile("/dev/kmsg", os.O_WRONLY, 0); err == nil {
		log.SetOutput(kernel)
	}
	go keepTime(member.Gateway)
	go keepRunning("iscsid", func() error {
		return (&exec.Cmd{Path: "/usr/sbin/iscsid", Args: []string{"@iscsid", "--foreground"}}).Run()
	})
	h.setPeers = func([]tunnel.Peer) error { return nil }
	if member.Tunnel != nil {
		outside, charon := os.NewFile(3, "outside"), &tunnel.Charon{Config: *member.Tunnel, Address: member.Address.Addr()}
		unix.CloseOnExec(3)
		h.setPeers = charon.SetPeers
		go keepRunning("charon", func() error {
			return machine.InNetwork(outside, func() error {
				// So that it never waits for memory to be written to the disk that it carries.
				if err := unix.Prctl(unix.PR_SET_IO_FLUSHER, 1, 0, 0, 0); err != nil {
					return err
				}
				return charon.Run()
			})
		})
	}
	if member.Watch != nil {
		go keepRunning("the agent", func() error {
			return (&exec.Cmd{Path: "/init", Args: []string{AgentName}, Stderr: log.Writer()}).Run()
		})
	}
	h.server = Resident(member, h.setPeers, len(earlier.Reboots) > 0)
	h.server.Progress, h.server.CloseLocalDisks, h.server.Kernel = progress, h.closeLocalDisks, earlier.Kernel
	h.server.Volumes, h.server.PowerOff, h.server.Admission = h.volumes.converge, h.powerOff, member.Disk.User
	if stack := member.ownStack(); stack != nil {
		h.server.Stamp = func() (uint64, map[string]uint64, error) {
			stamp, err := stack.advanceStamp()
			return stamp, h.volumes.advanceStamps(), err
		}
	}
	go h.volumes.start()
	go keepRunning("the resident", func() error { return h.server.Serve(member.Address.Addr()) })

	if why, _ := io.ReadAll(os.Stdin); len(why) > 0 {
		h.server.Failure.Store(string(why))
		return errors.New(string(why))
	}
	for _, device := range h.devices() { // Otherwise systemd would remove them before a reboot has read its kernel.
		_, _ = unix.Open(device, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	if err := os.WriteFile(bootedFile, nil, 0o600); err != nil {
		log.Print(err)
	}
	<-rebooting
	machine.Speak()
	log.Printf("the reboot goes through the firmware, and needs the controller: %v", h.reboot())
	return unix.Reboot(unix.LINUX_REBOOT_CMD_RESTART)
}

func (h *helper) devices() []string {
	text, _ := os.ReadFile(devicesFile)
	return strings.Fields(string(text))
}

func (h *helper) closeLocalDisks() ([]resident.LocalDisk, error) {
	if h.earlier.WroteLocalDisks {
		return nil, errors.New("it may have written to them before it rebooted")
	}
	return closeLocalDisks()
}

// Resident has put the member's certificate into Memory, and is ready to serve. The peers in a payload may be out of
// date by now, so the member has none until the warden speaks. Those that it had before a reboot are current.
func Resident(member Member, setPeers func([]tunnel.Peer) error, hasRebooted bool) *resident.Server {
	keeper := &resident.Keeper{Identity: member.Identity, Folder: Memory + "/tls"}
	keeper.SetPeers = func(peers []tunnel.Peer) error {
		if hasRebooted {
			_ = setPeers(peers) // which keeps them until strongSwan is up
		}
		return nil
	}
	server := &resident.Server{Keeper: keeper, Gateway: member.Gateway, Guests: guests.Folder}
	if err := keeper.Take(member.Identity.News); err != nil {
		server.Failure.Store("taking its certificate: " + err.Error())
	}
	keeper.SetPeers = setPeers
	return server
}

// progress counts what the system has moved to and from its disks and shares.
func progress() (sum uint64) {
	text, _ := os.ReadFile("/proc/vmstat")
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == "pgpgin" || name == "pgpgout" || name == "nr_written" {
			count, _ := strconv.ParseUint(value, 10, 64)
			sum += count
		}
	}
	return sum
}

func keepRunning(name string, run func() error) {
	for {
		log.Printf("%s ended (%v); starting it again", name, run())
		time.Sleep(time.Second)
	}
}

// keepTime follows the gateway's clock. It steps a large error, and lets the kernel slew a small one.
func keepTime(gateway netip.Addr) {
	for {
		answer, err := ntp.Query(gateway.String())
		if err != nil || answer.Validate() != nil {
			time.Sleep(5 * time.Second)
			continue
		}
		if answer.ClockOffset.Abs() > 500*time.Millisecond {
			err = machine.SetClock(time.Now().Add(answer.ClockOffset))
		} else {
			_, err = unix.Adjtimex(&unix.Timex{Modes: unix.ADJ_OFFSET_SINGLESHOT, Offset: answer.ClockOffset.Microseconds()})
		}
		if err != nil {
			log.Printf("correcting the clock: %v", err)
		}
		time.Sleep(time.Minute)
	}
}
