package guests

import (
	"errors"
	"fmt"
	"os"

	"github.com/vishvananda/netlink"

	"bolted/firmware/machine"
)

// Each guest's tap is a port of one bridge, on one VLAN. The line carries those VLANs to the gateway, tagged.
const (
	bridge   = "bolted-guests"
	line     = "bolted-line"
	lineUnit = "bolted-guests-line"
)

func tap(guest Guest) string { return fmt.Sprint("bolted-tap", guest.Number) }

// ensure makes a link unless it is there. The member itself says nothing on it.
func ensure(wanted netlink.Link) (netlink.Link, error) {
	name := wanted.Attrs().Name
	if _, absent := netlink.LinkByName(name); absent != nil {
		if err := netlink.LinkAdd(wanted); err != nil {
			return nil, fmt.Errorf("making %s: %w", name, err)
		}
		if made, isTap := wanted.(*netlink.Tuntap); isTap {
			for _, file := range made.Fds {
				file.Close()
			}
		}
	}
	if err := machine.DisableIPv6(name); err != nil {
		return nil, err
	}
	return netlink.LinkByName(name)
}

// port returns a tap on the bridge. A new one is on no VLAN.
func port(name string) (netlink.Link, error) {
	filtering, none := true, uint16(0)
	master, err := ensure(&netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: bridge, TxQLen: -1}, VlanFiltering: &filtering, VlanDefaultPVID: &none})
	if err != nil {
		return nil, err
	}
	link, err := ensure(&netlink.Tuntap{LinkAttrs: netlink.LinkAttrs{Name: name}, Mode: netlink.TUNTAP_MODE_TAP, Flags: netlink.TUNTAP_NO_PI})
	if err != nil {
		return nil, err
	}
	return link, errors.Join(netlink.LinkSetMaster(link, master), netlink.LinkSetUp(master), netlink.LinkSetUp(link))
}

// plug takes a guest off its old VLAN before it puts it on the new.
func plug(guest Guest) error {
	own, err1 := port(tap(guest))
	trunk, err2 := port(line)
	vlans, err3 := netlink.BridgeVlanList()
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	for _, old := range vlans[int32(own.Attrs().Index)] {
		if err := netlink.BridgeVlanDel(own, old.Vid, false, false, false, true); err != nil {
			return err
		}
	}
	return errors.Join(
		netlink.BridgeVlanAdd(trunk, guest.VLAN, false, false, false, true),
		netlink.BridgeVlanAdd(own, guest.VLAN, true, true, false, true),
	)
}

func unplug(guest Guest) error {
	if link, absent := netlink.LinkByName(tap(guest)); absent == nil {
		return netlink.LinkDel(link)
	}
	return nil
}

func (s Store) openLine(configuration string) error {
	if _, err := port(line); err != nil || run("", "systemctl", "is-active", lineUnit) == nil {
		return err
	}
	file := s.path("line.conf")
	if err := errors.Join(os.MkdirAll(string(s), 0o755), os.WriteFile(file, []byte(configuration), 0o600)); err != nil {
		return err
	}
	// Guests' disks are behind it, so it stops after libvirt has shut them down.
	return run("", "systemd-run", "--unit="+lineUnit, "--collect", "--property=Restart=always", "--property=Before=libvirt-guests.service",
		"openvpn", "--suppress-timestamps", "--dev", line, "--user", "nobody", "--persist-key", "--config", file)
}
