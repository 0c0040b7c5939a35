"""Finds out why a boot has stopped, so that nobody waits for it. None of this is evidence of what a node runs."""

import re
from contextlib import suppress

from ..client.agent import Agent, NoAnswer
from ..client.isolation import Node
from ..client.site import Site
from ..errors import BoltedError, printable
from ..judge.reader import BadEvidence
from ..text import console_lines

POWER_ON = "-- power on --"  # the isolation service's mark in a console log
STOPPED = re.compile(r"bolted: stopped: |\[ *\d+\.\d+\] (?=Kernel panic - )|bolted: (?=the gateway has no claim)")
MAX_WORDS = 600
LAST_LINES = 5
# A board's self-test and the scrub take longer by this much for each 64 GiB, which is 400 s a TiB.
SECONDS_PER_STEP, STEP = 25, 64 << 30
UNKNOWN_MEMORY = 4 << 40


def boot_seconds(site: Site, node: Node, unknown: int = 0) -> int:
    """Return how long a node may take to boot. `unknown` stands for the memory of a node that is not enrolled."""
    memory = node.hardware.get("memory")
    return site.config.boot_timeout + SECONDS_PER_STEP * ((memory if isinstance(memory, int) else unknown) // STEP)


def _console(site: Site, node: str, count: int) -> list[str] | None:
    """Return the last lines since the power-on, if the provider records a console."""
    with suppress(BoltedError):
        return console_lines(site.service.console(node).rpartition(POWER_ON)[2], count)
    return None


def console_end(site: Site, node: str) -> str:
    """Return a clause that quotes the console, for the end of a message."""
    if (last := _console(site, node, LAST_LINES)) is None:
        return ""
    return f"; its console ends: {' | '.join(line[-120:] for line in last)}" if last else "; its console is blank"


def on_console(site: Site, node: str) -> str:
    lines = _console(site, node, 200) or []
    for at, line in enumerate(lines):
        if match := STOPPED.match(line):
            return " | ".join([line[match.end() :], *lines[at + 1 : at + 3]])[:MAX_WORDS]
    return ""


def told(agent: Agent, timeout: float = 2) -> str:
    """Firmware or an early userspace that has stopped answers the gateway with its reason, and with nothing else."""
    with suppress(NoAnswer, BadEvidence):
        return printable(
            " ".join(str(agent.ask("/bolted/v1/status", timeout=timeout).get("error") or "").split()), MAX_WORDS
        )
    return ""
