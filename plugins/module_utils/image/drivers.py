"""Picks the kernel modules that an initramfs needs."""

from collections.abc import Callable, Collection
from pathlib import PurePosixPath

from ..errors import BoltedError

# Server NICs that work without a firmware file.
NICS = (
    "e1000", "e1000e", "igb", "igc", "ixgbe", "i40e", "ice",  # Intel
    "tg3", "bnxt_en",  # Broadcom
    "mlx4_core", "mlx4_en", "mlx5_core",  # Mellanox
    "be2net", "enic", "sfc", "qlcnic",  # Emulex, Cisco, Solarflare, QLogic
    "virtio_pci", "virtio_net",
)  # fmt: skip

# What the early userspace loads by name, besides the root's filesystem.
ISCSI = ("crc32c_generic", "sd_mod", "iscsi_tcp")
# And for a port channel or a tagged network, where the kernel has them.
LINKS = ("bonding", "8021q")

# For an enclave's protections. Nothing loads a module on demand before the root is mounted, so ciphers are named too.
SCRATCH = ("xts", "dm_crypt")
VOLUME = (*SCRATCH, "authenc", "algif_skcipher", "dm_integrity", "dm_verity", "dm_thin_pool")
IPSEC = ("gcm", "seqiv", "xfrm_user", "esp4", "xfrm_interface")
# Their parts, and faster versions, where the kernel has them as modules and the CPU can use them.
FASTER = (
    "aesni_intel", "ghash_clmulni_intel", "sha256_ssse3", "ghash_generic", "ctr", "ecb", "hmac", "sha3_generic",
    "sha512_generic", "jitterentropy_rng", "drbg",
)  # fmt: skip

# LinuxBoot loads these only when it can launch nothing, and a member loads disks' drivers only for its scratch space.
UPKEEP = ("efivarfs", "sd_mod")
DISKS = ("nvme", "vmd", "ahci", "megaraid_sas", "mpt3sas", "mpi3mr", "smartpqi", "hpsa", "aacraid", "virtio_blk")
# LinuxBoot asks these whether memory is encrypted: the first on Intel's CPUs, the second on AMD's.
MEMORY = ("msr", "ccp")


def _name(path: str) -> str:
    return PurePosixPath(path).name.partition(".ko")[0].replace("-", "_")


def available(read: Callable[[str], bytes]) -> set[str]:
    lines = (read("modules.dep") + read("modules.builtin")).decode(errors="replace").splitlines()
    return {_name(line.partition(":")[0]) for line in lines}


def select(
    read: Callable[[str], bytes], release: str, required: Collection[str], optional: Collection[str]
) -> dict[str, bytes]:
    """Return the NIC drivers, the other modules that are named, what they depend on, and indexes of just those.

    `read` takes a path below the kernel's module directory.
    """

    def lines(index: str) -> list[str]:
        return read(index).decode(errors="replace").splitlines()

    needs = {path: others.split() for path, _, others in (line.partition(":") for line in lines("modules.dep"))}
    paths = {_name(path): path for path in needs}
    builtin = {_name(path): path for path in lines("modules.builtin")}
    if missing := [name for name in required if name not in paths and name not in builtin]:
        raise BoltedError(f"kernel {release} lacks the modules {', '.join(missing)}, which a diskless boot needs")
    roots = [paths[name] for name in (*NICS, *required, *optional) if name in paths]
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
