"""Boards as their event logs show them, each booting LinuxBoot where it booted its own loader."""

import struct

from . import captured, logs
from .logs import APPLICATION, logged
from .node import honest_boot

# Every captured log that has a SHA-256 bank.
CAPTURED = (
    "arch-workstation", "dell-server", "glinux-laptop-locality3", "hirs-laptop", "hirs-tpmlog", "intel-server-board",
    "postcode", "rhel8-gce-vm", "supermicro-ubuntu",
)  # fmt: skip
BOOT_VARIABLE, TABLES, TAG = 0x80000002, 0x80000009, 6
OURS = [logged(4, APPLICATION, logs.image((3, 0)), name) for name in (b"image", b"kernel")] + [
    logs.Logged(9, TAG, digest, b"") for digest in honest_boot()[9]
]
STRANGER = logged(4, APPLICATION, logs.image((23, 0), file="\\EFI\\evil.efi"), b"a stranger's program")
END = b"\x7f\xff\4\0"


def firmware(name):
    """Return a board's events as far as its boot loader, with what it puts in PCRs 0 to 3 and 7 later on."""
    events = logs.read(captured("eventlogs", f"{name}.bin").read_bytes())
    ready = next(at for at, one in enumerate(events) if (one.pcr, one.kind) == (4, logs.SEPARATOR))
    return events[: ready + 1] + [one for one in events[ready + 1 :] if one.pcr in (0, 1, 2, 3, 7)]


def entry(name, path):
    """Return an active UEFI load option."""
    return struct.pack("<IH", 1, len(path + END)) + f"{name}\0".encode("utf-16-le") + path + END


def network(last_byte=1):
    return struct.pack("<BBH", 3, 11, 37) + bytes([0x52, 0x54, 0, 0, 0, last_byte]).ljust(33, b"\0")


def disk(port=0):
    return struct.pack("<BBHHHH", 3, 18, 10, port, 0xFFFF, 0)


def file(name):
    return struct.pack("<BBH", 4, 4, 6 + 2 * len(name)) + f"{name}\0".encode("utf-16-le")


def boot_entries(*entries):
    """As EDK II logs them: each digest is of the variable's value alone."""
    order = b"".join(struct.pack("<H", number) for number in range(len(entries)))
    named = [("BootOrder", order), *((f"Boot{number:04X}", one) for number, one in enumerate(entries))]
    return [logged(1, BOOT_VARIABLE, logs.variable(name, value), value) for name, value in named]
