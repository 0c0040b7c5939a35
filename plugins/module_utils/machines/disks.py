"""The machines' disks in Ceph. Each machine has a namespace, and its key opens no other."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .machine import CEPH_CONF, FOLDER, HOSTS_USER, POOL, Machine

IMAGES, SNAPSHOT = "images", "whole"
ROOT_SIZE, STATE_SIZE, SETTINGS_SIZE = 8 << 30, 8 << 30, 1 << 20
CHUNK = 4 << 20
CONFIRMED = "bolted.confirmed"


class Disks:
    def __init__(self, cluster: Any) -> None:
        import rbd

        self._cluster, self._rbd = cluster, rbd
        # With no exclusive lock, a machine needs no right to put other clients on Ceph's blocklist.
        self._plain = {"features": rbd.RBD_FEATURE_LAYERING}

    @contextmanager
    def _space(self, name: str, make: bool = False) -> Iterator[Any]:
        with self._cluster.open_ioctx(POOL) as pool:
            if make:
                with suppress(self._rbd.ImageExists):
                    self._rbd.RBD().namespace_create(pool, name)
            pool.set_namespace(name)
            yield pool

    def has_image(self, image: str) -> bool:
        with suppress(self._rbd.ImageNotFound), self._space(IMAGES) as pool, self._rbd.Image(pool, image) as disk:
            return any(one["name"] == SNAPSHOT for one in disk.list_snaps())
        return False

    def add_image(self, image: str, path: Path) -> None:
        with self._space(IMAGES, make=True) as pool, path.open("rb") as file:
            with suppress(self._rbd.ImageNotFound):
                self._rbd.RBD().remove(pool, image)  # It has no snapshot, so it is an import that was cut short.
            self._rbd.RBD().create(pool, image, path.stat().st_size, **self._plain)
            with self._rbd.Image(pool, image) as disk:
                for number, chunk in enumerate(iter(lambda: file.read(CHUNK), b"")):
                    if chunk.count(0) < len(chunk):
                        disk.write(chunk, number * CHUNK)
                disk.create_snap(SNAPSHOT)

    def prepare(self, machine: Machine, settings: bytes) -> None:
        with self._space(machine.space, make=True) as pool, self._space(IMAGES) as images:
            for name, size in ((machine.state, STATE_SIZE), ("settings", SETTINGS_SIZE)):
                with suppress(self._rbd.ImageExists):
                    self._rbd.RBD().create(pool, name, size, **self._plain)
            with suppress(self._rbd.ImageExists):
                self._rbd.RBD().clone(images, machine.image, SNAPSHOT, pool, machine.root, **self._plain)
            with self._rbd.Image(pool, machine.root) as root:
                root.resize(max(root.size(), ROOT_SIZE))
            with self._rbd.Image(pool, "settings") as disk:
                disk.metadata_set(CONFIRMED, "no")
                disk.write(settings.ljust(SETTINGS_SIZE, b"\0"), 0)  # It is within one object, so it is atomic.

    def is_confirmed(self, machine: Machine, settings: str) -> bool:
        with (
            suppress(self._rbd.ImageNotFound, KeyError),
            self._space(machine.space) as pool,
            self._rbd.Image(pool, "settings") as disk,
        ):
            return bool(disk.metadata_get(CONFIRMED) == f"{machine.file} {settings}")
        return False

    def confirm(self, machine: Machine, settings: str) -> None:
        """The machine has come up on its new system, so the old one goes."""
        with self._space(machine.space) as pool:
            for name in self._rbd.RBD().list(pool):
                if name.startswith("root.") and name != machine.root:
                    with suppress(self._rbd.ImageBusy):  # by a dead host, so the next change removes it
                        self._rbd.RBD().remove(pool, name)
            with self._rbd.Image(pool, "settings") as disk:
                disk.metadata_set(CONFIRMED, f"{machine.file} {settings}")

    def drop_unused_images(self, keep: Collection[str]) -> bool:
        dropped = False
        with self._space(IMAGES) as pool:
            for name in set(self._rbd.RBD().list(pool)) - set(keep):
                if self.has_image(name):
                    with self._rbd.Image(pool, name) as disk:
                        disk.set_snap(SNAPSHOT)
                        if list(disk.list_children2()):
                            continue
                        disk.set_snap(None)
                        disk.remove_snap(SNAPSHOT)
                self._rbd.RBD().remove(pool, name)
                dropped = True
        return dropped


@contextmanager
def connected() -> Iterator[Disks]:
    import rados

    settings = {"keyring": str(FOLDER / "ceph.keyring"), "client_mount_timeout": "60"}
    with rados.Rados(rados_id=HOSTS_USER, conffile=str(CEPH_CONF), conf=settings) as cluster:
        yield Disks(cluster)
