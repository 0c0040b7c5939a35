"""Keeps two runs from interleaving. Each task is its own process, so a small process holds the lock between them."""

import fcntl
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ... import check_mode, files
from ...client.home import home
from ...errors import BoltedError

# It ends with the playbook's process, or when the lock file is emptied.
HOLDER = """
import os, sys, time
while os.fstat(0).st_size:
    os.kill(int(sys.argv[1]), 0)
    time.sleep(0.1)
"""

WAIT_SECONDS = 5


def path(name: str) -> Path:
    return home() / "locks" / name


def acquire(name: str, playbook: int) -> None:
    """Hold the lock until `release`, or until the process `playbook` ends, however it ends."""
    if check_mode.active:
        return
    files.private_directory(path(name).parent)
    with path(name).open("a+") as file:
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    holder = path(name).read_text()
                    raise BoltedError(
                        f"another run (process {holder}) is working on {name}: wait for it to end"
                    ) from None
                time.sleep(0.05)
        os.ftruncate(file.fileno(), 0)
        print(playbook, end="", file=file, flush=True)
        command = [sys.executable, "-S", "-c", HOLDER, str(playbook)]
        subprocess.Popen(
            command, stdin=file, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
        )


@contextmanager
def if_free(name: str) -> Iterator[bool]:
    """Hold the lock for the length of the block, unless a run has it. Say which."""
    if check_mode.active:
        yield True
        return
    files.private_directory(path(name).parent)
    with path(name).open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            is_free = False
        else:
            is_free = True
        yield is_free


def held_by(name: str, playbook: int) -> bool:
    return path(name).exists() and path(name).read_text() == str(playbook)


def release(name: str, playbook: int) -> None:
    if held_by(name, playbook):
        os.truncate(path(name), 0)


@contextmanager
def held(name: str, playbook: int) -> Iterator[None]:
    acquire(name, playbook)
    try:
        yield
    finally:
        release(name, playbook)
