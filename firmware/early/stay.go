package early

import (
	"log"
	"net/netip"
	"os"
	"os/exec"
	"time"

	"github.com/beevik/ntp"
	"golang.org/x/sys/unix"

	"bolted/firmware/machine"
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
	go keepTime(member.Gateway)
	for {
		daemon := exec.Cmd{Path: "/usr/sbin/iscsid", Args: []string{"@iscsid", "--foreground"}}
		log.Printf("iscsid ended (%v); starting it again", daemon.Run())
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
