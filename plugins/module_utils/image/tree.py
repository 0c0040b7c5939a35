"""An image's files by the paths that the booted system sees. Nothing is mounted, and links stay inside the image."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from ..errors import BoltedError, printable
from .ext4 import Ext4
from .filesystem import Entry, Filesystem
from .partitions import SECTOR
from .xfs import Xfs

FILESYSTEMS = ("ext4", "xfs")
MAX_FILE = 64 << 20
MAX_LINKS = 40


def open_filesystem(image: Path, kind: str, start: int, sectors: int, folder: Path) -> Filesystem:
    offset, length = start * SECTOR, sectors * SECTOR
    found = Xfs(image, offset, length, folder) if kind == "xfs" else Ext4(image, offset, folder)
    if found.size > length:
        raise BoltedError(f"the image's {kind} filesystem is larger than its partition: correct the partition table")
    return found


class ImageTree:
    def __init__(self, mounts: Mapping[str, Filesystem]) -> None:
        self.mounts = mounts
        self._listings: dict[tuple[Filesystem, int], dict[bytes, Entry]] = {}
        self._targets: dict[tuple[Filesystem, int], str] = {}

    def _listing(self, filesystem: Filesystem, inode: int) -> dict[bytes, Entry]:
        if (filesystem, inode) not in self._listings:
            self._listings[filesystem, inode] = {entry.name: entry for entry in filesystem.entries([inode])}
        return self._listings[filesystem, inode]

    def _top(self, path: str) -> tuple[str, Filesystem, Entry]:
        return path.rstrip("/"), self.mounts[path], Entry(0, b"", self.mounts[path].root, stat.S_IFDIR, 0)

    def find(self, path: str) -> tuple[Filesystem, Entry] | None:
        trail, names, links = [self._top("/")], path.split("/")[::-1], 0
        while names:
            (here, filesystem, directory), name = trail[-1], names.pop()
            if not stat.S_ISDIR(directory.mode):
                return None
            if name in ("", ".", ".."):
                trail = trail[:-1] if name == ".." and here else trail
            elif f"{here}/{name}" in self.mounts:
                trail.append(self._top(f"{here}/{name}"))
            elif not (entry := self._listing(filesystem, directory.inode).get(os.fsencode(name))):
                return None
            elif not stat.S_ISLNK(entry.mode):
                trail.append((f"{here}/{name}", filesystem, entry))
            elif (links := links + 1) > MAX_LINKS or not (target := self._target(filesystem, entry)):
                return None
            else:
                trail = trail[:1] if target.startswith("/") else trail
                names += target.split("/")[::-1]
        return trail[-1][1:]

    def _target(self, filesystem: Filesystem, link: Entry) -> str:
        if (filesystem, link.inode) not in self._targets:
            self._targets[filesystem, link.inode] = os.fsdecode(filesystem.target(link)) if link.size < 4096 else ""
        return self._targets[filesystem, link.inode]

    def is_file(self, path: str) -> bool:
        found = self.find(path)
        return bool(found and stat.S_ISREG(found[1].mode))

    def read(self, path: str) -> bytes:
        found = self.find(path)
        if not found or not stat.S_ISREG(found[1].mode) or found[1].size > MAX_FILE:
            raise BoltedError(
                f"{printable(path)} in the image is missing, not a regular file, or over {MAX_FILE >> 20} MiB"
            )
        return found[0].read(found[1])

    def list(self, path: str) -> list[str]:
        found = self.find(path)
        is_directory = found and stat.S_ISDIR(found[1].mode)
        return sorted(map(os.fsdecode, self._listing(found[0], found[1].inode))) if found and is_directory else []
