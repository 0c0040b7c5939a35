"""What Bolted asks of a filesystem in an image. Tools are given inode numbers, never a name that the image chose."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol


class Entry(NamedTuple):
    parent: int
    name: bytes
    inode: int
    mode: int
    size: int


class Filesystem(Protocol):
    root: int  # an inode
    size: int  # in bytes

    def entries(self, directories: Collection[int]) -> Iterator[Entry]:
        """All but "." and ".."."""

    def read(self, entry: Entry) -> bytes: ...

    def target(self, link: Entry) -> bytes: ...

    def digests(self, entries: Collection[Entry]) -> dict[int, str]:
        """Each one's SHA-256, by inode."""

    def settle(self) -> None:
        """Bring a copy of a mounted filesystem up to date with its journal, or refuse it."""

    def erase(self, emptied: Collection[Entry], removed: Collection[Entry]) -> None:
        """Overwrite these files' data in the image. Those that cannot be removed are left empty."""
