"""Members' disks and their snapshots."""

import base64
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC
from typing import Annotated, Any

import rbd
from pydantic import Field, NonNegativeInt

from ..answers import Extents
from ..host import Refused
from ..model import Digest, Name, companions, rescue_disks
from .ceph import CHUNK, FEATURES, Ceph, extents
from .files import Files
from .images import SNAPSHOT, Images
from .imports import Part
from .removal import is_blank, remove_image

VOLUME_ORDER = 25  # objects of 32 MiB, so that a large, sparse volume is quick to delete
FULL_SIZE = "bolted.full_size"


def _missing(disk: str) -> Refused:
    fix = "give its member a fresh disk with enclave_replace"
    if ".volume-" in disk:
        fix = "take it out of enclave_volumes, and name it in enclave_delete_volumes"
    return Refused(f"{disk} is missing from Ceph: ask the provider, or {fix}")


def _opened(pool: Any, disk: str, read_only: bool = False) -> Any:
    try:
        return rbd.Image(pool, disk, read_only=read_only)
    except rbd.ImageNotFound:
        raise _missing(disk) from None


def _full_size(pool: Any, disk: str) -> int:
    with suppress(KeyError), _opened(pool, disk, read_only=True) as volume:
        return int(volume.metadata_get(FULL_SIZE))
    return 0


class Disks:
    """Only `disk_delete`, `disk_write`, `snapshot_restore`, `snapshot_delete` and an ephemeral volume lose data.

    So does the end of a rescue, but only what that wrote to its own root.
    """

    def __init__(self, ceph: Ceph, files: Files, images: Images, exported: Callable[[], Collection[str]]) -> None:
        self._ceph, self._files, self._images, self._exported = ceph, files, images, exported
        self._locks: dict[str, threading.Lock] = {}

    @contextmanager
    def _working_on(self, disk: str) -> Iterator[Any]:
        """Give the pool. A call goes on when its controller is killed, so the next one waits for it."""
        with self._locks.setdefault(disk, threading.Lock()), self._ceph.pool() as pool:
            yield pool

    def _refuse_if_exported(self, disk: str) -> None:
        if disk in self._exported():
            raise Refused(f"the gateway still serves {disk}, so it was not touched: run this again")

    def _clear_place(self, pool: Any, disk: str) -> None:
        """Make way for a disk that the controller takes to be new. What a killed run left there is blank."""
        names = {disk, *companions(disk)} & {*rbd.RBD().list(pool)}
        if disk in names and not is_blank(pool, disk):
            raise Refused(
                f"{disk} holds data that this copy of the keys does not know of, so the copy is stale: "
                "fetch the newer one. The disk was not touched"
            )
        self._refuse_if_exported(disk)
        for name in sorted(names):
            remove_image(pool, name)

    def _clone(self, pool: Any, image: str, part: Part, name: str) -> None:
        if not (source := self._images.images().get(image)):
            raise Refused(f"image {image} is gone")
        with self._ceph.pool(source["public"]) as parent:
            rbd.RBD().clone(parent, f"{part}.{image}", SNAPSHOT, pool, name, features=FEATURES)

    def disks(self, fingerprint: Digest) -> list[str]:
        """Return the names of an enclave's disks."""
        with self._ceph.pool() as pool:
            names = rbd.RBD().list(pool)
        return [name for name in names if name.startswith("disk.") and name.split(".")[2:3] == [fingerprint[:8]]]

    def holds_data(self, disk: Name) -> bool:
        with self._ceph.pool() as pool:
            return not is_blank(pool, disk)

    def disk_ensure(self, disk: Name, image: Name | None, size: int) -> None:
        """Clone a new disk from `image`, and grow it to `size`. With no image, the disk must exist already."""
        with self._working_on(disk) as pool:
            if image:
                self._clear_place(pool, disk)
                self._clone(pool, image, "image", disk)
            with _opened(pool, disk) as clone:
                if clone.size() < size:
                    clone.resize(size)

    def drop_blank(self, disk: Name) -> None:
        """Delete a disk that was made ahead for a member that did not come. One that was written to is refused."""
        with self._working_on(disk) as pool:
            self._clear_place(pool, disk)

    def volume_ensure(
        self, disk: Name, image: Name, size: int, empty: bool, ephemeral: bool = False, full: int = 0
    ) -> None:
        """Have a volume for an encrypted disk, with its companions. Unless it is to be `empty`, it must exist.

        Only an `ephemeral` volume, whose key was lost at power-off, is emptied when it holds data. `full` is the
        space that it takes once all of it is written.
        """
        with self._working_on(disk) as pool:
            if empty:
                if ephemeral:
                    self._refuse_if_exported(disk)
                    remove_image(pool, disk)
                else:
                    self._clear_place(pool, disk)
                rbd.RBD().create(pool, disk, size, VOLUME_ORDER, features=FEATURES, old_format=False)
            if disk not in (names := rbd.RBD().list(pool)):
                raise _missing(disk)
            base, tree = companions(disk)
            if base not in names:
                self._clone(pool, image, "image", base)
            if tree not in names:
                self._clone(pool, image, "hashes", tree)
            if full > _full_size(pool, disk):
                with rbd.Image(pool, disk) as volume:
                    volume.metadata_set(FULL_SIZE, str(full))

    def data_volume_ensure(self, disk: Name, size: int, new: bool, full: int) -> None:
        """Have a further disk of at least `size`. Unless it is `new`, it must exist. `full` is 0 for a plain one."""
        with self._working_on(disk) as pool:
            if new:
                self._clear_place(pool, disk)
                rbd.RBD().create(pool, disk, size, VOLUME_ORDER if full else None, features=FEATURES, old_format=False)
            with _opened(pool, disk) as volume:
                if volume.size() < size:
                    volume.resize(size)
                if full:
                    volume.metadata_set(FULL_SIZE, str(full))

    def rescue_ensure(self, disk: Name, image: Name, size: int, encrypted: bool, snapshot: Name | None) -> None:
        """Make a clean root for the rescue of a disk. With `snapshot`, also make the copy that the rescue gets."""
        self.rescue_end(disk)
        root, copy = rescue_disks(disk)
        if encrypted:
            self.volume_ensure(root, image, size, empty=True)
        else:
            self.disk_ensure(root, image, size)
        with self._working_on(disk) as pool, _opened(pool, disk, read_only=True):
            if snapshot:
                rbd.RBD().clone(pool, disk, snapshot, pool, copy, features=FEATURES)

    def rescue_end(self, disk: Name) -> None:
        """Delete what was made for the rescue of a disk."""
        root, copy = rescue_disks(disk)
        with self._working_on(disk) as pool:
            self._refuse_if_exported(disk)
            for name in sorted({root, *companions(root), copy} & {*rbd.RBD().list(pool)}):
                remove_image(pool, name)

    def disk_sizes(self) -> dict[str, int]:
        """Return the most that each of the project's disks can take."""
        found = {}
        with self._ceph.pool() as pool:
            for name in rbd.RBD().list(pool):
                if name.startswith("disk."):
                    with suppress(Refused), _opened(pool, name, read_only=True) as disk:  # It may have just gone.
                        found[name] = _full_size(pool, name) or disk.size()
        return found

    def check_space(self, more: int) -> None:
        """Refuse `more` bytes of encrypted disk, unless the quota has room for all such disks at their full size."""
        used, quota = self._ceph.storage_use()
        if not quota:
            return
        with self._ceph.pool() as pool:
            names = {*rbd.RBD().list(pool)}
            disks = [name for name in names if name.startswith("disk.")]
            volumes = [name for name in disks if companions(name)[0] in names or ".volume-" in name]
            promised = {disk: _full_size(pool, disk) for disk in volumes}
        needed = used + more + sum(promised.values())
        for disk, full in promised.items():  # What a disk has written is counted twice, and is slow to measure.
            if needed > quota:
                needed -= min(full, sum(length for _, length in self.disk_extents(disk, None)["extents"]))
        if needed > quota:
            raise Refused(
                f"an encrypted disk gives no space back, so it counts at its full size. The project would then need "
                f"{needed >> 20}M, and its quota is {quota >> 20}M: lower enclave_disk_size, delete disks, or ask the "
                "provider"
            )

    def disk_delete(self, disk: Name) -> list[str]:
        """Delete a disk with its companions and boot files. Return the names of its snapshots."""
        with self._working_on(disk) as pool:
            self._refuse_if_exported(disk)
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

    def disk_write(self, disk: Name, offset: NonNegativeInt, data: bytes) -> None:
        with self._working_on(disk) as pool, _opened(pool, disk) as image:
            self._refuse_if_exported(disk)
            image.write(data, offset)

    def snapshots(self, disk: Name) -> dict[str, float]:
        """Return each snapshot's time, by name."""
        with self._ceph.pool() as pool, _opened(pool, disk, read_only=True) as image:
            return {
                one["name"]: image.get_snap_timestamp(one["id"]).replace(tzinfo=UTC).timestamp()
                for one in image.list_snaps()
            }

    def snapshot_take(self, disk: Name, name: Name) -> None:
        with self._working_on(disk) as pool, suppress(rbd.ImageExists), _opened(pool, disk) as image:
            image.create_snap(name)

    def snapshot_restore(self, disk: Name, name: Name) -> None:
        """A disk that has grown since keeps its size, with zeros past the snapshot's end."""
        with self._working_on(disk) as pool, _opened(pool, disk) as image:
            self._refuse_if_exported(disk)
            size = image.size()
            image.rollback_to_snap(name)
            if image.size() < size:
                image.resize(size)

    def snapshot_delete(self, disk: Name, name: Name) -> None:
        with self._working_on(disk) as pool, suppress(rbd.ImageNotFound), rbd.Image(pool, disk) as image:
            image.remove_snap(name)
