"""Joins systemd's stub, a kernel and an initramfs into one EFI image, and predicts how UEFI will measure it."""

import hashlib
import struct
from collections.abc import Mapping

from ..errors import BoltedError

SECTION = struct.Struct("<8sIIII12xI")  # name, size and address in memory, size and offset in the file, flags
READ_ONLY_DATA, CODE = 0x40000040, 0x60000020
JUMP = struct.Struct("<Bi")  # the opcode E9, and a distance from the instruction's end


def _optional_header(image: bytes) -> int:
    return int(struct.unpack_from("<I", image, 0x3C)[0]) + 24


def _section_table(image: bytes) -> range:
    header = _optional_header(image)
    count, length = struct.unpack_from("<H12xH", image, header - 18)
    return range(header + length, header + length + count * SECTION.size, SECTION.size)


def assemble(stub: bytes, sections: Mapping[str, bytes], flags: int = READ_ONLY_DATA) -> bytes:
    """Append sections to the stub, whose own stay as they are."""
    header, table = _optional_header(stub), _section_table(stub)
    page, block, address, headers = struct.unpack_from("<II16xII", stub, header + 32)
    (initialized,) = struct.unpack_from("<I", stub, header + 8)
    end = table.stop + len(sections) * SECTION.size
    last = SECTION.unpack_from(stub, table[-1])
    if end > headers or any(stub[table.stop : end]) or last[3] + last[4] != len(stub):
        raise BoltedError("the EFI stub is signed, or has no room for more sections: pin another systemd-boot-efi")
    image = bytearray(stub)
    for number, (name, data) in enumerate(sections.items()):
        padded = data + bytes(-len(data) % block)
        entry = (name.encode(), len(data), address, len(padded), len(image), flags)
        SECTION.pack_into(image, table.stop + number * SECTION.size, *entry)
        image += padded
        address += len(data) + -len(data) % page
    struct.pack_into("<H", image, header - 18, len(table) + len(sections))
    struct.pack_into("<I", image, header + 8, initialized + len(image) - len(stub))
    struct.pack_into("<III", image, header + 56, address, headers, 0)  # UEFI reads no checksum
    return bytes(image)


def run_first(stub: bytes, name: str, code: bytes) -> bytes:
    """Add a section of code that UEFI calls in place of the stub, and that runs on into the stub at its end."""
    header = _optional_header(stub)
    entry, address = struct.unpack_from("<I36xI", stub, header + 16)
    image = bytearray(assemble(stub, {name: code + JUMP.pack(0xE9, entry - address - len(code) - JUMP.size)}, CODE))
    struct.pack_into("<I", image, header + 16, address)
    return bytes(image)


def sections(image: bytes) -> dict[str, bytes]:
    """Each section as it is in memory."""
    entries = (SECTION.unpack_from(image, at) for at in _section_table(image))
    return {
        name.rstrip(b"\0").decode(): image[offset : offset + min(size, stored)].ljust(size, b"\0")
        for name, size, _, stored, offset, _ in entries
    }


def authenticode(image: bytes) -> str:
    """The digest that UEFI extends into PCR 4: the file, less its checksum and its signatures.

    This holds for an image whose sections follow one another with no gap, as ours and Debian's kernel do.
    """
    checksum = _optional_header(image) + 64
    signatures = checksum + 80
    end = len(image) - struct.unpack_from("<I", image, signatures + 4)[0]
    return hashlib.sha256(image[:checksum] + image[checksum + 4 : signatures] + image[signatures + 8 : end]).hexdigest()


def same_program(one: bytes, other: bytes) -> bool:
    """Whether two files are one image, however each is signed."""
    try:
        return authenticode(one) == authenticode(other)
    except struct.error:
        return False
