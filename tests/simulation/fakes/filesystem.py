"""What a simulated member keeps on its disk: one numbered record, first in a journal and then in its place."""

import json
from typing import NamedTuple

SECTOR = 512
JOURNAL, PLACE = 0, 64 << 20  # in different Ceph objects, also for an encrypted volume
STAMP = SECTOR  # where an encrypted volume has its stamp
DISK_SIZE = "128M"


class Record(NamedTuple):
    number: int = 0
    key: str = ""  # of the volume, if it is encrypted
    intrusion: int = 0  # which intruder has written here, if any

    def encode(self):
        return json.dumps(self).encode().ljust(SECTOR, b"\0")


def decode(sector):
    text = bytes(sector).rstrip(b"\0")
    return Record(*json.loads(text)) if text else Record()


def contents(read):
    """Return the record on a disk, or None if it holds parts of two moments that no power cut explains."""
    journal, placed = (decode(read(offset, SECTOR)) for offset in (JOURNAL, PLACE))
    return placed if journal.number - placed.number in (0, 1) else None
