"""One share in an enclave's record."""

from dataclasses import dataclass, field


@dataclass
class Share:
    number: int
    protocol: str
    size: int  # that the tenant asked for
    key: str | None = field(repr=False)  # if it is encrypted
    made_size: int = 0  # the size that it has in Ceph; once set, nothing may make or format it anew
    served: bool = False
    checksummed: bool = False  # it is encrypted, and is known to be btrfs
    restoring: str = ""  # the snapshot that it is being put back to
    deleting: bool = False

    def begin_restore(self, snapshot: str) -> None:
        self.restoring = snapshot

    def end_restore(self) -> None:
        """The snapshot may be from before the share was converted."""
        self.restoring, self.checksummed = "", False
