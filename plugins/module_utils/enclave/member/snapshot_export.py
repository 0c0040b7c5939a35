"""Copies a snapshot of a member's disk to the controller, as the member saw it."""

import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from ... import files, volume
from ...client.site import Site
from ...client.warden.disks import disk_bytes
from ...errors import BoltedError, not_none
from ...image import derive, scratch
from ...image.sparse import CHUNK
from ...store import images, transfer
from ..state.member import Member


def _fetch(site: Site, disk: str, snapshot: str | None, path: Path, doing: str) -> None:
    found = site.warden.disk_extents(disk=disk, snapshot=snapshot)
    progress = transfer.Progress(site.say, doing, found["size"])
    with path.open("r+b") as file:
        file.truncate(found["size"])
        for start, length in found["extents"]:
            for offset in range(start, start + length, CHUNK):
                data = disk_bytes(site.warden, disk, snapshot, offset, min(CHUNK, start + length - offset))
                if data.strip(b"\0"):
                    os.pwrite(file.fileno(), data, offset)
                progress.reach(offset)


def _copy(site: Site, member: Member, snapshot: str, path: Path) -> dict[str, Any]:
    """Return the record of its layout. An encrypted disk is opened here, and all of it is checked."""
    boot, size = not_none(member.boot), member.snapshots.get(snapshot, {"size": member.size})["size"]
    if not member.volume:
        _fetch(site, member.disk, snapshot, path, f"{member.name}: copying its disk")
        return boot
    _fetch(site, member.disk.replace("disk.", "base.", 1), None, path, f"{member.name}: copying its image")
    if path.stat().st_size != boot["size"] or files.sha256_file(path) != boot["sha256"]:
        raise BoltedError(f"the image under the disk of {member.name} has been altered in Ceph, so nothing was written")
    site.say(f"{member.name}: decrypting what it wrote")
    read, keys = partial(disk_bytes, site.warden, member.disk, snapshot), member.volume.keys
    key = volume.key_of(read, keys) or next(iter(keys), b"")
    with path.open("r+b") as file:
        for offset, data in volume.written(read, key, member.volume.block):
            os.pwrite(file.fileno(), data, offset)
        file.truncate(size)
    derive.fit_table(path, boot)
    return boot


def check_file(path: Path) -> None:
    if os.path.lexists(path) or not path.parent.is_dir():
        raise BoltedError(f"enclave_snapshot_file names {path}, which exists or has no folder: choose another")


def export(site: Site, member: Member, snapshot: str, path: Path) -> None:
    """The file is raw, sparse and its owner's alone, and has its name only once it is whole."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as part:
        _copy(site, member, snapshot, Path(part.name))
        os.fsync(part.fileno())
        os.link(part.name, path)
    site.say(f"{member.name}: exported to {path}")


def check_image(site: Site, member: Member, name: str) -> None:
    if member.volume and not site.config.own_ceph:
        raise BoltedError(
            f"the disk of {member.name} is encrypted, and an image of it would be in the clear in the provider's Ceph: "
            "export it with enclave_snapshot_file"
        )
    if name in site.warden.images():
        raise BoltedError(f"image {name} exists: choose another enclave_snapshot_image")


def make_image(site: Site, member: Member, snapshot: str, name: str) -> None:
    with scratch.folder() as folder:
        (path := folder / "disk").touch()
        boot = _copy(site, member, snapshot, path)
        derive.finish(path, boot)
        derive.generalise(path, boot)
        images.import_image(site, name, path, public=False)
