// Package machine is the bare Linux plumbing that LinuxBoot and the early userspace share.
package machine

import (
	"errors"
	"io/fs"
	"log"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Mount makes target, and mounts a filesystem that needs no device on it.
func Mount(kind, target string, flags uintptr, options string) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	return os.NewSyscallError("mount "+target, unix.Mount(kind, target, kind, flags|unix.MS_NOSUID, options))
}

// MountKernel mounts /dev, /proc and /sys.
func MountKernel() error {
	if err := Mount("devtmpfs", "/dev", 0, "mode=0755"); err != nil {
		return err
	}
	if err := Mount("proc", "/proc", unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return err
	}
	return Mount("sysfs", "/sys", unix.MS_NODEV|unix.MS_NOEXEC, "")
}

// SetClock sets the system clock and leaves the hardware clock alone.
func SetClock(now time.Time) error {
	value := unix.NsecToTimespec(now.UnixNano())
	return os.NewSyscallError("clock_settime", unix.ClockSettime(unix.CLOCK_REALTIME, &value))
}

// AddAddress gives link an address.
func AddAddress(link netlink.Link, address netip.Prefix) error {
	network := net.IPNet{IP: address.Addr().AsSlice(), Mask: net.CIDRMask(address.Bits(), address.Addr().BitLen())}
	return netlink.AddrReplace(link, &netlink.Addr{IPNet: &network})
}

// DisableIPv6 does so on a link, or on "all". A kernel may have no IPv6.
func DisableIPv6(link string) error {
	if err := os.WriteFile("/proc/sys/net/ipv6/conf/"+link+"/disable_ipv6", []byte("1"), 0); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Stop says why, and does nothing more. There is no shell to fall back to.
func Stop(err error) {
	log.Printf("stopped: %v", err)
	for {
		time.Sleep(time.Hour)
	}
}
