"""The firmware build's refusals, and its EFI images. The scenario `reproducible` runs whole builds."""

import shutil
import subprocess
import sys

import pefile
import pytest
from virt.peutils import pesign

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import debian, efi, firmware, inputs
from ansible_collections.bolted.metal.plugins.module_utils.build.tools import LIBRARIES, LOADER, Tools
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support import CHECKOUT

PINS = {"boot": {"tool": {"file": "pool/main/t/tool_1_all.deb", "sha256": files.sha256(b"a package")}}}


def unpacked(group, *names):
    pins = files.read_document(CHECKOUT / "firmware/inputs.json")[group]
    return debian.unpack({name: pins[name] for name in names or pins}, CHECKOUT / ".lab/cache/build", None)


@pytest.fixture(scope="module")
def stub():
    return (unpacked("boot", "systemd-boot-efi") / "usr/lib/systemd/boot/efi/linuxx64.efi.stub").read_bytes()


def test_sections_are_added_where_uefi_will_load_and_measure_them(stub):
    added = {".cmdline": b"quiet", ".initrd": b"i" * 4096, ".linux": b"k" * 4097}
    image = efi.assemble(stub, added)
    assert efi.sections(image) == efi.sections(stub) | added
    read = pefile.PE(data=image)
    memory, end = read.get_memory_mapped_image(), pefile.PE(data=stub).OPTIONAL_HEADER.SizeOfImage
    for section, data in zip(read.sections[-3:], added.values(), strict=True):
        assert section.VirtualAddress >= end and section.VirtualAddress % 4096 == section.PointerToRawData % 512 == 0
        end = section.VirtualAddress + section.Misc_VirtualSize
        assert memory[section.VirtualAddress : end] == data
    assert end <= read.OPTIONAL_HEADER.SizeOfImage < end + 4096
    assert efi.authenticode(image) == pesign.pe_authenticode_hash(read).hex()


def test_code_that_runs_first_ends_with_a_jump_to_the_stub(stub):
    read = pefile.PE(data=efi.assemble(efi.run_first(stub, ".first", b"\x90" * 3), {".linux": b"k"}))
    entry = read.OPTIONAL_HEADER.AddressOfEntryPoint
    section = read.get_section_by_rva(entry)
    assert (section.IMAGE_SCN_MEM_EXECUTE, section.IMAGE_SCN_MEM_WRITE) == (True, False)
    assert read.get_data(entry, 4) == b"\x90\x90\x90\xe9"
    target = entry + 8 + int.from_bytes(read.get_data(entry + 4, 4), "little", signed=True)
    assert target == pefile.PE(data=stub).OPTIONAL_HEADER.AddressOfEntryPoint


def test_a_stub_that_cannot_take_the_sections_is_refused(stub):
    for one, count in ((stub, 40), (stub + b"a signature", 1)):
        with pytest.raises(BoltedError, match="is signed, or has no room"):
            efi.assemble(one, {f".s{number}": b"x" for number in range(count)})


def test_no_library_comes_from_the_host(tmp_path):
    userspace, needed = unpacked("early"), [LOADER, f"{LIBRARIES}/libc.so.6", f"{LIBRARIES}/libz.so.1"]
    assert set(Tools(tmp_path, userspace).with_libraries(needed[2:])) == set(needed)
    for path in needed[::2]:
        files.write(tmp_path / path, (userspace / path).read_bytes(), 0o755)
    with pytest.raises(BoltedError, match=r"no package in firmware/inputs\.json holds libc\.so\.6"):
        Tools(tmp_path, tmp_path).with_libraries(needed[2:])


@pytest.fixture
def source(tmp_path):
    folder = shutil.copytree(CHECKOUT / "firmware", tmp_path / "firmware")
    files.write_document(folder / "inputs.json", PINS)
    return folder


@pytest.fixture
def saved(source, tmp_path):
    files.write(inputs.package(tmp_path / "cache", PINS["boot"]["tool"]), b"a package")
    inputs.save(tmp_path / "saved", inputs.sources(source), PINS, tmp_path / "cache")
    inputs.check(tmp_path / "saved", inputs.sources(source), PINS)
    return tmp_path / "saved"


def refusal(source, **options):
    with pytest.raises(BoltedError) as caught:
        firmware.build(source, source / "out", source / "cache", "file:///nonexistent", print, **options)
    assert not (source / "out").exists()
    return str(caught.value)


def test_an_altered_or_missing_package_is_refused(source, saved):
    package = next(saved.glob("packages/*"))
    package.write_bytes(b"another")
    assert refusal(source, saved=saved).startswith(f"{package} is missing, or does not have its pinned digest")
    package.unlink()
    assert refusal(source, saved=saved).startswith(f"{package} is missing")


def test_inputs_of_other_sources_are_neither_used_nor_overwritten(source, saved):
    (source / "tpm/new_test.go").write_text("package tpm")
    inputs.check_target(saved, inputs.sources(source))
    (source / "tpm/new.s").write_text("")
    assert "'firmware/tpm/new.s' differs" in refusal(source, saved=saved)
    assert "save them to a new folder" in refusal(source, save_to=saved)


def test_a_wrong_folder_is_refused(source, saved):
    assert "has no saved.json" in refusal(source, saved=source)
    assert "save them to a new folder" in refusal(source, save_to=source)
    assert "save them to a new folder" in refusal(source, save_to=source / "go.mod")
    assert "choose one" in refusal(source, saved=saved, save_to=saved)


def test_the_saved_sources_hold_the_whole_builder(saved):
    command = [sys.executable, "-E", "-m", "plugins.module_utils.build", "--output=out", "--reuse=never"]
    done = subprocess.run(command, cwd=saved / "source", capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.startswith("firmware: --reuse (make's CACHE)"), done.stderr
