"""Joins systemd's stub, a kernel and an initramfs into one EFI image, and predicts how UEFI will measure it."""

import hashlib
import os
import struct
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .. import files

PAGE = 4096


def _optional_header(image: bytes) -> int:
    return int(struct.unpack_from("<I", image, 0x3C)[0]) + 24


def assemble(stub: bytes, sections: Mapping[str, bytes]) -> bytes:
    header = _optional_header(stub)
    address = struct.unpack_from("<Q", stub, header + 24)[0] + struct.unpack_from("<I", stub, header + 56)[0]
    with tempfile.TemporaryDirectory() as scratch:
        work, options = Path(scratch), []
        for name, data in sections.items():
            (work / name).write_bytes(data)
            options += [f"--add-section={name}={name}", f"--change-section-vma={name}={address:#x}"]
            address += len(data) + -len(data) % PAGE
        (work / "stub").write_bytes(stub)
        os.utime(work / "stub", (0, 0))
        files.run("objcopy", "--preserve-dates", *options, "stub", "image", cwd=work)
        return (work / "image").read_bytes()


def authenticode(image: bytes) -> str:
    """The digest that UEFI extends into PCR 4: the file, less its checksum and its signatures.

    This holds for an image whose sections follow one another with no gap, as ours and Debian's kernel do.
    """
    checksum = _optional_header(image) + 64
    signatures = checksum + 80
    end = len(image) - struct.unpack_from("<I", image, signatures + 4)[0]
    return hashlib.sha256(image[:checksum] + image[checksum + 4 : signatures] + image[signatures + 8 : end]).hexdigest()
