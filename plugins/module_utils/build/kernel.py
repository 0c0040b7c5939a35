"""Compiles a kernel that is small enough for a board's flash. Debian's own is 12 MB."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import files, values
from ..errors import BoltedError
from .sandbox import JOBS, Sandbox

# What builds each driver in, by the name that `lspci -k` shows.
NICS = {
    "e1000": "NET_VENDOR_INTEL E1000",
    "e1000e": "NET_VENDOR_INTEL E1000E",
    "igb": "NET_VENDOR_INTEL IGB",
    "igc": "NET_VENDOR_INTEL IGC",
    "ixgbe": "NET_VENDOR_INTEL IXGBE",
    "i40e": "NET_VENDOR_INTEL I40E",
    "ice": "NET_VENDOR_INTEL ICE",
    "tg3": "NET_VENDOR_BROADCOM TIGON3",
    "bnxt_en": "NET_VENDOR_BROADCOM BNXT",
    "mlx4_core": "NET_VENDOR_MELLANOX MLX4_EN MLX4_CORE_GEN2",
    "mlx5_core": "NET_VENDOR_MELLANOX MLX5_CORE MLX5_CORE_EN",
    "be2net": "NET_VENDOR_EMULEX BE2NET BE2NET_BE2 BE2NET_BE3 BE2NET_LANCER BE2NET_SKYHAWK",
    "enic": "NET_VENDOR_CISCO ENIC",
    "sfc": "NET_VENDOR_SOLARFLARE SFC",
    "qlcnic": "NET_VENDOR_QLOGIC QLCNIC",
    "virtio_net": "VIRTIO_MENU VIRTIO_PCI VIRTIO_NET",
}
DISKS = {
    "nvme": "BLK_DEV_NVME",
    "vmd": "VMD",
    "ahci": "ATA SATA_AHCI",
    "megaraid_sas": "MEGARAID_SAS",
    "mpt3sas": "SCSI_MPT3SAS",
    "mpi3mr": "SCSI_MPI3MR",
    "smartpqi": "SCSI_SMARTPQI",
    "hpsa": "SCSI_HPSA",
    "aacraid": "SCSI_AACRAID",
    "virtio_blk": "VIRTIO_MENU VIRTIO_PCI VIRTIO_BLK",
}
MAKE = (
    "make", "--silent", "KBUILD_BUILD_USER=bolted", "KBUILD_BUILD_HOST=bolted", "KBUILD_BUILD_VERSION=1",
    "KBUILD_BUILD_TIMESTAMP=1970-01-01",
)  # fmt: skip
KEPT = ("arch/x86/boot/bzImage", "include/config/kernel.release", "modules.builtin")


@dataclass(frozen=True)
class Kernel:
    image: bytes
    indexes: dict[str, bytes]  # it has no modules, and these tell the agent so


def names(value: object) -> list[str]:
    """Drivers in a list or in a comma-separated text."""
    return [word.strip() for item in values.items(value) for word in str(item).split(",") if word.strip()]


def options(base: bytes, drivers: Sequence[str]) -> list[str]:
    known = NICS | DISKS
    if unknown := [name for name in drivers if name not in known]:
        raise BoltedError(f"the flash image can have no driver {unknown[0]!r}: choose from {', '.join(known)}")
    if not NICS.keys() & drivers:
        raise BoltedError(f"the flash image needs the driver of the NIC that nodes boot from: one of {', '.join(NICS)}")
    lines = [line for line in base.decode().splitlines() if line.startswith("CONFIG_")]
    return sorted({*lines, *(f"CONFIG_{symbol}=y" for name in drivers for symbol in known[name].split())})


def configure(sandbox: Sandbox, wanted: Sequence[str]) -> None:
    (sandbox.folder / "wanted.config").write_text("\n".join([*wanted, ""]))
    sandbox.run(*MAKE, "KCONFIG_ALLCONFIG=wanted.config", "allnoconfig")
    if missing := sorted(set(wanted) - set((sandbox.folder / ".config").read_text().splitlines())):
        raise BoltedError(f"{', '.join(missing)} took no effect: add what it depends on to flash/kernel.config")


def build(source: Path, root: Path, wanted: Sequence[str], cache: Path) -> Kernel:
    """`source` and `root`, which has the compilers, are unpacked packages, in folders named for their digests."""
    kept = cache / "kernels" / files.sha256(" ".join([source.name, root.name, *MAKE, *wanted]).encode())[:16]
    if not all((kept / name).exists() for name in KEPT):
        with tempfile.TemporaryDirectory(dir=cache, prefix="work-") as scratch:
            sandbox = Sandbox(root, Path(scratch))
            sandbox.extract(next(source.glob("usr/src/linux-source-*.tar.xz")))
            configure(sandbox, wanted)
            sandbox.run(*MAKE, JOBS, "bzImage")
            for name in KEPT:
                files.write(kept / name, (sandbox.folder / name).read_bytes())
    image, release, builtin = ((kept / name).read_bytes() for name in KEPT)
    indexes = {"modules.builtin": builtin, "modules.dep": b"", "modules.alias": b"", "disks.alias": b""}
    return Kernel(image, {f"lib/modules/{release.decode().strip()}/{name}": data for name, data in indexes.items()})
