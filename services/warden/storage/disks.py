"""Members' disks and their snapshots."""

import base64
from contextlib import suppress
from datetime import UTC
from typing import Annotated, Any

import rbd
from pydantic import Field, NonNegativeInt

from ..answers import Extents
from ..host import Refused
from ..model import Name, companions
from .ceph import CHUNK, FEATURES, Ceph, extents, remove_image
from .files import Files
from .images import SNAPSHOT, Images
from .imports import Part

VOLUME_ORDER = 25  # objects of 32 MiB, so that a large, sparse volume is quick to delete


class Disks:
    def __init__(self, ceph: Ceph, files: Files, images: Images) -> None:
        self._ceph, self._files, self._images = ceph, files, images

    def _clone(self, pool: Any, image: str | None, part: Part, name: str) -> None:
        if name not in rbd.RBD().list(pool):
            source = self._images.images().get(image or "")
            if source is None:
                raise Refused(f"image {image} is gone" if image else f"{name} is missing from Ceph")
            with self._ceph.pool(source["public"]) as parent:
                rbd.RBD().clone(parent, f"{part}.{image}", SNAPSHOT, pool, name, features=FEATURES)

    def disk_ensure(self, disk: Name, image: Name | None, size: int) -> None:
        """Grow a disk to `size`, cloning it first if it is new. With no image it must exist already."""
        with self._ceph.pool() as pool:
            self._clone(pool, image, "image", disk)
            with rbd.Image(pool, disk) as clone:
                if clone.size() < size:
                    clone.resize(size)

    def volume_ensure(self, disk: Name, image: Name, size: int, empty: bool) -> None:
        """Have a volume for an encrypted disk, with its companions. Unless it is to be `empty`, it must exist."""
        with self._ceph.pool() as pool:
            if empty:
                remove_image(pool, disk)
                rbd.RBD().create(pool, disk, size, VOLUME_ORDER, features=FEATURES, old_format=False)
            elif disk not in rbd.RBD().list(pool):
                raise Refused(f"{disk} is missing from Ceph")
            base, tree = companions(disk)
            self._clone(pool, image, "image", base)
            self._clone(pool, image, "hashes", tree)

    def disk_delete(self, disk: Name) -> list[str]:
        """Delete a disk with its companions and boot files. Return the names of its snapshots."""
        with self._ceph.pool() as pool:
            snapshots = [snapshot for name in (*companions(disk), disk) for snapshot in remove_image(pool, name)]
            self._files.release(pool, disk)
        return snapshots

    def disk_extents(self, disk: Name, snapshot: Name | None) -> Extents:
        with self._ceph.pool() as pool, rbd.Image(pool, disk, snapshot, read_only=True) as image:
            return {"size": image.size(), "extents": extents(image)}

    def disk_read(
        self, disk: Name, snapshot: Name | None, offset: NonNegativeInt, length: Annotated[int, Field(gt=0, le=CHUNK)]
    ) -> str:
        """Return the bytes in base64. There are fewer at the disk's end."""
        with self._ceph.pool() as pool, rbd.Image(pool, disk, snapshot, read_only=True) as image:
            return base64.b64encode(image.read(offset, length)).decode() if offset < image.size() else ""

    def snapshots(self, disk: Name) -> dict[str, float]:
        """Return each snapshot's time, by name."""
        with self._ceph.pool() as pool, rbd.Image(pool, disk, read_only=True) as image:
            return {
                one["name"]: image.get_snap_timestamp(one["id"]).replace(tzinfo=UTC).timestamp()
                for one in image.list_snaps()
            }

    def snapshot_take(self, disk: Name, name: Name) -> None:
        with self._ceph.pool() as pool, suppress(rbd.ImageExists), rbd.Image(pool, disk) as image:
            image.create_snap(name)

    def snapshot_restore(self, disk: Name, name: Name) -> None:
        """A disk that has grown since keeps its size, with zeros past the snapshot's end."""
        with self._ceph.pool() as pool, rbd.Image(pool, disk) as image:
            size = image.size()
            image.rollback_to_snap(name)
            if image.size() < size:
                image.resize(size)

    def snapshot_delete(self, disk: Name, name: Name) -> None:
        with self._ceph.pool() as pool, suppress(rbd.ImageNotFound), rbd.Image(pool, disk) as image:
            image.remove_snap(name)
