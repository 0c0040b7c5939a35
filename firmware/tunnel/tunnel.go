// Package tunnel is a member's IPsec.
//
// The NIC and strongSwan live in a network namespace of their own, the outside. The tenant's system has only an XFRM
// interface, so it has no way to send or hear a packet in the clear, whatever happens to the tunnels.
package tunnel

import (
	"errors"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"

	"bolted/firmware/machine"
)

const (
	interfaceID = 1
	// Overhead is what a packet may grow by.
	Overhead = 100
)

// Peer is the gateway or another member. Its public key is all that it is known by.
type Peer struct {
	ID      string     `json:"id"`
	Address netip.Addr `json:"address"`
	Key     string     `json:"key"`
}

// Config is the payload's account of a member's tunnels.
type Config struct {
	ID         string `json:"id"`
	Key        string `json:"key"`
	PublicKey  string `json:"public_key"`
	Gateway    Peer   `json:"gateway"`
	GatewayMTU int    `json:"gateway_mtu"`
	Padding    bool   `json:"padding"` // to GatewayMTU
}

// NewInterface makes, on the outside, the interface that leads into the tunnels.
func NewInterface(name string, nic netlink.Link) (netlink.Link, error) {
	attributes := netlink.NewLinkAttrs()
	attributes.Name, attributes.ParentIndex = name, nic.Attrs().Index
	link := &netlink.Xfrmi{LinkAttrs: attributes, Ifid: interfaceID}
	return link, netlink.LinkAdd(link)
}

// Close ends every tunnel, and has the outside answer nothing but ARP, ESP and strongSwan's own sockets.
func Close() error {
	everyone := &net.IPNet{IP: net.IPv4zero.To4(), Mask: net.CIDRMask(0, 32)}
	err := errors.Join(machine.DisableIPv6("all"), netlink.XfrmStateFlush(0), netlink.XfrmPolicyFlush())
	for _, direction := range []netlink.Dir{netlink.XFRM_DIR_IN, netlink.XFRM_DIR_OUT} {
		block := netlink.XfrmPolicy{Src: everyone, Dst: everyone, Dir: direction, Action: netlink.XFRM_POLICY_BLOCK}
		err = errors.Join(err, netlink.XfrmPolicyAdd(&block))
	}
	return err
}
