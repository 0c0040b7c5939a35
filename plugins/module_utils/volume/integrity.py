"""dm-integrity, which keeps a tag for each page: a superblock, a journal, then areas that each begin with their tags.

Nothing here is authenticated. A lie can only produce a page that fails its tag, or one that the member once wrote.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import groupby

from .journal import MAX_SECTIONS, SECTION, Journal
from .storage import MAX_READ, PAGE, SECTOR, Storage, damaged

SUPERBLOCK = struct.Struct("<8sBBHIQIB")
VERSIONS = range(1, 6)
HARMLESS_FLAGS = 0x08 | 0x10  # fix_padding and fix_hmac, which change nothing in this layout
MAX_VOLUME = 256 << 40  # that of the largest disk
TAG = 32
AREA_PAGES = 4096
AREA_TAGS = AREA_PAGES * TAG
AREA = AREA_TAGS + AREA_PAGES * PAGE


class Integrity:
    def __init__(self, storage: Storage, start: int) -> None:
        fields = SUPERBLOCK.unpack_from(storage.read(start, PAGE))
        magic, version, log2_area, tag, sections, sectors, flags, log2_page = fields
        shape = (magic, SECTOR << log2_area, tag, SECTOR << log2_page, flags & ~HARMLESS_FLAGS)
        if (
            shape != (b"integrt\0", AREA_PAGES * PAGE, TAG, PAGE, 0)
            or version not in VERSIONS
            or not 0 < sections <= MAX_SECTIONS
            or sectors * SECTOR > MAX_VOLUME
        ):
            raise damaged("its dm-integrity superblock is not one that a member makes")
        self.size: int = sectors * SECTOR // PAGE
        self._storage = storage
        self.journal = Journal(storage, start + PAGE, sections)
        self.areas: int = start + PAGE + sections * SECTION
        self._tags = (-1, b"")

    def pages(self, numbers: Iterable[int]) -> Iterator[tuple[int, bytes, bytes]]:
        """Each page's number, data and tag. Neighbours share a read, so ask in rising order."""
        for _, group in groupby(numbers, lambda number: number // (MAX_READ // PAGE)):
            near = list(group)
            if max(near) >= self.size:
                raise damaged("it refers to a place beyond its own end")
            if stored := [number for number in near if number not in self.journal]:
                first = min(stored)
                data, tags = self._run(first, max(stored) - first + 1)
            for number in near:
                if number in self.journal:
                    yield number, *self.journal.page(number)
                else:
                    at = number - first
                    yield number, data[at * PAGE : (at + 1) * PAGE], tags[at * TAG : (at + 1) * TAG]

    def _run(self, first: int, count: int) -> tuple[bytes, bytes]:
        area, at = divmod(first, AREA_PAGES)
        start = self.areas + area * AREA
        if self._tags[0] != area:
            self._tags = area, self._storage.read(start, AREA_TAGS)
        return self._storage.read(start + AREA_TAGS + at * PAGE, count * PAGE), self._tags[1][at * TAG :]
