"""The digests of what is in an image, a tree, a Debian package and a container image."""

import gzip
import lzma
import os
import random

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.image import contents, ext4, xfs
from support import disks
from support.packages import CONTROL, POSTINST, deb, digests, oci, tar

NOISE = random.Random(0).randbytes(200_000)
FIRST, SECOND = tar({"bin/sh": b"shell", "bin/ash": "sh"}), tar({"app": NOISE})
TREE = {"/usr/bin/ls": b"ls", "/usr/lib/a/b/large": NOISE, "/empty": b"", '/é "x"; quit/<2> *': b"odd"}


def tree(root, entries):
    for name, data in entries.items():
        files.write(root / name[1:], data)
    (root / "link").symlink_to(files.__file__)
    (root / "bin").symlink_to("usr/bin")
    os.mkfifo(root / "pipe")
    return root


def listed(root):
    image = root.with_name("disk")
    image.write_bytes(bytes(5 << 20))
    files.run("mke2fs", "-t", "ext4", "-d", root, "-E", f"offset={1 << 20}", image, "4M")
    return contents.read_listing(contents.of_image({"/": ext4.Ext4(image, 1 << 20, root.parent)}))


def test_an_image_lists_each_regular_file_under_each_of_its_names(tmp_path, monkeypatch):
    monkeypatch.setattr(ext4, "BATCH_BYTES", 8192)
    root = tree(tmp_path / "root", TREE)
    (root / "dir").hardlink_to(root / "usr/bin/ls")
    assert listed(root) == {name: files.sha256(data) for name, data in (TREE | {"/dir": b"ls"}).items()}


def test_a_name_with_a_line_break_cannot_pose_as_another_file(tmp_path):
    entries = {"/motd": b"real", "/tmp/a\ndebugfs: ls -p <2>\n": b"odd", "/tmp/motd": b"other"}
    found = listed(tree(tmp_path / "root", entries))
    assert (found["/motd"], found["/tmp/motd"]) == (files.sha256(b"real"), files.sha256(b"other"))
    assert set(found.values()) == digests(*entries.values())


def test_xfs_gives_the_same_listing_whatever_its_names(tmp_path):
    odd = {"/a (good)\n8 128 regular 0x0 1 b": b"odd", "/a\n": b"short"}
    many = {f"/many/{number}": b"%d" % number for number in range(300)}
    root, image = disks.tree(tmp_path / "root", TREE | odd | many), disks.simple(tmp_path, {}, "xfs")
    disks.mounted(image, f"cp -a {root}/. .; mkfifo pipe; ln -s usr/bin bin; fallocate -l 9000 unwritten")
    found = contents.read_listing(contents.of_image({"/": xfs.Xfs(image, 1 << 20, 300 << 20, tmp_path)}))
    expected = TREE | odd | many | {"/unwritten": bytes(9000)}
    assert found == {name.replace("\n", "\\n"): files.sha256(data) for name, data in expected.items()}


def test_an_image_with_too_many_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_FILES", 5)
    with pytest.raises(BoltedError, match="the image has more than 5 files"):
        listed(tree(tmp_path / "root", TREE))


def test_a_tree_gives_its_own_files_and_not_what_its_links_point_to(tmp_path):
    assert contents.of_tree(tree(tmp_path, TREE)) == digests(*TREE.values())
    assert contents.of_tree(tmp_path / "bin/ls") == digests(b"ls")


@pytest.mark.parametrize("compression", ["gzip", "xz", "none"])
def test_a_package_gives_its_files_and_its_scripts(tmp_path, compression):
    assert contents.of_package(deb(tmp_path / "tool.deb", NOISE, compression)) == digests(NOISE, POSTINST, CONTROL)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: FIRST, lambda data: data[:100_000], lambda data: data[:-6]],
    ids=["empty", "a tar", "half", "nearly whole"],
)
def test_a_damaged_package_is_refused(tmp_path, damage):
    path = deb(tmp_path / "tool.deb", NOISE)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(BoltedError, match=r"tool\.deb is not a whole Debian package: fetch it again"):
        contents.of_package(path)


def test_a_controller_without_dpkg_is_told_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BoltedError, match="dpkg-deb is not on the controller: install dpkg"):
        contents.of_package(tmp_path / "tool.deb")


SAVED = {
    "docker": tar({"a/layer.tar": FIRST, "a/json": b"{}", "b/layer.tar": SECOND, "c/layer.tar": "../a/layer.tar"}),
    "oci": oci(FIRST, SECOND, bytes(1024)),
    "compressed layers": oci(gzip.compress(FIRST), lzma.compress(SECOND)),
    "compressed whole": gzip.compress(oci(FIRST, SECOND)),
}
UNREADABLE = {
    "empty": b"",
    "exported": FIRST,
    "half": SAVED["oci"][:100_000],
    "half, compressed": SAVED["compressed whole"][:100_000],
    "garbled, compressed": gzip.compress(oci(FIRST, SECOND)[:100_000]) + gzip.compress(b"")[:10] + b"\xff" * 99,
    "half a layer": oci(FIRST, gzip.compress(SECOND)[:100_000]),
    "zstd": oci(FIRST, b"\x28\xb5\x2f\xfd" + NOISE),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_container_image_gives_the_files_of_every_layer(tmp_path, form):
    files.write(tmp_path / "app.tar", SAVED[form])
    assert contents.of_container(tmp_path / "app.tar") == digests(b"shell", NOISE)


@pytest.mark.parametrize("form", UNREADABLE)
def test_a_container_image_is_never_read_in_part(tmp_path, form):
    files.write(tmp_path / "app.tar", UNREADABLE[form])
    with pytest.raises(BoltedError, match=r"app\.tar is not a saved container image .*: save it again"):
        contents.of_container(tmp_path / "app.tar")
