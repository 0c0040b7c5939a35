"""Puts a volume under another key, page by page and in the same places."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from . import header, journal, luks
from .crypt import Crypt, Keys
from .integrity import AREA, AREA_PAGES, AREA_TAGS, TAG, Integrity
from .storage import MAX_READ, PAGE, Storage

Writes = Iterator[tuple[int, bytes]]


def key_of(read: Callable[[int, int], bytes], keys: Iterable[bytes]) -> bytes | None:
    """Return the key that a volume's seal names, if it is one of these."""
    found = read(header.SEAL_AT, 32)
    return next((key for key in keys if header.seal(key, b"")[:32] == found), None)


def rekeyed(read: Callable[[int, int], bytes], extents: Iterable[Sequence[int]], old: bytes, new: bytes) -> Writes:
    """Yield what to write, and where, over a copy of the volume. `extents` are the parts that are not holes.

    A page that fails its tag is left as it is, and so fails under the new key too.
    """
    storage = Storage(read)
    header.check(storage, old)
    integrity, keys = Integrity(storage, header.SIZE), (Keys(old), Keys(new))
    Crypt(integrity, old)  # which checks the journal
    journalled = {page for page, _, _ in integrity.journal.entries()}
    areas = {page // AREA_PAGES for page in journalled}
    for start, length in extents:
        first, last = ((place - integrity.areas) // AREA for place in (start, start + length - 1))
        areas.update(range(max(first, 0), min(last, (integrity.size - 1) // AREA_PAGES) + 1))
    for area in sorted(areas):
        yield from _area(storage, integrity, area, journalled, *keys)
    for index in range(integrity.journal.count):
        yield header.SIZE + PAGE + index * journal.SECTION, journal.empty_section(index)
    fresh = luks.with_key(storage.read(0, header.SEAL_AT), new)
    yield 0, fresh + header.seal(new, fresh).ljust(PAGE, b"\0")


def _area(storage: Storage, integrity: Integrity, area: int, journalled: set[int], old: Keys, new: Keys) -> Writes:
    start, first = integrity.areas + area * AREA, area * AREA_PAGES
    tags = bytearray(storage.read(start, AREA_TAGS))
    used = [first + at for at in range(AREA_PAGES) if any(tags[at * TAG : (at + 1) * TAG]) or first + at in journalled]
    sealed = {}
    for page, data, tag in integrity.pages(page for page in used if page < integrity.size):
        if (plain := old.opened(page, data, tag)) is not None:
            at = page - first
            sealed[at], tags[at * TAG : (at + 1) * TAG] = new.sealed(page, plain)
    for _, run in groupby(enumerate(sealed), lambda pair: (pair[1] - pair[0], pair[1] // (MAX_READ // PAGE))):
        places = [at for _, at in run]
        yield start + AREA_TAGS + places[0] * PAGE, b"".join(sealed[at] for at in places)
    if sealed:
        yield start, bytes(tags)
