"""Runs the disk tools that have a second exit status for success, and report failures on standard output."""

import os
import shutil
import subprocess
from pathlib import Path

from ..errors import BoltedError, printable


def run(tool: str, *arguments: str | Path, also: int, cwd: Path | None = None) -> bytes:
    if not (program := shutil.which(tool, path=os.environ.get("PATH", "") + ":/usr/sbin:/sbin")):
        raise BoltedError(f"{tool} is not installed on the controller: docs/images.md lists the packages")
    done = subprocess.run([program, *arguments], input=b"", capture_output=True, cwd=cwd, check=False)
    if done.returncode not in (0, also):
        said = (done.stderr + done.stdout)[:2000].decode(errors="replace")
        raise BoltedError(f"{tool} failed: {printable(' '.join(said.split()))}")
    return done.stdout
