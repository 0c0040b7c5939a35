"""Converts a qcow2 image, once its header shows that qemu-img will open no other file."""

import struct
from collections.abc import Callable
from pathlib import Path

from .. import files
from ..errors import BoltedError, printable
from . import disktools, formats

MAX_CLUSTER = 2 << 20  # the header and its extensions lie in the first cluster
EXTERNAL_DATA = 1 << 2
LEAKS_ONLY = 3


def _extensions(head: bytes, at: int) -> set[bytes]:
    found = set()
    while at + 8 <= len(head) and any(kind := head[at : at + 4]):
        found.add(kind)
        at += 8 + (int.from_bytes(head[at + 4 : at + 8]) + 7) // 8 * 8
    return found


def _check_header(path: Path, name: str) -> None:
    with path.open("rb") as file:
        head = file.read(MAX_CLUSTER).ljust(104, b"\0")
    version, backing, _, _, size, encryption = struct.unpack_from(">IQIIQI", head, 4)
    features, length = struct.unpack_from(">Q20xI", head, 72) if version == 3 else (0, 72)
    fix = "if you trust it, make a plain, whole copy with qemu-img convert"
    if version not in (2, 3):
        raise BoltedError(f"{name} has qcow version {version}, not 2 or 3: {fix}")
    if backing:
        raise BoltedError(f"{name} names a backing file: {fix}")
    if features & EXTERNAL_DATA or b"DATA" in _extensions(head, length):
        raise BoltedError(f"{name} names an external data file: {fix}")
    if encryption:
        raise BoltedError(f"{name} is encrypted: {fix}")
    formats.check_size(size, name)


def convert(path: Path, name: str, target: Path, say: Callable[[str], None]) -> None:
    _check_header(path, name)
    say(f"Converting {name} from qcow2")
    try:
        # Converting alone would take the missing end of a file for zeros.
        disktools.run("qemu-img", "check", "-q", "-f", "qcow2", path, also=LEAKS_ONLY)
        files.run("qemu-img", "convert", "-f", "qcow2", "-O", "raw", path, target)
    except BoltedError as error:
        raise BoltedError(
            f"{name} cannot be converted ({printable(error)}): if it is damaged, fetch it again"
        ) from None
