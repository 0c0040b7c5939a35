"""The ways in which real boards differ, for a QEMU node. They take effect at the next power-on."""

import json
import shutil
import uuid
from pathlib import Path

from . import flash, programs
from .paths import VENV, LabError
from .prerequisites import OVMF
from .processes import run

WAYS = {
    "pxe": "it boots by PXE",
    "http": "it boots by UEFI HTTP boot",
    "option-rom": "it has a card with a UEFI driver in its option ROM",
    "empty-disk": "its first boot option is a disk with nothing to boot",
    "own-application": "it runs an application of its own before it tries any boot option",
    "second-console": "its BMC records the second serial port, and nothing records the first",
    "secure-boot=FILE": "Secure Boot is on, with this PEM certificate, and Debian's for members' kernels",
    "rom=FILE": "this is its flash, such as a ROM from firmware_build",
}
# Drivers of NICs that no node has, so that they are measured and do nothing.
OPTION_ROM, OTHER_OPTION_ROM = (f"/usr/lib/ipxe/qemu/efi-{name}.rom" for name in ("pcnet", "rtl8139"))
TEST_DEVICE = 0x1B36, 0x0005  # QEMU's pci-testdev
DEBIAN_CA = "/usr/share/shim/debian-uefi-ca.der"
OWNER = str(uuid.uuid5(uuid.NAMESPACE_DNS, "lab.invalid"))

Options = list[tuple[str, str]]


def fit(folder: Path, words: list[str]) -> None:
    """Give the node these ways and no others, with new EFI variables. With none, it is as the lab made it."""
    chosen = {way: file for way, _, file in (word.partition("=") for word in words)}
    for way, file in chosen.items():
        if way + "=FILE" * bool(file) not in WAYS:
            raise LabError(
                f"a board has no {way!r}. Choose from:\n" + "\n".join(f"  {k:18}{v}" for k, v in WAYS.items())
            )
        if file and not Path(file).is_file():
            raise LabError(f"{file} is not a file")
    for pair in ({"pxe", "http"}, {"secure-boot", "rom"}):
        if pair <= chosen.keys():
            raise LabError(f"choose one of {' and '.join(sorted(pair))}")
    variables, own = folder / "variables.fd", folder / "variables-as-made.fd"
    if not own.exists():
        shutil.copy(variables, own)
    shutil.copy(OVMF / "OVMF_VARS_4M.fd" if chosen else own, variables)
    if not chosen:
        own.unlink()
    if certificate := chosen.get("secure-boot"):
        keys = [word for option in ("--set-pk", "--add-kek", "--add-db") for word in (option, OWNER, certificate)]
        keys += ["--add-db", OWNER, DEBIAN_CA]
        run(VENV / "bin/virt-fw-vars", "--inplace", variables, *keys, "--secure-boot")
    if "rom" in chosen:
        shutil.copy(chosen["rom"], folder / "rom.fd")
    for stale in folder.glob("altered*"):
        stale.unlink()
    (folder / "board.json").write_text(json.dumps(sorted(chosen)))


def ways(folder: Path) -> list[str]:
    return list(json.loads((folder / "board.json").read_text())) if (folder / "board.json").exists() else []


def options(folder: Path, fault: str, pxe: bool) -> Options:
    """QEMU's arguments for the node's flash, cards and boot options."""
    has, found = ways(folder), []
    code = folder / "rom.fd" if "rom" in has else OVMF / "OVMF_CODE_4M.fd"
    if "secure-boot" in has:  # this OVMF keeps its keys where only system management mode can write
        code = OVMF / "OVMF_CODE_4M.secboot.fd"
        found += [("-machine", "smm=on"), ("-global", "driver=cfi.pflash01,property=secure,value=on")]
    if fault in flash.CHANGES:
        code = flash.altered(code, folder / f"altered-{fault}.fd", *flash.CHANGES[fault])
    if "option-rom" in has:
        rom = OTHER_OPTION_ROM if fault == "option-rom" else OPTION_ROM
        found += [("-device", f"pci-testdev,addr=0x11,romfile={rom}")]
    if "own-application" in has:
        own = programs.option_rom(programs.application("the board's own"), *TEST_DEVICE)
        (folder / "own.rom").write_bytes(own)
        found += [("-device", f"pci-testdev,addr=0x12,romfile={folder}/own.rom")]
    if fault == "loader":  # OVMF starts this as if it were the first boot option
        (folder / "loader.efi").write_bytes(programs.application("a stranger's"))
        found += [("-kernel", f"{folder}/loader.efi")]
    if "second-console" in has:
        found += [("-serial", "null")]
    if "empty-disk" in has:
        found += [
            ("-blockdev", "driver=null-co,node-name=empty,size=1048576,read-zeroes=on"),
            ("-device", "virtio-blk-pci,drive=empty,addr=0x10,bootindex=0"),
        ]
    pxe = "pxe" in has or (pxe and "http" not in has)
    return [
        *found,
        ("-drive", f"if=pflash,format=raw,readonly=on,file={code}"),
        ("-drive", f"if=pflash,format=raw,file={folder}/variables.fd"),
        ("-fw_cfg", "name=opt/org.tianocore/IPv6PXESupport,string=no"),
        ("-fw_cfg", f"name=opt/org.tianocore/IPv4PXESupport,string={'yes' if pxe else 'no'}"),
    ]
