package early

import (
	"errors"
	"fmt"
	"log"
	"net/netip"
	"os"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"bolted/firmware/machine"
)

const (
	rescuedLUN    = 4
	rescuedFolder = "/mnt/member"
	// rescuedFile names the disk's devices, and says why it is not mounted if it is not.
	rescuedFile = Memory + "/rescue"
)

// Rescue is a member's own disk, while its root is a clean copy of an image.
type Rescue struct {
	Layout
	// Quarantined is for a member that was revoked. The gateway serves it a copy of its disk, which is thrown away.
	Quarantined bool `json:"quarantined"`
}

func (m Member) isQuarantined() bool { return m.Rescue != nil && m.Rescue.Quarantined }

// ownStack is that of the member's own disk, if it is encrypted.
func (m Member) ownStack() *Stack {
	if m.Rescue != nil {
		return m.Rescue.Stack
	}
	return m.Disk.Stack
}

// moreFilesystems are those that the member can boot without.
func (m Member) moreFilesystems() []string {
	names := []string{"ext4"} // for volumes
	if m.Rescue != nil {
		for _, one := range m.Rescue.partitions() {
			names = append(names, one.Filesystem)
		}
	}
	return names
}

// quarantine gives a member whose address has no subnet its one route, and has it ignore all that comes by another.
func quarantine(link netlink.Link, gateway netip.Addr, mtu int) error {
	return errors.Join(
		machine.DisableIPv6("all"),
		os.WriteFile("/proc/sys/net/ipv4/conf/all/rp_filter", []byte("1"), 0),
		routeToGateway(link, gateway, mtu),
	)
}

func routeToGateway(link netlink.Link, gateway netip.Addr, mtu int) error {
	return netlink.RouteAdd(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: netlink.NewIPNet(gateway.AsSlice()), Scope: netlink.SCOPE_LINK, MTU: mtu})
}

// openRescued fails only for a disk that cannot be decrypted. One whose partitions are lost is there to be mended.
func (b *boot) openRescued() error {
	if b.Rescue == nil {
		return nil
	}
	name, err := unit(b.Disk.Target, rescuedLUN)
	if err != nil {
		return err
	}
	b.untrusted = append(b.untrusted, name) // It has the same labels and UUIDs as the root.
	b.rescued, err = findDevices(b.Disk.Target, rescuedLUN, b.Rescue.Layout, false)
	if err != nil && b.Rescue.Stack == nil {
		return os.WriteFile(rescuedFile, fmt.Appendf(nil, "/dev/%s is not mounted: %v\n", name, err), 0o644)
	}
	return err
}

// mountRescued runs inside the image. A filesystem that cannot be mounted is left for the tenant to repair.
func (b *boot) mountRescued() error {
	if b.rescued == nil {
		return nil
	}
	err := mountSystem(rescuedFolder, b.rescued, b.Rescue.Layout, func(device, path, filesystem string) error {
		flags, options := uintptr(unix.MS_NOSUID|unix.MS_NODEV), ""
		if b.isQuarantined() {
			flags |= unix.MS_RDONLY | unix.MS_NOEXEC
		}
		if filesystem == "xfs" {
			options = "nouuid"
		}
		return unix.Mount(device, path, filesystem, flags, options)
	})
	said := fmt.Sprintf("%s is mounted on %s", strings.Join(b.rescued, ", "), rescuedFolder)
	if err != nil {
		said = fmt.Sprintf("%s is not all mounted on %s: %v", strings.Join(b.rescued, ", "), rescuedFolder, err)
	} else if b.isQuarantined() { // Only now, since a mount first replays the journal.
		for _, device := range b.rescued {
			if err := setReadOnly(device); err != nil {
				return err
			}
		}
	}
	log.Print(said)
	return os.WriteFile(rescuedFile, []byte(said+"\n"), 0o644)
}
