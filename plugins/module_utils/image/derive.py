"""Makes an image of a raw copy of a member's disk, without mounting it."""

import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import files
from ..errors import BoltedError
from . import contents, partitions, scratch
from .filesystem import Entry, Filesystem
from .partitions import SECTOR
from .tree import ImageTree, open_filesystem

TABLE_SECTORS = (1 << 20) // SECTOR  # what a grown root leaves at the disk's end
EMPTIED = ("/etc/machine-id", "/var/lib/dbus/machine-id", "/etc/hostname")
REMOVED = (
    "/var/lib/systemd/random-seed", "/var/lib/systemd/credential.secret", "/root/.ssh/authorized_keys",
    "/root/.ssh/authorized_keys2", "/var/lib/bolted-user-data",
    "/var/lib/cloud/instances",  # cloud-init's copies of the user data
)  # fmt: skip


def _root(image: Path, record: Mapping[str, Any]) -> partitions.Partition:
    for one in partitions.read(image):
        if (one.number, one.start, one.kind) == (record["partition"], record["root_start"], record["filesystem"]):
            return one
    raise BoltedError(f"the disk has no root where its image had one, on partition {record['partition']}")


@contextmanager
def _opened(image: Path, record: Mapping[str, Any]) -> Iterator[ImageTree]:
    root = _root(image, record)
    places = {"/": (root.kind, root.start, root.sectors)}
    places |= {one["path"]: (one["filesystem"], one["start"], one["sectors"]) for one in record.get("mounts", [])}
    with scratch.folder() as folder:
        yield ImageTree({path: open_filesystem(image, *place, folder) for path, place in places.items()})


def fit_table(image: Path, record: Mapping[str, Any]) -> None:
    """Fit the partition table to the file and the grown root."""
    root = _root(image, record)
    room = 0 if record.get("root_sectors") else image.stat().st_size // SECTOR - TABLE_SECTORS - root.start
    # Writing a GPT also moves its copy to the end.
    files.run(
        "sfdisk", "--quiet", "--no-reread", "--no-tell-kernel", "--wipe=never", "--wipe-partitions=never",
        "-N", str(root.number), image.absolute(), stdin=f"{root.start},{max(root.sectors, room)}\n".encode(),
    )  # fmt: skip


def finish(image: Path, record: Mapping[str, Any]) -> None:
    """Fit the partition table, and replay the journals."""
    fit_table(image, record)
    with _opened(image, record) as tree:
        for filesystem in tree.mounts.values():
            filesystem.settle()


def _files(tree: ImageTree, paths: tuple[str, ...]) -> Iterator[tuple[Filesystem, Entry]]:
    for filesystem, entry in filter(None, map(tree.find, paths)):
        if stat.S_ISDIR(entry.mode):
            yield from ((filesystem, one) for _, one in contents.regular_files(filesystem, entry.inode))
        elif stat.S_ISREG(entry.mode):
            yield filesystem, entry


def generalise(image: Path, record: Mapping[str, Any]) -> None:
    """Take the member's identity and keys out of a finished image."""
    with _opened(image, record) as tree:
        keys = (f"/etc/ssh/{name}" for name in tree.list("/etc/ssh") if name.startswith("ssh_host_"))
        paths = (EMPTIED, (*REMOVED, *keys))
        emptied, removed = (set(_files(tree, some)) for some in paths)
        for filesystem in set(tree.mounts.values()):
            filesystem.erase(*([one for owner, one in some if owner is filesystem] for some in (emptied, removed)))
    with _opened(image, record) as tree:
        for path in (*paths[0], *paths[1]):
            if any(entry.size for _, entry in _files(tree, (path,))):
                raise BoltedError(f"{path!a} could not be erased from the copy: remove it on the member, and try again")
