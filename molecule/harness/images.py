"""The files inside the built boot images."""

import gzip
import stat
import subprocess
import tempfile
from pathlib import Path

from emulator.paths import FIRMWARE


def _files(archive):
    data, position, found = gzip.decompress(archive), 0, {}
    while position < len(data):
        mode, size, name_size = (int(data[position + at : position + at + 8], 16) for at in (14, 54, 94))
        name, start = data[position + 110 : position + 109 + name_size].decode(), (position + 113 + name_size) & ~3
        if stat.S_ISREG(mode):
            found[name] = data[start : start + size]
        position = (start + size + 3) & ~3
    return found


def linuxboot():
    command = ["objcopy", "--output-target=binary", "--only-section=.initrd", FIRMWARE / "linuxboot.efi"]
    with tempfile.NamedTemporaryFile() as initrd:
        subprocess.run([*command, initrd.name], check=True)
        return _files(Path(initrd.name).read_bytes())


def early():
    return _files((FIRMWARE / "early.cpio.gz").read_bytes())
