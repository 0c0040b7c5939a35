"""Packs the code that a service host runs, the same bytes every time."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path


def ours(services: Iterable[str], paths: Iterable[str]) -> dict[str, Path]:
    """Return some of the collection's services and files, by their paths on a host."""
    root = Path(__file__).resolve().parents[3]
    parts = {name: root / "services" / name for name in services}
    return parts | {f"ansible_collections/bolted/metal/{path}": root / path for path in paths}


def pack(parts: Mapping[str, Path]) -> bytes:
    """`parts` maps each path in the archive to a file or a folder."""
    found = {
        name / path.relative_to(root): path
        for name, root in parts.items()
        for path in (root.rglob("*") if root.is_dir() else [root])
        if path.is_file() and "__pycache__" not in path.parts
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name in sorted({*found, *(folder for file in found for folder in file.parents[:-1])}):
            member, data = tarfile.TarInfo(str(name)), found[name].read_bytes() if name in found else b""
            member.type, member.mode = (tarfile.REGTYPE, 0o644) if name in found else (tarfile.DIRTYPE, 0o755)
            # Python trusts bytecode whose source has the same time and size, so the time follows the text.
            member.size, member.mtime = len(data), 1 + (zlib.crc32(data) >> 2)
            archive.addfile(member, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), compresslevel=1, mtime=0)
