"""Says how one boot differs from another. A log is believed only where it replays to a PCR's value."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from . import eventlog
from .components import BOOT_VARIABLES, describe
from .eventlog import EV_NO_ACTION, STARTUP_LOCALITY, Event
from .policy import APPLICATION_PCR, BASELINE_PCRS, SETTINGS_PCR, Baseline
from .reader import BadEvidence

# Enough for a device path or a variable's name, and not for a list of certificates.
KEPT_DATA = 512
KEPT_ENTRY = 4096  # of a boot entry, which counts only if it is whole
MAX_LISTED = 20

_ENROL = "if the change was meant, run node_enrol and baseline_publish"
ADVICE = {
    0: f"The provider must reflash the board's firmware or, {_ENROL}",
    1: f"The provider must put back its settings, boot entries and parts (node_recover tries) or, {_ENROL}",
    2: f"The provider must reflash, remove or put back that card or driver or, {_ENROL}",
    3: f"The provider must put back the settings of its cards or, {_ENROL}",
    7: f"The provider must put back its Secure Boot keys and setting or, {_ENROL}",
}


@dataclass(frozen=True)
class History:
    """The events that made one PCR's value, each with its number in the log."""

    locality: int
    events: list[tuple[int, Event]]


class Logs:
    """Event logs from anywhere. One that cannot be read explains nothing, and harms nothing."""

    def __init__(self, logs: Iterable[bytes]) -> None:
        self._known = {(pcr, "0" * 64): History(0, []) for pcr in range(eventlog.PCRS)}
        self._applications: dict[str, Event] = {}
        for log in logs:
            with suppress(BadEvidence):
                self._add(eventlog.parse(log))

    def _add(self, events: list[Event]) -> None:
        extended = [(number, one) for number, one in enumerate(events) if one.extends and "sha256" in one.digests]
        self._applications |= {one.digests["sha256"].hex(): one for _, one in extended if one.pcr == APPLICATION_PCR}
        for pcr, value in eventlog.replay(events).items():
            start = eventlog.locality(events) if pcr == 0 else 0
            self._known.setdefault((pcr, value), History(start, [pair for pair in extended if pair[1].pcr == pcr]))

    def history(self, pcr: int, value: str) -> History | None:
        return self._known.get((pcr, value))

    def application(self, digest: str) -> str:
        """Return a digest, with the name that some log gives it."""
        return f"{digest}, {describe(self._applications[digest])}" if digest in self._applications else digest

    def account_for(self, pcrs: Mapping[int, str]) -> list[int]:
        return [pcr for pcr, value in sorted(pcrs.items()) if self.history(pcr, value)]


def excerpt(log: bytes, applications: Iterable[Event] = ()) -> bytes:
    """The part of a log that explains a baseline, with the names of its applications. It is a log itself."""
    events = eventlog.parse(log)
    start = Event(0, EV_NO_ACTION, {}, STARTUP_LOCALITY + bytes([eventlog.locality(events)]))
    kept = [
        *(one for one in events if one.extends and one.pcr in BASELINE_PCRS and "sha256" in one.digests),
        *applications,
    ]
    cut = (replace(one, data=one.data[: KEPT_ENTRY if one.type in BOOT_VARIABLES else KEPT_DATA]) for one in kept)
    return eventlog.pack([start, *cut])


def changes(old: History, new: History) -> Iterator[tuple[int, str]]:
    """Each difference in order, with its place in the new log. One pass, however the two are shuffled."""
    if old.locality != new.locality:
        yield 0, f"the TPM was started from locality {new.locality}, not {old.locality}"
    before, after = ([event for _, event in one.events] for one in (old, new))
    left, right = (Counter(event.digests["sha256"] for event in one) for one in (before, after))
    i = j = 0
    while i < len(before) or j < len(after):
        was, now = (one[at].digests["sha256"] if at < len(one) else b"" for one, at in ((before, i), (after, j)))
        place = new.events[j][0] if now else eventlog.MAX_EVENTS
        # Cards of one model have one digest. So digests are counted, and names only tell which of them came or went.
        steps, fewer, more = (1, 1), left[was] > right[was], right[now] > left[now]
        if was != now or ((fewer or more) and describe(before[i]).text != describe(after[j]).text):
            if not now or (was and fewer and not more):
                steps, what = (1, 0), describe(before[i]).and_then(" is gone")
            elif not was or (more and not fewer):
                steps, what = (0, 1), describe(after[j]).and_then(" is new")
            else:
                what = _replaced(before[i], after[j])
            yield place, f"event {j + 1}, {what}"
        left[was] -= steps[0]
        right[now] -= steps[1]
        i, j = i + steps[0], j + steps[1]


def _replaced(old: Event, new: Event) -> str:
    was, now = describe(old), describe(new)
    return now.and_then(" changed") if was.text == now.text else f"{was} changed to {now}"


def differing(pcrs: Mapping[int, str], baselines: Iterable[Baseline]) -> dict[int, str]:
    """Where the nearest baseline differs from these values, and what it has there."""
    return min((one.differences(pcrs) for one in baselines), key=len)


def opening(pcrs: Collection[int], of: str) -> str:
    named = " and ".join(f"PCR {pcr} ({BASELINE_PCRS[pcr]})" for pcr in sorted(pcrs))
    return f"{named} {'differs' if len(pcrs) == 1 else 'differ'} from {of}"


def first_difference(
    pcrs: Mapping[int, str], log: bytes, wanted: Mapping[int, str], logs: Logs, of: str
) -> tuple[int, str]:
    """A sentence that names every PCR in `wanted` and the first event that differs, and that event's PCR."""
    start, own, firsts = opening(wanted, of), Logs([log]), []
    for pcr, value in wanted.items():
        old, new = logs.history(pcr, value), own.history(pcr, pcrs[pcr])
        if not new:
            return pcr, f"{start}: its event log does not account for PCR {pcr}, so no event can be named"
        if old:
            firsts.append((*next(changes(old, new)), pcr))
    if not firsts:
        return min(wanted), f"{start}: the baseline's events are not on record, so none can be named"
    _, what, pcr = min(firsts)
    return pcr, f"{start}: in PCR {pcr}, {what}"


def comparison(olds: Sequence[Baseline], new: Baseline, logs: Logs) -> list[str]:
    """All that a baseline changes from the nearest of the earlier ones."""
    lines = []
    for pcr, value in sorted(differing(new.pcrs, olds).items()) if olds else ():
        before, after = logs.history(pcr, value), logs.history(pcr, new.pcrs[pcr])
        found = ["its events are not on record"]
        if before and after:
            found = [what for _, what in islice(changes(before, after), MAX_LISTED + 1)]
            found[MAX_LISTED:] = ["and more"] * (len(found) > MAX_LISTED)
        lines += [f"new PCR {pcr} ({BASELINE_PCRS[pcr]}): {what}" for what in found]
    return lines


def allowances(baseline: Baseline, logs: Logs, olds: Sequence[Baseline] = ()) -> list[str]:
    """Say what a baseline lets a node show besides its PCRs' values. What earlier ones did not allow is marked."""
    lines, history = [], logs.history(SETTINGS_PCR, baseline.pcrs[SETTINGS_PCR])
    for digest in baseline.applications:
        is_new = olds and not any(digest in old.applications for old in olds)
        lines.append(f"before LinuxBoot it may run {logs.application(digest)}" + ("  (CHANGED)" if is_new else ""))
    for number in baseline.varies:
        is_new = olds and not any(number in old.varies for old in olds)
        named = "".join(f", {describe(event)}," for _, event in history.events[number - 1 : number]) if history else ""
        lines.append(f"event {number} of PCR 1{named} may have any value" + ("  (CHANGED)" if is_new else ""))
    return lines
