"""An image's partitions, and what each holds."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from .. import files
from ..errors import BoltedError
from . import disktools

SECTOR = 512
MAX_PARTITIONS = 128
EXTENDED = ("5", "f", "85")
NOTHING_FOUND = 2
GPT, LARGE_SECTOR = b"EFI PART", 4096
LARGE_SECTORS = (
    "the image is of a disk with 4,096-byte sectors, and a member's disk has 512-byte ones: "
    "use the distribution's ordinary image, not its 4Kn one"
)


@dataclass(frozen=True)
class Partition:
    number: int
    start: int  # in sectors
    sectors: int
    kind: str  # blkid's word for what it holds, except that ext2 and ext3 count as ext4
    tags: dict[str, str]  # UUID, LABEL, PARTUUID and PARTLABEL
    logical: bool


def unescape(text: str) -> str:
    """Undo udev's and fstab's escapes."""

    def byte(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 16) if match[1] else int(match[2], 8)])

    return re.sub(rb"\\(?:x([0-9a-fA-F]{2})|([0-3][0-7]{2}))", byte, text.encode()).decode(errors="replace")


def _probe(image: Path, start: int, sectors: int) -> dict[str, str]:
    said = disktools.run(
        "blkid", "--probe", "--output=udev", f"--offset={start * SECTOR}", f"--size={sectors * SECTOR}", image,
        also=NOTHING_FOUND,
    )  # fmt: skip
    return {key: unescape(text) for key, text in re.findall(r"(?m)^ID_FS_(\w+)=(.*)$", said.decode(errors="replace"))}


def read(image: Path) -> list[Partition]:
    image = image.absolute()
    with image.open("rb") as file:
        start = file.read(LARGE_SECTOR + len(GPT))
    if start[LARGE_SECTOR:] == GPT and not start[SECTOR:].startswith(GPT):
        raise BoltedError(LARGE_SECTORS)
    try:
        said = files.run("sfdisk", "--json", image, env={"LC_ALL": "C"}).decode(errors="replace")
    except BoltedError as error:
        raise BoltedError(f"the image has no partition table ({error}): import an image of a whole disk") from None
    table = json.loads(said[said.index("{") :])["partitiontable"]  # warnings can come first
    rows = [row for row in table.get("partitions", []) if row["size"] and row.get("type") not in EXTENDED]
    if table["label"] not in ("gpt", "dos") or not 0 < len(rows) <= MAX_PARTITIONS:
        raise BoltedError(f"the image has no partition table, GPT or MBR, with 1 to {MAX_PARTITIONS} partitions")
    found = []
    for row in rows:
        number = int(re.findall(r"\d+", row["node"])[-1])
        if (row["start"] + row["size"]) * SECTOR > image.stat().st_size:
            raise BoltedError(f"the image ends before its partition {number} does: it is cut short, so fetch it again")
        probed = _probe(image, row["start"], row["size"])
        tags = {
            "UUID": probed.get("UUID_ENC", ""),
            "LABEL": probed.get("LABEL_ENC", ""),
            "PARTUUID": row.get("uuid") or f"{table.get('id', '').removeprefix('0x')}-{number:02x}",
            "PARTLABEL": row.get("name", ""),
        }
        kind = re.sub(r"^ext[23]$", "ext4", probed.get("TYPE", ""))
        found.append(Partition(number, row["start"], row["size"], kind, tags, table["label"] == "dos" and number > 4))
    scale = LARGE_SECTOR // SECTOR  # An MBR does not say how large its sectors are.
    if not any(one.kind for one in found) and any(
        (one.start + one.sectors) * LARGE_SECTOR <= image.stat().st_size
        and _probe(image, one.start * scale, one.sectors * scale)
        for one in found
    ):
        raise BoltedError(LARGE_SECTORS)
    return found
