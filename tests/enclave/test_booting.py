"""What a tenant adds to a boot: kernel arguments, user data, or a kernel of its own."""

import pytest
import yaml

from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import (
    cmdline,
    custom_kernel,
    spec,
    user_data,
)
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support import disks


@pytest.mark.parametrize(
    "argument",
    [
        "rdinit=/bin/sh",
        "efi=runtime",
        '"systemd.gpt-auto=1"',
        "cloud_init=enabled",
        "ds=nocloud",
        "--",
        "ima_hash=sha1",
    ],
)
def test_an_argument_that_would_undo_a_protection_is_refused(argument):
    with pytest.raises(BoltedError, match="would undo one of Bolted's protections"):
        cmdline.parse(f"hugepages=8 {argument}", "it", sealed=False)


def test_a_serial_port_that_is_named_takes_the_place_of_the_first():
    assert "console=ttyS0" in cmdline.build(False, False, "quiet")
    assert "console=ttyS0" not in cmdline.build(False, False, "quiet", "console=ttyS1,115200")


@pytest.mark.parametrize("argument", ["console=ttyS1", "earlycon", "8250.nr-uarts=4"])
def test_only_a_sealed_member_is_denied_a_console(argument):
    assert cmdline.parse(argument, "it", sealed=False) == argument
    with pytest.raises(BoltedError, match="would undo"):
        spec.parse(
            {
                "name": "e",
                "image": "i",
                "profile": "sealed",
                "groups": {"a": {"nodes": 1, "kernel_arguments": argument}},
            }
        )


@pytest.mark.parametrize("line", ['a="b', "a\0", "é", "a" * 1025])
def test_a_line_that_the_kernel_would_misread_is_refused(line):
    with pytest.raises(BoltedError, match="up to 1024 ASCII characters"):
        cmdline.parse(line, "it", sealed=False)


def test_cloud_init_is_off_unless_there_is_user_data():
    assert ["cloud-init=disabled" in cmdline.build(False, seeded, "", "x") for seeded in (False, True)] == [True, False]


def test_user_data_saved_on_windows_is_the_same():
    assert user_data.parse("\ufeff\r\n#!/bin/sh\r\ntrue\r\n") == "#!/bin/sh\ntrue\n"


def test_a_mapping_becomes_cloud_config():
    config = {"write_files": [{"path": "/a", "content": "é 😀: {{ x }}\n"}]}
    text = user_data.parse(config)
    assert text.startswith("#cloud-config\n") and yaml.safe_load(text) == config


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("hunter2.yml", "must start with #cloud-config or #!"),
        ("#cloud-config\na: 1\n hunter2: [", "is not valid YAML at line 3"),
        ("#cloud-config\n- hunter2", "is not a mapping"),
        (["hunter2"], "must be text"),
        ("#!" + "hunter2" * 40_000, "over the limit of 256 KiB"),
    ],
    ids=range(5),
)
def test_user_data_that_would_not_run_is_refused_and_not_quoted(given, message):
    with pytest.raises(BoltedError, match=message) as error:
        user_data.parse(given)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"image": "debian"}, "leave out the image"),
        ({"profile": "sealed"}, "cannot have enclave_encrypt_disk"),
        ({"ipsec": True}, "cannot have enclave_ipsec"),
        ({"watch": True}, "cannot have enclave_watch"),
        ({"scratch": True}, "cannot have enclave_scratch"),
        ({"launch": {"kernel": "k", "initrd": list("123456789")}}, "more than 8 initrds"),
    ],
)
def test_a_kernel_of_ones_own_cannot_promise_what_our_userspace_does(more, message):
    asked = {"name": "e", "nodes": 1, "launch": {"kernel": "/k", "initrd": "/i"}}
    assert spec.parse(asked).launch == {"kernel": "/k", "initrd": ["/i"], "cmdline": ""}
    with pytest.raises(BoltedError, match=message):
        spec.parse(asked | more)


def test_its_files_are_checked_before_any_node_is_taken(tmp_path):
    kernel, initrd = tmp_path / "kernel", tmp_path / "initrd"
    kernel.write_bytes(disks.kernel())
    with pytest.raises(BoltedError, match="initrd, which is not a file"):
        custom_kernel.check(custom_kernel.parse({"kernel": kernel, "initrd": initrd}))
    initrd.write_text("initrd")
    assert custom_kernel.check(custom_kernel.parse({"kernel": kernel, "initrd": initrd})) == [kernel, initrd]
    with pytest.raises(BoltedError, match="is not an x86 Linux kernel"):
        custom_kernel.check(custom_kernel.parse({"kernel": initrd, "initrd": kernel}))
