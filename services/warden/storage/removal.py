"""Finds and removes what an RBD image holds, in a time that goes by what was written.

With no object map, librbd visits every object that an image could have. A listing of the pool names those that it has.
"""

import struct
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import rbd

from ..host import Refused
from .ceph import remove_object

WATCH_SECONDS = 90
LISTED_PER_VISIT = 20  # Ceph lists at least this many objects in the time that librbd takes to visit one.
THREADS = 16


def _is_quicker_to_list(pool: Any, image: Any) -> bool:
    return bool(pool.get_stats()["num_objects"] < LISTED_PER_VISIT * image.stat()["num_objs"])


def _objects(pool: Any, image: Any) -> Iterator[str]:
    prefix = f"{image.block_name_prefix()}."
    return (one.key for one in pool.list_objects() if one.key.startswith(prefix))


def is_blank(pool: Any, name: str) -> bool:
    """Say whether an image has no snapshot, and has never been written to."""
    written: list[object] = []
    with rbd.Image(pool, name, read_only=True) as image:
        if list(image.list_snaps()):
            return False
        if _is_quicker_to_list(pool, image) and image.data_pool_id() == pool.get_pool_id():
            return not any(_objects(pool, image))
        image.diff_iterate(0, image.size(), None, lambda *one: written.append(one), include_parent=False)
    return not written


def _empty(pool: Any, name: str) -> None:
    """Remove the objects, and then the size, so that librbd has nothing to visit. It refuses in the cases left out."""
    with rbd.Image(pool, name, read_only=True) as image:
        if list(image.list_snaps()) or list(image.watchers_list()) or image.data_pool_id() != pool.get_pool_id():
            return
        if _is_quicker_to_list(pool, image):
            with ThreadPoolExecutor(THREADS) as workers:
                list(workers.map(partial(remove_object, pool), list(_objects(pool, image))))
            pool.execute(f"rbd_header.{image.id()}", "rbd", "set_size", struct.pack("<Q", 0))


def remove_image(pool: Any, name: str) -> list[str]:
    """Return the names of the snapshots that went with it."""
    snapshots = []
    with suppress(rbd.ImageNotFound), rbd.Image(pool, name) as image:
        snapshots = [one["name"] for one in image.list_snaps()]
        for snapshot in snapshots:
            image.remove_snap(snapshot)
    # Ceph counts a client that was killed, as tgtd is at every restart, as still using its images for a while.
    deadline = time.monotonic() + WATCH_SECONDS
    while True:
        try:
            with suppress(rbd.ImageNotFound):
                _empty(pool, name)
            with suppress(rbd.ImageNotFound):
                rbd.RBD().remove(pool, name)
            if name in rbd.RBD().list(pool):
                raise Refused(f"Ceph has no room to delete {name}: ask the provider to raise the quota for a minute")
            return snapshots
        except rbd.ImageBusy:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
