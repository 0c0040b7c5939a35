"""The images that are in Ceph: what they are, which disks depend on them, and their deletion."""

import json
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import rados
import rbd

from ..answers import Dependants
from ..host import Refused
from ..model import Name
from .ceph import Ceph
from .files import Files
from .removal import remove_image

SNAPSHOT = "base"
RECORD = "bolted.boot"
NAMED = 10
MAX_CHILDREN_BYTES = 4 << 20


class Images:
    def __init__(self, ceph: Ceph, files: Files) -> None:
        self._ceph, self._files = ceph, files
        self.naming = threading.RLock()  # held while an image or an offer gets or loses its name

    def images(self, public: bool | None = None) -> dict[str, dict[str, Any]]:
        """Return the records of the images in one pool, or else in both. The project's own wins a shared name."""
        found: dict[str, dict[str, Any]] = {}
        for place in reversed(self._ceph.places()):
            if public in (None, place):
                with self._ceph.pool(place) as pool:
                    names = [one.removeprefix("image.") for one in rbd.RBD().list(pool) if one.startswith("image.")]
                    found |= {name: {**one, "public": place} for name in names if (one := record(pool, name))}
        return found

    def image_dependants(self, name: Name, public: bool) -> Dependants:
        """The project's own disks that are made from an image, and how many more there are."""
        with self._ceph.pool() as own, self._ceph.pool(public) as pool, self._ceph.cluster() as cluster:
            parts = [list(_children(pool, f"{part}.{name}")) for part in ("image", "hashes")]
            ours = {(own.get_pool_id(), one["id"]): one["name"] for one in rbd.RBD().list2(own)}
            pools = {cluster.pool_lookup(one) for one in cluster.list_pools()}
        # An encrypted disk depends on the image through its companions.
        disks = {"disk." + ours[child].partition(".")[2] for part in parts for child in part if child in ours}
        others = max(sum(child not in ours and child[0] in pools for child in part) for part in parts)
        return {"disks": sorted(disks), "others": others}

    def _refuse_if_used(self, name: str, public: bool) -> None:
        used = self.image_dependants(name, public)
        disks, others = used["disks"], used["others"]
        if disks or others:
            whose = disks[:NAMED]
            if len(disks) > NAMED:
                whose.append(f"{len(disks) - NAMED} more of yours")
            if others:
                whose.append(f"{others} in other projects")
            raise Refused(
                f"image {name} was not deleted, because disks depend on it: {', '.join(whose)}. "
                "Their owners delete them with enclave_release and enclave_delete_disks"
            )

    def image_delete(self, name: Name, public: bool) -> bool:
        """Return whether there was anything to delete."""
        with self._ceph.pool(public) as pool, self.naming:
            self._refuse_if_used(name, public)
            self._close(pool, name)
            parts = [one for one in (f"image.{name}", f"hashes.{name}") if one in rbd.RBD().list(pool)]
            for part in parts:
                remove_image(pool, part)
            # Disks that are made from a public image can boot from files of the tenant's own copy of it.
            if not public and True in self._ceph.places() and self.image_dependants(name, True)["disks"]:
                return bool(parts)
            return self._files.release(pool, f"image.{name}") or bool(parts)

    def _close(self, pool: Any, name: str) -> None:
        """Let no more clones be made. If one has just been, Ceph only hides the snapshot, so it is taken again."""
        with suppress(rbd.ImageNotFound), rbd.Image(pool, f"image.{name}") as image:
            with suppress(rbd.ImageNotFound):
                image.remove_snap(SNAPSHOT)
            if list(image.list_snaps()):
                image.create_snap(SNAPSHOT)
                raise Refused(f"image {name} was not deleted, because a disk or a snapshot has been made from it")


def record(pool: Any, name: str) -> dict[str, Any]:
    """Return an image's record, which is empty if there is no such image."""
    with suppress(rbd.ImageNotFound), rbd.Image(pool, f"image.{name}", read_only=True) as image:
        return {**json.loads(image.metadata_get(RECORD)), "size": image.size()}
    return {}


def _children(pool: Any, name: str) -> Iterator[tuple[int, str]]:
    """Yield each clone's pool and id. librbd's own listing opens their pools, which fails for another project's."""
    with suppress(rbd.ImageNotFound), rbd.Image(pool, name, read_only=True) as image:
        for snapshot in image.list_snaps():
            asking = struct.pack("<Q", snapshot["id"])
            try:
                _, answer = pool.execute(f"rbd_header.{image.id()}", "rbd", "children_list", asking, MAX_CHILDREN_BYTES)
            except rados.ObjectNotFound:  # which is how Ceph says that there are none
                continue
            at = 4
            for _ in range(struct.unpack_from("<I", answer)[0]):
                length, pool_id, id_length = struct.unpack_from("<2xIqI", answer, at)
                yield pool_id, answer[at + 18 : at + 18 + id_length].decode(errors="replace")
                at += 6 + length
