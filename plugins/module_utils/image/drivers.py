"""Picks the kernel modules that an initramfs needs.

A cipher is asked for by the algorithm's name, since kernels rename its module, split it, or build it in.
"""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import PurePosixPath

from ..errors import BoltedError

NICS = (
    "e1000", "e1000e", "igb", "igc", "ixgbe", "i40e", "ice",  # Intel
    "tg3", "bnxt_en",  # Broadcom
    "mlx4_core", "mlx4_en", "mlx5_core",  # Mellanox
    "be2net", "enic", "sfc", "qlcnic",  # Emulex, Cisco, Solarflare, QLogic
    "virtio_pci", "virtio_net",
)  # fmt: skip

# The files that those drivers ask for, each with the Debian package that has it.
NIC_FIRMWARE = {
    "ice": ("firmware-intel-misc", "intel/ice/ddp/ice.pkg"),
    "tg3": ("firmware-misc-nonfree", "tigon/tg3.bin", "tigon/tg3_tso.bin", "tigon/tg3_tso5.bin", "tigon/tg357766.bin"),
    "qlcnic": ("firmware-netxen", "phanfw.bin"),
}

# What the early userspace loads by name, besides the root's filesystem.
ISCSI = ("sd_mod", "iscsi_tcp")
# Up to Linux 6.13, iSCSI, ext4 and XFS ask for this when they start.
CHECKSUMS = ("crc32c",)
# And for a port channel or a tagged network, where the kernel has them.
LINKS = ("bonding", "8021q")

# For an enclave's protections. Nothing loads a module on demand before the root is mounted, so ciphers are named too.
SCRATCH = ("xts", "dm_crypt")
VOLUME = (*SCRATCH, "authenc", "algif_skcipher", "dm_integrity", "dm_verity", "dm_thin_pool")
IPSEC = ("gcm", "seqiv", "xfrm_user", "esp4", "xfrm_interface")
# Their parts, and faster versions, where the kernel has them as modules and the CPU can use them.
FASTER = ("aesni_intel", "ghash", "sha256", "sha512", "sha3-256", "ctr", "ecb", "hmac", "jitterentropy_rng", "drbg")
# With this, the kernel takes a run of IPsec packets through its network stack as one. It leaves out their padding.
IPSEC_BATCHES = "esp4_offload"

# LinuxBoot loads these only when it can launch nothing, and a member loads disks' drivers only for its scratch space.
UPKEEP = ("efivarfs", "sd_mod")
DISKS = ("nvme", "vmd", "ahci", "megaraid_sas", "mpt3sas", "mpi3mr", "smartpqi", "hpsa", "aacraid", "virtio_blk")
# LinuxBoot asks these whether memory is encrypted: the first on Intel's CPUs, the second on AMD's.
MEMORY = ("msr", "ccp")


def _name(path: str) -> str:
    return PurePosixPath(path).name.partition(".ko")[0].replace("-", "_")


def firmware_files(names: Collection[str] = NICS) -> list[str]:
    return [file for name, (_, *files) in NIC_FIRMWARE.items() if name in names for file in files]


def _lines(read: Callable[[str], bytes], index: str) -> list[str]:
    return read(index).decode(errors="replace").splitlines()


def _providers(read: Callable[[str], bytes]) -> dict[str, list[str]]:
    """Return the paths of the modules that provide each name. An accelerator card's driver does not count."""
    paths = {_name(path): path for path in (line.partition(":")[0] for line in _lines(read, "modules.dep"))}
    found = {name: [path] for name, path in paths.items()}
    for words in map(str.split, _lines(read, "modules.alias")):
        if len(words) == 3 and words[1].startswith("crypto-") and "drivers/" not in paths.get(words[2], "drivers/"):
            found.setdefault(words[1].removeprefix("crypto-"), []).append(paths[words[2]])
    return found


def available(read: Callable[[str], bytes]) -> set[str]:
    return {*_providers(read), *map(_name, _lines(read, "modules.builtin"))}


def select(
    read: Callable[[str], bytes], release: str, required: Collection[str], optional: Collection[str]
) -> dict[str, bytes]:
    """Return the NIC drivers, the other modules that are named, what they depend on, and indexes of just those.

    `read` takes a path below the kernel's module directory.
    """
    lines, providers = partial(_lines, read), _providers(read)
    needs = {path: others.split() for path, _, others in (line.partition(":") for line in lines("modules.dep"))}
    builtin = {_name(path): path for path in lines("modules.builtin")}
    if missing := [name for name in required if name not in providers and name not in builtin]:
        raise BoltedError(f"kernel {release} lacks the modules {', '.join(missing)}, which a diskless boot needs")
    roots = [path for name in (*NICS, *required, *optional) for path in providers.get(name, ())]
    chosen = sorted({*roots, *(path for root in roots for path in needs[root])})
    if any(path not in needs or path.startswith("/") or ".." in path.split("/") for path in chosen):
        raise BoltedError(f"modules.dep of kernel {release} is damaged: run depmod in the image")
    aliases, disks = lines("modules.alias"), set(DISKS) & set(optional)
    indexes = {
        "modules.dep": [f"{path}: {' '.join(needs[path])}".rstrip() for path in chosen],
        "modules.alias": [line for line in aliases if line.rpartition(" ")[2] in NICS],
        "disks.alias": [line for line in aliases if line.rpartition(" ")[2] in disks],
        "modules.builtin": [builtin[name] for name in (*required, *optional) if name in builtin],
    }
    found = {path: read(path) for path in chosen}
    found |= {name: "".join(line + "\n" for line in text).encode() for name, text in indexes.items()}
    return {f"lib/modules/{release}/{path}": data for path, data in found.items()}
