"""Runs Debian's pinned compilers where they see nothing of the host: no file, user, setting or network."""

import os
from dataclasses import dataclass
from pathlib import Path

from .. import files

JOBS = f"--jobs={os.cpu_count()}"


@dataclass(frozen=True)
class Sandbox:
    root: Path  # the unpacked packages
    folder: Path  # /build inside, and all that can be written

    def run(self, *command: str, stdin: bytes = b"", path: str = "/usr/bin") -> bytes:
        return files.run(
            "bwrap", "--unshare-all", "--die-with-parent", "--clearenv", "--uid", "0", "--gid", "0",
            "--ro-bind", self.root / "usr", "/usr", "--bind", self.folder, "/build", "--chdir", "/build",
            *(word for name in ("bin", "lib", "lib64") for word in ("--symlink", f"usr/{name}", f"/{name}")),
            "--symlink", "/usr/bin/mawk", "/alternatives/awk", "--symlink", "/usr/bin/gcc", "/alternatives/cc",
            "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp",
            "--setenv", "PATH", f"{path}:/alternatives", "--setenv", "PYTHONDONTWRITEBYTECODE", "1",
            *command, stdin=stdin,
        )  # fmt: skip

    def extract(self, archive: Path, *members: str) -> None:
        """Unpack a .tar.xz, less its top folder."""
        options = ("--extract", "--xz", "--no-same-owner", "--strip-components=1", "--wildcards")
        self.run("tar", *options, "--file=-", *members, stdin=archive.read_bytes())
