package machine

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/u-root/u-root/pkg/dhclient"
	"github.com/vishvananda/netlink"
)

// JoinNetwork asks for a lease on every NIC until one gets it, however long a switch takes to forward.
// It uses the address and the server's address, and nothing else that DHCP offers.
func JoinNetwork(say func(format string, arguments ...any)) (netlink.Link, netip.Addr, error) {
	links, err := dhclient.Interfaces("^[^l]") // all but loopback
	if err != nil {
		return nil, netip.Addr{}, errors.New("this firmware has a driver for none of the node's NICs")
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	config := dhclient.Config{Timeout: time.Second, Retries: 3}
	for {
		for result := range dhclient.SendRequests(ctx, links, true, false, config, 15*time.Second) {
			if result.Err != nil {
				say("no lease on %s yet: %v", result.Interface.Attrs().Name, result.Err)
				continue
			}
			lease, _ := result.Lease.Message()
			if address, gateway := addresses(lease); address.Contains(gateway) {
				say("%s is %s", result.Interface.Attrs().Name, address)
				return result.Interface, gateway, AddAddress(result.Interface, address)
			}
		}
		time.Sleep(time.Second)
	}
}

func addresses(lease *dhcpv4.DHCPv4) (netip.Prefix, netip.Addr) {
	convert := func(ip net.IP) netip.Addr {
		address, _ := netip.AddrFromSlice(ip.To4())
		return address
	}
	bits, _ := lease.SubnetMask().Size()
	return netip.PrefixFrom(convert(lease.YourIPAddr), bits), convert(lease.ServerIdentifier())
}
