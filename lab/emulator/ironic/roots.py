"""Ironic's own Debian root, and its agent's ramdisk, which is trimmed so that it starts as soon as it can."""

import shutil
import tempfile
from pathlib import Path

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import debian

from ..paths import CACHE
from ..processes import together

FOLDER = CACHE / "ironic"
SERVICE, KERNEL, RAMDISK = (FOLDER / name for name in ("service", "agent.kernel", "agent.ramdisk"))

SERVICE_PACKAGES = ("python3-ironic", "ipmitool", "dnsmasq-base", "ipxe", "nginx", "qemu-utils")
# What a deploy uses of the agent's dependencies. The rest are for burn-in, RAID and inspection.
AGENT_PACKAGES = (
    "linux-image-amd64", "udev", "kmod", "busybox", "iproute2", "gdisk", "fdisk", "parted", "efibootmgr", "dosfstools",
    "lshw", "psmisc", "procps", "mdadm",
    *(f"python3-{name}" for name in (
        "cryptography", "eventlet", "oslo.concurrency", "oslo.config", "oslo.log", "oslo.service", "oslo.utils", "pbr",
        "pint", "psutil", "pyudev", "requests", "stevedore", "tenacity", "tooz", "werkzeug", "zeroconf",
    )),
)  # fmt: skip
UNUSED = (
    "boot/*", "var/cache/*", "var/lib/apt", "var/lib/dpkg", "usr/share/perl*", "usr/share/zoneinfo/*/*/*",
    "usr/lib/x86_64-linux-gnu/perl*", "usr/lib/x86_64-linux-gnu/gconv", "usr/lib/x86_64-linux-gnu/libapt*",
    "usr/lib/udev/hwdb.*", "usr/lib/python3/dist-packages/*/tests", "usr/share/python-babel-localedata",
    "usr/share/ieee-data", "usr/lib/python3/dist-packages/grpc", "usr/lib/python3/dist-packages/pip*", "usr/bin/perl*",
)  # fmt: skip
# The drivers of servers' disks and of the lab's NIC, with what they need.
DRIVERS = ("virtio_net", "virtio_blk", "nvme", "ahci", "sd_mod", "efivarfs", "vfat", "nls_ascii", "nls_cp437", "ext4")
QUIET = (
    "--dpkgopt=force-unsafe-io",
    *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "man", "locale", "info")),
)

# With no systemd, nothing else starts before the agent.
INIT = """\
#!/bin/sh
export PATH=/usr/sbin:/usr/bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
/usr/lib/systemd/systemd-udevd --daemon
udevadm trigger --action=add --subsystem-match=virtio --subsystem-match=pci; udevadm settle
modprobe efivarfs; mount -t efivarfs efivarfs /sys/firmware/efi/efivars
ip link set lo up; ip link set eth0 up
busybox udhcpc -q -i eth0 -O mtu -s /lease
exec python3 -c 'from ironic_python_agent.cmd.agent import run; run()' >/agent.log 2>&1
"""
LEASE = """\
#!/bin/sh
[ "$1" != bound ] || { ip link set "$interface" mtu "$mtu"; ip address add "$ip/$mask" dev "$interface"; }
"""


def fill() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    together(_service, _agent)


def _service() -> None:
    if not SERVICE.exists():
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            debian.bootstrap(root := Path(scratch, "root"), SERVICE_PACKAGES, None, *QUIET)
            root.rename(SERVICE)


def _agent() -> None:
    if not RAMDISK.exists():
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            install_agent(root := Path(scratch, "root"))
            pack_agent(root)


def install_agent(root: Path) -> None:
    fetch = 'cd "$1" && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get download ironic-python-agent'
    unpack = 'dpkg-deb --extract "$1"/ironic-python-agent_*.deb "$1" && rm "$1"/*.deb'
    debian.bootstrap(root, AGENT_PACKAGES, None, *QUIET, *(f"--customize-hook={one}" for one in (fetch, unpack)))
    files.run("chroot", root, "python3", "-m", "compileall", "-q", "/usr/lib/python3/dist-packages")


def pack_agent(root: Path) -> None:
    kernel = next(root.glob("boot/vmlinuz-*"))
    shutil.copy(kernel, KERNEL)
    release = kernel.name.removeprefix("vmlinuz-")
    needed = files.run("chroot", root, "modprobe", "--show-depends", f"--set-version={release}", "--all", *DRIVERS)
    modules = [path for path in root.glob("usr/lib/modules/**/*.ko*") if f"/{path.name}".encode() not in needed]
    files.run("rm", "-rf", *modules, *(path for pattern in UNUSED for path in root.glob(pattern)))
    files.run("chroot", root, "depmod", release)
    for name, script in (("init", INIT), ("lease", LEASE)):
        files.write(root / name, script.encode(), 0o755)
    archive = files.run("chroot", root, "sh", "-c", "find . | busybox cpio -o -H newc")
    files.write(RAMDISK, files.run("zstd", "-9", stdin=archive), 0o644)
