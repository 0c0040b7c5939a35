package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"time"

	"github.com/google/go-tpm/tpm2/transport"
	"github.com/u-root/u-root/pkg/cpio"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"bolted/firmware/agent"
	"bolted/firmware/early"
	"bolted/firmware/machine"
	"bolted/firmware/memory"
	"bolted/firmware/tunnel"
)

type platform struct {
	link   netlink.Link
	log    []byte
	member early.Member
}

func (p *platform) EventLog() ([]byte, error) { return p.log, nil }

func (p *platform) MemoryEncryption() (memory.Encryption, error) { return memory.Read(xeon{}) }

func (p *platform) SetClock(time.Time) error { return nil } // the clock is the machine's own

func (p *platform) AddAddress(address netip.Prefix) error { return machine.AddAddress(p.link, address) }

func (p *platform) Rejoin() (gateway netip.Addr, err error) {
	p.link, gateway, err = machine.Rejoin(p.link)
	return gateway, err
}

// Survey has the namespace's real links, and otherwise plays a small server with a GPU.
func (p *platform) Survey() (agent.Hardware, error) {
	found := agent.Hardware{CPU: "Light node", CPUs: 4, Memory: 8 << 30, PCI: []agent.Device{{Class: "030200", ID: "10de:2330"}}}
	if *fault == "infiniband" {
		found.PCI = append(found.PCI, agent.Device{Class: "020700", ID: "15b3:101b"})
	}
	links, err := netlink.LinkList()
	for _, link := range links {
		if link.Type() == "veth" {
			found.NICs = append(found.NICs, agent.NIC{MAC: link.Attrs().HardwareAddr.String(), Speed: 10000, Link: true})
		}
	}
	return found, err
}

// A light node has no UEFI and no disks.
func (p *platform) BootEntries() (map[string][]byte, error) { return map[string][]byte{}, nil }
func (p *platform) SetBootEntries(map[string][]byte) error  { return nil }
func (p *platform) RequestTPMClear() error                  { return errors.ErrUnsupported }

func (p *platform) Erase(agent.Disk, time.Duration) (string, error) { return "", errors.ErrUnsupported }

// Load runs no kernel. It reads the member's identity from the archive that the agent appended.
func (p *platform) Load(_, initrd []byte, _ string) error {
	const headerSize = 110
	start := bytes.LastIndex(initrd, []byte("bolted/member.json\x00")) - headerSize
	if start < 0 {
		return errors.New("the initrd has no member.json")
	}
	record, err := cpio.Newc.Reader(bytes.NewReader(initrd[start:])).ReadRecord()
	if err != nil {
		return err
	}
	return json.NewDecoder(io.NewSectionReader(record, 0, int64(record.FileSize))).Decode(&p.member)
}

// serveSSH returns when the member is told to power off.
func (p *platform) serveSSH(wire transport.TPM) error {
	root, member := *system+"/root", p.member
	if member.Tunnel != nil {
		return errors.New("a light node has no IPsec")
	}
	layers := fmt.Sprintf("lowerdir=%s,upperdir=%s/upper,workdir=%[2]s/work", *base, *system)
	if err := unix.Mount("light", root, "overlay", 0, layers); err != nil {
		return err
	}
	if err := unix.Mount("/dev", root+"/dev", "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	if err := errors.Join(unix.Chroot(root), os.Chdir("/")); err != nil {
		return err
	}
	err := errors.Join(
		machine.Mount("proc", "/proc", 0, ""),
		machine.Mount("tmpfs", "/run", 0, "mode=0755"),
		os.Mkdir("/run/sshd", 0o755),
		early.Remember(member),
		os.WriteFile("/etc/resolv.conf", []byte("nameserver "+member.Gateway.String()+"\n"), 0o644),
		os.WriteFile("/usr/local/bin/systemctl", []byte("#!/bin/sh\n[ $1 = poweroff ] || exit 0\n(sleep 0.3; kill $(cat /run/sshd.pid)) >&- 2>&- &\n"), 0o755),
		unix.Sethostname([]byte(member.Name)),
		netlink.LinkSetMTU(p.link, member.MTU),
		early.JoinOthers(member, p.link),
		netlink.RouteReplace(&netlink.Route{LinkIndex: p.link.Attrs().Index, Gw: member.Gateway.AsSlice()}),
	)
	if err != nil {
		return err
	}
	if member.Watch != nil {
		if err := attest(member, wire); err != nil {
			return err
		}
	}
	server := early.Resident(member, func([]tunnel.Peer) error { return nil }, false)
	go func() { machine.Stop(server.Serve(member.Address.Addr())) }()
	sshd := exec.Command(
		"/usr/sbin/sshd", "-D", "-e", "-h/run/bolted/ssh_host_key", "-oAuthorizedKeysFile=/run/bolted/authorized_keys/%u", "-oUsePAM=no",
	)
	sshd.Stderr = os.Stderr
	return sshd.Run()
}
