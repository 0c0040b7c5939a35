"""Signing for Secure Boot, and what the flash build refuses at once. The scenario `platforms` makes and boots ROMs."""

import subprocess

import pefile
import pytest
from virt.peutils import pesign

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import debian, efi, firmware, kernel, rom, signing
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.image import drivers
from support import CHECKOUT


def signer(folder, name, *kind):
    key, certificate = folder / f"{name}.key", folder / f"{name}.pem"
    files.run(
        "openssl", "req", "-x509", "-subj", f"/CN={name}/", "-keyout", key, "-out", certificate,
        *(kind or ("-newkey", "rsa:2048", "-nodes")),
    )  # fmt: skip
    return key, certificate


@pytest.fixture(scope="module")
def signers(tmp_path_factory):
    return [signer(tmp_path_factory.mktemp("keys"), name) for name in ("provider", "tenant")]


def build(folder, cmdline):
    pin = files.read_document(CHECKOUT / "firmware/inputs.json")["boot"]["systemd-boot-efi"]
    root = debian.unpack({"systemd-boot-efi": pin}, CHECKOUT / ".lab/cache/build", None)
    image = efi.assemble((root / "usr/lib/systemd/boot/efi/linuxx64.efi.stub").read_bytes(), {".cmdline": cmdline})
    (folder / "linuxboot.efi").write_bytes(image)
    return image


def verifies(folder, certificate):
    command = ["sbverify", "--cert", certificate, folder / firmware.SIGNED]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def test_a_signature_changes_neither_the_image_nor_its_measurement(tmp_path, signers):
    image = build(tmp_path, b"quiet")
    signing.check(*signers[0])
    assert signing.write(tmp_path, *signers[0])
    assert [verifies(tmp_path, certificate) for _, certificate in signers] == [True, False]
    assert pesign.pe_authenticode_hash(pefile.PE(tmp_path / firmware.SIGNED)).hex() == efi.authenticode(image)
    assert (tmp_path / "linuxboot.efi").read_bytes() == image


def test_only_a_new_key_or_image_is_signed_again(tmp_path, signers):
    build(tmp_path, b"quiet")
    assert [signing.write(tmp_path, *signers[number]) for number in (0, 0, 1, 1)] == [True, False, True, False]
    image = build(tmp_path, b"loud")
    assert signing.write(tmp_path, *signers[1])
    assert efi.sections((tmp_path / firmware.SIGNED).read_bytes()) == efi.sections(image)


def test_a_signed_file_stays_only_while_it_is_this_image(tmp_path, signers):
    signed, said = tmp_path / firmware.SIGNED, []
    build(tmp_path, b"quiet")
    signing.write(tmp_path, *signers[0])
    assert not firmware.drop_stale_signature(tmp_path, said.append) and signed.exists()
    build(tmp_path, b"loud")
    for content in (signed.read_bytes(), b""):
        signed.write_bytes(content)
        assert firmware.drop_stale_signature(tmp_path, said.append) and not signed.exists()
    assert len(said) == 2 and "need this one signed" in said[0]


def test_keys_that_no_board_would_take_are_refused(tmp_path, signers):
    (key, certificate), (_, other) = signers
    curve = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256")
    for pair, message in (
        ((key, other), "is the certificate of another key"),
        ((key, key), "is not a certificate"),
        ((certificate, certificate), "is not a private key"),
        (signer(tmp_path, "curve", *curve, "-nodes"), "is not an RSA key"),
        (signer(tmp_path, "locked", *curve, "-passout", "pass:secret"), "with no passphrase"),
    ):
        with pytest.raises(BoltedError, match=message):
            signing.check(*pair)


def test_the_kernel_gets_the_named_drivers_and_no_others():
    chosen = kernel.options(b"# CONFIG_NOT=y\nCONFIG_EFI=y\n", kernel.names(["ixgbe, nvme", "ixgbe"]))
    assert chosen == [f"CONFIG_{name}=y" for name in ("BLK_DEV_NVME", "EFI", "IXGBE", "NET_VENDOR_INTEL")]
    assert {*kernel.NICS, "mlx4_en", "virtio_pci"} == set(drivers.NICS) and set(kernel.DISKS) == set(drivers.DISKS)


@pytest.mark.parametrize(("names", "message"), [("ixgb", "no driver 'ixgb'"), ("nvme", "needs the driver of the NIC")])
def test_wrong_drivers_are_refused_before_anything_is_fetched(tmp_path, names, message):
    with pytest.raises(BoltedError, match=message):
        firmware.build(CHECKOUT / "firmware", tmp_path, tmp_path, "file:///nonexistent", print, flash_drivers=[names])
    assert not any(tmp_path.iterdir())


def test_what_cannot_be_a_boards_rom_is_refused(tmp_path):
    board, made = tmp_path / "board.rom", tmp_path / "roms/board.rom"
    for path in (board, made):
        files.write(path, b"")
    rom.check(board, tmp_path, ["ixgbe"])
    with (tmp_path / "disk").open("wb") as disk:
        disk.truncate(rom.MAX_SIZE + 1)
    for path, names, message in (
        (board, [], "needs firmware_build_flash_drivers"),
        (tmp_path, ["ixgbe"], "is not a file"),
        (tmp_path / "disk", ["ixgbe"], "of at most 128 MiB"),
        (made, ["ixgbe"], "would be overwritten"),
    ):
        with pytest.raises(BoltedError, match=message):
            rom.check(path, tmp_path, names)
