"""XFS, through xfsprogs. xfs_db says where a file's data lie, and they are read from the image."""

import codecs
import hashlib
import os
import re
import stat
import struct
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from .. import files
from ..errors import BoltedError
from . import contents, sparse
from .filesystem import Entry

# Our own mark before a listing, or an entry up to its name, whose length it gives.
LISTED = re.compile(rb"^/(\d+) *$|^\d+ +(\d+) +\w+ +0x[0-9a-f]+ +(\d+) ", re.MULTILINE)
EXTENT = re.compile(rb"^data offset (\d+) startblock \d+ \((\d+)/(\d+)\) count (\d+) flag (\d)", re.MULTILINE)
DAMAGED = "an XFS filesystem in the image is damaged, or newer than the controller's xfsprogs: try xfs_repair on it"


class Xfs:
    def __init__(self, image: Path, offset: int, length: int, folder: Path) -> None:
        # xfs_db takes no offset, so it gets a copy of the partition.
        self._image, self._offset, self._copy = image, offset, folder / f"at-{offset}"
        sparse.copy_out(image, offset, length, self._copy)
        with self._copy.open("rb") as copy:
            self._block, blocks, self.root, self._group = struct.unpack(">4xIQ40xQ20xI", copy.read(88))
        self.size: int = blocks * self._block

    def _script(self, commands: Iterable[str], mode: str = "-r") -> bytes:
        text = "\n".join([*commands, ""]).encode()
        return files.run("xfs_db", mode, "-f", self._copy, stdin=text, env={"LC_ALL": "C"})

    def _about(self, inodes: Collection[int], *commands: str) -> dict[int, bytes]:
        """What the commands say of each inode."""
        said = self._script(line for inode in inodes for line in ("echo /", f"inode {inode}", *commands))
        answers = re.split(rb"(?m)^/ *\n", said)[1:]
        if len(answers) != len(inodes) or b"bad inode number" in said:
            raise BoltedError(DAMAGED)
        return dict(zip(inodes, answers, strict=True))

    def entries(self, directories: Collection[int]) -> Iterator[Entry]:
        said = self._script(line for inode in directories for line in (f"echo /{inode}", f"inode {inode}", "ls"))
        found, parent, at = [], 0, 0
        while match := LISTED.search(said, at):
            at = match.end() + int(match[3] or 0)
            if match[1]:
                parent = int(match[1])
            elif (name := said[match.end() : at]) not in (b".", b".."):
                found.append((parent, name, int(match[2])))
        about = self._about({inode for _, _, inode in found}, "print core.mode core.size")
        for parent, name, inode in found:
            if not (core := re.search(rb"core.mode = ([0-7]+)\ncore.size = (\d+)", about[inode])):
                raise BoltedError(DAMAGED)
            mode = int(core[1], 8)
            yield Entry(parent, name, inode, mode, 0 if stat.S_ISDIR(mode) else int(core[2]))

    def _extents(self, bmap: bytes) -> Iterator[tuple[int, int, int]]:
        """Those that were written: the place in the file, the place in the partition, and the length, in bytes."""
        for place, group, block, count, unwritten in (map(int, row) for row in EXTENT.findall(bmap)):
            start = (group * self._group + block) * self._block
            if start + count * self._block > self.size:
                raise BoltedError(DAMAGED)
            if not unwritten:
                yield place * self._block, start, count * self._block

    def _data(self, size: int, bmap: bytes) -> Iterator[bytes]:
        done = 0
        with self._copy.open("rb") as copy:
            for place, start, length in [*self._extents(bmap), (size, 0, 0)]:
                while done < min(place + length, size):
                    if done < place:
                        data = bytes(min(sparse.CHUNK, place - done, size - done))
                    else:
                        wanted = min(sparse.CHUNK, place + length - done, size - done)
                        data = os.pread(copy.fileno(), wanted, start + done - place)
                    if not data:
                        raise BoltedError(DAMAGED)
                    done += len(data)
                    yield data

    def read(self, entry: Entry) -> bytes:
        return b"".join(self._data(entry.size, self._about([entry.inode], "bmap -d")[entry.inode]))

    def target(self, link: Entry) -> bytes:
        """Empty for one too long to lie in its inode."""
        said = self._about([link.inode], "print u3.symlink", "print u.symlink")[link.inode]
        short = re.search(rb'symlink = "(.*)"', said)
        return codecs.decode(short[1], "unicode_escape").encode("latin-1") if short else b""

    def digests(self, entries: Collection[Entry]) -> dict[int, str]:
        sizes, found = {entry.inode: entry.size for entry in entries}, {}
        for inode, bmap in self._about(sizes, "bmap -d").items():
            digest = hashlib.sha256()
            for data in self._data(sizes[inode], bmap):
                digest.update(data)
            found[inode] = digest.hexdigest()
        return found

    def settle(self) -> None:
        """Only a kernel can replay the log. A freeze leaves in it nothing but the superblock, which is harmless."""
        said = files.run("xfs_logprint", "-t", self._copy, env={"LC_ALL": "C"})
        items = re.findall(rb"(?m)^([A-Z]{3,}): cnt:.*\n(.*)", said)
        frozen = items and all(kind == b"BUF" and b"start blkno:0x0 " in detail for kind, detail in items)
        if b"<CLEAN>" not in said and not frozen:
            raise BoltedError(
                "the disk's XFS log holds changes that only a boot can replay: start the member, then take a new "
                "snapshot while it runs, or after enclave_release has shut it down"
            )

    def erase(self, emptied: Collection[Entry], removed: Collection[Entry]) -> None:
        """Each file keeps its name. The partition is then made anew, of its metadata and the named files' data."""
        inodes = sorted({entry.inode for entry in (*emptied, *removed)})
        self._script((line for inode in inodes for line in (f"inode {inode}", "write core.size 0")), "-x")
        dump, metadata = self._copy.with_suffix(".dump"), self._copy.with_suffix(".metadata")
        files.run("xfs_metadump", "-o", "-f", self._copy, dump)
        files.run("xfs_mdrestore", dump, metadata)
        sparse.copy_in(self._image, self._offset, metadata)
        sizes = {entry.inode: entry.size for _, entry in contents.regular_files(self, self.root)}
        with self._image.open("r+b") as image, self._copy.open("rb") as copy:
            for inode, bmap in self._about(sizes, "bmap -d").items():
                for place, start, length in self._extents(bmap):
                    end = start + min(length, sizes[inode] - place)
                    for at in range(start, end, sparse.CHUNK):
                        os.pwrite(
                            image.fileno(), os.pread(copy.fileno(), min(sparse.CHUNK, end - at), at), self._offset + at
                        )
