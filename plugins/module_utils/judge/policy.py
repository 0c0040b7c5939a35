"""What a node must show. A policy that lacks a part cannot be constructed."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .. import values
from ..errors import BoltedError
from .eventlog import MAX_EVENTS, extend

if TYPE_CHECKING:
    from .binding import Host

BASELINE_PCRS = {
    0: "firmware code",
    1: "firmware settings",
    2: "option ROMs and drivers",
    3: "option ROM settings",
    7: "Secure Boot state",
}
APPLICATION_PCR, KERNEL_PCR, HANDOFF_PCR, TRANSPORT_PCR = 4, 9, 15, 16
QUOTED_PCRS = frozenset({*BASELINE_PCRS, APPLICATION_PCR, KERNEL_PCR, HANDOFF_PCR, TRANSPORT_PCR})

SETTINGS_PCR = 1
MAX_APPLICATIONS = MAX_VARYING = 32


def _digest(value: object, what: str) -> str:
    text = str(value).strip().lower().removeprefix("0x")
    if not isinstance(value, str) or not re.fullmatch(r"[0-9a-f]{64}", text):
        raise BoltedError(f"{what} is not a SHA-256 digest: write 64 hex digits, in quotes")
    return text


def digests(value: object, what: str) -> tuple[str, ...]:
    found = sorted({_digest(one, what) for one in values.items(value)})
    if len(found) > MAX_APPLICATIONS:
        raise BoltedError(f"{what} is one of more than {MAX_APPLICATIONS}: name fewer")
    return tuple(found)


@dataclass(frozen=True)
class Baseline:
    """What an honest node shows before it starts LinuxBoot."""

    pcrs: Mapping[int, str]
    applications: tuple[str, ...] = ()  # the digests of the board's own, any of which may run before LinuxBoot
    varies: tuple[int, ...] = ()  # the events of PCR 1, counted from 1, that have another digest at each boot

    @classmethod
    def parse(cls, value: object, what: str, pcrs: tuple[int, ...] = tuple(BASELINE_PCRS)) -> "Baseline":
        optional = ("applications", "varies") if SETTINGS_PCR in pcrs else ("applications",)
        found = values.fields(value, what, [str(pcr) for pcr in pcrs], optional)
        varies = values.items(found.get("varies"))[:MAX_VARYING]
        return cls(
            {pcr: _digest(found[str(pcr)], f"PCR {pcr} of {what}") for pcr in pcrs},
            digests(found.get("applications"), f"an application of {what}"),
            tuple(values.number(one, f"an event that varies in {what}", 1, MAX_EVENTS) for one in varies),
        )

    def document(self) -> dict[str, Any]:
        lists = {"applications": list(self.applications), "varies": list(self.varies)}
        return {str(pcr): one for pcr, one in self.pcrs.items()} | {key: one for key, one in lists.items() if one}

    def differences(self, pcrs: Mapping[int, str]) -> dict[int, str]:
        """Return this baseline's values of the PCRs in which it differs."""
        return {pcr: value for pcr, value in self.pcrs.items() if pcrs[pcr] != value}


@dataclass(frozen=True)
class LinuxBoot:
    """One firmware image, as its firmware.json describes it."""

    applications: tuple[str, ...]
    cmdline: str
    initrd: str
    flash: "LinuxBoot | None" = None  # the same build's trimmed image, which a node may start from its flash instead

    @classmethod
    def parse(cls, value: object, what: str, optional: tuple[str, ...] = ("flash",)) -> "LinuxBoot":
        found = values.fields(value, what, ("applications", "cmdline", "initrd"), optional)
        applications = tuple(_digest(one, f"an application of {what}") for one in values.items(found["applications"]))
        flash = cls.parse(found["flash"], f"the flash image of {what}", ()) if found.get("flash") else None
        return cls(applications, str(found["cmdline"]), _digest(found["initrd"], f"the initrd of {what}"), flash)

    def document(self) -> dict[str, object]:
        own: dict[str, object] = {
            "applications": list(self.applications),
            "cmdline": self.cmdline,
            "initrd": self.initrd,
        }
        return own | ({"flash": self.flash.document()} if self.flash else {})

    def images(self) -> list["LinuxBoot"]:
        """Each image that it allows, by itself."""
        return [replace(self, flash=None), *([self.flash] if self.flash else [])]

    def kernel_events(self) -> list[bytes]:
        """What Linux's EFI stub extends into PCR 9: the command line that it really got, then the initrd."""
        return [hashlib.sha256((self.cmdline + "\0").encode("utf-16-le")).digest(), bytes.fromhex(self.initrd)]


@dataclass(frozen=True)
class Policy:
    ek: bytes
    baselines: tuple[Baseline, ...]
    linuxboot: LinuxBoot
    claim: bytes
    logs: tuple[bytes, ...] = ()  # of the baselines; each counts only for a PCR whose value it replays to
    host: "Host | None" = None  # of a guest. It takes the place of enrolment, and so of the key and the baselines.

    def __post_init__(self) -> None:
        parts = {
            "endorsement key": self.host or self.ek,
            "baseline": self.host
            or (self.baselines and all({*one.pcrs} == {*BASELINE_PCRS} for one in self.baselines)),
            "boot image": all(one.applications for one in self.linuxboot.images()),
            "command line and initrd": all(one.cmdline and one.initrd for one in self.linuxboot.images()),
            "claim": self.claim,
        }
        if missing := [part for part, present in parts.items() if not present]:
            raise BoltedError(f"the policy is incomplete: it has no {' and no '.join(missing)}")

    def handoff(self) -> str:
        """The hand-off PCR at "claimed by me". Only the answer on memory encryption may follow."""
        event = b"bolted claim " + hashlib.sha256(self.claim).hexdigest().encode()
        return extend([hashlib.sha256(event).digest()])
