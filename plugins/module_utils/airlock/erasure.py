"""Trust rule 12: has a node's firmware erase its local disks, and says what became of each."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..client.agent import NoAnswer
from ..client.isolation import Node
from ..errors import printable
from ..evidence.parts import Fate, LocalDisk
from ..judge.reader import BadEvidence
from ..text import gibibytes
from . import hardware, messages
from .airlocks import Airlocks
from .visit import Visit

ROUTE = "/bolted/v1/erase"
SILENT_SECONDS = 120

Disks = Sequence[Mapping[str, Any]]


def _sizes(disks: Iterable[Mapping[str, Any]]) -> Counter[int]:
    return Counter(disk["size"] for disk in disks)


def _is_kept(node: Node, serial: str) -> bool:
    return serial.lower() in map(str.lower, node.keep_disks)


def _is_unwritten(serial: str, found: Disks, shown: Disks) -> bool:
    """Several disks can have one serial number, and the member must then have shown them all."""
    same, clean = [disk for disk in found if disk["serial"] == serial], [one for one in shown if not one["written"]]
    return bool(serial) and _sizes(same) == _sizes(disk for disk in clean if disk["serial"] == serial)


def _sorted_out(node: Node, found: Disks, shown: Disks) -> dict[str, LocalDisk]:
    def fate(serial: str) -> Fate:
        if _is_kept(node, serial):
            return Fate.KEPT
        return Fate.UNWRITTEN if _is_unwritten(serial, found, shown) else Fate.LEFT

    return {one["name"]: LocalDisk(one["model"], one["serial"], one["size"], fate(one["serial"])) for one in found}


def unseen(node: Node, found: Mapping[str, Any]) -> str:
    """Return why a node may have a disk that its firmware's survey lacks, or an empty string."""
    if blind := [one for one in found["undriven_storage"] if not _is_kept(node, one)]:
        return (
            f"its firmware has no driver for the storage controller {blind[0]}, so disks may be hidden behind it. "
            "Turn the controller off, or name it in keep_disks"
        )
    if missing := _sizes(node.hardware.get("disks", [])) - _sizes(found["disks"]):
        return (
            f"a disk of {gibibytes(min(missing))} that it was enrolled with is missing or has another size. "
            "If that disk was taken out, run node_enrol"
        )
    return ""


@dataclass
class Erasure:
    """The erasing of one node's disks. It is `clean` if another project may have the node."""

    disks: dict[str, LocalDisk] = field(default_factory=dict)  # by the names that the node's kernel gives them
    doubt: str = ""  # why the node is not clean, whatever becomes of those
    pending: set[str] = field(default_factory=set)
    heard: float = 0

    @classmethod
    def needless(cls, node: Node, shown: Disks) -> "Erasure | None":
        """What a member has `shown` can be enough, with no boot into firmware."""
        whole = cls(_sorted_out(node, shown, shown))
        return whole if whole.clean and _sizes(node.hardware.get("disks", [])) <= _sizes(shown) else None

    @classmethod
    def begin(cls, airlocks: Airlocks, visit: Visit, node: Node, shown: Disks = (), seconds: int = 0) -> "Erasure":
        """With `seconds`, the firmware leaves a disk that would take longer."""
        agent, begun = airlocks.agent(visit), cls()
        try:
            found = hardware.parse(agent.ask("/bolted/v1/hardware", timeout=hardware.SURVEY_SECONDS).get("hardware"))
            begun.disks, begun.doubt = _sorted_out(node, found["disks"], shown), unseen(node, found)
            present = {one.lower() for one in (*found["undriven_storage"], *(d["serial"] for d in found["disks"]))}
            if absent := [one for one in node.keep_disks if one.lower() not in present]:
                begun.doubt = f"it lacks {printable(absent[0])}, which its keep_disks names, so no disk was erased"
            elif due := [name for name, disk in begun.disks.items() if disk.fate == Fate.LEFT]:
                agent.ask(ROUTE, messages.signed(airlocks.signing_key, "erase", visit, disks=due, seconds=seconds))
                begun.pending, begun.heard = set(due), time.monotonic()
        except (NoAnswer, BadEvidence) as error:
            begun.doubt = str(error)
        return begun

    def look(self, airlocks: Airlocks, visit: Visit) -> None:
        try:
            told = airlocks.agent(visit).ask(ROUTE)["disks"]
            for name in [name for name in self.pending if told[name]["method"] or told[name]["error"]]:
                fate = Fate.LEFT if told[name]["error"] else Fate.ERASED
                detail = printable(told[name]["error"] or told[name]["method"])
                self.disks[name] = replace(self.disks[name], fate=fate, detail=detail)
                self.pending.remove(name)
            self.heard = time.monotonic()
        except (NoAnswer, BadEvidence, KeyError, TypeError):
            if time.monotonic() - self.heard > SILENT_SECONDS:
                self.give_up("its firmware stopped answering while it erased")

    def give_up(self, why: str) -> None:
        self.doubt, self.pending = self.doubt or why, set()

    @property
    def problem(self) -> str:
        left = [disk for disk in self.disks.values() if disk.fate == Fate.LEFT]
        return self.doubt or (left[0].describe() if left else "")

    @property
    def clean(self) -> bool:
        return not self.problem

    def lines(self, node: str) -> list[str]:
        return [f"{node}: {disk.describe()}" for disk in self.disks.values() if disk.fate != Fate.LEFT]

    def release(self) -> dict[str, Any]:
        """The move that hands the node back."""
        return {"move": "release", "erased": self.clean, "reason": printable(self.problem, 900)}
