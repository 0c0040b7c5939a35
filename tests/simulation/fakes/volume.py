"""The package `volume`, for the simulated members' disks. A record names its key, in place of being encrypted."""

from support.node import sha256

from . import filesystem


def name_of(key):
    return sha256(key.hex().encode()).hex()[:16]


def _records(read):
    return {at: filesystem.decode(read(at, filesystem.SECTOR)) for at in (filesystem.JOURNAL, filesystem.PLACE)}


def key_of(read, keys):
    return next((key for key in keys if name_of(key) == _records(read)[filesystem.JOURNAL].key), None)


def rekeyed(read, extents, old, new):
    for at, record in _records(read).items():
        if record.key == name_of(old):
            yield at, record._replace(key=name_of(new)).encode()
