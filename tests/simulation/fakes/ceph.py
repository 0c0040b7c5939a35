"""What a Ceph cluster holds, and whom it serves. Its clients are the fakes in rados.py, rbd.py and tgt.py."""

import errno
import time
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from .blocks import Blocks

WATCH_SECONDS = 30  # osd_client_watch_timeout: for so long, a client that died still counts as using its images


class CephError(Exception):
    """A negative result from librados or librbd. Each binding turns the number into an error of its own."""

    def __init__(self, number):
        super().__init__(errno.errorcode[number])
        self.errno = number


class User(NamedTuple):
    """A cephx user, with `profile rbd` on the pools that it writes and `profile rbd-read-only` on those it reads."""

    writes: frozenset
    reads: frozenset


class PlainObject:
    """A RADOS object that is not part of an image."""

    def __init__(self):
        self.data, self.omap = b"", {}


class Snapshot(Blocks):
    def __init__(self, image, number):
        super().__init__(image.size, image.object_size, image.parent, image.overlap, image.objects)
        self.image, self.id, self.taken = image, number, time.time()
        self.clones = []


class Image(Blocks):
    """An observer's `read` and `write` go straight to the contents, whatever state the cluster is in."""

    def __init__(self, pool, identifier, size, object_size, parent=None):
        super().__init__(size, object_size, parent, size if parent else 0)
        self.pool, self.id = pool, identifier
        self.metadata, self.snapshots = {}, {}
        self.trashed = {}  # snapshots that were removed while they had clones, each with the name that it had
        self._watchers, self._haunted_until = 0, 0

    def watch(self):
        self._watchers += 1

    def unwatch(self, died=False):
        self._watchers -= 1
        if died:
            self._haunted_until = time.monotonic() + WATCH_SECONDS

    def is_watched(self):
        return self._watchers > 0 or time.monotonic() < self._haunted_until

    def all_snapshots(self):
        return sorted([*self.snapshots.values(), *self.trashed], key=lambda snapshot: snapshot.id)


class Pool:
    def __init__(self, name, number):
        self.name, self.id = name, number
        self.images, self.objects = {}, {}
        self.quota = 0  # in bytes, or 0 for none
        self.snapshot_ids = count(4)
        self.has_trash = False  # whether it has the object rbd_trash, which the first removal of an image makes

    def used(self):
        """Return the bytes that count against the quota. An object that snapshots share counts once."""
        versions = {
            id(one): one.length
            for image in self.images.values()
            for blocks in (image, *image.all_snapshots())
            for one in blocks.objects.values()
        }
        return sum(versions.values()) + sum(len(one.data) for one in self.objects.values())

    def is_full(self):
        """A real pool turns full some seconds after the write that fills it. This one does so at once."""
        return self.quota > 0 and self.used() >= self.quota


class Cluster:
    def __init__(self, edge=lambda what: None):
        self.edge = edge
        self.pools, self.users = {}, {}
        self.backlogs = []  # those that have a request held up
        self._up, self._image_ids = True, count(0x10_0000_0001)

    @property
    def up(self):
        return self._up

    @up.setter
    def up(self, value):
        self._up = value
        self.resume()

    def add_pool(self, name):
        self.pools[name] = Pool(name, len(self.pools) + 1)

    def add_user(self, name, writes=(), reads=()):
        self.users[name] = User(frozenset(writes), frozenset(reads))

    def set_quota(self, pool, size):
        self.pools[pool].quota = size
        self.resume()

    def new_image_id(self):
        return f"{next(self._image_ids):x}"

    def resume(self):
        """Carry out the requests that were held up and now need not be."""
        for backlog in list(self.backlogs):
            backlog.retry()

    def reach(self):
        if not self._up:
            raise CephError(errno.ETIMEDOUT)


class Backlog:
    """The requests of a client that never gives up. Each is a callable that raises CephError while it must wait."""

    def __init__(self, cluster):
        self._cluster, self.requests = cluster, []

    def hold(self, request, urgent=False):
        """When Ceph is back, an `urgent` backlog is worked off before the others."""
        if not self.requests:
            backlogs = self._cluster.backlogs
            backlogs.insert(0 if urgent else len(backlogs), self)
        self.requests.append(request)

    def retry(self):
        with suppress(CephError):
            while self.requests:
                self.requests[0]()
                del self.requests[0]
            self.clear()

    def clear(self):
        self.requests.clear()
        if self in self._cluster.backlogs:
            self._cluster.backlogs.remove(self)


class Access:
    """One user's way into one pool, which Ceph calls an I/O context."""

    def __init__(self, cluster, user, pool):
        self.cluster, self.user, self.pool = cluster, user, pool
        self.full_try = False

    def may_write(self, pool):
        return pool.name in self.cluster.users[self.user].writes

    def reading(self):
        self.cluster.reach()
        if not self.may_write(self.pool) and self.pool.name not in self.cluster.users[self.user].reads:
            raise CephError(errno.EPERM)

    def writing(self, grows=False, full_try=False):
        """In a full pool every write waits. With `full_try`, one that `grows` fails and the others go through."""
        self.cluster.reach()
        full = self.pool.is_full()
        if full and not (full_try or self.full_try):
            raise CephError(errno.ETIMEDOUT)
        if not self.may_write(self.pool):
            raise CephError(errno.EPERM)
        if full and grows:
            raise CephError(errno.EDQUOT)

    def announce(self, verb, name):
        """Call `edge`. Anything may happen there, so a caller looks at the cluster only afterwards."""
        self.cluster.edge(f"ceph {verb} {self.pool.name}/{name}")
