"""Debian's pinned tools, run on Debian's pinned libraries, so that the host's versions leave no mark on an image."""

import re
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .. import files
from ..errors import BoltedError

LIBRARIES = "usr/lib/x86_64-linux-gnu"
IPSEC = "usr/lib/ipsec"
LOADER = f"{LIBRARIES}/ld-linux-x86-64.so.2"


@dataclass(frozen=True)
class Tools:
    root: Path
    userspace: Path  # it has the libraries

    def _load(self, *arguments: str | Path, stdin: bytes = b"") -> bytes:
        return files.run(
            self.userspace / LOADER, "--inhibit-cache", "--library-path", f"{IPSEC}:{LIBRARIES}", *arguments,
            stdin=stdin, cwd=self.userspace, env={"LC_ALL": "C", "GZIP": "", "NASMENV": "", "LD_PRELOAD": ""},
        )  # fmt: skip

    def gzip(self, data: bytes) -> bytes:
        return self._load(self.root / "usr/bin/gzip", "-6", "--no-name", stdin=data)

    def nasm(self, source: Path) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            self._load(self.root / "usr/bin/nasm", "-Werror", "-f", "bin", "-o", code := Path(scratch, "code"), source)
            return code.read_bytes()

    def depmod(self, directory: Path) -> dict[str, bytes]:
        """The indexes of a kernel's modules."""
        with tempfile.TemporaryDirectory() as scratch:
            # depmod is slow on all 4,000 modules, and ours depend on none of these.
            skip = shutil.ignore_patterns("sound", "gpu", "media", "wireless", "usb", "staging", "iio", "netfilter")
            copy = shutil.copytree(directory, Path(scratch, "modules", directory.name), ignore=skip)
            self._load(
                "--argv0", "depmod", self.root / "usr/bin/kmod",
                "--config=/dev/null", "--basedir", scratch, "--moduledir=/modules", directory.name,
            )  # fmt: skip
            return {
                index: b"".join(sorted((copy / index).read_bytes().splitlines(keepends=True)))
                for index in ("modules.dep", "modules.alias")
            }

    def with_libraries(self, programs: Iterable[str]) -> dict[str, bytes]:
        """Files of the userspace, and all that they load."""
        paths = {LOADER}
        for program in programs:
            if not (self.userspace / program).exists():
                raise BoltedError(f"no package in firmware/inputs.json holds {program}")
            paths.add(program)
            for name, path in re.findall(r"^\t([^/\s]+) => (.+) \(", self._load("--list", program).decode(), re.M):
                if path.startswith("/"):  # the host's
                    raise BoltedError(f"no package in firmware/inputs.json holds {name}, which {program} needs")
                paths.add(path)
        return {path: (self.userspace / path).read_bytes() for path in sorted(paths)}
