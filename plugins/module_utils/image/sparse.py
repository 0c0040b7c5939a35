"""Reads and copies a file around its holes."""

import errno
import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from .. import files

CHUNK = 4 << 20
ZEROS = bytes(CHUNK)


def _pieces(image: Path, start: int, end: int) -> Iterator[tuple[int, bytes]]:
    """What lies between the holes, cut at each multiple of CHUNK."""
    with image.open("rb", buffering=0) as file:
        while start < end:
            try:
                start = file.seek(start, os.SEEK_DATA)
            except OSError as error:
                if error.errno != errno.ENXIO:  # only a hole is left
                    raise
                return
            stop = min(file.seek(start, os.SEEK_HOLE), end)
            while start < stop:
                length = min(CHUNK - start % CHUNK, stop - start)
                if not ZEROS.startswith(data := os.pread(file.fileno(), length, start)):
                    yield start, data
                start += length


def chunks(image: Path) -> Iterator[tuple[int, bytes]]:
    """The parts of an image that are not all zeros, with their offsets: at most one for each CHUNK of it."""
    for _, near in groupby(_pieces(image, 0, image.stat().st_size), lambda piece: piece[0] // CHUNK):
        (start, first), *rest = near
        joined = bytearray(first)
        for at, data in rest:
            joined += bytes(at - start - len(joined)) + data
        yield start, bytes(joined)


def copy_out(image: Path, offset: int, length: int, copy: Path) -> None:
    with copy.open("wb") as file:
        for at, data in _pieces(image, offset, offset + length):
            file.seek(at - offset)
            file.write(data)
        file.truncate(length)


def copy_in(image: Path, offset: int, copy: Path) -> None:
    files.run("fallocate", "--punch-hole", f"--offset={offset}", f"--length={copy.stat().st_size}", image.absolute())
    with image.open("r+b") as file:
        for at, data in _pieces(copy, 0, copy.stat().st_size):
            file.seek(offset + at)
            file.write(data)
