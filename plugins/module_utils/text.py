"""Lines for a person to read."""

import re
import time
from collections.abc import Sequence

from .errors import printable


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(seconds))


def gibibytes(size: int) -> str:
    return f"{round(size / (1 << 30), 1):g}G"


def console_lines(log: str, count: int) -> list[str]:
    """The last lines of a serial log, with nothing in them that a terminal would obey."""
    plain = re.sub(r"\x1b\[[0-9;=?!]*[@-~]", "", log)
    return [printable(line.strip()) for line in re.split(r"[\r\n]+", plain) if line.strip()][-count:]
