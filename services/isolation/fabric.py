"""Makes the switches match the database. Each has its own lock, so a dead one holds up only those who need it."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from . import exposure, topology, wiring
from .config import Port, Project, Site
from .store import Store
from .switch import Report, SwitchError
from .wiring import Setting, Wanted

log = logging.getLogger(__name__)

RUNS = 32  # at once, for one request: each is an ansible-playbook

# Brings the named switch to what is wanted, or with False only reads it. It raises SwitchError if it cannot read back.
Driver = Callable[[str, Wanted, bool], Report]


@dataclass(frozen=True)
class Attempt:
    """The last run on a switch. With no report, its ports may carry anything, as all do at the start."""

    wanted: Wanted | None = None
    report: Report | None = None
    error: str = ""
    began: float = 0

    def settles(self, wanted: Wanted) -> bool:
        return self.wanted == wanted and self.report is not None and not (self.error or self.report.differences)


@dataclass
class Switch:
    last: Attempt = field(default_factory=Attempt)
    busy: set[int] = field(default_factory=set)
    trouble: str = "not read yet"
    lock: threading.Lock = field(default_factory=threading.Lock)


class Fabric:
    def __init__(self, site: Site, store: Store, driver: Driver) -> None:
        self._site, self._store, self._driver = site, store, driver
        self._switches = {name: Switch() for name in site.switches}
        with store.transaction() as db:
            self.wiring = wiring.Wiring(db, site)

    def wanted(self) -> dict[str, Wanted]:
        with self._store.transaction() as db:
            return self.wiring.wanted(db)

    def is_dead(self, name: str) -> bool:
        """Whether this is a leaf that does not answer, and whose peer says that the link between them is down."""
        if name not in self._site.peers or not self._switches[name].last.error:
            return False
        peer = self._switches[self._site.peers[name]].last
        return bool(peer.report and peer.report.alone and not peer.error)

    def awaited(self, names: Collection[str]) -> set[str]:
        """No request waits for a dead leaf, or for a gateway's spare switch. The periodic run tries them again."""
        spare = {one for terms in self._site.projects.values() if terms.places()[1:] for one in terms.switches()}
        return {
            name for name in names if not (self.is_dead(name) or (name in spare and self._switches[name].last.error))
        }

    def unconfirmed(self, db: sqlite3.Connection, ports: Mapping[Port, Setting]) -> set[str]:
        """The switches that have not read these ports back like this. A dead leaf's port is as safe if it is shut."""

        def confirmed(port: Port, setting: Setting) -> bool:
            last = self._switches[port.switch].last
            if self.is_dead(port.switch) and exposure.is_closed(db, port):
                return True
            if not (last.wanted and last.report):
                return False
            return last.wanted["ports"].get(port.name) == setting and port.name not in last.report.wrong

        return {port.switch for port, setting in ports.items() if not confirmed(port, setting)}

    def connect(self, project: Project, ends: Mapping[str, tuple[set[str], set[int]]]) -> dict[str, set[str]]:
        """Given the switches and VLANs of each end, return the switches that fail it on its way to the gateway."""
        ways = {end: [topology.way(self._site, at | ends[end][0]) for at in project.places()] for end in ends}
        needed = {switch for choices in ways.values() for way in choices for switch in way}
        self.sync(first := self.awaited(needed))
        if back := self.awaited(needed) - first:  # as its peer has just said
            self.sync(back)

        def carries(switch: str, vlans: set[int]) -> bool:
            report = self._switches[switch].last.report
            if self.is_dead(switch):
                return project.switches() != {switch} and topology.stands_in(self._site, switch)
            peer = self._switches[self._site.peers.get(switch, switch)].last.report
            if report is None or vlans & report.lacking or (peer and peer.domain != report.domain):
                return False
            return all(vlans <= {*report.carried.get(one.name, ())} for one in project.ports() if one.switch == switch)

        failed = {end: [{one for one in way if not carries(one, ends[end][1])} for way in ways[end]] for end in ends}
        return {end: set().union(*choices) if all(choices) else set() for end, choices in failed.items()}

    def remove(self, vlan: int) -> list[str]:
        """Take a retired VLAN off the switches. Return those that may still be passing it."""

        def holders() -> list[str]:
            with self._store.transaction() as db:
                retired = "SELECT switch FROM carried JOIN vlans ON id = vlan WHERE retired AND vlan = ?"
                return sorted(self.awaited([switch for (switch,) in db.execute(retired, (vlan,))]))

        def is_only_unsaved(last: Attempt) -> bool:
            if last.error or not (last.wanted and last.report and last.report.unsaved):
                return False
            return vlan not in {*last.wanted["vlans"], *last.report.busy}

        self.sync(holders())
        return [switch for switch in holders() if not is_only_unsaved(self._switches[switch].last)]

    def usable_vlans(self) -> list[int]:
        busy = {vlan for switch in self._switches.values() for vlan in switch.busy}
        return [vlan for vlan in self._site.vlans if vlan not in busy]

    def troubles(self) -> dict[str, str]:
        """What went wrong in each switch's last run, or ""."""
        return {name: switch.trouble for name, switch in self._switches.items()}

    def sync(self, needed: Collection[str] = (), force: bool = False) -> None:
        """Send every pending change, one run a switch. One whose last run failed is tried only if it is `needed`."""
        asked, due = time.monotonic(), []
        for name, wanted in self.wanted().items():
            last = self._switches[name].last
            if (force or not last.settles(wanted)) if name in needed else (last.wanted != wanted and not last.error):
                due.append(name)
        with ThreadPoolExecutor(RUNS) as pool:
            list(pool.map(lambda name: self._apply(name, asked, force), due))
        with self._store.transaction() as db:
            db.execute("DELETE FROM vlans WHERE retired AND id NOT IN (SELECT vlan FROM carried)")

    def _apply(self, name: str, asked: float, force: bool) -> None:
        switch = self._switches[name]
        with switch.lock:
            if switch.last.began > asked and not force:  # Another's run has carried our change too.
                return
            # A dead leaf is only read at first, so that what is known of its ports holds while it does not answer.
            if self.is_dead(name) and isinstance(self._read(name), SwitchError):
                return
            with self._store.transaction() as db:
                began, wanted = time.monotonic(), self.wiring.wanted(db)[name]
                if switch.last.settles(wanted) and not force:
                    return
                undo, switch.last = exposure.before_run(db, name, wanted), _doubting(switch.last, wanted)
            log.info("switch %s: a run begins", name)
            try:
                report = self._driver(name, wanted, True)
            except SwitchError as error:
                log.error("switch %s: %s", name, error)
                if error.untouched:
                    with self._store.transaction() as db:
                        undo(db)
                switch.last, switch.trouble = Attempt(wanted, switch.last.report, str(error), began), str(error)
                return
            switch.trouble = "; ".join([*report.differences, *report.refusals]) if report.differences else ""
            if switch.trouble:
                log.error("switch %s: %s", name, switch.trouble)
            switch.last, switch.busy = Attempt(wanted, report, "", began), report.busy
            with self._store.transaction() as db:
                exposure.after_run(db, name, wanted, report)

    def _read(self, name: str) -> Report | SwitchError:
        switch = self._switches[name]
        try:
            # A change that waits for the switch's lock is no difference.
            report = self._driver(name, switch.last.wanted or self.wanted()[name], False)
        except SwitchError as error:
            # It may come back with another configuration, so the periodic run is to set it again.
            switch.last, switch.trouble = replace(switch.last, error=str(error)), str(error)
            return error
        switch.busy, report.behind = report.busy, bool(switch.last.error)
        if switch.last.report:
            switch.last.report.alone = report.alone
        return report

    def inspect(self, names: Collection[str]) -> dict[str, Report | SwitchError]:
        """Read switches, and change nothing."""

        def read(name: str) -> Report | SwitchError:
            with self._switches[name].lock:
                return self._read(name)

        with ThreadPoolExecutor(RUNS) as pool:
            return dict(zip(names, pool.map(read, names), strict=True))


def _doubting(last: Attempt, wanted: Wanted) -> Attempt:
    """While a run is under way, and if it fails, only what it leaves alone is still known."""
    if not (last.wanted and last.report):
        return Attempt(wanted, None, last.error, last.began)
    changing = {port for port, setting in wanted["ports"].items() if last.wanted["ports"].get(port) != setting}
    added = {
        vlan
        for port in changing
        if wanted["ports"][port]["mode"] == "uplink"
        for vlan in set(wanted["ports"][port]["vlans"]) - set(last.wanted["ports"][port]["vlans"])
    }
    lacking = last.report.lacking | added | (set(wanted["vlans"]) - set(last.wanted["vlans"]))
    doubts = {"differences": ["a change is not confirmed"], "wrong": last.report.wrong | changing, "lacking": lacking}
    return Attempt(wanted, last.report.model_copy(update=doubts), last.error, last.began)
