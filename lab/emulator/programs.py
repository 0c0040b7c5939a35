"""The smallest UEFI applications, for a board to run before LinuxBoot. Each returns at once."""

import struct

PAGE, BLOCK = 0x1000, 0x200
APPLICATION, DRIVER, X64 = 10, 11, 0x8664


def application(name: str) -> bytes:
    """A PE image with one section, by the PE and UEFI specifications. Its name makes its digest its own."""
    code = (b"\x31\xc0\xc3" + name.encode()).ljust(PAGE, b"\0")  # xor eax, eax; ret
    optional = struct.pack("<HBBIIIII", 0x20B, 0, 0, PAGE, 0, 0, PAGE, PAGE)
    optional += struct.pack(
        "<QII6H4IHH4QII", 0, PAGE, PAGE, *[0] * 6, 0, 2 * PAGE, PAGE, 0, APPLICATION, 0, *[0] * 4, 0, 16
    )
    optional += bytes(16 * 8)
    section = struct.pack("<8sIIII12xI", b".text", PAGE, PAGE, PAGE, PAGE, 0x60000020)
    header = b"PE\0\0" + struct.pack("<HHIIIHH", X64, 1, 0, 0, 0, len(optional), 0x22) + optional + section
    return (b"MZ".ljust(0x3C, b"\0") + struct.pack("<I", 0x40) + header).ljust(PAGE, b"\0") + code


def option_rom(program: bytes, vendor: int, device: int) -> bytes:
    """A card's ROM, whose header calls the program a driver. UEFI starts it before it tries any boot option."""
    blocks = 1 + len(program) // BLOCK
    header = struct.pack("<HHIHHH8xHH2x", 0xAA55, blocks, 0x0EF1, DRIVER, X64, 0, BLOCK, 0x1C)
    about = struct.pack("<4sHHHHB3xHHBBH", b"PCIR", vendor, device, 0, 0x18, 0, blocks, 0, 3, 0x80, 0)
    return (header + about).ljust(BLOCK, b"\0") + program
