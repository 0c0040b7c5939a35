"""The warden's calls about members' disks and their snapshots."""

# mypy: warn-return-any=false

import base64

from .answers import Extents
from .caller import Caller


class DiskCalls(Caller):
    def disks(self, fingerprint: str) -> list[str]:
        """Return the names of all the disks that Ceph has of an enclave."""
        return self._read("disks", fingerprint=fingerprint)

    def holds_data(self, disk: str) -> bool:
        """Say whether a disk has ever been written to, or has a snapshot."""
        return self._read("holds_data", disk=disk)

    def check_space(self, more: int) -> None:
        """Refuse `more` bytes of encrypted disk, unless the quota has room for all such disks at their full size."""
        self._read("check_space", more=more)

    def disk_ensure(self, disk: str, image: str | None, size: int) -> None:
        """Clone a new disk from `image`, and grow it to `size`. With no image, the disk must exist already."""
        self._change("disk_ensure", disk=disk, image=image, size=size)

    def drop_blank(self, disk: str) -> None:
        """Delete a disk that was never written to. Any other is refused."""
        self._change("drop_blank", disk=disk)

    def volume_ensure(self, disk: str, image: str, size: int, empty: bool, ephemeral: bool, full: int) -> None:
        """Have a volume for an encrypted disk. One that holds data is made `empty` only if it is `ephemeral`."""
        self._change("volume_ensure", disk=disk, image=image, size=size, empty=empty, ephemeral=ephemeral, full=full)

    def data_volume_ensure(self, disk: str, size: int, new: bool, full: int) -> None:
        """Have a further disk of at least `size`. Unless it is `new`, it must exist. `full` is 0 for a plain one."""
        self._change("data_volume_ensure", disk=disk, size=size, new=new, full=full)

    def rescue_ensure(self, disk: str, image: str, size: int, encrypted: bool, snapshot: str | None) -> None:
        """Make a clean root for the rescue of a disk. With `snapshot`, also make the copy that the rescue gets."""
        self._change("rescue_ensure", disk=disk, image=image, size=size, encrypted=encrypted, snapshot=snapshot)

    def rescue_end(self, disk: str) -> None:
        self._change("rescue_end", disk=disk)

    def disk_sizes(self) -> dict[str, int]:
        """Return the most that each of the project's disks can take."""
        return self._read("disk_sizes")

    def disk_delete(self, disk: str) -> list[str]:
        """Return the names of the snapshots that were deleted with the disk."""
        return self._change("disk_delete", disk=disk)

    def disk_extents(self, disk: str, snapshot: str | None) -> Extents:
        return self._read("disk_extents", disk=disk, snapshot=snapshot)

    def disk_read(self, disk: str, snapshot: str | None, offset: int, length: int) -> str:
        """Return the bytes in base64. There are fewer at the disk's end."""
        return self._read("disk_read", disk=disk, snapshot=snapshot, offset=offset, length=length)

    def disk_write(self, data: bytes, disk: str, offset: int) -> None:
        self._change("disk_write", data, disk=disk, offset=offset)

    def snapshots(self, disk: str) -> dict[str, float]:
        """Return each snapshot's time, by name."""
        return self._read("snapshots", disk=disk)

    def snapshot_take(self, disk: str, name: str) -> None:
        self._change("snapshot_take", disk=disk, name=name)

    def snapshot_restore(self, disk: str, name: str) -> None:
        self._change("snapshot_restore", disk=disk, name=name)

    def snapshot_delete(self, disk: str, name: str) -> None:
        self._change("snapshot_delete", disk=disk, name=name)


def disk_bytes(warden: DiskCalls, disk: str, snapshot: str | None, offset: int, length: int) -> bytes:
    return base64.b64decode(warden.disk_read(disk=disk, snapshot=snapshot, offset=offset, length=length))
