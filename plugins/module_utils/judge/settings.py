"""Compares PCR 1 event by event, for a node whose value is not its baseline's. Both logs replay to their values."""

from collections.abc import Collection
from typing import NamedTuple

from . import boot_entries
from .components import TABLES
from .eventlog import Event
from .explain import History, changes


class Part(NamedTuple):
    """One event, or the boot order with its entries."""

    number: int  # of its first event in the PCR, counted from 1
    events: list[tuple[int, Event]]
    entries: list[boot_entries.Entry] | None


def _parts(history: History) -> list[Part]:
    events, parts, at = [event for _, event in history.events], [], 0
    while at < len(events):
        entries = boot_entries.listed_at(events, at)
        parts.append(Part(at + 1, history.events[at : at + 1 + len(entries or ())], entries))
        at += len(parts[-1].events)
    return parts


def objection(old: History, new: History, varies: Collection[int]) -> str:
    """Return the first difference that an honest node would not show, or an empty string."""
    before, after, expected = _parts(old), _parts(new), list[tuple[int, Event]]()
    for was, now in zip(before, after, strict=False):
        if was.entries is not None and now.entries is not None:
            if why := boot_entries.objection(was.entries, now.entries):
                return why
            expected += now.events
        else:
            expected += now.events if was.number in varies and len(now.events) == 1 else was.events
    expected += [event for part in before[len(after) :] for event in part.events]
    if [one.digests["sha256"] for _, one in expected] == [one.digests["sha256"] for _, one in new.events]:
        return ""
    return next(changes(History(old.locality, expected), new))[1]


def varying(one: History, other: History) -> tuple[int, ...]:
    """Return the hardware tables that differ between two boots, by their numbers in the first."""
    pairs = (
        (ours.number, ours.events[0][1], theirs.events[0][1])
        for ours, theirs in zip(*map(_parts, (one, other)), strict=False)
    )
    return tuple(
        number
        for number, ours, theirs in pairs
        if {ours.type, theirs.type} <= {*TABLES} and ours.digests["sha256"] != theirs.digests["sha256"]
    )
