"""An encrypted disk in a member's record."""

import secrets
from dataclasses import dataclass, field
from typing import Any

LAST_STAMP = (1 << 63) - 1
STAMPS_IN_A_BOOT = 1 << 32


def _any_stamp() -> list[list[int]]:
    return [[0, LAST_STAMP]]


@dataclass
class Volume:
    """The disk carries a stamp, which rises at each boot and whenever a controller looks. A rollback shows by it."""

    size: int  # of the sparse volume in Ceph, which never changes
    key: str | None = field(repr=False)  # None if the node makes one at each boot
    formatted: bool = False  # once set, no payload lets a node format it
    boots: int = 0
    stamps: list[list[int]] = field(default_factory=_any_stamp)  # the ranges that its stamp may be in, in order
    earlier_keys: list[str] = field(default_factory=list, repr=False)  # which its older snapshots are under

    @property
    def room(self) -> int:
        """The largest disk that the volume holds, beside the layers' own records."""
        return self.size * 7 // 8

    @property
    def block(self) -> int:
        """The thin pool's block size in sectors. It is so large that the pool's records always fit in a GiB."""
        return 128 * -(-self.size // (1 << 40))

    @property
    def first_stamp(self) -> int:
        """The least stamp that its latest boot leaves."""
        return self.boots * STAMPS_IN_A_BOOT

    @property
    def _is_restored(self) -> bool:
        return self.stamps[-1][1] != LAST_STAMP

    @property
    def keys(self) -> list[bytes]:
        """Its own, and then the earlier ones."""
        return [bytes.fromhex(key) for key in (self.key, *self.earlier_keys) if key]

    def change_key(self) -> None:
        """This comes with a restore, which brings the snapshot under the new key."""
        if self.key:
            self.key, self.earlier_keys = secrets.token_hex(len(self.key) // 2), [*self.earlier_keys, self.key]

    def begin_above(self, stamp: int) -> None:
        """Keep a new disk's stamps above the last that is remembered of a deleted disk of its name."""
        self.boots = -(-(stamp + 1) // STAMPS_IN_A_BOOT) if stamp else 0

    def begin_boot(self) -> None:
        self.boots += 1
        if self._is_restored:
            self.stamps = [*self.stamps, [self.first_stamp, LAST_STAMP]]

    def end_boot(self) -> None:
        self.formatted, self.stamps = True, [[self.first_stamp, LAST_STAMP]]

    def note_stamp(self, stamp: int) -> None:
        """Note a stamp that the disk has had. One from before its latest boot or a restore says nothing."""
        if stamp >= max(self.first_stamp, self.stamps[-1][0], 1) and not self._is_restored:
            self.boots, self.stamps = stamp // STAMPS_IN_A_BOOT, [[stamp, LAST_STAMP]]

    def stamps_until(self, last: int | None = None) -> list[list[int]]:
        """Return the stamps that a snapshot can have, if it is taken before `last` is passed, or the next boot."""
        last = self.first_stamp + STAMPS_IN_A_BOOT - 1 if last is None else last
        return [[least, min(most, last)] for least, most in self.stamps]

    def noted(self, last_stamp: int | None) -> dict[str, Any]:
        """Return what a snapshot needs of this record."""
        return {"formatted": self.formatted, "stamps": self.stamps_until(last_stamp)}

    def go_back(self, noted: dict[str, Any] | None) -> None:
        """Expect the volume to be as it was at a snapshot."""
        if noted:  # Format 1 has neither key, and its disks were never stamped.
            self.formatted, self.stamps = noted.get("formatted", True), noted.get("stamps", [[0, 0]])
        else:
            self.accept_any_stamp()

    def accept_any_stamp(self) -> None:
        self.boots, self.stamps = self.boots + 1, _any_stamp()
