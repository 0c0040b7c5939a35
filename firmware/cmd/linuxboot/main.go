// Command linuxboot is the only program in the firmware image.
//
// As process 1 it starts a copy of itself to run the agent, and starts the tenant's kernel only after that copy
// has exited. The kernel runs with init_on_free=1, so the exit zeroes the transport key and every copy of it.
// It also finishes the scrub: the kernel zeroes all memory as it first takes charge of it.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/netip"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"bolted/firmware/agent"
	"bolted/firmware/machine"
	"bolted/firmware/tpm"
)

const (
	exitLaunched = 0
	exitFailed   = 1
	exitNoClaim  = 3
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bolted: ")
	if os.Getpid() == 1 {
		agent.Stop(supervise())
	}
	switch err := runAgent(); {
	case err == nil:
		os.Exit(exitLaunched)
	case errors.Is(err, agent.ErrNoClaim):
		log.Print(err)
		os.Exit(exitNoClaim)
	default:
		fmt.Print(err) // for process 1
		os.Exit(exitFailed)
	}
}

func supervise() error {
	if err := errors.Join(machine.MountKernel(), machine.Mount("securityfs", "/sys/kernel/security", 0, "")); err != nil {
		return err
	}
	consoles := machine.Speak()
	if err := machine.LoadDrivers(); err != nil {
		return err
	}
	child := exec.Command("/init")
	child.Stderr = consoles
	why, err := child.Output()
	if len(why) > 0 {
		return errors.New(string(why))
	}
	switch child.ProcessState.ExitCode() {
	case exitLaunched:
		log.Print("launching")
		return unix.Reboot(unix.LINUX_REBOOT_CMD_KEXEC)
	case exitNoClaim:
		log.Print("powering off")
		return unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF)
	}
	return fmt.Errorf("the agent: %w", err)
}

func runAgent() error {
	chip, err := tpm.Open()
	if err != nil {
		return err
	}
	link, gateway, err := machine.JoinNetwork(log.Printf)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{Port: agent.Port})
	if err != nil {
		return err
	}
	return agent.Run(context.Background(), agent.Config{
		Platform:       &platform{link},
		TPM:            chip,
		AttestationKey: tpm.AttestationKey,
		Gateway:        netip.AddrPortFrom(gateway, 80),
		Listener:       listener,
	})
}
