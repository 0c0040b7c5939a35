// Command lightnode is a light node: the real agent on swtpm, with this program playing UEFI and the kernel.
// It serves fault and scale tests, and proves nothing about firmware, kexec, memory or disks.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/netip"
	"time"

	"github.com/google/go-tpm/tpm2/transport"

	"bolted/firmware/agent"
	"bolted/firmware/machine"
	"bolted/firmware/tpm"
)

var (
	tpmSocket = flag.String("tpm", "", "swtpm's socket")
	manifest  = flag.String("firmware", "", "the firmware.json of the image that this node pretends to boot")
	base      = flag.String("base", "", "a Debian root, which is only read")
	system    = flag.String("system", "", "a folder with upper, work and root in it, for an overlay")
	tme       = flag.Bool("tme", false, "whether its BIOS has memory encryption on")
	fault     = flag.String("fault", "none", "see lab/fault")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	log.SetPrefix("bolted: ")
	if err := run(); err != nil && !errors.Is(err, agent.ErrNoClaim) {
		agent.Stop(err)
	}
}

func run() error {
	if *fault == "slow" {
		time.Sleep(40 * time.Second)
	}
	socket, err := net.Dial("unix", *tpmSocket)
	if err != nil {
		return err
	}
	wire := faultyWire{transport.FromReadWriter(socket)}
	link, gateway, err := machine.JoinNetwork(log.Printf)
	if err != nil {
		return err
	}
	node := &platform{link: link}
	if node.log, err = boot(wire, link.Attrs().HardwareAddr); err != nil {
		return err
	}
	if *fault == "tpm-password" {
		setPasswords(wire)
	}
	listener, err := listen()
	if err != nil {
		return err
	}
	key := tpm.AttestationKey
	key.ObjectAttributes.Restricted = *fault != "unrestricted"
	config := agent.Config{
		Platform: node, TPM: tpm.New(wire), AttestationKey: key, Gateway: netip.AddrPortFrom(gateway, 80), Listener: listener,
	}
	if err := agent.Run(context.Background(), config); err != nil {
		return err
	}
	return node.serveSSH(wire)
}
