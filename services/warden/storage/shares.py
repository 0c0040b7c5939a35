"""Shares in CephFS: their folders, sizes and snapshots. A filer's own key can change none of these."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from filer.order import GUEST, Encryption, Job, ShareName, node_id

from ..host import Refused
from ..model import Name
from ..reconcile import filers
from .ceph import Ceph, remove_object


class Shares:
    def __init__(self, ceph: Ceph) -> None:
        self._ceph, self._settings = ceph, ceph.settings

    @contextmanager
    def _mounted(self, what: str) -> Iterator[tuple[Any, type[Exception]]]:
        """Give the project's folder, and the error that means "no such file"."""
        if not self._settings.cephfs:
            raise Refused(filers.NO_CEPHFS)
        import cephfs  # which a gateway with no shares lacks

        try:
            with self._ceph.cluster() as cluster:
                files = cephfs.LibCephFS(rados_inst=cluster)
            try:
                files.mount(f"/{self._settings.ceph_user}".encode(), self._settings.cephfs.filesystem.encode())
                yield files, cephfs.ObjectNotFound
            finally:
                files.shutdown()
        except cephfs.Error as error:
            raise Refused(f"CephFS, at {what}: {error}") from error

    def share_quota(self) -> int:
        """Return the limit on the sizes of all the project's shares together, or 0."""
        if not self._settings.cephfs:
            raise Refused(filers.NO_CEPHFS)
        with self._ceph.cluster() as cluster:
            asking = {"prefix": "osd pool get-quota", "pool": self._settings.cephfs.pool, "format": "json"}
            return int(json.loads(cluster.mon_command(json.dumps(asking), b"")[1] or "{}").get("quota_max_bytes", 0))

    def share_use(self, folder: Name, share: ShareName) -> int:
        with self._mounted(share) as (files, _):
            return int(files.getxattr(f"{folder}/{share}", "ceph.dir.rbytes"))

    def share_ensure(self, folder: Name, share: ShareName, size: int, new: bool, for_guests: bool) -> None:
        """Set a share's quota. A missing share is made only if it is `new`, or the loss of its data would be hidden."""
        with self._mounted(share) as (files, missing):
            try:
                files.stat(path := f"{folder}/{share}")
            except missing:
                if not new:
                    raise Refused(f"share {share} is missing from Ceph") from None
                files.mkdirs(path, 0o755)
            if new and for_guests:
                files.chown(path, GUEST, GUEST)
            files.setxattr(path, "ceph.quota.max_bytes", str(size).encode(), 0)

    def share_snapshots(self, folder: Name, share: ShareName) -> dict[str, float]:
        """Return each snapshot's time, by name."""
        found = {}
        with (
            self._mounted(share) as (files, missing),
            suppress(missing),
            files.opendir(path := f"{folder}/{share}/.snap") as listing,
        ):
            while entry := files.readdir(listing):
                if (name := entry.d_name.decode(errors="replace"))[0] not in "._":
                    found[name] = float(files.getxattr(f"{path}/{name}", "ceph.snap.btime"))
        return found

    def share_snapshot(self, folder: Name, share: ShareName, name: Name, present: bool) -> None:
        if (name in self.share_snapshots(folder, share)) != present:
            with self._mounted(share) as (files, _):
                path = f"{folder}/{share}/.snap/{name}"
                if present:
                    files.mkdir(path, 0o755)
                else:
                    files.rmdir(path)

    def share_restore(self, folder: Name, share: ShareName, name: Name) -> bool:
        """Ask again until it returns true."""
        if name not in self.share_snapshots(folder, share):
            raise Refused(f"share {share} has no snapshot {name}")
        return filers.work(self._settings, folder, Job(share=share, snapshot=name))

    def share_convert(self, folder: Name, share: ShareName, encryption: Encryption) -> bool:
        """Give an encrypted share the layout that notices a zeroed block. Ask again until it returns true."""
        return filers.work(self._settings, folder, Job(share=share, snapshot=None, convert=encryption))

    def share_delete(self, folder: Name, share: ShareName) -> bool:
        """Ask again until it returns true."""
        for name in self.share_snapshots(folder, share):
            self.share_snapshot(folder, share, name, present=False)
        with self._mounted(share) as (files, missing):
            try:
                files.stat(folder)
            except missing:
                return True
        return filers.work(self._settings, folder, Job(share=share, snapshot=None))

    def shares_end(self, folder: Name) -> None:
        """Remove an enclave's empty folder, and NFS-Ganesha's record of its clients."""
        with self._mounted(folder) as (files, missing), suppress(missing):
            files.rmdir(folder)
        assert self._settings.cephfs
        with self._ceph.open(self._settings.cephfs.pool) as pool:
            pool.set_namespace(self._settings.ceph_user)
            remove_object(pool, f"node{node_id(folder)}_recov")
