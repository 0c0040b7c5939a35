"""The SHA-256 of every file in an image, a tree, a Debian package or a container image. Nothing is mounted or run."""

import gzip
import hashlib
import shutil
import stat
import subprocess
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from .. import files
from ..errors import BoltedError, not_none
from .filesystem import Entry, Filesystem

MAX_FILES = 1_000_000


def regular_files(filesystem: Filesystem, top: int) -> Iterator[tuple[bytes, Entry]]:
    """Those below a directory, each with its path from there."""
    level, seen, count = {top: b""}, {top}, 0
    while level:
        above, level = level, {}
        for entry in filesystem.entries(above):
            path = above.get(entry.parent, b"") + b"/" + entry.name
            if (count := count + 1) > MAX_FILES:
                raise BoltedError(f"the image has more than {MAX_FILES:,} files")
            if stat.S_ISDIR(entry.mode) and entry.inode not in seen:
                seen.add(entry.inode)
                level[entry.inode] = path
            elif stat.S_ISREG(entry.mode):
                yield path, entry


def of_image(mounts: Mapping[str, Filesystem]) -> bytes:
    """A compressed listing in the form of sha256sum's, of filesystems by their mount points, parents first."""
    listed: dict[bytes, str] = {}
    for point, filesystem in mounts.items():
        found = {path: one for path, one in regular_files(filesystem, filesystem.root) if one.size <= filesystem.size}
        digests = filesystem.digests(found.values())
        listed |= {point.rstrip("/").encode() + path: digests[one.inode] for path, one in found.items()}
    lines = (f"{digest}  ".encode() + path.replace(b"\n", b"\\n") + b"\n" for path, digest in sorted(listed.items()))
    return gzip.compress(b"".join(lines), mtime=0)


def read_listing(listing: bytes) -> dict[str, str]:
    """Each path's digest."""
    return {line[66:]: line[:64] for line in gzip.decompress(listing).decode(errors="replace").split("\n") if line}


def of_tree(path: Path) -> set[str]:
    found = [one for one in path.rglob("*") if one.is_file() and not one.is_symlink()] if path.is_dir() else [path]
    return set(map(files.sha256_file, found))


def of_archive(stream: IO[bytes]) -> set[str]:
    with tarfile.open(fileobj=stream, mode="r|*") as archive:
        found = set()
        for entry in archive:
            if entry.isreg() and (file := archive.extractfile(entry)):
                digest = hashlib.sha256()
                while data := file.read(1 << 20):
                    digest.update(data)
                found.add(digest.hexdigest())
        return found


def of_package(path: Path) -> set[str]:
    """Its files, and its maintainer's scripts."""
    if not shutil.which("dpkg-deb"):
        raise BoltedError(f"{path} cannot be read, since dpkg-deb is not on the controller: install dpkg")
    found: set[str] = set()
    for part in ("--fsys-tarfile", "--ctrl-tarfile"):
        with subprocess.Popen(["dpkg-deb", part, path], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as unpacking:
            try:
                found |= of_archive(not_none(unpacking.stdout))
                not_none(unpacking.stdout).read()
                whole = unpacking.wait() == 0
            except tarfile.TarError:
                whole = False
        if not whole:
            raise BoltedError(f"{path} is not a whole Debian package: fetch it again")
    return found


def of_container(path: Path) -> set[str]:
    """The files of every layer in an archive from `docker save` or `podman save`, in either format."""
    found: set[str] = set()
    try:
        with tarfile.open(path) as archive:
            for entry in archive:
                blob = archive.extractfile(entry) if entry.isreg() else None
                if blob and (entry.name.endswith(".tar") or ("blobs/" in entry.name and blob.read(1) != b"{")):
                    blob.seek(0)
                    found |= of_archive(blob)
    except (tarfile.TarError, EOFError, zlib.error):
        found = set()
    if not found:
        raise BoltedError(f"{path} is not a saved container image whose layers are plain, gzip or xz: save it again")
    return found
