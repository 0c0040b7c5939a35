"""Reads UEFI's boot entries from their events in PCR 1, and tells an honest change in them from a planted one.

Boards add, drop and rename entries as disks are written and erased. What an entry starts in this boot is judged in
PCR 4. The rules here are for a reset that no gate follows, which must still lead to LinuxBoot and its scrub.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass

from ..errors import printable
from . import device_path
from .eventlog import Event
from .reader import BadEvidence, Reader

ACTIVE = 1
PROGRAMS = (device_path.FILE, device_path.FIRMWARE_FILE, device_path.VENDOR_MEDIA, device_path.URL)


@dataclass(frozen=True)
class Entry:
    name: str
    target: bytes  # its paths, and the options for what it starts
    nodes: device_path.Nodes
    is_active: bool

    @property
    def names_program(self) -> bool:
        """An entry that does not names only a device, and starts whatever that offers."""
        return any(kind in PROGRAMS and data for kind, data in self.nodes)

    @property
    def is_network(self) -> bool:
        """Dell's entries for the network are one node of its own."""
        kinds = [kind for kind, _ in self.nodes]
        return not self.names_program and (device_path.MAC in kinds or kinds == [device_path.VENDOR])


def variable(event: Event) -> tuple[str, bytes] | None:
    """Return a variable's name and value, if the digest covers the value. On many boards it covers no more."""
    with suppress(BadEvidence):
        reader = Reader(event.data, "a variable", "little")
        reader.take(16)  # its vendor
        letters, size = reader.number(8), reader.number(8)
        name, value = reader.take(2 * letters).decode("utf-16-le", "replace"), reader.take(size)
        if event.digests.get("sha256") in (hashlib.sha256(event.data).digest(), hashlib.sha256(value).digest()):
            return name, value
    return None


def _entry(event: Event) -> Entry | None:
    if not ((found := variable(event)) and found[0].startswith("Boot")):
        return None
    with suppress(BadEvidence):
        reader, name = Reader(found[1], "a boot entry", "little"), bytearray()
        attributes, size = reader.number(4), reader.number(2)
        while (letter := reader.take(2)) != bytes(2):
            name += letter
        target, paths = found[1][reader.position :], reader.take(size)
        if paths.endswith(b"\x7f\xff\4\0") and (nodes := device_path.parse(paths)):
            return Entry(name.decode("utf-16-le", "replace"), target, nodes, bool(attributes & ACTIVE))
    return None


def listed_at(events: list[Event], start: int) -> list[Entry] | None:
    """If this event is the boot order, return the entries that are logged after it."""
    name, order = variable(events[start]) or ("", b"")
    if name != "BootOrder" or len(order) % 2 or (order and order.isascii() and order.decode().isprintable()):
        return None
    entries: list[Entry] = []
    for at in range(start + 1, min(len(events), start + 1 + len(order) // 2)):
        if not (entry := _entry(events[at])):
            break
        entries.append(entry)
    return entries


def objection(old: list[Entry], new: list[Entry]) -> str:
    """Return why a node's entries are no honest change from its baseline's, or an empty string."""
    known = {entry.target for entry in old}
    old, new = ([entry for entry in one if entry.is_active] for one in (old, new))
    for entry in new:
        if entry.target not in known and entry.names_program:
            return f'the boot entry "{printable(entry.name, 80)}" is new, and names a program'
    leading = next((at for at, entry in enumerate(old) if not entry.is_network), len(old))
    first = {entry.target for entry in new[:leading]}
    for entry in old[:leading]:
        if entry.target not in first:
            return f'the network boot entry "{printable(entry.name, 80)}" is gone, changed, or no longer leads'
    return ""
