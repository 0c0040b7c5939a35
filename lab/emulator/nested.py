#!/usr/bin/python3
"""Runs in the image of a member whose CPU is emulated, and takes the writes of CR8 out of its guests' UEFI.

QEMU's emulator aborts if a nested guest writes that register while an interrupt waits. OVMF only writes back what it
has read.
"""

import lzma
import re
import uuid
from pathlib import Path

CODE = Path("/usr/share/OVMF/OVMF_CODE_4M.fd")
PACKED = uuid.UUID("ee4e5898-3914-4259-9d6e-dc7bd79403cf").bytes_le  # marks the section of the first volume's one file
WRITE = b"\x58\x44\x0f\x22\xc0"  # pop rax; mov cr8, rax
HEADER = 24  # of a file, and of that section


def without_writes(code: bytes) -> bytes:
    section = code.index(PACKED) - 4
    start, end = section + HEADER, section + int.from_bytes(code[section : section + 3], "little")
    plain, count = re.subn(re.escape(WRITE), b"\x58\x90\x90\x90\x90", lzma.decompress(code[start:end]))
    packed = lzma.compress(plain, lzma.FORMAT_ALONE, preset=8)
    body = packed[:5] + len(plain).to_bytes(8, "little") + packed[13:]
    file = bytearray(code[section - HEADER : section])
    file[20:23] = (2 * HEADER + len(body)).to_bytes(3, "little")
    file[16] = -(sum(file[:16]) + sum(file[18:23])) % 256
    whole = file + (HEADER + len(body)).to_bytes(3, "little") + code[section + 3 : start] + body
    room = max(len(whole), end - section + HEADER)
    if not count or code[end : section - HEADER + room].strip(b"\xff"):
        raise ValueError(f"{CODE} is not laid out as expected")
    return code[: section - HEADER] + whole.ljust(room, b"\xff") + code[section - HEADER + room :]


if __name__ == "__main__":
    CODE.write_bytes(without_writes(CODE.read_bytes()))
