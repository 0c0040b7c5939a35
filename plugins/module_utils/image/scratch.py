"""Room for copies of a disk image, which are too large for a /tmp that is in memory."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "bolted-scratch-"


@contextmanager
def _locked(path: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(path, os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def folder() -> Iterator[Path]:
    """A private folder. Those that a killed run left go first: they have files, and nobody holds their lock."""
    parent = Path(os.environ.get("TMPDIR") or "/var/tmp").absolute()
    for old in parent.glob(PREFIX + "*"):
        with suppress(OSError):
            if old.lstat().st_uid == os.geteuid() and any(old.iterdir()):
                with _locked(old, fcntl.LOCK_NB):
                    shutil.rmtree(old)
    path = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
    with _locked(path):
        try:
            yield path
        finally:
            shutil.rmtree(path)
