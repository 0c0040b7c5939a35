package early

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"github.com/vishvananda/netlink"

	"bolted/firmware/machine"
)

const nicName = "bolted0"

// Network is one of a member's further networks: tagged on the boot NIC, or untagged on a NIC of its own.
type Network struct {
	Name    string       `json:"name"`
	VLAN    int          `json:"vlan"`
	MAC     string       `json:"mac"`
	Address netip.Prefix `json:"address"` // it may have none
}

// networkDrivers are the modules that the member's networks need besides its NICs'.
func networkDrivers(member Member) (names []string) {
	if len(member.Bond) > 0 {
		names = append(names, "bonding max_bonds=0")
	}
	for _, network := range member.Networks {
		if network.VLAN != 0 {
			return append(names, "8021q")
		}
	}
	return names
}

func findNIC(mac string) (netlink.Link, error) {
	links, err := netlink.LinkList()
	for _, link := range links {
		if link.Attrs().HardwareAddr.String() == mac {
			return link, nil
		}
	}
	return nil, errors.Join(err, fmt.Errorf("the image's kernel has no driver for the NIC %s", mac))
}

func joinNetwork(member Member) error {
	link, err := findNIC(member.MAC)
	if err == nil && len(member.Bond) > 0 {
		link, err = bond(member.Bond, link.Attrs().HardwareAddr)
	}
	if err != nil {
		return err
	}
	return errors.Join(
		raise(link, nicName, member.MTU, member.Address),
		netlink.RouteAdd(&netlink.Route{LinkIndex: link.Attrs().Index, Gw: member.Gateway.AsSlice()}),
		JoinOthers(member, link),
	)
}

// bond makes the node's side of its port channel.
func bond(macs []string, address net.HardwareAddr) (netlink.Link, error) {
	attributes := netlink.NewLinkAttrs()
	attributes.Name = nicName
	channel := netlink.NewLinkBond(attributes)
	channel.Mode, channel.LacpRate, channel.Miimon = netlink.BOND_MODE_802_3AD, netlink.BOND_LACP_RATE_FAST, 100
	channel.XmitHashPolicy = netlink.BOND_XMIT_HASH_POLICY_LAYER3_4
	if err := netlink.LinkAdd(channel); err != nil {
		return nil, fmt.Errorf("making the bond: %w", err)
	}
	for i, mac := range macs {
		link, err := findNIC(mac)
		if err == nil {
			err = errors.Join(netlink.LinkSetName(link, "bolted"+strconv.Itoa(i+1)), netlink.LinkSetMaster(link, channel))
		}
		if err != nil {
			return nil, err
		}
	}
	return channel, netlink.LinkSetHardwareAddr(channel, address)
}

// JoinOthers brings up the member's further networks.
func JoinOthers(member Member, boot netlink.Link) error {
	for _, network := range member.Networks {
		attributes := netlink.NewLinkAttrs()
		attributes.Name, attributes.ParentIndex = network.Name, boot.Attrs().Index
		var link netlink.Link = &netlink.Vlan{LinkAttrs: attributes, VlanId: network.VLAN}
		var err error
		if network.VLAN != 0 {
			err = netlink.LinkAdd(link)
		} else {
			link, err = findNIC(network.MAC)
		}
		if err == nil {
			err = raise(link, network.Name, member.MTU, network.Address)
		}
		if err != nil {
			return fmt.Errorf("network %s: %w", network.Name, err)
		}
	}
	return nil
}

func raise(link netlink.Link, name string, mtu int, address netip.Prefix) error {
	err := errors.Join(netlink.LinkSetName(link, name), netlink.LinkSetMTU(link, mtu), netlink.LinkSetUp(link))
	if address.IsValid() {
		err = errors.Join(err, machine.AddAddress(link, address))
	}
	return err
}
