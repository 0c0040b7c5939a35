"""ext2, ext3 and ext4, through e2fsprogs."""

import os
import re
import struct
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from .. import files
from ..errors import BoltedError
from . import disktools, sparse
from .filesystem import Entry

BATCH_BYTES = 256 << 20
NEEDS_RECOVERY, IS_64BIT = 0x4, 0x80
CORRECTED = 1
# A command's echo, or an entry of its answer. A name can span lines.
SAID = re.compile(rb"^debugfs: +ls -p <(\d+)>$|^/(\d+)/(\d+)/\d+/\d+/([^/]*)/(\d*)/$", re.MULTILINE)


class Ext4:
    root = 2

    def __init__(self, image: Path, offset: int, folder: Path) -> None:
        # debugfs gives "?" in a file name a meaning, so it gets a name of our choosing.
        (folder / f"at-{offset}").symlink_to(image.absolute())
        self._image, self._offset, self._folder, self._device = image, offset, folder, f"at-{offset}?offset={offset}"
        with image.open("rb") as file:
            block = os.pread(file.fileno(), 1024, offset + 1024)
        low, shift, features, high = (struct.unpack_from("<I", block, at)[0] for at in (4, 0x18, 0x60, 0x150))
        self._dirty = bool(features & NEEDS_RECOVERY)
        self._block = 1024 << min(shift, 6)
        self.size = (low + (high << 32 if features & IS_64BIT else 0)) * self._block

    def _ask(self, command: str) -> bytes:
        return files.run("debugfs", "-c", "-R", command, self._device, cwd=self._folder)

    def _script(self, commands: Iterable[str], mode: str = "-c") -> bytes:
        text = "\n".join([*commands, ""]).encode()
        return files.run("debugfs", mode, "-f", "-", self._device, stdin=text, cwd=self._folder)

    def entries(self, directories: Collection[int]) -> Iterator[Entry]:
        parent = 0
        for asked, inode, mode, name, size in SAID.findall(self._script(f"ls -p <{one}>" for one in directories)):
            if asked:
                parent = int(asked)
            elif name not in (b".", b"..") and int(inode):
                yield Entry(parent, name, int(inode), int(mode, 8), int(size or 0))

    def read(self, entry: Entry) -> bytes:
        # debugfs exits 0 whatever it finds, and pads a file that lies in its inode.
        if len(data := self._ask(f"cat <{entry.inode}>")) < entry.size:
            raise BoltedError("an ext4 filesystem in the image is damaged: repair it with e2fsck")
        return data[: entry.size]

    def target(self, link: Entry) -> bytes:
        short = re.search(rb'Fast link dest: "(.*)"', self._ask(f"stat <{link.inode}>"))
        return short[1] if short else self.read(link)

    def digests(self, entries: Collection[Entry]) -> dict[int, str]:
        pending, found = list({entry.inode: entry.size for entry in entries}.items()), {}
        while pending:
            batch, total = [], 0
            while pending and total < BATCH_BYTES:
                batch.append(pending.pop())
                total += batch[-1][1] + 4096
            self._script(f"dump <{inode}> {inode}" for inode, _ in batch)
            for inode, size in batch:
                os.truncate(copy := self._folder / str(inode), size)
                found[inode] = files.sha256_file(copy)
                copy.unlink()
        return found

    def _check(self, *arguments: str) -> None:
        try:
            disktools.run("e2fsck", "-p", *arguments, also=CORRECTED, cwd=self._folder)
        except BoltedError as error:
            raise BoltedError(f"the disk's ext4 filesystem needs repair ({error}): use another snapshot") from None

    def settle(self) -> None:
        if self._dirty:
            # After a replay e2fsck opens the device again without its offset, so it gets a copy of the partition.
            sparse.copy_out(self._image, self._offset, self.size, copy := self._folder / "replayed")
            self._check("-E", "journal_only", copy.name)
            sparse.copy_in(self._image, self._offset, copy)
            copy.unlink()

    def erase(self, emptied: Collection[Entry], removed: Collection[Entry]) -> None:
        inodes = sorted({entry.inode for entry in (*emptied, *removed)})
        blocks = [int(block) for inode in inodes for block in self._ask(f"blocks <{inode}>").split()]
        if any((block + 1) * self._block > self.size for block in blocks):
            raise BoltedError("the disk's ext4 filesystem is damaged: use another snapshot")
        commands = [command for inode in inodes for command in (f"punch <{inode}> 0", f"sif <{inode}> size 0")]
        for entry in removed:
            if re.fullmatch(rb"\w[\w.-]*", entry.name):
                commands += [f"cd <{entry.parent}>", f"rm {entry.name.decode()}"]
        self._script(commands, "-w")
        with self._image.open("r+b") as file:
            for block in blocks:
                os.pwrite(file.fileno(), bytes(self._block), self._offset + block * self._block)
        # Free blocks can hold earlier copies. e2fsck drops them only in a pass that has nothing to correct.
        self._check("-f", self._device)
        self._check("-f", "-E", "discard", self._device)
