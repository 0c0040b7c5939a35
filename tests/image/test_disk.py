"""Describing a disk image, and refusing one that cannot boot."""

import gzip
import os

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.image import contents, disk, sparse, tree
from support.disks import DEPENDENCIES, MIB, MODULES, RELEASE, blank, elf, kernel, place, put, simple, system

UUID = "0b0075aa-1111-4222-8333-444455556666"
KERNEL = f"/boot/vmlinuz-{RELEASE}"


def describe(image, said=None):
    return disk.describe(image, ([] if said is None else said).append)


def test_a_root_that_is_first_in_the_table_and_last_on_the_disk_can_grow(tmp_path):
    table = f"label: gpt\nx1: start=3MiB,size=8MiB\nx14: start=1MiB,size=1MiB\nx15: start=2MiB,size=1MiB,uuid={UUID}\n"
    image = blank(tmp_path / "disk", 12, table)
    files.run("mkfs.vfat", "--offset", "4096", image, "1024")
    fstab = f"/dev/root / ext4 rw\n#bolted# PARTUUID={UUID} /boot/efi vfat rw\n#/dev/sda14 /x ext4\ntmpfs /tmp tmpfs\n"
    put(image, 3, 8, "ext3", system() | {"/etc/fstab": fstab.encode(), "/usr/bin/cloud-init": b"#!"})
    said = []
    record, boot = describe(image.rename(tmp_path / "my disk?offset=1"), said)
    assert record == {
        "format": 1, "release": RELEASE, "partition": 1, "root_start": 6144, "root_sectors": 0, "filesystem": "ext4",
        "lacks": record["lacks"], "mounts": [], "fstab": ["/dev/root", f"PARTUUID={UUID}"], "cloud_init": True,
        **{key: files.describe(boot[key]) for key in ("kernel", "modules", "more_modules", "contents")},
    }  # fmt: skip
    assert "dm_crypt" in record["lacks"] and boot["kernel"] == kernel() and "Warning" not in str(said)
    archive = gzip.decompress(boot["modules"])
    assert all(b"code of kernel/" + name in archive for name in (b"ext4", b"jbd2", b"iscsi_tcp", b"igb"))
    assert b"nvme" not in archive and b"xfs" not in archive


def test_an_xfs_root_comes_with_its_other_partitions_and_both_drivers(tmp_path):
    sizes = "".join(f"start={start}MiB,size={size}MiB\n" for start, size in ((1, 4), (5, 300), (305, 4), (309, 1)))
    image = blank(tmp_path / "disk", 310, "label: dos\nlabel-id: 0xabcd1234\n" + sizes)
    fstab = (
        b'LABEL=my\\040data /boot/more/ ext4 rw\nPARTUUID=ABCD1234-02 / xfs rw\nUUID="%b" /boot ext2 rw\n'
        b"/dev/vda4 none swap sw\n/dev/sdb1 /data ext4 rw\nLABEL=other /other ext4 nofail\n" % UUID.upper().encode()
    )
    put(image, 1, 4, "ext2", {f"/vmlinuz-{RELEASE}": kernel(b"on /boot")}, "-U", UUID)
    put(image, 5, 300, "xfs", system() | {"/etc/fstab": fstab, KERNEL: None})
    put(image, 305, 4, "ext4", {"/file": b"more"}, "-L", "my data")
    said = []
    record, boot = describe(image, said)
    assert (record["partition"], record["filesystem"], record["root_sectors"]) == (2, "xfs", 300 * 2048)
    assert record["mounts"] == [
        {"path": "/boot", "partition": 1, "start": 2048, "sectors": 8192, "filesystem": "ext4"},
        {"path": "/boot/more", "partition": 3, "start": 305 * 2048, "sectors": 8192, "filesystem": "ext4"},
    ]
    assert record["fstab"] == ["LABEL=my\\040data", "PARTUUID=ABCD1234-02", f'UUID="{UUID.upper()}"', "/dev/vda4"]
    assert boot["kernel"] == kernel(b"on /boot") and not record["cloud_init"]
    archive = gzip.decompress(boot["modules"])
    assert all(b"code of kernel/" + name in archive for name in (b"ext4", b"xfs", b"libcrc32c", b"crc32c_generic"))
    listing = contents.read_listing(boot["contents"])
    assert (listing["/usr/sbin/sshd"], listing["/boot/more/file"]) == (files.sha256(b"sshd"), files.sha256(b"more"))
    assert "cannot grow" in str(said) and "a disk for /data" in str(said) and "/other" not in str(said)


def test_a_root_in_a_logical_partition_does_not_grow(tmp_path):
    image = blank(tmp_path / "disk", 12, "label: dos\nstart=1MiB,type=5\nstart=2MiB,size=8MiB\n")
    put(image, 2, 8, "ext4", system())
    record, _ = describe(image)
    assert (record["partition"], record["root_sectors"]) == (5, 8 * 2048)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        (KERNEL, None, "has no kernel"),
        (KERNEL, b"an ARM kernel", "is not an x86-64 Linux kernel"),
        (KERNEL, kernel()[:0x236] + bytes(2), "is not an x86-64 Linux kernel"),
        (KERNEL, "/etc/passwd", "missing, not a regular file"),
        (KERNEL, "../../../../../../etc/passwd", "missing, not a regular file"),
        (KERNEL, KERNEL, "missing, not a regular file"),
        ("/usr/lib/systemd/systemd", elf(183), "is for ARM64"),
        ("/usr/lib/systemd/systemd", None, "has no /sbin/init"),
        ("/usr/sbin/sshd", None, "has no sshd"),
        ("/etc/fstab", b"LABEL=usr /usr ext4 rw", "has a separate /usr"),
        ("/etc/fstab", b"none /a tmpfs\n" * 1001, "more than 1,000 entries"),
        (f"{MODULES}/modules.dep", b"ext4.ko:\nigb.ko:\n", "lacks the modules iscsi_tcp"),
        (f"{MODULES}/modules.dep", DEPENDENCIES.replace("igb", "virtio_pci").encode(), "has no driver for a NIC"),
        (f"{MODULES}/modules.dep", DEPENDENCIES.encode() + b"../../i.ko:\nigb.ko: ../../i.ko\n", "is damaged"),
        (f"{MODULES}/modules.dep", DEPENDENCIES.encode() + b'a;"b/igb.ko:\n', "which no kernel package would"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_an_image_that_cannot_boot_is_refused(tmp_path, name, data, message):
    with pytest.raises(BoltedError, match=message):
        describe(simple(tmp_path, system() | {name: data}))


def test_a_file_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "MAX_FILE", 500)
    with pytest.raises(BoltedError, match=f"{KERNEL} in the image is .* or over"):
        describe(simple(tmp_path, system()))


def foreign(tmp_path, kind, entries):
    """An ext4 partition, and then one of another kind."""
    image = blank(tmp_path / "disk", 32, "label: gpt\nstart=1MiB,size=8MiB\nstart=9MiB,size=20MiB\n")
    put(image, 1, 8, "ext4", entries)
    made = tmp_path / kind
    made.write_bytes(bytes(20 * MIB))
    if kind == "btrfs":
        files.run("mkfs.btrfs", "--mixed", made)
    else:
        (tmp_path / "key").write_text("any")
        files.run("cryptsetup", "luksFormat", "--batch-mode", "--pbkdf=pbkdf2", "--iter-time=1", made, tmp_path / "key")
    place(made, image, 9)
    return image


@pytest.mark.parametrize(
    ("kind", "entries", "message"),
    [
        ("LUKS", {"/vmlinuz": b""}, "no root that a member can boot .*partition 2 holds LUKS"),
        ("btrfs", {"/vmlinuz": b""}, "no root that a member can boot .*partition 2 holds btrfs"),
        ("LUKS", system() | {"/etc/fstab": b"/dev/mapper/v /var ext4"}, "mounts /var from a volume"),
        ("btrfs", system() | {"/etc/fstab": b"/dev/sda2 /home btrfs"}, "mounts /home, but its partition 2 holds btrfs"),
    ],
)
def test_a_layout_that_cannot_boot_is_refused(tmp_path, kind, entries, message):
    with pytest.raises(BoltedError, match=message):
        describe(foreign(tmp_path, kind, entries))


def test_a_foreign_partition_that_is_not_mounted_is_no_obstacle(tmp_path):
    record, _ = describe(foreign(tmp_path, "btrfs", system() | {"/etc/fstab": b"/dev/sda2 /home btrfs noauto"}))
    assert (record["mounts"], record["fstab"]) == ([], ["/dev/sda2"])


def test_two_systems_are_refused(tmp_path):
    image = blank(tmp_path / "disk", 18, "label: gpt\nstart=1MiB,size=8MiB\nstart=9MiB,size=8MiB\n")
    put(image, 1, 8, "ext4", system())
    put(image, 9, 8, "ext4", system())
    with pytest.raises(BoltedError, match="a system on each of partitions 1 and 2"):
        describe(image)


def test_a_disk_that_is_cut_short_or_has_no_table_is_refused(tmp_path):
    image = simple(tmp_path, system(), label="dos")
    files.run("sfdisk", "-N", "1", image, stdin=b",6MiB\n")
    with pytest.raises(BoltedError, match="larger than its partition"):
        describe(image)
    os.truncate(image, 4 * MIB)
    with pytest.raises(BoltedError, match="cut short"):
        describe(image)
    image.write_bytes(bytes(MIB))
    with pytest.raises(BoltedError, match="has no partition table"):
        describe(image)


def test_chunks_give_all_the_data_and_read_no_hole(tmp_path, monkeypatch):
    written = {0: b"first", MIB: b"near", 3 * sparse.CHUNK - 2: b"across", 5 * sparse.CHUNK: bytes(9), 1 << 38: b"far"}
    with (tmp_path / "disk").open("wb") as file:
        for offset, data in written.items():
            os.pwrite(file.fileno(), data, offset)
        file.truncate(1 << 39)
    lengths, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda *arguments: lengths.append(arguments[1]) or pread(*arguments))
    found = {at + data.index(data.strip(b"\0")): data.strip(b"\0") for at, data in sparse.chunks(tmp_path / "disk")}
    assert found.pop(0) == b"first".ljust(MIB, b"\0") + b"near"
    assert found == {3 * sparse.CHUNK - 2: b"ac", 3 * sparse.CHUNK: b"ross", 1 << 38: b"far"}
    assert 0 < sum(lengths) < MIB
