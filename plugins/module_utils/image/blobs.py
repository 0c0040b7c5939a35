"""Finds a system's CPU microcode, and the firmware of the NICs that a member can boot from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from .. import files
from ..errors import BoltedError
from . import cpio, drivers
from .system_tree import Tree

# Each maker's folder, with the pattern of its files, and the one file in which the kernel looks for them.
MICROCODE = {
    "intel-ucode": ("??-??-??*", "kernel/x86/microcode/GenuineIntel.bin"),
    "amd-ucode": ("microcode_amd*.bin", "kernel/x86/microcode/AuthenticAMD.bin"),
}
COMPRESSED = (".xz", ".zst")
MAX_FILES, MAX_BYTES = 1000, 128 << 20


@dataclass(frozen=True)
class Blobs:
    """The paths of a system's files, by the names that they get in the initramfs."""

    microcode: dict[str, list[str]]
    firmware: dict[str, str]

    @classmethod
    def find(cls, tree: Tree) -> "Blobs":
        listed, microcode, firmware = cache(tree.list), {}, dict[str, str]()
        if not listed(top := "/usr/lib/firmware") and not listed(top := "/lib/firmware"):
            return cls({}, {})
        for folder, (pattern, name) in MICROCODE.items():
            names = [
                one
                for one in listed(f"{top}/{folder}")
                if PurePosixPath(one).match(pattern) and not one.endswith(COMPRESSED)
            ]
            if names:
                microcode[name] = [f"{top}/{folder}/{one}" for one in sorted(names)]
        for wanted in drivers.firmware_files():
            # The order in which the kernel looks.
            places = (
                PurePosixPath(top, folder, wanted + suffix)
                for suffix in ("", *COMPRESSED)
                for folder in ("updates", "")
            )
            if path := next((one for one in places if one.name in listed(str(one.parent))), None):
                firmware[f"lib/firmware/{PurePosixPath(wanted).with_name(path.name)}"] = str(path)
        if len((found := cls(microcode, firmware)).paths()) > MAX_FILES:
            raise BoltedError(f"{top} has more than {MAX_FILES} files of microcode: remove some")
        return found

    def paths(self) -> list[str]:
        return [*(path for paths in self.microcode.values() for path in paths), *self.firmware.values()]

    def read(self, read: Callable[[str], bytes]) -> dict[str, bytes]:
        """Return the files by their paths."""
        found, total = {}, 0
        for path in self.paths():
            found[path] = read(path)
            if (total := total + len(found[path])) > MAX_BYTES:
                raise BoltedError(f"its microcode and NIC firmware come to over {MAX_BYTES >> 20} MiB: remove some")
        return found

    def archive(self, contents: dict[str, bytes]) -> bytes:
        """The kernel reads microcode only from the initramfs's first archive, and only if that is not compressed."""
        microcode = {name: b"".join(contents[path] for path in paths) for name, paths in self.microcode.items()}
        return cpio.pack(microcode | {name: contents[path] for name, path in self.firmware.items()})


def fingerprint(digests: Iterable[str]) -> str:
    """Sum up the files' digests, so that a member can be asked whether any has changed. Empty if there are none."""
    joined = " ".join(digests)
    return joined and files.sha256(joined.encode())
