"""What is asked of a system's files, whether they are in an image or on a running member."""

from typing import Protocol


class Tree(Protocol):
    """A system's files, by the absolute paths that it sees when booted."""

    def read(self, path: str) -> bytes:
        """Raises BoltedError for a file that is missing or over the limit."""

    def list(self, path: str) -> list[str]:
        """Empty for a directory that is missing."""
