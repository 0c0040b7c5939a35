"""Describes a raw disk image without mounting it: an image is untrusted input."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import files
from ..errors import BoltedError
from . import blobs, contents, kernels, layout, scratch
from .tree import ImageTree

BLOCK = 4096
X86 = (3, 62)
MACHINES = {8: "MIPS", 21: "POWER", 22: "s390x", 40: "32-bit ARM", 183: "ARM64", 243: "RISC-V", 258: "LoongArch"}


def _check_system(tree: ImageTree) -> None:
    if not tree.is_file("/sbin/init"):
        raise BoltedError("the image has no /sbin/init: install an init system in it, such as systemd-sysv")
    init = tree.read("/sbin/init")
    machine = int.from_bytes(init[18:20], "big" if init[5:6] == b"\2" else "little")
    if init.startswith(b"\x7fELF") and machine not in X86:
        raise BoltedError(f"the image is for {MACHINES.get(machine, 'another architecture')}: use one for x86-64")
    if not any(tree.is_file(f"{folder}/sshd") for folder in ("/usr/sbin", "/usr/bin", "/sbin", "/usr/local/sbin")):
        raise BoltedError("the image has no sshd, and SSH is the only way into a member: install openssh-server in it")


def describe(image: Path, say: Callable[[str], None]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Its record, without the digests of the whole, and its boot files by their keys in that record."""
    with scratch.folder() as folder:
        found = layout.read(image, folder, say)
        root, tree = found.root, found.tree
        _check_system(tree)
        if not (kernel := kernels.choose(tree)):
            raise BoltedError("the image has no kernel in /boot with its modules in /lib/modules: install one in it")
        lacks, boot_files = kernels.extract(tree, kernel, {one.kind for one in (root, *found.mounts.values())})
        say(f"Kernel {kernel.release}, {root.kind} root on partition {root.number}")
        if contained := (firmware := blobs.Blobs.find(tree)).read(tree.read):
            boot_files["firmware"] = firmware.archive(contained)
        if not firmware.microcode:
            say("The image has no CPU microcode, so members keep what their boards load")
        if not found.grows:
            say("Warning: the root is not the disk's last primary partition, so it cannot grow with a member's disk")
        say("Listing the image's files")
        boot_files["contents"] = contents.of_image(tree.mounts)
        record = {
            "format": files.FORMAT,
            "release": kernel.release,
            "partition": root.number,
            "root_start": root.start,
            "root_sectors": 0 if found.grows else root.sectors,
            "filesystem": root.kind,
            "lacks": lacks,
            **({"firmware_files": blobs.fingerprint(map(files.sha256, contained.values()))} if contained else {}),
            "mounts": [
                {
                    "path": path,
                    "partition": one.number,
                    "start": one.start,
                    "sectors": one.sectors,
                    "filesystem": one.kind,
                }
                for path, one in found.mounts.items()
            ],
            "fstab": found.sources,
            "cloud_init": any(tree.is_file(f"{prefix}/bin/cloud-init") for prefix in ("/usr", "/usr/local")),
        }
    return record | {key: files.describe(data) for key, data in boot_files.items()}, boot_files


def hash_tree(image: Path, tree: Path) -> dict[str, Any]:
    """Write an image's dm-verity tree. It has no salt, so every copy of an image gives the same one."""
    blocks = image.stat().st_size // BLOCK
    said = files.run(
        "veritysetup", "format", "--no-superblock", "--hash=sha256", "--salt=-", f"--data-blocks={blocks}",
        f"--data-block-size={BLOCK}", f"--hash-block-size={BLOCK}", "--", image, tree, env={"LC_ALL": "C"},
    )  # fmt: skip
    return {"blocks": blocks, "root_hash": re.findall(r"Root hash:\s+(\w+)", said.decode())[0]}
