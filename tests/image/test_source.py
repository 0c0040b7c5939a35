"""Getting a raw image from a file or a URL."""

import functools
import gzip
import hashlib
import http.server
import os
import threading

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.image import formats, scratch, source

DISK = (bytes(510) + b"\x55\xaa").ljust(5 << 20, b"\0") + b"data".ljust(1 << 20, b"\0")
QCOW2 = "qemu-img convert -c -f raw -O qcow2 disk.raw"


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (tmp_path / "disk.raw").write_bytes(DISK)
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.chdir(tmp_path)
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def fetched(name, checksum=None):
    with source.raw(name, checksum, print) as path:
        return path.read_bytes()


def test_a_raw_file_is_used_as_it_is(tmp_path):
    with source.raw(" disk.raw\n", "", print) as path:
        assert path == tmp_path / "disk.raw"
    assert path.exists()


@pytest.mark.parametrize(
    "command",
    [
        *(f"{tool} -1 <disk.raw >in" for tool in formats.COMPRESSORS),
        f"{QCOW2} in",
        f"{QCOW2} -o compat=0.10 in",
        f"{QCOW2} q && xz <q >in",
        "fallocate --dig-holes disk.raw && tar -cSJf in disk.raw",
    ],
)
def test_every_form_gives_the_same_sparse_disk(command, temporary):
    files.run("sh", "-c", command)
    said = []
    with source.raw("in", None, said.append) as path:
        assert path.read_bytes() == DISK and path.stat().st_blocks * 512 < 1 << 20
        assert list(temporary.glob("*/*")) == [path] and said


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("qemu-img create -f qcow2 -b disk.raw -F raw in", "names a backing file"),
        ("qemu-img create -f qcow2 -b disk.raw -F raw q && gzip <q >in", "names a backing file"),
        ("qemu-img create -f qcow2 -o data_file=other in 1M", "names an external data file"),
        (
            "qemu-img create --object secret,id=s,data=x -f qcow2 -o encrypt.format=aes,encrypt.key-secret=s in 1M",
            "is encrypted",
        ),
        ("qemu-img create -f qcow in 1M", "has qcow version 1"),
        ("qemu-img create -f qcow2 in 1025G", "more than 1,024 GiB"),
        ("qemu-img create -f qcow2 in 1M", "no disk image"),
        ("qemu-img convert -O qcow2 disk.raw in && truncate -s -70000 in", "cannot be converted"),
        ("qemu-img convert -O vmdk disk.raw in", "is a VMDK image"),
        ("cp disk.raw in && printf CD001 | dd of=in bs=1 seek=32769 conv=notrunc", "is an ISO image"),
        ("mke2fs in 1M", "a filesystem with no partition table"),
        ("echo '<html>' >in", r"no disk image \(it is text\)"),
        ("touch in", "is empty"),
        ("mkdir in", "is not a file"),
        ("gzip <disk.raw | head -c -20 >in", "not a whole gzip file"),
        ("gzip <disk.raw | gzip >in", "holds another gzip file"),
        ("touch other && tar -cf in disk.raw other", "more than one disk image"),
        ("ln -s disk.raw link && tar -cf in link", "or of none"),
    ],
)
def test_what_is_no_usable_image_is_refused(command, message):
    files.run("sh", "-c", command)
    with pytest.raises(BoltedError, match=message):
        fetched("in")


def test_unpacking_stops_at_the_limit_and_before_the_disk_is_full(tmp_path, monkeypatch):
    (tmp_path / "in").write_bytes(gzip.compress(DISK))
    monkeypatch.setattr(formats, "MAX_SIZE", len(DISK))
    assert fetched("in") == DISK
    monkeypatch.setattr(formats, "MAX_SIZE", len(DISK) - 1)
    with pytest.raises(BoltedError, match="the limit for an image"):
        fetched("in")
    monkeypatch.setattr(source, "RESERVE", 1 << 60)
    with pytest.raises(BoltedError, match=r"has no room for .*: set TMPDIR"):
        fetched("in")


def test_a_url_is_fetched_and_checked_as_published(tmp_path, url):
    (tmp_path / "my disk.gz").write_bytes(packed := gzip.compress(DISK))
    short, long = files.sha256(packed), hashlib.sha512(packed).hexdigest()
    for checksum in (f"sha256:{short}", f" SHA512: {long.upper()}\n", short, long):
        assert fetched(f"{url}/my disk.gz", checksum) == DISK
    for name in (f"{url}/my%20disk.gz?token=secret", "my disk.gz"):
        with pytest.raises(BoltedError, match=f"disk.gz has the checksum sha256:{short}, not "):
            fetched(name, files.sha256(DISK))


@pytest.mark.parametrize(
    ("name", "checksum", "message"),
    [
        ("{}/disk.raw", None, "needs a checksum"),
        ("{}/disk.raw", "md5:" + "0" * 32, "is not valid"),
        ("{}/disk.raw", "sha512:" + "0" * 64, "is not valid"),
        ("{}/other", "0" * 64, "cannot fetch .*404"),
        ("file:///disk.raw", "0" * 64, "is not an http or https URL"),
    ],
)
def test_a_bad_url_or_checksum_is_refused(url, name, checksum, message):
    with pytest.raises(BoltedError, match=message):
        fetched(name.format(url), checksum)


def test_what_a_killed_run_left_is_removed_and_a_live_runs_files_are_not(temporary):
    files.write(temporary / f"{scratch.PREFIX}dead/download", b"x")
    with scratch.folder() as live:
        (live / "download").touch()
        fetched("disk.raw")
        assert os.listdir(temporary) == [live.name]
