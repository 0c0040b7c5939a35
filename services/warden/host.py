"""The gateway's programs and files, as the rest of the warden uses them."""

import os
import subprocess
import tempfile
from pathlib import Path

# Where the verifier and the warden leave files for each other. The second is in memory, so a full disk spares it.
SPOOL = Path("/var/lib/bolted-watch")
LIVE_SPOOL = Path("/run/bolted-watch")


class Refused(Exception):
    """What a controller asked for cannot be done. The text goes to its user."""


def run(*command: str, stdin: str = "") -> str:
    """Run a program. Errors never quote the arguments, which can hold a CHAP secret."""
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60, check=False)
    except subprocess.TimeoutExpired:
        raise Refused(f"{command[0]} did not finish on the gateway") from None
    if done.returncode != 0:
        raise Refused(f"{command[0]} failed on the gateway: {done.stderr.strip()}")
    return done.stdout


def write(path: Path, data: bytes, mode: int = 0o644) -> bool:
    """Replace a file in one step, and say whether it differed."""
    try:
        if path.exists() and path.read_bytes() == data:
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        _replace(path, data, mode)
    except OSError as error:
        raise OSError(error.errno, f"the gateway cannot write {path}: {error.strerror}") from None
    return True


def _replace(path: Path, data: bytes, mode: int) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    directory = os.open(path.parent, os.O_DIRECTORY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
