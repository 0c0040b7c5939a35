"""Tells what a file is by its first bytes, whatever its name says."""

from pathlib import Path

from ..errors import BoltedError

MAX_SIZE = 1 << 40
COMPRESSORS = ["gzip", "xz", "bzip2", "zstd"]
TAKEN = (
    (0, b"\x1f\x8b", "gzip"), (0, b"\xfd7zXZ\0", "xz"), (0, b"BZh", "bzip2"), (0, b"\x28\xb5\x2f\xfd", "zstd"),
    (0, b"\x50\x2a\x4d\x18", "zstd"), (0, b"QFI\xfb", "qcow2"), (257, b"ustar", "tar"),
)  # fmt: skip
FOREIGN = (
    (0, b"KDMV", "VMDK"), (0, b"# Disk DescriptorFile", "VMDK"), (0, b"vhdxfile", "VHDX"), (0, b"conectix", "VHD"),
    (0, b"QED\0", "QED"), (64, b"\x7f\x10\xda\xbe", "VDI"),
)  # fmt: skip


def check_size(size: int, name: str) -> None:
    if size > MAX_SIZE:
        raise BoltedError(f"{name} holds more than {MAX_SIZE >> 30:,} GiB, the limit for an image: make it smaller")


def of_head(head: bytes, name: str) -> str:
    """One of the kinds in TAKEN, or "raw". Anything else is refused."""
    for offset, magic, kind in TAKEN:
        if head.startswith(magic, offset):
            return kind
    for offset, magic, kind in FOREIGN:
        if head.startswith(magic, offset):
            raise BoltedError(f"{name} is a {kind} image: turn it into raw or qcow2 with qemu-img convert")
    if head.startswith(b"CD001", 0x8001):
        raise BoltedError(f"{name} is an ISO image, not an installed system: use the distribution's cloud image")
    if head.startswith(b"\x55\xaa", 510):
        return "raw"
    if not head:
        raise BoltedError(f"{name} is empty or cut short, so it is no disk image: fetch it again")
    if head.startswith(b"XFSB") or head.startswith(b"\x53\xef", 0x438):
        raise BoltedError(f"{name} is a filesystem with no partition table: import an image of a whole disk")
    what = "text" if b"\0" not in head[:4096] else "of an unknown kind, with no partition table"
    raise BoltedError(f"{name} is no disk image (it is {what}): import a raw or qcow2 image of a whole disk")


def of_file(path: Path, name: str) -> str:
    with path.open("rb") as file:
        return of_head(file.read(64 << 10), name)
