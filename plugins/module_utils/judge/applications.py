"""Which applications UEFI started, by the events of PCR 4."""

import hashlib
import re
from typing import NamedTuple

from . import eventlog
from .components import describe
from .eventlog import Event
from .policy import APPLICATION_PCR
from .reader import BadEvidence

# What UEFI puts in PCR 4 besides applications. They are known by digest, since an event's type can be forged.
OMITTED = hashlib.sha256(b"BOOT ATTEMPTS OMITTED").digest()
BOOT_MANAGER_EVENTS = frozenset(
    hashlib.sha256(data).digest()
    for data in (
        bytes(4),
        b"\xff" * 4,  # the separator's other form
        b"Calling EFI Application from Boot Option",
        b"Returning from EFI Application from Boot Option",
    )
)
BOOTING = re.compile(rb"Booting to (Boot[0-9A-Fa-f]{4}|<Boot[0-9A-Fa-f]{4}>) Option\0?")


class Application(NamedTuple):
    number: int  # of its event in the PCR, counted from 1
    event: Event
    is_early: bool  # it ran before the boot manager tried any boot option

    @property
    def digest(self) -> str:
        return self.event.digests["sha256"].hex()

    def __str__(self) -> str:
        return f"event {self.number}, {describe(self.event)}"


def started(quoted: str, events: list[Event]) -> list[Application]:
    """Return them in order, from a log that replays to the quoted value."""
    if "sha256" not in eventlog.banks(events):
        raise BadEvidence("the event log has no SHA-256 digests: choose the TCG 2 log format in the BIOS settings")
    logged = [one for one in events if one.pcr == APPLICATION_PCR and one.extends and "sha256" in one.digests]
    if eventlog.extend(one.digests["sha256"] for one in logged) != quoted:
        raise BadEvidence(f"the event log does not account for PCR {APPLICATION_PCR}")
    found, is_early = [], True
    for number, event in enumerate(logged, 1):
        if event.digests["sha256"] in BOOT_MANAGER_EVENTS or (BOOTING.fullmatch(event.data) and event.covered):
            is_early = False
        elif event.digests["sha256"] != OMITTED:
            found.append(Application(number, event, is_early))
    return found
