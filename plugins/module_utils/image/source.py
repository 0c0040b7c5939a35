"""Turns a file or a URL, in any form that image_import takes, into a raw disk image."""

import hashlib
import http.client
import re
import shutil
import subprocess
import tarfile
import urllib.parse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ansible.module_utils.urls import open_url

from ..errors import BoltedError, not_none, printable
from . import formats, qcow2, scratch
from .sparse import CHUNK, ZEROS

Say = Callable[[str], None]

HOLE = 64 << 10
PROGRESS = 256 << 20
RESERVE = 256 << 20  # left free for the controller's other work


@contextmanager
def raw(source: str, checksum: str | None, say: Say) -> Iterator[Path]:
    """The file itself if it is raw already, and otherwise a sparse copy that lasts as long as the context."""
    source, expected = source.strip(), _checksum(checksum)
    with scratch.folder() as folder:
        if re.match(r"[A-Za-z][\w+.-]*://", source):
            path = folder / "download"
            name = _download(source, expected, path, say)
        else:
            path = Path(source).expanduser().absolute()
            name = str(path)
            if not path.is_file():
                raise BoltedError(f"{name} is not a file: name a disk image, or its URL")
            formats.check_size(path.stat().st_size, name)
        if expected:
            _verify(path, name, *expected, say)
        for kinds, step in ((formats.COMPRESSORS, _decompress), (["tar"], _untar), (["qcow2"], qcow2.convert)):
            if formats.of_file(path, name) in kinds:
                step(path, name, made := folder / f"after-{kinds[0]}", say)
                if path.parent == folder:
                    path.unlink()
                path = made
        if (kind := formats.of_file(path, name)) != "raw":
            raise BoltedError(f"{name} holds another {kind} file: unpack it, and import the disk image inside")
        yield path


def _checksum(text: str | None) -> tuple[str, str] | None:
    if not (text := (text or "").strip().lower()):
        return None
    match = re.fullmatch(r"(?:sha-?(256|512) *: *)?([0-9a-f]{64}|[0-9a-f]{128})", text)
    if not match or (match[1] and int(match[1]) != len(match[2]) * 4):
        raise BoltedError(f"the checksum {text[:150]!r} is not valid: write sha256:HEX or sha512:HEX")
    return f"sha{len(match[2]) * 4}", match[2]


def _verify(path: Path, name: str, algorithm: str, expected: str, say: Say) -> None:
    say(f"Checking the {algorithm} checksum")
    with path.open("rb") as file:
        found = hashlib.file_digest(file, algorithm).hexdigest()
    if found != expected:
        raise BoltedError(
            f"{name} has the checksum {algorithm}:{found}, not {expected}: fetch it again, or give the checksum "
            "of the file as it is published, before any unpacking"
        )


def _store(stream: IO[bytes], name: str, target: Path, doing: str, say: Say) -> None:
    """Copy a stream, with holes for its zeros. One that starts like no image is not read to its end."""
    say(f"{doing} {name}")
    with target.open("wb") as file:
        size, report = 0, PROGRESS
        while data := stream.read(CHUNK):
            if not size:
                formats.of_head(data, name)
            formats.check_size(size + len(data), name)
            if shutil.disk_usage(target).free < RESERVE:
                raise BoltedError(f"{target.parents[1]} has no room for {name}: set TMPDIR to a folder that has")
            for at in range(0, len(data), HOLE):
                if not ZEROS.startswith(piece := data[at : at + HOLE]):
                    file.seek(size + at)
                    file.write(piece)
            if (size := size + len(data)) >= report:
                say(f"{doing}: {size >> 20:,} MiB so far")
                report += max(PROGRESS, size // 8)
        file.truncate(size)


def _download(url: str, expected: tuple[str, str] | None, target: Path, say: Say) -> str:
    """Return a name for it, without the query, which can hold a token."""
    scheme, host, path = re.findall(r"^(.*?)://([^/?#]*)([^?#]*)", url)[0]
    name = printable(f"{scheme}://{host.rpartition('@')[2]}{path}")
    if scheme.lower() not in ("http", "https") or "@" in host:
        raise BoltedError(f"{name} is not an http or https URL without a login: fetch it, and import the file")
    if not expected:
        raise BoltedError(f"{name} is a URL, so it needs a checksum: give its publisher's, as sha256:HEX or sha512:HEX")
    try:
        address = f"{scheme}://{host}" + urllib.parse.quote(url[len(scheme) + 3 + len(host) :], "%/:=&?~#+!$,;'@()*[]")
        with open_url(address, timeout=120, use_netrc=False, decompress=False) as answer:
            formats.check_size(int(answer.headers.get("Content-Length", 0)), name)
            _store(answer, name, target, "Fetching", say)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise BoltedError(f"cannot fetch {name}: {printable(error)}. Check the URL, and try again") from None
    return name


def _decompress(path: Path, name: str, target: Path, say: Say) -> None:
    tool = formats.of_file(path, name)
    if not shutil.which(tool):
        raise BoltedError(f"{name} cannot be unpacked, since {tool} is not on the controller: install it")
    with (
        path.open("rb") as packed,
        subprocess.Popen([tool, "-dc"], stdin=packed, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process,
    ):
        _store(not_none(process.stdout), name, target, "Unpacking", say)
    if process.returncode != 0:
        raise BoltedError(f"{name} is not a whole {tool} file: fetch it again")


def _untar(path: Path, name: str, target: Path, say: Say) -> None:
    try:
        with tarfile.open(path, "r:") as archive:
            entry = archive.next()
            if not entry or not entry.isreg() or archive.next() or not (stream := archive.extractfile(entry)):
                raise BoltedError(f"{name} is an archive of more than one disk image, or of none: import just the disk")
            formats.check_size(entry.size, name)
            _store(stream, name, target, "Extracting", say)
    except tarfile.TarError:
        raise BoltedError(f"{name} is not a whole tar file: fetch it again") from None
