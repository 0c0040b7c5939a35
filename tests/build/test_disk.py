"""Reading an image with sfdisk and debugfs."""

import gzip
import os

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import disk
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError

KERNEL = bytes(0x202) + b"HdrS"
DEPENDENCIES = (
    "kernel/ext4.ko: kernel/jbd2.ko\nkernel/jbd2.ko:\nkernel/iscsi_tcp.ko:\nkernel/igb.ko:\nkernel/nvme.ko:\n"
)


@pytest.fixture
def root(tmp_path):
    contents = {"boot/vmlinuz-6.9.0": b"old", "usr/lib/modules/6.9.0/x": b"", "boot/vmlinuz-6.12.0": KERNEL}
    modules = {f"kernel/{name}.ko": f"code of {name}" for name in ("ext4", "jbd2", "iscsi_tcp", "igb", "nvme")}
    modules |= {
        "modules.dep": DEPENDENCIES,
        "modules.builtin": "kernel/sd_mod.ko\nkernel/crc32c_generic.ko\n",
        "modules.alias": "alias pci:1 igb\nalias pci:2 nvme\n",
    }
    for name, data in (contents | {f"usr/lib/modules/6.12.0/{name}": text for name, text in modules.items()}).items():
        files.write(tmp_path / "root" / name, data)
    return tmp_path / "root"


def inspect(root):
    image = root.with_name("disk")
    image.touch()
    os.truncate(image, 16 << 20)
    files.run("sfdisk", image, stdin=b"label: gpt\nstart=1MiB,size=1MiB\nstart=2MiB,size=8MiB\n")
    files.run("mke2fs", "-t", "ext4", "-d", root, "-E", f"offset={2 << 20}", image, "8M")
    return disk.inspect(image.rename(image.with_name("my disk?offset=1")))


def test_the_newest_kernel_comes_with_the_modules_it_needs_and_no_local_disks_driver(root):
    boot = inspect(root)
    assert (boot.release, boot.partition, boot.kernel) == ("6.12.0", 2, KERNEL)
    archive = gzip.decompress(boot.modules)
    assert all(b"code of " + name in archive for name in (b"ext4", b"jbd2", b"iscsi_tcp", b"igb"))
    assert b"nvme" not in archive


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("boot/vmlinuz-6.12.0", "an ARM kernel", "is not an x86 Linux kernel"),
        ("usr/lib/modules/6.12.0/modules.dep", "kernel/ext4.ko:\n", "lacks the modules iscsi_tcp"),
        (
            "usr/lib/modules/6.12.0/modules.dep",
            DEPENDENCIES + "../../../init.ko:\nigb.ko: ../../../init.ko\n",
            "is damaged",
        ),
        ("usr/lib/modules/6.12.0/modules.dep", DEPENDENCIES + 'a;"b/igb.ko:\n', "which no kernel package would"),
    ],
)
def test_an_image_that_cannot_boot_is_refused(root, name, text, message):
    files.write(root / name, text)
    with pytest.raises(BoltedError, match=message):
        inspect(root)


def test_a_link_is_not_taken_for_a_file(root):
    (root / "boot/vmlinuz-6.12.0").unlink()
    (root / "boot/vmlinuz-6.12.0").symlink_to("/etc/shadow")
    with pytest.raises(BoltedError, match="not a regular file"):
        inspect(root)
