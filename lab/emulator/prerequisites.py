"""What the lab needs of the machine."""

import os
import shutil
import subprocess
from pathlib import Path

from .paths import CHECKOUT, LabError

OVMF = Path("/usr/share/OVMF")
PROGRAMS = (
    "qemu-system-x86_64", "swtpm", "swtpm_setup", "openssl", "systemd-nspawn", "mmdebstrap", "apt-ftparchive", "ip",
    "nft", "ethtool", "unshare", "nsenter", "ssh", "ssh-keygen", "objcopy", "depmod", "sfdisk", "mke2fs",
    "debugfs",
)  # fmt: skip
GIB = 1 << 30


def cgroup2() -> Path | None:
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    return next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)


def check() -> None:
    """Name everything that is missing, at once."""
    if os.geteuid() != 0:
        raise LabError("the lab makes namespaces, so run it as root")
    missing = [f"{name}: run 'make install'" for name in PROGRAMS if not shutil.which(name)]
    if not (OVMF / "OVMF_CODE_4M.fd").exists():
        missing.append("OVMF: run 'make install'")
    if os.uname().machine != "x86_64":
        missing.append("an x86-64 processor")
    if not Path("/dev/net/tun").exists():
        missing.append("/dev/net/tun: load the tun module")
    if cgroup2() is None:
        missing.append("a mounted cgroup2 filesystem")
    if not missing:
        for feature, probe in {
            "namespaces": "true",
            "veth": "ip link add type veth",
            "nftables": "nft add table inet probe",
            "overlayfs": "mount -t tmpfs x /run && cd /run && mkdir a b && mount -t overlay x -o lowerdir=a:b a",
        }.items():
            command = ["unshare", "--net", "--mount", "--pid", "--fork", "sh", "-c", probe]
            if subprocess.run(command, capture_output=True, check=False).returncode:
                missing.append(f"the kernel's {feature}, and the right to use them")
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 7 * GIB:
        missing.append("8 GiB of memory")
    if shutil.disk_usage(CHECKOUT).free < 15 * GIB:
        missing.append(f"15 GiB of free space in {CHECKOUT}")
    if missing:
        raise LabError("the lab needs:\n" + "\n".join(f"  - {one}" for one in missing))
