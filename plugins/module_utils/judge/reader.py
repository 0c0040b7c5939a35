"""Bounds-checked reading of what a node sent."""

from typing import Literal


class BadEvidence(Exception):
    """The evidence is malformed, or does not show what the policy asks for."""


class Reader:
    def __init__(self, data: bytes, what: str, order: Literal["big", "little"] = "big") -> None:
        self._data, self._what, self._order = data, what, order
        self.position = 0

    def take(self, count: int) -> bytes:
        if count > len(self._data) - self.position:
            raise BadEvidence(f"{self._what} is cut short at byte {self.position}")
        self.position += count
        return self._data[self.position - count : self.position]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), self._order)

    def sized(self, size: int = 2) -> bytes:
        return self.take(self.number(size))

    def expect(self, size: int, value: int, meaning: str) -> None:
        if self.number(size) != value:
            raise BadEvidence(f"{self._what} is not {meaning}")

    def finish(self) -> None:
        if self.position != len(self._data):
            raise BadEvidence(f"{self._what} has bytes after its end")
