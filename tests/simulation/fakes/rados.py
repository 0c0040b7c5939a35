"""Stands in for Ceph's Python binding `rados`. Set `cluster` to the ceph.Cluster that `Rados` connects to."""

import errno
import functools
import json
import struct
import time
from types import SimpleNamespace

from .ceph import Access, CephError, PlainObject

cluster = None


class Error(Exception):
    def __init__(self, message, errno=None):
        super().__init__(message)
        self.errno = errno

    def __str__(self):
        return super().__str__() if self.errno is None else f"[errno {self.errno}] {super().__str__()}"


class OSError(Error):
    pass


class PermissionError(OSError):
    pass


class PermissionDeniedError(OSError):
    pass


class ObjectNotFound(OSError):
    pass


class TimedOut(OSError):
    pass


ERRORS = {
    errno.EPERM: (PermissionError, "RADOS permission error"),
    errno.EACCES: (PermissionDeniedError, "RADOS permission denied"),
    errno.ENOENT: (ObjectNotFound, "RADOS object not found"),
    errno.ETIMEDOUT: (TimedOut, "RADOS timed out"),
}


def _failing_with(message):
    """Make a method raise this binding's errors."""

    def decorate(method):
        @functools.wraps(method)
        def call(*arguments, **options):
            try:
                return method(*arguments, **options)
            except CephError as error:
                kind, summary = ERRORS.get(error.errno, (OSError, None))
                raise kind(f"{summary} ({message})" if summary else message, error.errno) from None

        return call

    return decorate


class _Context:
    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False


class Rados:
    def __init__(self, rados_id=None, conffile=None, conf=None):
        self._user, self._cluster = rados_id, None

    @_failing_with("error connecting to the cluster")
    def connect(self):
        cluster.reach()
        if self._user not in cluster.users:
            raise CephError(errno.EACCES)
        self._cluster = cluster

    def shutdown(self):
        self._cluster = None

    def list_pools(self):
        """A client has its own copy of the map of pools, so this works while the cluster is down."""
        return list(self._cluster.pools)

    def pool_lookup(self, name):
        return self._cluster.pools[name].id if name in self._cluster.pools else None

    @_failing_with("error opening pool")
    def open_ioctx(self, name):
        if name not in self._cluster.pools:
            self._cluster.reach()
            raise CephError(errno.ENOENT)
        return Ioctx(Access(self._cluster, self._user, self._cluster.pools[name]))

    def mon_command(self, command, data):
        """Return a status, an answer and a message. A failure raises nothing."""
        asked = json.loads(command)
        if asked["prefix"] != "osd pool get-quota":
            raise NotImplementedError(asked["prefix"])
        if not self._cluster.up:
            return -errno.ETIMEDOUT, b"", ""
        pool = self._cluster.pools.get(asked["pool"])
        if pool is None:
            return -errno.ENOENT, b"", f"unrecognized pool '{asked['pool']}'"
        answer = {
            "pool_name": pool.name,
            "pool_id": pool.id,
            "quota_max_objects": 0,
            "current_num_objects": len(pool.objects) + sum(len(image.objects) for image in pool.images.values()),
            "quota_max_bytes": pool.quota,
            "current_num_bytes": pool.used(),
        }
        return 0, json.dumps(answer).encode(), ""


class ReadOpCtx(_Context):
    def __init__(self):
        self.steps = []


class WriteOpCtx(_Context):
    """Changes to one object, which take effect together."""

    def __init__(self):
        self.data, self.added, self.removed = None, {}, []

    def write_full(self, data):
        self.data = data


class Ioctx(_Context):
    def __init__(self, access):
        self.access, self._objects = access, access.pool.objects

    def close(self):
        pass

    def get_pool_id(self):
        return self.access.pool.id

    def set_osdmap_full_try(self):
        self.access.full_try = True

    def _find(self, name):
        self.access.reading()
        if name not in self._objects:
            raise CephError(errno.ENOENT)
        return self._objects[name]

    def _image(self, identifier):
        return next((one for one in self.access.pool.images.values() if one.id == identifier), None)

    @_failing_with("error iterating over the objects")
    def list_objects(self):
        """Of RBD's own objects, only those with data."""
        self.access.reading()
        data = [f"rbd_data.{one.id}.{at:016x}" for one in self.access.pool.images.values() for at in one.objects]
        return iter([SimpleNamespace(key=name) for name in (*self._objects, *data)])

    def get_stats(self):
        return {"num_objects": len(list(self.list_objects()))}

    @_failing_with("Failed to stat")
    def stat(self, name):
        return len(self._find(name).data), time.localtime(time.time())

    @_failing_with("Ioctx.read failed")
    def read(self, name, length=8192, offset=0):
        """A length of 0 asks for everything, and then has no room for it."""
        data = self._find(name).data[offset:]
        if data and not length:
            raise CephError(errno.ERANGE)
        return data[:length]

    @_failing_with("Failed to remove")
    def remove_object(self, name):
        self.access.announce("remove object", name)
        self.access.writing(full_try=True)
        if name.startswith("rbd_data.") and (image := self._image(name.split(".")[1])):
            if image.objects.pop(int(name.rpartition(".")[2], 16), None) is None:
                raise CephError(errno.ENOENT)
        else:
            self._find(name)
            del self._objects[name]
        self.access.cluster.resume()
        return True

    def get_omap_vals(self, operation, after, prefix, limit):
        """The iterator has its entries only once the operation has been carried out. An empty value is None."""
        found = []

        def step(target):
            keys = sorted(key for key in target.omap if key > after and key.startswith(prefix))
            found.extend((key, target.omap[key] or None) for key in keys[:limit])

        operation.steps.append(step)
        return iter(found), 0

    @_failing_with("Failed to operate read op")
    def operate_read_op(self, operation, name):
        target = self._find(name)
        for step in operation.steps:
            step(target)

    def set_omap(self, operation, keys, values):
        operation.added.update(zip(keys, values, strict=True))

    def remove_omap_keys(self, operation, keys):
        operation.removed += keys

    @_failing_with("Failed to operate write op")
    def operate_write_op(self, operation, name):
        self.access.announce("write object", name)
        target, creates = self._objects.get(name), operation.data is not None or bool(operation.added)
        is_trash = name == "rbd_trash" and self.access.pool.has_trash
        self.access.writing(
            grows=creates and not is_trash if target is None else len(operation.data or b"") > len(target.data)
        )
        if name == "rbd_trash":
            self.access.pool.has_trash = True
            return
        if target is None:
            if not creates:
                raise CephError(errno.ENOENT)
            target = self._objects[name] = PlainObject()
        if operation.data is not None:
            target.data = bytes(operation.data)
        target.omap.update(operation.added)
        for key in operation.removed:
            target.omap.pop(key, None)

    @_failing_with("Ioctx.execute failed")
    def execute(self, name, kind, method, data, length=8192):
        """The answer to `children_list` is a set of `ChildImageSpec`, from cls_rbd_types.h."""
        if (kind, method, data) == ("rbd", "set_size", bytes(8)):
            self.access.announce("set the size of", name)
            self.access.writing(full_try=True)
            self._image(name.partition(".")[2]).resize(0)
            return 0, b""
        if (kind, method) != ("rbd", "children_list"):
            raise NotImplementedError(f"{kind}.{method}")
        self.access.reading()
        (wanted,) = struct.unpack("<Q", data)
        clones = sorted(
            (clone.pool.id, clone.id.encode())
            for image in self.access.pool.images.values()
            if name == f"rbd_header.{image.id}"
            for snapshot in image.all_snapshots()
            if snapshot.id == wanted
            for clone in snapshot.clones
        )
        if not clones:
            raise CephError(errno.ENOENT)
        answer = struct.pack("<I", len(clones))
        for pool_id, image_id in clones:
            body = struct.pack("<qI", pool_id, len(image_id)) + image_id + struct.pack("<I", 0)  # with no namespace
            answer += struct.pack("<BBI", 2, 1, len(body)) + body
        return len(answer), answer
