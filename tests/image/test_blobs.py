"""What an image's kernel needs beside its modules, and kernels that name their modules differently."""

import gzip

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.image import disk
from support.disks import DEPENDENCIES, MODULES, blank, put, simple, system

FIRMWARE = "/usr/lib/firmware"


def describe(image):
    return disk.describe(image, print)


def unpacked(archive, name):
    """In cpio's newc format, a header of 110 bytes comes before the name, and the data starts at a multiple of four."""
    at = archive.index(name.encode() + b"\0")
    start, size = (at + len(name) + 4) & ~3, int(archive[at - 56 : at - 48], 16)
    return archive[start : start + size]


def test_microcode_and_a_nics_firmware_come_from_the_image(tmp_path):
    blobs = {
        f"{FIRMWARE}/intel-ucode/06-55-04": b"one ",
        f"{FIRMWARE}/intel-ucode/06-8f-08": b"two",
        f"{FIRMWARE}/amd-ucode/microcode_amd_fam19h.bin": b"amd",
        f"{FIRMWARE}/amd-ucode/README": b"no microcode",
        f"{FIRMWARE}/intel/ice/ddp/ice-1.3.pkg": b"for the E810",
        f"{FIRMWARE}/intel/ice/ddp/ice.pkg": "ice-1.3.pkg",
        f"{FIRMWARE}/iwlwifi.ucode": b"for no server",
    }
    archive = describe(simple(tmp_path, system() | blobs))[1]["firmware"]
    assert unpacked(archive, "kernel/x86/microcode/GenuineIntel.bin") == b"one two"
    assert unpacked(archive, "kernel/x86/microcode/AuthenticAMD.bin") == b"amd"
    assert unpacked(archive, "lib/firmware/intel/ice/ddp/ice.pkg") == b"for the E810"
    assert b"for no server" not in archive


def test_an_image_with_neither_has_no_such_file(tmp_path):
    assert "firmware" not in describe(simple(tmp_path, system()))[1]


def test_a_kernel_that_has_renamed_its_checksum_module(tmp_path):
    renamed = {
        f"{MODULES}/modules.dep": DEPENDENCIES.replace("crc32c_generic", "crc32c-cryptoapi").encode(),
        f"{MODULES}/modules.alias": b"alias pci:1 igb\nalias crypto-crc32c crc32c_cryptoapi\n",
        f"{MODULES}/kernel/crc32c-cryptoapi.ko": b"the new checksum",
    }
    assert b"the new checksum" in gzip.decompress(describe(simple(tmp_path, system() | renamed))[1]["modules"])


@pytest.mark.parametrize("label", ["gpt", "dos"])
def test_an_image_of_a_disk_with_large_sectors_is_named_as_that(tmp_path, label):
    image = blank(tmp_path / "disk", 12, "label: dos\n")
    new = {"gpt": "g\nn\n1\n256\n+8M\nw\n", "dos": "o\nn\np\n1\n256\n+8M\nw\n"}[label]
    files.run("fdisk", "--sector-size", "4096", image, stdin=new.encode())
    put(image, 1, 8, "ext4", system())
    with pytest.raises(BoltedError, match="a disk with 4,096-byte sectors"):
        describe(image)
