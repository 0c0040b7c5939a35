"""An encrypted share: gocryptfs, with one image of a filesystem in it.

gocryptfs takes a block of zeros for a hole, so it is btrfs's checksums that notice a block which Ceph has lost. A share
from release 0.1.0 is ext4 until it is converted.
"""

import os
from pathlib import Path
from typing import NamedTuple

from . import layers
from .order import Encryption, Order
from .programs import Failed, Programs, run
from .settings import place

BTRFS, EXT4 = "image.btrfs", "image"
OVERHEAD = 16 << 20  # what btrfs sets aside, however small it is
SMALLEST_RESIZE = 256 << 20  # btrfs can be made smaller than this, but not resized to less
REPAIRED = 1  # e2fsck's status
_MAKING, _COPYING = place("making", "new"), place("making", "old")


class Image(NamedTuple):
    path: Path

    def mounting(self, at: Path) -> list[list[str]]:
        """Return the commands that mount it, at its full size."""
        at.mkdir(parents=True, exist_ok=True)
        kind, own = ("ext4", "noinit_itable") if self.path.name == EXT4 else ("btrfs", "nodiscard")
        mount = ["mount", "-t", kind, "-o", f"loop,noatime,{own},{layers.OPTIONS}", str(self.path), str(at)]
        if kind == "ext4" or self.path.stat().st_size < SMALLEST_RESIZE:
            return [mount]
        return [mount, ["btrfs", "--quiet", "filesystem", "resize", "max", str(at)]]


def _open(programs: Programs, order: Order, share: str, encryption: Encryption) -> Path:
    """Ceph sees one file, so it learns no name and no size. NFS gets file handles that outlast a restart."""
    stored, opened = place("stored", share), place("opened", share)
    layers.cephfs(programs, order, share, stored)
    opened.mkdir(parents=True)
    options = ["-masterkey=stdin", "-deterministic-names", "-noprealloc", "-ko", layers.OPTIONS]
    programs.start(
        f"gocryptfs for {share}", "gocryptfs", "-fg", "-q", *options, stored, opened,
        ready=opened.is_mount, secret=f"{encryption.key}\n",
    )  # fmt: skip
    if not (encryption.new or (opened / BTRFS).exists() or (opened / EXT4).exists()):
        raise Failed(f"share {share} is missing from Ceph, or its key is wrong. Nothing was formatted")
    return opened


def _make(opened: Path, size: int, *filling: list[str]) -> None:
    """Make the btrfs image, and run commands while it is mounted. It gets its name only once it is whole."""
    (unfinished := opened / "unfinished").write_bytes(b"")
    try:
        os.truncate(unfinished, size + OVERHEAD)
        # Unless files and metadata are mixed, the space of deleted files is of no use to new metadata.
        run("mkfs.btrfs", "--quiet", "--nodiscard", "--mixed", "--metadata=single", "--data=single", unfinished)
        run(*layers.privately([*Image(unfinished).mounting(_MAKING), *filling]), "umount", _MAKING)
        unfinished.rename(opened / BTRFS)
    finally:
        unfinished.unlink(missing_ok=True)


def image(programs: Programs, order: Order, share: str, encryption: Encryption, owner: int) -> Image:
    opened = _open(programs, order, share, encryption)
    if (opened / EXT4).exists() and not (opened / BTRFS).exists():
        _grow_ext4(opened / EXT4, encryption.size)
        return Image(opened / EXT4)
    if not (path := opened / BTRFS).exists():
        _make(opened, encryption.size, ["chown", f"{owner}:{owner}", str(_MAKING)])
    if path.stat().st_size < encryption.size + OVERHEAD:
        os.truncate(path, max(encryption.size + OVERHEAD, SMALLEST_RESIZE))
    return Image(path)


def convert(programs: Programs, order: Order, share: str, encryption: Encryption) -> None:
    """Copy an ext4 share into btrfs. The old image goes only once the new one has its name."""
    opened = _open(programs, order, share, encryption)
    if not (opened / BTRFS).exists():
        copy = ["rsync", "--archive", "--hard-links", "--acls", "--xattrs", "--sparse", "--numeric-ids"]
        copy += [f"{_COPYING}/", str(_MAKING)]
        _make(opened, encryption.size, *Image(opened / EXT4).mounting(_COPYING), copy, ["umount", str(_COPYING)])
    run("sync", "--file-system", place("stored", share))
    (opened / EXT4).unlink(missing_ok=True)


def _grow_ext4(path: Path, size: int) -> None:
    if path.stat().st_size < size:
        os.truncate(path, size)
    with path.open("rb") as file:
        superblock = file.read(2048)[1024:]
    # ext4 leaves a few MiB unused when its last group would be too small.
    if int.from_bytes(superblock[0x4:0x8] + superblock[0x150:0x154], "little") * 4096 + (8 << 20) < size:
        run("e2fsck", "-f", "-p", path, good=(0, REPAIRED))
        run("resize2fs", path)
