"""Writes initramfs archives whose contents depend on their files alone."""

import gzip
import stat
from collections.abc import Mapping
from pathlib import PurePosixPath


def archive(
    files: Mapping[str, bytes],
    links: Mapping[str, str] | None = None,
    devices: Mapping[str, tuple[int, int]] | None = None,
) -> bytes:
    """Compressed by the host's zlib, whose output can differ from another's."""
    return gzip.compress(pack(files, links, devices), compresslevel=6, mtime=0)


def pack(
    files: Mapping[str, bytes],
    links: Mapping[str, str] | None = None,
    devices: Mapping[str, tuple[int, int]] | None = None,
) -> bytes:
    """A newc archive. Everything belongs to root and is dated 1970; parent directories are added."""
    entries = {name: (stat.S_IFREG | 0o755, data) for name, data in files.items()}
    entries |= dict.fromkeys(devices or {}, (stat.S_IFCHR | 0o666, b""))
    entries |= {name: (stat.S_IFLNK | 0o777, target.encode()) for name, target in (links or {}).items()}
    for name in list(entries):
        entries |= {str(parent): (stat.S_IFDIR | 0o755, b"") for parent in PurePosixPath(name).parents[:-1]}
    out = bytearray()
    for inode, (name, (mode, data)) in enumerate([*sorted(entries.items()), ("TRAILER!!!", (0, b""))], 1):
        path = name.encode() + b"\0"
        header = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, *(devices or {}).get(name, (0, 0)), len(path), 0)
        for piece in (b"070701" + b"".join(b"%08x" % field for field in header) + path, data):
            out += piece
            out += bytes(-len(out) % 4)
    return bytes(out)
