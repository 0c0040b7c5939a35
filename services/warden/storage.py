"""Images and disks in Ceph. docs/formats.md describes the layout."""

import hashlib
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import rados
import rbd

from .host import Refused
from .model import Digest, Name, Settings

SNAPSHOT = "base"
RECORD = "bolted.boot"
WATCH_SECONDS = 90
FEATURES = rbd.RBD_FEATURE_LAYERING


class Storage:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cluster: Any = None
        self._connecting = threading.Lock()

    @contextmanager
    def _pool(self, public: bool = False) -> Iterator[Any]:
        try:
            with self._connecting:
                if self._cluster is None:
                    patience = dict.fromkeys(
                        ("client_mount_timeout", "rados_mon_op_timeout", "rados_osd_op_timeout"), "30"
                    )
                    cluster = rados.Rados(
                        self._settings.ceph_user, conffile=str(self._settings.ceph_conf), conf=patience
                    )
                    cluster.connect()
                    self._cluster = cluster
            with self._cluster.open_ioctx(self._settings.public_pool if public else self._settings.pool) as pool:
                yield pool
        except (rados.PermissionError, rbd.PermissionError) as error:
            raise Refused("Ceph does not let this project do that: only the provider writes public images") from error
        except (rados.Error, rbd.Error) as error:
            raise Refused(f"Ceph: {error}") from error

    def storage_use(self) -> tuple[int, int]:
        """The bytes that the project stores, and its quota or 0. Both are 0 until Ceph's manager has counted."""
        with self._pool():
            asking = {"prefix": "osd pool get-quota", "pool": self._settings.pool, "format": "json"}
            answer = json.loads(self._cluster.mon_command(json.dumps(asking), b"")[1] or "{}")
        return answer.get("current_num_bytes", 0), answer.get("quota_max_bytes", 0)

    def images(self) -> dict[str, dict[str, Any]]:
        """The project's images and the public ones. Its own wins where a name is shared."""
        found = {}
        for public in (True, False):
            with self._pool(public) as pool:
                for name in rbd.RBD().list(pool):
                    if name.startswith("image."):
                        found[name.removeprefix("image.")] = {**_describe(pool, name), "public": public}
        return found

    def import_begin(self, name: Name, public: bool, size: int) -> None:
        """Start an image under a name that nothing boots from. What an interrupted import left is dropped."""
        with self._pool(public) as pool:
            _remove(pool, f"import.{name}")
            rbd.RBD().create(pool, f"import.{name}", size, features=FEATURES, old_format=False)

    def import_write(self, name: Name, public: bool, offset: int, data: bytes) -> None:
        with self._pool(public) as pool, rbd.Image(pool, f"import.{name}") as image:
            image.write(data, offset)

    def import_file(self, public: bool, data: bytes) -> None:
        with self._pool(public) as pool:
            pool.write_full(f"bolted.file.{hashlib.sha256(data).hexdigest()}", data)

    def import_finish(self, name: Name, public: bool, record: dict[str, Any]) -> None:
        with self._pool(public) as pool:
            with rbd.Image(pool, f"import.{name}") as image:
                image.metadata_set(RECORD, json.dumps(record))
                image.create_snap(SNAPSHOT)
            rbd.RBD().rename(pool, f"import.{name}", f"image.{name}")

    def read_file(self, digest: Digest) -> bytes:
        for public in (False, True):
            with self._pool(public) as pool, suppress(rados.ObjectNotFound):
                name = f"bolted.file.{digest}"
                return bytes(pool.read(name, pool.stat(name)[0]))
        raise Refused(f"Ceph has no boot file {digest}: import the image again")

    def disk_ensure(self, disk: Name, image: Name | None, size: int) -> dict[str, Any]:
        """Grow a disk to `size`, cloning it first if it is new. With no image it must exist already."""
        with self._pool() as pool:
            if disk not in rbd.RBD().list(pool):
                source = self.images().get(image or "")
                if source is None:
                    raise Refused(f"image {image} is gone" if image else f"{disk} is missing from Ceph")
                with self._pool(source["public"]) as parent:
                    rbd.RBD().clone(parent, f"image.{image}", SNAPSHOT, pool, disk, features=FEATURES)
            with rbd.Image(pool, disk) as clone:
                if clone.size() < size:
                    clone.resize(size)
            return _describe(pool, disk)

    def disk_delete(self, disk: Name) -> None:
        with self._pool() as pool:
            _remove(pool, disk)


def _describe(pool: Any, name: str) -> dict[str, Any]:
    with rbd.Image(pool, name, read_only=True) as image:
        return {**json.loads(image.metadata_get(RECORD)), "size": image.size()}


def _remove(pool: Any, name: str) -> None:
    with suppress(rbd.ImageNotFound):
        with rbd.Image(pool, name) as image:
            for snapshot in list(image.list_snaps()):
                image.remove_snap(snapshot["name"])
        # Ceph counts a client that was killed, as tgtd is at every restart, as still using its images for a while.
        deadline = time.monotonic() + WATCH_SECONDS
        while True:
            try:
                rbd.RBD().remove(pool, name)
                return
            except rbd.ImageBusy:
                if time.monotonic() > deadline:
                    raise
                time.sleep(1)
