"""Finds an image's root and the other partitions that it mounts, or says why a member could not boot from them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..errors import BoltedError, printable
from . import fstab, partitions
from .partitions import Partition
from .tree import FILESYSTEMS, ImageTree, open_filesystem

CONTAINERS = {"LVM2_member": "LVM", "crypto_LUKS": "LUKS", "linux_raid_member": "software RAID", "zfs_member": "ZFS"}
FIX = "use an image whose system is on plain ext4 or XFS partitions"


@dataclass(frozen=True)
class Layout:
    root: Partition
    grows: bool
    mounts: dict[str, Partition]  # by path, parents first
    sources: list[str]  # of the fstab lines that name the image's own partitions
    tree: ImageTree


def _holds(partition: Partition) -> str:
    return f"partition {partition.number} holds {CONTAINERS.get(partition.kind, partition.kind or 'nothing known')}"


def _mounts(
    lines: list[fstab.Line], root: Partition, table: list[Partition], say: Callable[[str], None]
) -> dict[str, Partition]:
    mounts = {}
    for line in lines:
        if line.path in ("", "/") or line.partition == root or not line.is_device or "noauto" in line.options:
            continue
        path, containers = printable(line.path), [one for one in table if one.kind in CONTAINERS]
        if line.path in ("/usr", "/etc"):
            raise BoltedError(f"the image has a separate {path}: use an image that has it on the root partition")
        if not line.partition:
            if containers:
                raise BoltedError(f"the image mounts {path} from a volume, and {_holds(containers[0])}: {FIX}")
            if "nofail" not in line.options:
                say(f"Warning: the image's fstab needs a disk for {path} that is not in the image. Mark it nofail")
        elif line.partition.kind in FILESYSTEMS:
            mounts[line.path] = line.partition
        elif line.partition.kind != "vfat":  # an EFI system partition, of no use to a member
            raise BoltedError(f"the image mounts {path}, but its {_holds(line.partition)}: {FIX}")
    return dict(sorted(mounts.items()))


def read(image: Path, folder: Path, say: Callable[[str], None]) -> Layout:
    table = partitions.read(image)
    opened = {
        one.number: open_filesystem(image, one.kind, one.start, one.sectors, folder)
        for one in table
        if one.kind in FILESYSTEMS
    }
    systems = []
    for one in table:
        if one.number in opened and (tree := ImageTree({"/": opened[one.number]})).list("/etc") and tree.find("/usr"):
            systems.append((one, fstab.parse(tree.read("/etc/fstab") if tree.is_file("/etc/fstab") else b"", table)))
    if not systems:
        raise BoltedError(f"the image has no root that a member can boot ({', '.join(map(_holds, table))}): {FIX}")
    own = [(one, lines) for one, lines in systems if any(line.path == "/" and line.partition == one for line in lines)]
    if len(own or systems) > 1:
        numbers = " and ".join(str(one.number) for one, _ in own or systems)
        raise BoltedError(f"the image has a system on each of partitions {numbers}: use an image with one")
    root, lines = (own or systems)[0]
    mounts = _mounts(lines, root, table, say)
    return Layout(
        root,
        not root.logical and all(one.start <= root.start for one in table),
        mounts,
        list(dict.fromkeys(line.source for line in lines if line.partition or line.path == "/")),
        ImageTree({path: opened[one.number] for path, one in {"/": root, **mounts}.items()}),
    )
