"""Boots LinuxBoot's kernel, with or without its scrub, in a machine whose memory is full of its last tenant's data."""

import mmap
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import efi, firmware
from ansible_collections.bolted.metal.plugins.module_utils.image import cpio

from . import caches, server
from .paths import CACHE, CHECKOUT, FIRMWARE, LabError
from .prerequisites import OVMF

MIB = 1 << 20
SECRET = b"a secret that physics left here."
PROGRAM = CACHE / "memset"


@dataclass(frozen=True)
class Boot:
    seconds: float  # until the kernel starts its first program
    left: int  # bytes of the last tenant's, in memory that Linux can use
    console: str


def image(begun: bool, arguments: str) -> bytes:
    """The scrub is `begun` by the firmware's own first code."""
    caches.compile_go("./memset", PROGRAM)
    parts = efi.sections((FIRMWARE / "linuxboot.efi").read_bytes())
    root = caches.unpacked(files.read_document(CHECKOUT / "firmware/inputs.json")["boot"])
    stub = (root / firmware.STUB).read_bytes()
    if begun:
        stub = efi.run_first(stub, ".scrub", parts[".scrub"][: -efi.JUMP.size])
    added = {".cmdline": f"console=ttyS0 {arguments}".encode(), ".initrd": cpio.pack({"init": PROGRAM.read_bytes()})}
    return efi.assemble(stub, added | {".linux": parts[".linux"]})


def usable(console: str) -> list[tuple[int, int]]:
    """The memory that the kernel lists as usable. Each span gives its first address, and the one after its last."""
    listed = re.findall(r"BIOS-e820: \[mem (\w+)-(\w+)\] usable", console)
    return [(int(first, 16), int(last, 16) + 1) for first, last in listed]


def _left(memory: Path, console: str) -> int:
    """Q35 moves the memory past 2 GiB to 4 GiB, if there is much of it."""
    spans = [(start, end) for start, end in usable(console) if start >= MIB]
    offsets = [(start, end) if start < 4 << 30 else (start - (2 << 30), end - (2 << 30)) for start, end in spans]
    with memory.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        if sum(end - start for start, end in offsets) < 0.98 * len(mapped):
            raise LabError(f"the kernel did not list its memory: {console[:2000]}")
        pieces = (mapped[at : min(at + MIB, end)] for start, end in offsets for at in range(start, end, MIB))
        return len(SECRET) * sum(piece.count(SECRET) for piece in pieces if piece != bytes(MIB))


def boot(program: bytes, cpus: int, mebibytes: int) -> Boot:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        (loaded := Path(scratch, "image")).write_bytes(program)
        with (memory := Path(scratch, "memory")).open("wb") as file:
            file.writelines([SECRET * (MIB // len(SECRET))] * mebibytes)
        options = [
            *server.processor(), ("-smp", str(cpus)), ("-machine", "q35,memory-backend=ram"),
            ("-object", f"memory-backend-file,id=ram,size={mebibytes}M,mem-path={memory},share=on,prealloc=on"),
            ("-drive", f"if=pflash,format=raw,readonly=on,file={OVMF}/OVMF_CODE_4M.fd"),
            ("-drive", f"if=pflash,format=raw,snapshot=on,file={OVMF}/OVMF_VARS_4M.fd"),
            ("-kernel", str(loaded)), ("-display", "none"), ("-serial", "stdio"),
        ]  # fmt: skip
        command = ["timeout", "600", "qemu-system-x86_64", "-nodefaults", "-no-reboot", *sum(options, ())]
        began = time.monotonic()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace") as machine:
            lines = [(time.monotonic() - began, line) for line in machine.stdout or ()]
        console = "".join(line for _, line in lines)
        if not (up := [seconds for seconds, line in lines if "the kernel is up" in line]):
            raise LabError(f"the kernel did not start: {console[-2000:]}")
        return Boot(up[0], _left(memory, console), console)
