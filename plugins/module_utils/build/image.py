"""Builds a Debian 13 disk image: GPT, one ext4 root, and nothing of Bolted's inside."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from .. import files
from ..errors import BoltedError
from . import debian

PACKAGES = (
    "linux-image-amd64", "systemd-sysv", "udev", "dbus", "kmod", "e2fsprogs", "openssh-server", "python3",
    "python3-apt", "ca-certificates", "curl", "iproute2", "iputils-ping", "netbase", "procps",
)  # fmt: skip

MIB = 1 << 20
SIZE = 1024 * MIB


def build(output: Path, mirror: str | None, say: Callable[[str], None]) -> bool:
    """An image that exists is kept: remove it to build a fresh one."""
    if output.exists():
        return False
    if os.geteuid() != 0:
        raise BoltedError("image_build installs packages into a new root, so run it as root")
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        root, disk = Path(scratch, "root"), Path(scratch, "disk")
        say("Installing Debian 13")
        debian.bootstrap(root, PACKAGES, mirror)
        (root / "etc/hostname").write_text("debian\n")
        (root / "etc/hosts").write_text("127.0.0.1 localhost\n::1 localhost\n")
        (root / "etc/fstab").write_text("# The early userspace mounts the root.\n")
        say("Writing the disk")
        disk.touch()
        os.truncate(disk, SIZE)
        length = SIZE - 2 * MIB
        files.run(
            "sfdisk", "--quiet", disk, stdin=f"label: gpt\nstart=1MiB, size={length // MIB}MiB, type=L\n".encode()
        )
        files.run(
            "mke2fs", "-q", "-t", "ext4", "-b", "4096", "-J", "size=64", "-L", "root", "-d", root,
            "-E", f"offset={MIB}", disk, f"{length // 1024}k",
        )  # fmt: skip
        disk.rename(output)
    return True
