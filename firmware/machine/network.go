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
	return join(say, dhclient.Config{Timeout: time.Second, Retries: 3}, time.Second)
}

// Rejoin gives up a NIC's address, and joins whichever network its port has been moved to.
func Rejoin(link netlink.Link) (netlink.Link, netip.Addr, error) {
	held, err := netlink.AddrList(link, netlink.FAMILY_V4)
	for _, address := range held {
		err = errors.Join(err, netlink.AddrDel(link, &address))
	}
	if err != nil {
		return nil, netip.Addr{}, err
	}
	return join(Quietly, dhclient.Config{Timeout: 250 * time.Millisecond, Retries: 2}, 50*time.Millisecond)
}

// Quietly says nothing.
func Quietly(string, ...any) {}

// join lets each NIC ask by itself, so that one with no link holds up no other.
func join(say func(string, ...any), config dhclient.Config, pause time.Duration) (netlink.Link, netip.Addr, error) {
	links, err := dhclient.Interfaces("^[^l]") // all but loopback
	if err != nil {
		return nil, netip.Addr{}, errors.New("this firmware has a driver for none of the node's NICs")
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	results := make(chan *dhclient.Result)
	for _, link := range links {
		go func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				for result := range dhclient.SendRequests(ctx, []netlink.Link{link}, true, false, config, 15*time.Second) {
					select {
					case results <- result:
					case <-ctx.Done():
					}
				}
			}
		}()
	}
	for {
		result := <-results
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
}

func addresses(lease *dhcpv4.DHCPv4) (netip.Prefix, netip.Addr) {
	convert := func(ip net.IP) netip.Addr {
		address, _ := netip.AddrFromSlice(ip.To4())
		return address
	}
	bits, _ := lease.SubnetMask().Size()
	return netip.PrefixFrom(convert(lease.YourIPAddr), bits), convert(lease.ServerIdentifier())
}
