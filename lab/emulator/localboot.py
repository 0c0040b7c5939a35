"""Starting an image from a local disk, as a conventional server does. lab/lightnode/localboot is the initramfs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ansible_collections.bolted.metal.plugins.module_utils.image import cpio, disk

from . import caches, plan
from .paths import CACHE


@dataclass(frozen=True)
class LocalBoot:
    kernel: bytes
    drivers: bytes
    init: bytes

    @classmethod
    def of(cls, image: Path) -> "LocalBoot":
        caches.compile_go("./localboot", program := CACHE / "localboot")
        _, files = disk.describe(image, lambda _: None)
        drivers = b"".join(part + bytes(-len(part) % 4) for part in (files["modules"], files["more_modules"]))
        return cls(files["kernel"], drivers, program.read_bytes())

    def initrd(self, given: Mapping[str, str]) -> bytes:
        """The system is `given` these files, by their paths."""
        overlay = {f"overlay/{path}": text.encode() for path, text in given.items()}
        return self.drivers + cpio.pack({"init": self.init, **overlay})

    def options(self, folder: Path, given: Mapping[str, str], address: str, gateway: str) -> list[tuple[str, str]]:
        """For a QEMU that loads the kernel itself, as a boot loader would."""
        (folder / "kernel").write_bytes(self.kernel)
        (folder / "initrd").write_bytes(self.initrd(given))
        loaded = [(f"-{name}", str(folder / name)) for name in ("kernel", "initrd")]
        return [*loaded, ("-append", cmdline(address, gateway))]


def cmdline(address: str, gateway: str) -> str:
    """Its system is spared what a member's is spared."""
    spared = f"systemd.getty_auto=no systemd.mask=getty.target {plan.variables()['site_kernel_arguments']}"
    return f"console=ttyS0 quiet net.ifnames=0 {spared} address={address} gateway={gateway}"
