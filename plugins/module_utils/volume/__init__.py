"""Reads a member's encrypted disk, or changes its key, with no kernel's help. docs/formats.md has the layout."""

from collections.abc import Callable, Iterator

from . import header, thin
from .crypt import Crypt
from .integrity import Integrity
from .rekey import key_of, rekeyed
from .storage import Storage

__all__ = ["key_of", "rekeyed", "written"]


def written(read: Callable[[int, int], bytes], key: bytes, block: int) -> Iterator[tuple[int, bytes]]:
    """Yield the byte offset and the plaintext of each block that the member wrote. The rest of its disk is the image.

    `read(offset, length)` gets at most 4 MiB of the raw volume, and `block` is the pool's block size in sectors.
    Blocks come in the order that is quickest to read, not by offset, and may reach past the disk's end.
    Each is authentic, but a BoltedError can follow any of them: keep nothing until the last has come.
    """
    storage = Storage(read)
    header.check(storage, key)
    yield from thin.blocks(Crypt(Integrity(storage, header.SIZE), key), block)
