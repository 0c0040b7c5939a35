"""A bundle in BOLTED_BUNDLE, as AWX and CI systems hand over secrets. It is unpacked into memory alone."""

import base64
import io
import os
import re
import tarfile
from pathlib import Path

from .. import files
from ..errors import BoltedError

VARIABLE = "BOLTED_BUNDLE"
MAX_FILE = 1 << 20


def unpacked() -> Path | None:
    if not (text := "".join(os.environ.get(VARIABLE, "").split())):
        return None
    folder = files.memory() / f"bundle-{files.sha256(text.encode(errors='replace'))[:32]}"
    try:
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(text, validate=True)), mode="r:") as archive:
            for member in archive:
                content = archive.extractfile(member) if member.isfile() else None
                if content and re.fullmatch(r"sites\.yml|[a-z0-9-]+/\w[\w.]*", member.name, re.ASCII):
                    files.write(folder / member.name, content.read(MAX_FILE), scratch=True)
    except (ValueError, tarfile.TarError):
        raise BoltedError(f"{VARIABLE} is not a bundle in base64: set it to what 'base64 PROJECT.tar' prints") from None
    return folder
