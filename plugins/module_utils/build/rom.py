"""Puts LinuxBoot into a board's UEFI ROM with EDK II's FMMT, and has UEFITool's parser check the result."""

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import check_mode, files
from ..errors import BoltedError, printable
from . import debian
from .firmware import FLASH, FLASH_PINS
from .sandbox import JOBS, Sandbox

SHELL = "7c04a583-9e3e-4f1c-ad65-e05268d0b4d1"  # the UEFI shell's file, in EDK II and in most boards
REMOVED = "Removed"  # the name of the empty file that takes the place of one
NO_ROM = "it is not a UEFI ROM: give an image of the whole flash chip"
MAX_SIZE = 128 << 20
TOOLS = ("GenSec", "GenFfs", "GenCrc32", "LzmaCompress", "TianoCompress")
# What FMMT can move or drop without harm. Earlier stages run in place, from the addresses that they were linked for.
MOVABLE = ("Application", "DXE driver")


@dataclass(frozen=True)
class File:
    guid: str
    kind: str
    name: str


def check(rom: Path, output: Path, drivers: Sequence[str]) -> None:
    """What can be refused before a kernel is compiled."""
    if not drivers:
        raise BoltedError(
            "firmware_build_rom needs firmware_build_flash_drivers: name the board's NIC and disk drivers"
        )
    if not rom.is_file() or rom.stat().st_size > MAX_SIZE:
        raise BoltedError(f"{rom} is not a file of at most {MAX_SIZE >> 20} MiB: give an image of the flash chip")
    if (output / "roms" / rom.name).resolve() == rom.resolve():
        raise BoltedError(f"{rom} would be overwritten: keep the board's own ROM in another folder")


def write(
    rom: Path, replace: str, remove: Sequence[str], source: Path, output: Path, cache: Path, mirror: str | None
) -> bool:
    """Write a copy of `rom` to roms/ in `output`, with the flash image that was built there."""
    if check_mode.skips(f"put the flash image into a copy of {rom}"):
        return True
    pins = files.read_document(source / FLASH_PINS)
    root = debian.unpack(pins["sandbox"], cache, mirror)
    with tempfile.TemporaryDirectory(dir=cache, prefix="work-") as scratch:
        shutil.copytree(_tools(root, pins["edk2"]["edk2"], cache, mirror), Path(scratch, "tools"))
        editor = Editor(Sandbox(root, Path(scratch)))
        try:
            made = editor.insert(rom.read_bytes(), (output / FLASH).read_bytes(), replace, remove)
        except BoltedError as error:
            raise BoltedError(f"cannot put LinuxBoot into {rom}: {error}") from None
    return files.write(output / "roms" / rom.name, made, 0o644)


def _tools(root: Path, pin: Mapping[str, str], cache: Path, mirror: str | None) -> Path:
    kept = cache / "edk2" / files.sha256(" ".join([root.name, pin["sha256"], *TOOLS]).encode())[:16]
    with files.locked(kept.parent):
        if not kept.exists():
            with tempfile.TemporaryDirectory(dir=cache, prefix="work-") as scratch:
                sandbox = Sandbox(root, Path(scratch))
                sandbox.extract(debian.download(pin, cache, mirror), "*/BaseTools/Source", "*/MdePkg/Include")
                # Their makefiles also name libuuid, which none of these tools calls.
                settings = ("PYTHON_COMMAND=python3", "LIBS=-lCommon")
                sandbox.run("make", JOBS, "--directory=BaseTools/Source/C", *settings, *TOOLS)
                Path(scratch, "BaseTools/Source").rename(kept)
    return kept


@dataclass(frozen=True)
class Editor:
    sandbox: Sandbox  # with BaseTools' sources, compiled, in tools/

    def insert(self, rom: bytes, image: bytes, replace: str, remove: Sequence[str]) -> bytes:
        """`replace` and `remove` name files of the ROM, by name or GUID."""
        folder = self.sandbox.folder
        (folder / "rom.fd").write_bytes(rom)
        (folder / "image.efi").write_bytes(image)
        before, complaints = self._read()
        if not before:
            raise BoltedError(NO_ROM)
        slot, unwanted = _find(before, replace, ["Application"]), {_find(before, one, MOVABLE) for one in remove}
        if slot in unwanted:
            raise BoltedError(f"{replace} cannot be both replaced and removed")
        self._run("GenSec", "-s", "EFI_SECTION_PE32", "-o", "image.sec", "image.efi")
        # FMMT's own deletion shrinks a volume. A board that expects the old size then measures stray memory with it.
        for guid in sorted(one.guid for one in unwanted):
            self._replace(guid, "FREEFORM", REMOVED)
        self._replace(slot.guid, "APPLICATION", "LinuxBoot", "-i", "image.sec")

        # FMMT reports success whatever happens, and lets a full volume run over its end.
        made = (folder / "rom.fd").read_bytes()
        if len(made) != len(rom):
            raise BoltedError(_no_room(image))
        after, new_complaints = self._read()
        if new := sorted(new_complaints - complaints):
            raise BoltedError(f"FMMT damaged it, as UEFITool says: {printable(new[0])}")
        changes = {one: File(one.guid, "Freeform", REMOVED) for one in unwanted}
        changes[slot] = File(slot.guid, slot.kind, "LinuxBoot")
        if after != [changes.get(one, one) for one in before] or self._program(slot.guid) != image:
            raise BoltedError("FMMT changed other files than it was told to")
        return made

    def _run(self, *command: str) -> str:
        return self.sandbox.run(*command, path="/build/tools/C/bin:/usr/bin").decode(errors="replace")

    def _replace(self, guid: str, kind: str, name: str, *sections: str) -> None:
        self._run("GenSec", "-s", "EFI_SECTION_USER_INTERFACE", "-n", name, "-o", "name.sec")
        self._run("GenFfs", "-t", f"EFI_FV_FILETYPE_{kind}", "-g", guid, *sections, "-i", "name.sec", "-o", "new.ffs")
        fmmt = ("env", "PYTHONPATH=tools/Python", "python3", "tools/Python/FMMT/FMMT.py")
        said = self._run(*fmmt, "--Replace", "rom.fd", guid, "new.ffs", "new.fd")
        if not (self.sandbox.folder / "new.fd").exists():
            image = (self.sandbox.folder / "image.efi").read_bytes()
            raise BoltedError(f"FMMT says: {printable(said.strip())}" if said.strip() else _no_room(image))
        (self.sandbox.folder / "new.fd").replace(self.sandbox.folder / "rom.fd")

    def _read(self) -> tuple[list[File], set[str]]:
        """The ROM's files, and what UEFITool finds wrong with it."""
        try:
            said = self._run("uefiextract", "rom.fd", "report")
        except BoltedError:
            raise BoltedError(NO_ROM) from None
        report = (self.sandbox.folder / "rom.fd.report.txt").read_text(errors="replace")
        rows = re.findall(r"^ File +\| (.*?) *\|.*?\| -+ ([0-9A-F-]{36})(?: \| (.*))?$", report, re.M)
        found = [File(guid.lower(), kind, name.strip()) for kind, guid, name in rows]
        return found, {re.sub(r"\b[0-9A-F]+h\b", "...", line) for line in said.splitlines() if re.match(r"\w+: ", line)}

    def _program(self, guid: str) -> bytes:
        self._run("uefiextract", "rom.fd", guid.upper(), "-o", "/build/found", "-m", "body", "-t", "10")
        return (self.sandbox.folder / "found/body.bin").read_bytes()


def _no_room(image: bytes) -> str:
    return (
        f"its volume has no room for {len(image) / (1 << 20):.1f} MiB: "
        "name more in firmware_build_rom_remove, or fewer firmware_build_flash_drivers"
    )


def _find(present: Sequence[File], name: str, kinds: Sequence[str]) -> File:
    found = [one for one in present if name.strip().lower() in (one.guid, one.name.lower())]
    if len(found) != 1 or sum(one.guid == found[0].guid for one in present) != 1:
        count = "more than one" if found else "no"
        raise BoltedError(f"it has {count} file {name!r}: open it in UEFITool to see the names and GUIDs")
    if found[0].kind not in kinds:
        raise BoltedError(f"{name} is of the kind {found[0].kind!r}, and must be {' or '.join(map(repr, kinds))}")
    return found[0]
