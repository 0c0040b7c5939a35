"""Reading and writing the files that Bolted keeps."""

import fcntl
import hashlib
import json
import os
import stat
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from . import check_mode
from .errors import BoltedError

FORMAT = 1
UNFINISHED = ".bolted-unfinished"  # ends the name of a file that is being written
MAX_DOCUMENT = 16 << 20
MEMORY = Path("/dev/shm")


def write(path: Path, data: bytes | str, mode: int = 0o600, scratch: bool = False) -> bool:
    """Replace a file in one step that survives a power cut, and say whether it differed.

    Check mode writes only `scratch`: what it needs itself, and what follows from other files.
    """
    data = data.encode() if isinstance(data, str) else data
    if path.exists() and path.read_bytes() == data:
        if scratch or not check_mode.active:
            restrict(path, mode)
        return False
    if check_mode.active and not scratch:
        return True
    try:
        private_directory(path.parent)
        _replace(path, data, mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    return True


def _replace(path: Path, data: bytes, mode: int) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=UNFINISHED)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    _sync(path.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder that several runs share, and wait until this one has it alone."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def restrict(path: Path, mode: int = 0o600) -> None:
    """Take away the rights that `mode` lacks. Git leaves a key readable by all, and SSH then refuses it."""
    if (found := stat.S_IMODE(path.stat().st_mode)) & ~mode & 0o077:
        with suppress(OSError):  # It is another user's, or cannot be written. Whatever needs it says so.
            path.chmod(found & (mode | 0o700))


def remove_unfinished(folder: Path, before: float) -> None:
    """Remove what killed runs were writing in a folder, or below it."""
    for path in folder.rglob(f".*{UNFINISHED}"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < before:
                path.unlink()


def private_directory(path: Path) -> None:
    if not path.is_dir():
        private_directory(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        _sync(path.parent)


def memory() -> Path:
    """A private folder that is on no disk."""
    folder = MEMORY / f"bolted-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
        raise BoltedError(f"{folder} is not a folder of yours alone: remove it")
    return folder


def encoded(document: Mapping[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **document}, indent=1) + "\n"


def write_document(path: Path, document: Mapping[str, Any], mode: int = 0o600) -> bool:
    return write(path, encoded(document), mode)


def read(path: Path) -> bytes:
    if path.stat().st_size > MAX_DOCUMENT:
        raise BoltedError(f"{path} is larger than {MAX_DOCUMENT >> 20} MiB, so it is not one of Bolted's files")
    return path.read_bytes()


def read_document(path: Path) -> dict[str, Any]:
    return parse_document(read(path), path)


def parse_document(data: bytes, path: Path, formats: Collection[int] = (FORMAT,)) -> dict[str, Any]:
    """A versioned file: JSON if its name says so, YAML otherwise. Errors never quote it, as it may hold keys."""
    try:
        document = json.loads(data) if path.suffix == ".json" else yaml.safe_load(data)
    except (ValueError, yaml.YAMLError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else getattr(error, "lineno", 1)
        raise BoltedError(f"{path} cannot be parsed at line {line}: correct it, or restore it from a backup") from None
    return versioned(document, str(path), formats)


def versioned(document: object, what: str, formats: Collection[int] = (FORMAT,)) -> dict[str, Any]:
    """Return a document's other keys once its format is known to be ours."""
    if not isinstance(document, dict) or not str(document.get("format")).isdecimal():
        raise BoltedError(f"{what} does not say its format: it should have 'format: {FORMAT}'")
    if str(document["format"]) not in map(str, formats):
        raise BoltedError(
            f"{what} has format {document['format']}, and this release reads {max(formats)}: upgrade bolted.metal"
        )
    return {key: value for key, value in document.items() if key != "format"}


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sha256_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe(data: bytes) -> dict[str, Any]:
    """How a payload names a boot file."""
    return {"sha256": sha256(data), "size": len(data)}


def run(
    *command: str | Path, stdin: bytes = b"", cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> bytes:
    """Run a program to its end, and return what it printed."""
    environment = {**os.environ, "PATH": os.environ.get("PATH", "") + ":/usr/sbin:/sbin", **(env or {})}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, env=environment, check=False)
    except FileNotFoundError:
        raise BoltedError(
            f"{command[0]} is not installed on the controller: docs/provider.md lists the packages"
        ) from None
    if done.returncode != 0:
        raise BoltedError(f"{Path(command[0]).name} failed: {done.stderr.decode(errors='replace').strip()[-2000:]}")
    return done.stdout
