"""Reads an image's fstab, and finds which of its lines name the image's own partitions."""

import posixpath
import re
from dataclasses import dataclass

from ..errors import BoltedError
from .partitions import Partition, unescape

# A member's early userspace puts this before the lines that it carries out itself.
MARK = "#bolted# "
MAX_LINES = 1000


@dataclass(frozen=True)
class Line:
    source: str  # as written
    path: str  # empty for swap
    options: list[str]
    partition: Partition | None

    @property
    def is_device(self) -> bool:
        return bool(re.match(r"/dev/|(PART)?(UUID|LABEL)=", self.source)) and "bind" not in self.options


def _partition(source: str, partitions: list[Partition]) -> Partition | None:
    if first_disk := re.fullmatch(r"/dev/(?:[shv]da|xvda|nvme0n1p|mmcblk0p)([0-9]{1,3})", source):
        return next((one for one in partitions if one.number == int(first_disk[1])), None)
    tagged = re.fullmatch(r"(\w+)=(.+)", source) or re.fullmatch(r"/dev/disk/by-(\w+)/(.+)", source)
    if not tagged:
        return None
    tag, wanted = tagged[1].upper(), unescape(tagged[2]).strip("\"'")
    fold = str.lower if tag.endswith("UUID") else str
    return next((one for one in partitions if wanted and fold(one.tags.get(tag, "")) == fold(wanted)), None)


def parse(text: bytes, partitions: list[Partition]) -> list[Line]:
    rows = [line.removeprefix(MARK).split() for line in text.decode(errors="replace").split("\n")]
    rows = [row for row in rows if len(row) >= 2 and not row[0].startswith("#")]
    if len(rows) > MAX_LINES:
        raise BoltedError(f"the image's fstab has more than {MAX_LINES:,} entries: remove some")
    lines = []
    for source, target, *rest in rows:
        mounted = target.startswith("/") and rest[:1] != ["swap"]
        path = posixpath.normpath("/" + unescape(target).lstrip("/")) if mounted else ""
        lines.append(Line(source, path, "".join(rest[1:2]).split(","), _partition(source, partitions)))
    return lines
