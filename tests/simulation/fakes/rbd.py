"""Stands in for Ceph's Python binding `rbd`, on images that have layering alone and clone format 2."""

import errno
import functools
import uuid
from datetime import UTC, datetime

from . import ceph
from .ceph import CephError

RBD_FEATURE_LAYERING = 1
RBD_SNAP_NAMESPACE_TYPE_USER = 0
RBD_SNAP_NAMESPACE_TYPE_TRASH = 2
DEFAULT_ORDER = 22


class Error(Exception):
    pass


class OSError(Error):
    def __init__(self, message, errno=None):
        super().__init__(message)
        self.errno = errno

    def __str__(self):
        return super().__str__() if self.errno is None else f"[errno {self.errno}] {super().__str__()}"


class PermissionError(OSError):
    pass


class ImageNotFound(OSError):
    pass


class ImageExists(OSError):
    pass


class ImageBusy(OSError):
    pass


class ImageHasSnapshots(OSError):
    pass


class InvalidArgument(OSError):
    pass


class ReadOnlyImage(OSError):
    pass


class Timeout(OSError):
    pass


class IncompleteWriteError(OSError):
    pass


class DiskQuotaExceeded(OSError):
    pass


ERRORS = {
    errno.EPERM: (PermissionError, "RBD permission error"),
    errno.ENOENT: (ImageNotFound, "RBD image not found"),
    errno.EEXIST: (ImageExists, "RBD image already exists"),
    errno.EBUSY: (ImageBusy, "RBD image is busy"),
    errno.ENOTEMPTY: (ImageHasSnapshots, "RBD image has snapshots"),
    errno.EINVAL: (InvalidArgument, "RBD invalid argument"),
    errno.EROFS: (ReadOnlyImage, "RBD read-only image"),
    errno.ETIMEDOUT: (Timeout, "RBD operation timeout"),
    errno.EDQUOT: (DiskQuotaExceeded, "RBD disk quota exceeded"),
}


def _failing_with(message):
    """Make a method raise this binding's errors."""

    def decorate(method):
        @functools.wraps(method)
        def call(*arguments, **options):
            try:
                return method(*arguments, **options)
            except CephError as error:
                kind, summary = ERRORS[error.errno]
                raise kind(f"{summary} ({message})", error.errno) from None

        return call

    return decorate


def _find(named, name):
    if name not in named:
        raise CephError(errno.ENOENT)
    return named[name]


def _refuse_if_taken(named, name):
    if name in named:
        raise CephError(errno.EEXIST)


class RBD:
    @_failing_with("error listing images")
    def list(self, ioctx):
        ioctx.access.reading()
        return sorted(ioctx.access.pool.images)

    def list2(self, ioctx):
        return iter([{"id": ioctx.access.pool.images[name].id, "name": name} for name in self.list(ioctx)])

    @_failing_with("error creating image")
    def create(self, ioctx, name, size, order=None, old_format=False, features=None):
        ioctx.access.announce("create", name)
        self._add(ioctx.access, name, size, 1 << (order or DEFAULT_ORDER))

    @_failing_with("error creating clone")
    def clone(self, parent_ioctx, parent_name, snapshot_name, ioctx, name, features=None):
        ioctx.access.announce("clone", name)
        parent_ioctx.access.reading()
        snapshot = _find(_find(parent_ioctx.access.pool.images, parent_name).snapshots, snapshot_name)
        clone = self._add(ioctx.access, name, snapshot.size, snapshot.object_size, snapshot)
        clone.metadata.update(snapshot.image.metadata)
        snapshot.clones.append(clone)

    def _add(self, access, name, size, object_size, parent=None):
        access.reading()
        _refuse_if_taken(access.pool.images, name)
        access.writing(grows=True)
        access.pool.images[name] = ceph.Image(access.pool, access.cluster.new_image_id(), size, object_size, parent)
        return access.pool.images[name]

    @_failing_with("error renaming image")
    def rename(self, ioctx, source, destination):
        access, images = ioctx.access, ioctx.access.pool.images
        access.announce("rename", source)
        access.reading()
        _find(images, source)
        _refuse_if_taken(images, destination)
        access.writing(grows=True)
        images[destination] = images.pop(source)

    @_failing_with("error removing image")
    def remove(self, ioctx, name):
        access = ioctx.access
        access.announce("remove", name)
        access.reading()
        image = _find(access.pool.images, name)
        access.writing(full_try=True)
        if image.snapshots:
            raise CephError(errno.ENOTEMPTY)
        if image.is_watched():
            raise CephError(errno.EBUSY)
        if any(snapshot.clones for snapshot in image.trashed):
            raise CephError(errno.ENOTEMPTY)
        if not access.pool.has_trash and access.pool.is_full():
            raise CephError(errno.ENOENT)  # The image goes by way of the trash, and there is no room to make that.
        access.pool.has_trash = True
        del access.pool.images[name]
        if parent := image.parent:
            parent.clones.remove(image)
            # A trashed snapshot goes with its last clone, if whoever removes that may write the parent's pool.
            if not parent.clones and access.may_write(parent.image.pool):
                parent.image.trashed.pop(parent, None)
        access.cluster.resume()


class Image:
    """An open image. Unless it is `read_only` it holds a watch, which keeps the image from being removed."""

    @_failing_with("error opening image")
    def __init__(self, ioctx, name, snapshot=None, read_only=False):
        self._access, self._name = ioctx.access, name
        self._access.reading()
        self._image = _find(self._access.pool.images, name)
        self._blocks = self._image if snapshot is None else _find(self._image.snapshots, snapshot)
        self._read_only, self._watching = read_only or snapshot is not None, not read_only
        if self._watching:
            self._access.writing()
            self._image.watch()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()
        return False

    def close(self):
        if self._watching:
            self._watching = False
            self._image.unwatch()

    def _change(self, verb, grows=False):
        if self._read_only:
            raise CephError(errno.EROFS)
        self._access.announce(verb, self._name)
        self._access.writing(grows)

    def id(self):
        return self._image.id

    def block_name_prefix(self):
        return f"rbd_data.{self.id()}"

    def data_pool_id(self):
        return self._image.pool.id

    def stat(self):
        return {"num_objs": -(-self.size() // self._image.object_size)}

    def watchers_list(self):
        """Only whether there is any."""
        return iter([{}] * self._image.is_watched())

    def size(self):
        return self._blocks.size

    @_failing_with("error reading")
    def read(self, offset, length):
        if length and offset >= self.size():
            raise CephError(errno.EINVAL)
        self._access.reading()
        return self._blocks.read(offset, length)

    @_failing_with("error writing")
    def write(self, data, offset):
        if offset >= self.size():
            raise CephError(errno.EINVAL)
        self._change("write")
        objects = self._image.objects
        for number, after in self._image.after_write(offset, data[: self.size() - offset]).items():
            self._access.writing(grows=number not in objects or after.length > objects[number].length)
            objects[number] = after
        if offset + len(data) > self.size():
            raise IncompleteWriteError(f"Wrote only {self.size() - offset} out of {len(data)} bytes")
        return len(data)

    @_failing_with("error resizing image")
    def resize(self, size):
        self._change("resize")
        self._image.resize(size)

    @_failing_with("error generating diff")
    def diff_iterate(self, offset, length, from_snapshot, callback, include_parent=True):
        """Report each object from its start to its last written byte, as Ceph does with no object map."""
        if (offset, length, from_snapshot) != (0, self.size(), None):
            raise NotImplementedError("a diff of less than the whole image")
        self._access.reading()
        for number in self._blocks.written() if include_parent else sorted(self._blocks.objects):
            callback(number * self._blocks.object_size, self._blocks.visible(number).length, True)

    @_failing_with("error getting metadata")
    def metadata_get(self, key):
        self._access.reading()
        if key not in self._image.metadata:
            raise KeyError(f"no metadata {key} for image {self._name}")
        return self._image.metadata[key]

    @_failing_with("error setting metadata")
    def metadata_set(self, key, value):
        self._change("set metadata of")
        self._image.metadata[key] = value

    def list_snaps(self):
        found = [
            {"id": one.id, "size": one.size, "name": name, "namespace": RBD_SNAP_NAMESPACE_TYPE_USER}
            for name, one in self._image.snapshots.items()
        ]
        for one, name in self._image.trashed.items():
            entry = {"id": one.id, "size": one.size, "name": str(uuid.UUID(int=one.id))}
            found.append({**entry, "namespace": RBD_SNAP_NAMESPACE_TYPE_TRASH, "trash": {"original_name": name}})
        return iter(sorted(found, key=lambda entry: entry["id"]))

    @_failing_with("error getting snapshot timestamp")
    def get_snap_timestamp(self, number):
        """The time is UTC, in whole seconds, and has no zone."""
        snapshot = _find({one.id: one for one in self._image.all_snapshots()}, number)
        return datetime.fromtimestamp(int(snapshot.taken), UTC).replace(tzinfo=None)

    @_failing_with("error creating snapshot")
    def create_snap(self, name):
        self._change(f"take snapshot {name} of")
        _refuse_if_taken(self._image.snapshots, name)
        self._image.snapshots[name] = ceph.Snapshot(self._image, next(self._access.pool.snapshot_ids))

    @_failing_with("error removing snapshot")
    def remove_snap(self, name):
        """A snapshot that has clones only loses its name."""
        self._change(f"remove snapshot {name} of")
        snapshot = _find(self._image.snapshots, name)
        del self._image.snapshots[name]
        if snapshot.clones:
            self._image.trashed[snapshot] = name
        self._access.cluster.resume()

    @_failing_with("error rolling back to snapshot")
    def rollback_to_snap(self, name):
        """The size goes back first, and then each object in turn. Nothing marks an image that is half done."""
        image = self._image
        self._change(f"roll back to {name}")
        snapshot = _find(image.snapshots, name)
        image.resize(snapshot.size)
        for number in sorted({*image.objects, *snapshot.objects}):
            if image.objects.get(number) is not snapshot.objects.get(number):
                self._change(f"roll back object {number} of")
                if number in snapshot.objects:
                    image.objects[number] = snapshot.objects[number]
                else:
                    image.objects.pop(number, None)
