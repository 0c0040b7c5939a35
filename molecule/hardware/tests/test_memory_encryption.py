"""QEMU encrypts no memory, so it shows the refusals. A light node plays a CPU that does."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from harness import observe
from harness.tenants import play, read_until

from ansible_collections.bolted.metal.plugins.module_utils.build import efi
from ansible_collections.bolted.metal.plugins.module_utils.image import cpio
from emulator.paths import FIRMWARE, LOGS, node_folder

HANDED_BACK = "your policy is wrong: by its own quote, it has no memory encryption on"


@contextmanager
def put_back(node):
    provider, bmc = observe.service("provider"), node_folder(node) / "redfish.json"
    enrolled, settings = provider.get(f"nodes/{node}/enrolment").json(), bmc.read_text()
    try:
        yield enrolled
    finally:
        bmc.write_text(settings)
        provider.put(f"nodes/{node}/enrolment", json=enrolled).raise_for_status()


def switch_on(node):
    return play("provider", "node_enrol", node_enrol_nodes=node, node_enrol_memory_encryption=True)


def bios(node):
    return json.loads((node_folder(node) / "redfish.json").read_text())["bios"]["MemoryEncryption"]


def test_a_real_boot_is_handed_back_whatever_the_provider_publishes(enclave):
    strict = enclave("physics", "strict", "node3", require_memory_encryption=True)
    strict.run("create").failed("node3: it has no memory encryption on, which enclave_require_memory_encryption needs")
    console = LOGS / "node3-console.log"
    with put_back("node3") as enrolled:
        assert enrolled["hardware"]["memory_encryption"] == "none"
        claimed = enrolled | {"hardware": enrolled["hardware"] | {"memory_encryption": "tsme"}}
        observe.service("provider").put("nodes/node3/enrolment", json=claimed).raise_for_status()
        start = console.stat().st_size
        strict.run("create").failed(f"node3 {HANDED_BACK}")
    said = console.read_bytes()[start:]
    assert b"memory encryption: none: this is a virtual machine" in said and b"payload accepted" not in said
    assert observe.states()["node3"] == "free" and observe.targets("physics") == []


def test_a_bios_setting_that_does_nothing_is_found_out():
    with put_back("node3"):
        switch_on("node3").failed("node3 does not encrypt its memory: its BIOS was told to")
        assert bios("node3") == "SingleKey"
        assert observe.service("physics").get("nodes").json()["node3"]["hardware"]["memory_encryption"] == "none"
    switch_on("light1").failed("light1 does not encrypt its memory: its BMC shows no BIOS settings")
    assert set(observe.states().values()) == {"free"}


def test_the_provider_switches_it_on_and_the_tenant_is_admitted_only_while_it_stays_on(enclave):
    strict = enclave("physics", "strict", "light1", "light3", nodes=1, require_memory_encryption=True)
    with put_back("light3"):
        switch_on("light3").succeeded()
        assert bios("light3") == "SingleKey"
        assert play("physics", "node_list").succeeded().text.count("encrypted by Intel TME") == 1
        strict.run("create").succeeded()
        assert strict.placed == {"strict-1": ("light3", "trusted")} and strict.status["refused"] == []
        strict.run("create", require_memory_encryption=False).failed("and cannot do without it")
        strict.run("release").succeeded()

        bmc = node_folder("light3") / "redfish.json"
        bmc.write_text(bmc.read_text().replace("SingleKey", "Disabled"))
        strict.run("create").failed(f"light3 {HANDED_BACK}")
        assert observe.states()["light3"] == "free"


@pytest.mark.parametrize(
    ("sme", "said"), [(True, "stopped: this kernel does not use SME"), (False, "setting the clock")]
)
def test_a_member_whose_kernel_must_use_sme_and_does_not_stops_before_its_first_step(tmp_path, sme, said):
    kernel, initrd = tmp_path / "kernel", tmp_path / "initrd"
    kernel.write_bytes(image := efi.sections((FIRMWARE / "linuxboot.efi").read_bytes())[".linux"])
    release = image[0x200 + int.from_bytes(image[0x20E:0x210], "little") :].split(maxsplit=1)[0].decode()
    no_modules = {f"lib/modules/{release}/modules.{index}": b"" for index in ("alias", "builtin", "dep")}
    member = cpio.archive({"bolted/member.json": json.dumps({"format": 1, "sme": sme}).encode(), **no_modules})
    initrd.write_bytes((FIRMWARE / "early.cpio.gz").read_bytes() + member)
    command = [
        "timeout", "600", "qemu-system-x86_64", "-nodefaults", "-display", "none", "-serial", "stdio", "-m", "512",
        "-kernel", kernel, "-initrd", initrd, "-append", "console=ttyS0 quiet mem_encrypt=on",
    ]  # fmt: skip
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as qemu:
        try:
            first = read_until(qemu, "bolted: ")
        finally:
            qemu.terminate()
    assert f"bolted: {said}" in first
