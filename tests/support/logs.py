"""Event logs, written by the TCG's specification and with none of the product's code."""

import hashlib
import struct
from typing import NamedTuple

NUMBERS = {"sha1": 0x4, "sha256": 0xB, "sha384": 0xC}
NO_ACTION, SEPARATOR, VERSION = 3, 4, 8
VARIABLE, APPLICATION, DRIVER, HCRTM = 0x80000001, 0x80000003, 0x80000004, 0x80000010


def header(*sizes):
    """Each size is an algorithm's number, and the length of its digests."""
    sizes = sizes or [(0xB, 32)]
    data = b"Spec ID Event03\0" + struct.pack("<IBBBBI", 0, 0, 2, 0, 2, len(sizes))
    data += b"".join(struct.pack("<HH", *one) for one in sizes) + b"\0"
    return struct.pack("<II20sI", 0, NO_ACTION, b"", len(data)) + data


def raw_event(pcr, kind, digests, data=b""):
    listed = b"".join(struct.pack("<H", bank) + digest for bank, digest in digests)
    return struct.pack("<III", pcr, kind, len(digests)) + listed + struct.pack("<I", len(data)) + data


def event(pcr, kind, data, measured=None, banks=("sha256",)):
    """Its digests are of its data, unless something else was measured."""
    return raw_event(pcr, kind, [(NUMBERS[bank], hashlib.new(bank, measured or data).digest()) for bank in banks], data)


def variable(name, value):
    return bytes(16) + struct.pack("<QQ", len(name), len(value)) + name.encode("utf-16-le") + value


def image(*hops, root=0, file=""):
    """The data of an image's event. Each hop is a PCI device and function."""
    path = struct.pack("<BBHII", 2, 1, 12, 0x0A0341D0, root)
    path += b"".join(struct.pack("<BBHBB", 1, 1, 6, function, device) for device, function in hops)
    if file:
        path += struct.pack("<BBH", 4, 4, 6 + 2 * len(file)) + (file + "\0").encode("utf-16-le")
    return bytes(24) + struct.pack("<Q", len(path) + 4) + path + b"\x7f\xff\4\0"


class Logged(NamedTuple):
    """An event with its SHA-256 digest alone."""

    pcr: int
    kind: int
    digest: bytes
    data: bytes


def logged(pcr, kind, data, measured=None):
    return Logged(pcr, kind, hashlib.sha256(measured or data).digest(), data)


def read(log):
    """Return the events after the header."""
    (size,), (count,) = struct.unpack_from("<I", log, 28), struct.unpack_from("<I", log, 56)
    sizes, at, events = dict(struct.iter_unpack("<HH", log[60 : 60 + 4 * count])), 32 + size, []
    while at < len(log):
        (pcr, kind, count), digests = struct.unpack_from("<III", log, at), {}
        at += 12
        for _ in range(count):
            (bank,) = struct.unpack_from("<H", log, at)
            digests[bank] = log[at + 2 : (at := at + 2 + sizes[bank])]
        (size,) = struct.unpack_from("<I", log, at)
        events.append(Logged(pcr, kind, digests[NUMBERS["sha256"]], log[at + 4 : (at := at + 4 + size)]))
    return events


def write(events):
    return header() + b"".join(raw_event(pcr, kind, [(0xB, digest)], data) for pcr, kind, digest, data in events)
