"""node3, with an NVMe drive and two SATA ones, goes from one project to the next. The tests run in order."""

import json
import os

import pytest
from harness import observe
from harness.hardware import enrolled_with, fit
from harness.tenants import Enclave, play

from emulator.paths import inside, node_folder

FOLDER, SIZE, MARKER = node_folder("node3"), 64 << 20, b"what-the-last-project-wrote"
DEVICES = {"NVME1": "nvme", "SATA1": "ide-hd,bus=ide.0", "SATA2": "ide-hd,bus=ide.1"}
OPTIONS = [
    option
    for serial, device in DEVICES.items()
    for option in (
        ("-drive", f"if=none,id={serial},format=raw,file={inside(FOLDER)}/{serial}.img"),
        ("-device", f"{device},drive={serial},serial={serial}"),
    )
]
first, second = Enclave("physics", "first", "node3"), Enclave("genomics", "second", "node3")
third = Enclave("physics", "third", "node3", scratch=True)


@pytest.fixture(scope="module", autouse=True)
def _fitted():
    for serial in DEVICES:
        (FOLDER / f"{serial}.img").write_bytes(b"from before enrolment")
        os.truncate(FOLDER / f"{serial}.img", SIZE)
    with enrolled_with("node3", *OPTIONS):
        yield
        first.delete(), second.delete(), third.delete()


def holding(text):
    return [serial for serial in DEVICES if text in (FOLDER / f"{serial}.img").read_bytes()]


def devices(enclave):
    def listed():
        found = json.loads(enclave.member().check_output("lsblk --json --nodeps --output PATH,SERIAL"))["blockdevices"]
        paths = {one["serial"]: one["path"] for one in found}
        return paths if DEVICES.keys() <= paths.keys() else None

    enclave.member().check_output("modprobe ahci")  # which the lab's members leave out, to boot sooner
    return observe.eventually(listed, 90)


def write_markers(enclave):
    """They are between the places that the firmware reads back."""
    for path in map(devices(enclave).get, ("NVME1", "SATA1")):
        enclave.member().check_output("echo %s | dd of=%s bs=4k seek=5001 conv=fsync", MARKER.decode(), path)
    assert holding(MARKER) == ["NVME1", "SATA1"]


def fates(enclave):
    bundle = json.loads(max(enclave.folder.glob("evidence/*release*")).read_text())
    return {one["serial"]: (one["fate"], one["detail"]) for one in bundle["local_disks"]}


def test_enrolment_erases_nothing():
    assert holding(b"from before enrolment") == list(DEVICES)
    listed = play("physics", "node_list").succeeded().text
    assert all(f"disk 0.1G {serial}" in listed for serial in DEVICES)


def test_a_release_erases_what_was_written_and_says_how():
    first.run("create").succeeded()
    write_markers(first)
    assert "node3: free" in first.run("release").succeeded().text
    assert (holding(MARKER), holding(b"from before enrolment")) == ([], ["SATA2"])
    assert fates(first) == {
        "NVME1": ("erased", "NVMe format, user data erase"), "SATA1": ("erased", "zeros"), "SATA2": ("unwritten", ""),
    }  # fmt: skip


def test_the_next_project_reads_nothing():
    second.run("create").succeeded()
    for path in map(devices(second).get, ("NVME1", "SATA1")):
        assert second.member().run("cmp --bytes=%s /dev/zero %s", str(SIZE), path).rc == 0


def test_a_controller_with_no_driver_keeps_a_reclaimed_node_out_of_the_pool():
    write_markers(second)
    play("provider", "node_reclaim", node_reclaim_nodes="node3").succeeded()
    assert holding(MARKER) == ["NVME1", "SATA1"]
    fit("node3", *OPTIONS, ("-device", "am53c974,addr=0x12"))
    try:
        play("provider", "node_recover").failed("its firmware has no driver for the storage controller 1022:2020")
    finally:
        fit("node3", *OPTIONS)
    assert (holding(MARKER), observe.states()["node3"]) == ([], "rejected")


def test_a_recovery_erases_every_disk():
    (FOLDER / "SATA2.img").write_bytes(MARKER.ljust(SIZE, b"x"))
    play("provider", "node_recover").succeeded()
    assert observe.states()["node3"] == "free"
    assert all((FOLDER / f"{serial}.img").read_bytes() == bytes(SIZE) for serial in DEVICES)


def test_a_disk_that_held_only_scratch_space_needs_no_erasing():
    third.run("create").succeeded()
    third.member().check_output("yes %s | head -c 150M > /scratch/file && sync", MARKER.decode())
    assert "node3: free" in third.run("release").succeeded().text
    assert {serial: fate for serial, (fate, _) in fates(third).items()} == {
        "NVME1": "erased", "SATA1": "unwritten", "SATA2": "unwritten",
    }  # fmt: skip
    assert holding(MARKER) == [] and (FOLDER / "SATA1.img").read_bytes() != bytes(SIZE)
