"""The warden's calls about shares. A `folder` is an enclave's folder in CephFS."""

# mypy: warn-return-any=false

from .arguments import ShareEncryption
from .caller import Caller


class ShareCalls(Caller):
    def filer_trouble(self, name: str) -> str:
        """Return why an enclave's filer is not serving, or an empty string."""
        return self._read("filer_trouble", name=name)

    def share_use(self, folder: str, share: str) -> int:
        """Return the bytes that a share stores."""
        return self._read("share_use", folder=folder, share=share)

    def share_ensure(self, folder: str, share: str, size: int, new: bool, for_guests: bool) -> None:
        """Set a share's quota. A share that is missing is made only if it is `new`."""
        self._change("share_ensure", folder=folder, share=share, size=size, new=new, for_guests=for_guests)

    def share_snapshots(self, folder: str, share: str) -> dict[str, float]:
        """Return each snapshot's time, by name."""
        return self._read("share_snapshots", folder=folder, share=share)

    def share_snapshot(self, folder: str, share: str, name: str, present: bool) -> None:
        """Take a snapshot, or delete it if it should not be `present`."""
        self._change("share_snapshot", folder=folder, share=share, name=name, present=present)

    def share_restore(self, folder: str, share: str, name: str) -> bool:
        """Start copying a snapshot back, and return whether that is done. Ask again until it is."""
        return self._change("share_restore", folder=folder, share=share, name=name)

    def share_convert(self, folder: str, share: str, encryption: ShareEncryption) -> bool:
        """Start converting an encrypted share to btrfs, and return whether that is done. Ask again until it is."""
        return self._change("share_convert", folder=folder, share=share, encryption=encryption)

    def share_delete(self, folder: str, share: str) -> bool:
        """Start deleting a share, and return whether that is done. Ask again until it is."""
        return self._change("share_delete", folder=folder, share=share)

    def shares_end(self, folder: str) -> None:
        """Remove an enclave's empty folder."""
        self._change("shares_end", folder=folder)
