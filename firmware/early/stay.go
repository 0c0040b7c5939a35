package early

import (
	"io"
	"log"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/beevik/ntp"
	"golang.org/x/sys/unix"

	"bolted/firmware/machine"
	"bolted/firmware/resident"
	"bolted/firmware/tunnel"
)

// Stay runs from RAM until power-off, so that nothing it does waits on the root disk.
func Stay() error {
	member, err := readMember()
	if err != nil {
		return err
	}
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
	setPeers := func([]tunnel.Peer) error { return nil }
	if member.Tunnel != nil {
		outside, charon := os.NewFile(3, "outside"), &tunnel.Charon{Config: *member.Tunnel, Address: member.Address.Addr()}
		unix.CloseOnExec(3)
		setPeers = charon.SetPeers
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
	server := Resident(member, setPeers)
	server.Progress, server.CloseLocalDisks = progress, closeLocalDisks
	if member.Disk.Stack != nil {
		server.Stamp = advanceStamp
	}
	go func() {
		if why, _ := io.ReadAll(os.Stdin); len(why) > 0 {
			server.Failure.Store(string(why))
		} else if err := os.WriteFile(bootedFile, nil, 0o600); err != nil {
			log.Print(err)
		}
	}()
	keepRunning("the resident", func() error { return server.Serve(member.Address.Addr()) })
	return nil
}

// Resident has put the payload's certificate into Memory, and is ready to serve.
func Resident(member Member, setPeers func([]tunnel.Peer) error) *resident.Server {
	keeper := &resident.Keeper{Identity: member.Identity, Folder: Memory + "/tls"}
	// The payload's peers may be out of date by now, so the member has none until the warden speaks.
	keeper.SetPeers = func([]tunnel.Peer) error { return nil }
	server := &resident.Server{Keeper: keeper, Gateway: member.Gateway}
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
