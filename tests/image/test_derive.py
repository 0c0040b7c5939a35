"""Making an image of a member's disk. The tests play the member, so they mount it, and need root."""

import os

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.image import contents, derive, disk, partitions, sparse
from support.disks import MIB, mounted, simple, system

IDENTITY = (
    "/etc/machine-id", "/etc/hostname", "/var/lib/dbus/machine-id", "/etc/ssh/ssh_host_ed25519_key",
    "/etc/ssh/ssh_host_rsa_key.pub", "/var/lib/systemd/random-seed", "/var/lib/systemd/credential.secret",
    "/root/.ssh/authorized_keys", "/var/lib/bolted-user-data", "/var/lib/cloud/instances/a/user-data.txt",
)  # fmt: skip
COPY = 'cp --sparse=always "$2" "$2.copy"'


def record(kind):
    return {"partition": 1, "root_start": 2048, "root_sectors": 0, "filesystem": kind, "mounts": []}


def listing(image):
    return contents.read_listing(disk.describe(image, print)[1]["contents"])


def holds(image, text):
    return any(text in data for _, data in sparse.chunks(image))


@pytest.mark.parametrize("kind", ["ext4", "xfs"])
def test_a_frozen_disk_gives_a_sound_image_with_no_trace_of_the_identity(tmp_path, kind):
    entries = system() | dict.fromkeys(IDENTITY, b"SECRET" * 1000) | {"/etc/ssh/sshd_config": b"kept"}
    image = simple(tmp_path, entries, kind)
    mounted(image, f"echo new >new; truncate -s 9000 new; fsfreeze -f .; {COPY}; fsfreeze -u .")
    copy = tmp_path / "disk.copy"
    derive.finish(copy, record(kind))
    before = listing(copy)
    assert holds(copy, b"SECRET") and before["/new"] == files.sha256(b"new\n".ljust(9000, b"\0"))
    derive.generalise(copy, record(kind))
    assert not holds(copy, b"SECRET")
    left = IDENTITY if kind == "xfs" else IDENTITY[:3]
    kept = {path: digest for path, digest in before.items() if path not in IDENTITY}
    assert listing(copy) == kept | dict.fromkeys(left, files.sha256(b""))
    assert mounted(copy, "echo id >>etc/machine-id; cat etc/machine-id etc/ssh/sshd_config") == b"id\nkept"
    files.run("dd", f"if={copy}", f"of={tmp_path}/root", "bs=1M", "skip=1", "conv=sparse")
    files.run("xfs_repair" if kind == "xfs" else "e2fsck", "-n", "-f", tmp_path / "root")


@pytest.mark.parametrize("kind", ["ext4", "xfs"])
@pytest.mark.parametrize(
    "deletion",
    [
        "rm old-key",
        "truncate -s 3 old-key",
        "exec 3<old-key; rm old-key",
        "rm old-key; sync; fsfreeze -f .; fsfreeze -u .; fallocate -l $(( $(stat -fc '%a*%S' .) - 300000 )) room",
    ],
    ids=["deleted", "cut", "still open", "under space that is reserved"],
)
def test_a_key_that_was_deleted_is_gone_too(tmp_path, kind, deletion):
    image, copy = simple(tmp_path, system() | {"/old-key": b"key" + b"SECRET" * 2000}, kind), tmp_path / "disk.copy"
    mounted(image, f"{deletion}; fsfreeze -f .; {COPY}; fsfreeze -u .")
    derive.finish(copy, record(kind))
    assert holds(copy, b"SECRET")
    derive.generalise(copy, record(kind))
    assert not holds(copy, b"SECRET")


def crashed(tmp_path, kind):
    mounted(simple(tmp_path, system(), kind), f"echo late >late; sync late; {COPY}")
    return tmp_path / "disk.copy"


def test_an_ext4_journal_is_replayed(tmp_path):
    image = crashed(tmp_path, "ext4")
    assert "/late" not in listing(image)
    derive.finish(image, record("ext4"))
    assert listing(image)["/late"] == files.sha256(b"late\n")


def test_a_dirty_xfs_log_is_refused_and_a_clean_one_is_not(tmp_path):
    with pytest.raises(BoltedError, match="only a boot can replay: start the member"):
        derive.finish(crashed(tmp_path, "xfs"), record("xfs"))
    derive.finish(tmp_path / "disk", record("xfs"))


@pytest.mark.parametrize("label", ["gpt", "dos"])
def test_the_table_follows_a_root_that_grew_without_it(tmp_path, label):
    image, root = simple(tmp_path, {}, label=label), tmp_path / "root"
    identity = partitions.read(image)[0].tags["PARTUUID"]
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/large").write_bytes(b"x" * 12 * MIB)  # over where the GPT's copy was
    files.run("mke2fs", "-t", "ext4", "-d", tmp_path / "tree", root, "22M")
    files.run("dd", f"if={root}", f"of={image}", "bs=1M", "seek=1", "conv=notrunc")
    os.truncate(image, 24 * MIB)
    derive.finish(image, record("ext4"))
    [found] = partitions.read(image)
    assert (found.start, found.sectors, found.tags["PARTUUID"]) == (2048, 22 * 2048, identity)
    data = image.read_bytes()
    assert files.sha256(data[2 * MIB : -MIB]) == files.sha256(root.read_bytes()[MIB:])
    assert data[-512:].startswith(b"EFI PART") == (label == "gpt")


def test_a_root_that_cannot_grow_keeps_its_length_and_one_that_moved_is_refused(tmp_path):
    image = simple(tmp_path, system())
    os.truncate(image, 24 * MIB)
    derive.finish(image, record("ext4") | {"root_sectors": 8 * 2048})
    assert partitions.read(image)[0].sectors == 8 * 2048 and image.read_bytes()[-512:].startswith(b"EFI PART")
    with pytest.raises(BoltedError, match="no root where its image had one"):
        derive.finish(image, record("ext4") | {"root_start": 4096})
