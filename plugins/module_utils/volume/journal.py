"""dm-integrity's journal: a ring of sections, each a page of entries and then a page of data for each entry.

Every sector ends in a stamp of the lap that wrote it, counted modulo 4. The entry keeps the bytes that those displace.
"""

import struct
from collections.abc import Iterator

from .storage import MAX_READ, PAGE, SECTOR, Storage, damaged

ENTRY = struct.Struct("<Q64s32s")  # the sector that it is for, the displaced bytes, the tag
ENTRIES = [sector + slot * ENTRY.size for slot in range(4) for sector in range(0, PAGE, SECTOR)]
SECTION = PAGE * (1 + len(ENTRIES))
MAX_SECTIONS = (64 << 20) // SECTION  # as many as the kernel makes
STAMP = 8
LAPS = {0x1111111111111111 * (lap + 1): lap for lap in range(4)}
UNUSED = 0xFFFFFFFF  # in the high half of an entry's sector


def _laps(index: int, section: bytes) -> set[int]:
    stamps = enumerate(struct.iter_unpack(f"<{SECTOR - STAMP}xQ", section))
    found = {stamp ^ (index << 32) ^ sector for sector, (stamp,) in stamps}
    if not found <= LAPS.keys():
        raise damaged(f"section {index} of its journal has an unknown commit id")
    return {LAPS[stamp] for stamp in found}


def _committed(laps: list[set[int]]) -> Iterator[int]:
    """The sections that the kernel would replay, oldest first, given the laps that each has sectors from."""
    used = set().union(*laps)
    if len(used) == len(LAPS):
        raise damaged("its journal has no newest section")
    newest = (min({0, 1, 2} - used) - 1) % 4 if 3 in used else max(used)
    last = max(index for index, found in enumerate(laps) if newest in found)
    for index in (*range(last + 1, len(laps)), *range(last + 1)):
        if laps[index] != {newest if index <= last else (newest - 1) % 4}:
            return  # Its writing was cut short, or the journal had been replayed and was being erased.
        yield index


def _page(section: bytes, slot: int) -> tuple[bytes, bytes]:
    _, displaced, tag = ENTRY.unpack_from(section, ENTRIES[slot])
    data = bytearray(section[(slot + 1) * PAGE : (slot + 2) * PAGE])
    for index, end in enumerate(range(SECTOR, PAGE + 1, SECTOR)):
        data[end - STAMP : end] = displaced[index * STAMP : (index + 1) * STAMP]
    return bytes(data), tag


def empty_section(index: int) -> bytes:
    """A section with no entry in use, from the first lap, as the kernel formats it."""
    section = bytearray(SECTION)
    for at in ENTRIES:
        ENTRY.pack_into(section, at, UNUSED << 32, b"", b"")
    for sector in range(SECTION // SECTOR):
        struct.pack_into("<Q", section, (sector + 1) * SECTOR - STAMP, min(LAPS) ^ (index << 32) ^ sector)
    return bytes(section)


class Journal:
    """The pages that are newer here than in their own places. It holds up to 64 MiB."""

    def __init__(self, storage: Storage, start: int, count: int) -> None:
        self.count = count
        sections: list[bytes] = []
        while batch := min(count - len(sections), MAX_READ // SECTION):
            data = storage.read(start + len(sections) * SECTION, batch * SECTION)
            sections += (data[at : at + SECTION] for at in range(0, len(data), SECTION))
        self._entries: list[tuple[int, bytes, int]] = []
        for index in _committed([_laps(*one) for one in enumerate(sections)]):
            for slot, at in enumerate(ENTRIES):
                sector = ENTRY.unpack_from(sections[index], at)[0]
                if sector >> 32 == UNUSED:
                    continue
                page, rest = divmod(sector * SECTOR, PAGE)
                if rest:
                    raise damaged(f"section {index} of its journal has an entry that is not aligned")
                self._entries.append((page, sections[index], slot))
        self._newest = {page: (section, slot) for page, section, slot in self._entries}

    def __contains__(self, page: int) -> bool:
        return page in self._newest

    def page(self, page: int) -> tuple[bytes, bytes]:
        """Its data and its tag."""
        return _page(*self._newest[page])

    def entries(self) -> Iterator[tuple[int, bytes, bytes]]:
        """Each one's page number, data and tag, though a later one may replace it."""
        for page, section, slot in self._entries:
            yield page, *_page(section, slot)
