"""The connection to Ceph, and the few things that every part of storage does with it."""

import errno
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import rados
import rbd

from ..host import Refused
from ..model import Settings

CHUNK = 4 << 20
FEATURES = rbd.RBD_FEATURE_LAYERING
PAGE = 500
TRASH = "rbd_trash"


class Ceph:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._cluster: Any = None
        self._connecting = threading.Lock()
        self._has_trash = False

    @contextmanager
    def cluster(self) -> Iterator[Any]:
        try:
            with self._connecting:
                if self._cluster is None:
                    patience = dict.fromkeys(
                        ("client_mount_timeout", "rados_mon_op_timeout", "rados_osd_op_timeout"), "30"
                    )
                    cluster = rados.Rados(self.settings.ceph_user, conffile=str(self.settings.ceph_conf), conf=patience)
                    cluster.connect()
                    self._cluster = cluster
            yield self._cluster
        except (rados.PermissionError, rbd.PermissionError) as error:
            raise Refused("Ceph does not let this project do that: only the provider writes public images") from error
        except (rados.Error, rbd.Error) as error:
            if getattr(error, "errno", None) == errno.EDQUOT:
                raise Refused(
                    "the project's storage quota is used up: delete disks or images, or ask for more"
                ) from error
            raise Refused(f"Ceph: {error}") from error

    @contextmanager
    def open(self, name: str) -> Iterator[Any]:
        with self.cluster() as cluster, cluster.open_ioctx(name) as pool:
            pool.set_osdmap_full_try()  # Over quota, writes then fail at once and deletions work. Else both would wait.
            yield pool

    @contextmanager
    def pool(self, public: bool = False) -> Iterator[Any]:
        if public not in self.places():
            raise Refused("your own Ceph has no public images")
        name = self.settings.public_pool if public else self.settings.pool
        with self.open(name) as pool:
            yield pool

    def places(self) -> list[bool]:
        """Return each value that `public` can have here, with the project's own pool first."""
        return [False, True] if self.settings.public_pool else [False]

    def make_trash(self) -> None:
        """Ceph removes an image by way of this object, which it cannot make once the pool is over its quota."""
        if not self._has_trash:
            with self.pool() as pool, rados.WriteOpCtx() as writing:
                writing.write_full(b"")
                pool.operate_write_op(writing, TRASH)
            self._has_trash = True

    def storage_use(self) -> tuple[int, int]:
        """The bytes that the project stores, and its quota or 0. Both are 0 until Ceph's manager has counted."""
        with self.cluster() as cluster:
            asking = {"prefix": "osd pool get-quota", "pool": self.settings.pool, "format": "json"}
            answer = json.loads(cluster.mon_command(json.dumps(asking), b"")[1] or "{}")
        return answer.get("current_num_bytes", 0), answer.get("quota_max_bytes", 0)


def entries(pool: Any, name: str, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    """An object's key-value map, which is empty if there is no such object."""
    after = ""
    while True:
        with rados.ReadOpCtx() as reading:
            found, _ = pool.get_omap_vals(reading, after, prefix, PAGE)
            try:
                pool.operate_read_op(reading, name)
            except rados.ObjectNotFound:
                return
            page = list(found)
        if not page:
            return
        yield from page
        after = page[-1][0]


def set_entry(pool: Any, name: str, key: str, value: bytes = b"", data: bytes | None = None) -> None:
    """Set one of an object's keys. With `data`, its contents are replaced in the same step."""
    with rados.WriteOpCtx() as writing:
        if data is not None:
            writing.write_full(data)
        pool.set_omap(writing, (key,), (value,))
        pool.operate_write_op(writing, name)


def drop_entry(pool: Any, name: str, key: str) -> None:
    with rados.WriteOpCtx() as writing:
        pool.remove_omap_keys(writing, (key,))
        pool.operate_write_op(writing, name)


def remove_object(pool: Any, name: str) -> None:
    with suppress(rados.ObjectNotFound):
        pool.remove_object(name)


def extents(image: Any) -> list[list[int]]:
    """The offset and length of all that may not be zeros, with a clone's parent, in order and with no overlap."""
    found: list[tuple[int, int, bool]] = []
    image.diff_iterate(0, image.size(), None, lambda *one: found.append(one), include_parent=True)
    merged: list[list[int]] = []
    for offset, length, _ in sorted(one for one in found if one[2]):
        if merged and offset <= sum(merged[-1]):
            merged[-1][1] = max(merged[-1][1], offset + length - merged[-1][0])
        else:
            merged.append([offset, length])
    return merged
