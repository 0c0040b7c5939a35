"""Makes the switches match the database. Each has its own lock, so a dead one holds up only those who need it."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from . import wiring
from .config import Port, Site
from .store import Store
from .switch import Report, SwitchError
from .wiring import SHUT, Setting, Wanted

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
        return self.wanted == wanted and self.report is not None and not self.report.differences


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
            self._wiring = wiring.Wiring(db, site)

    def wanted(self) -> dict[str, Wanted]:
        with self._store.transaction() as db:
            return self._wiring.wanted(db)

    def unconfirmed(self, ports: Mapping[Port, Setting]) -> set[str]:
        """The switches that have not read these ports back like this."""

        def confirmed(port: Port, setting: Setting) -> bool:
            last = self._switches[port.switch].last
            if not (last.wanted and last.report):
                return False
            return last.wanted["ports"].get(port.name) == setting and port.name not in last.report.wrong

        return {port.switch for port, setting in ports.items() if not confirmed(port, setting)}

    def connect(self, gateway: Port, ends: Mapping[str, tuple[set[str], set[int]]]) -> dict[str, set[str]]:
        """Given the switches and VLANs of each end, return the switches that fail it on its way to the gateway."""
        ways = {end: wiring.way(self._site, gateway, switches) for end, (switches, _) in ends.items()}
        self.sync({switch for way in ways.values() for switch in way})

        def carries(switch: str, vlans: set[int]) -> bool:
            report = self._switches[switch].last.report
            if report is None or vlans & report.lacking:
                return False
            return switch != gateway.switch or vlans <= set(report.carried.get(gateway.name, []))

        return {end: {one for one in ways[end] if not carries(one, vlans)} for end, (_, vlans) in ends.items()}

    def remove(self, vlan: int) -> list[str]:
        """Take a retired VLAN off the switches. Return those that may still carry it."""

        def holders() -> list[str]:
            with self._store.transaction() as db:
                retired = "SELECT switch FROM carried JOIN vlans ON id = vlan WHERE retired AND vlan = ?"
                return [switch for (switch,) in db.execute(retired, (vlan,))]

        self.sync(holders())
        return holders()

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
            with self._store.transaction() as db:
                began, wanted = time.monotonic(), self._wiring.wanted(db)[name]
                if switch.last.settles(wanted) and not force:
                    return
                opened = [(name, port) for port, one in wanted["ports"].items() if one["mode"] in ("access", "trunk")]
                db.executemany("INSERT OR IGNORE INTO ports VALUES (?, ?)", opened)
                db.executemany("INSERT OR IGNORE INTO carried VALUES (?, ?)", [(name, one) for one in wanted["vlans"]])
                switch.last = _doubting(switch.last, wanted)
            log.info("switch %s: a run begins", name)
            try:
                report = self._driver(name, wanted, True)
            except SwitchError as error:
                log.error("switch %s: %s", name, error)
                switch.last, switch.trouble = Attempt(wanted, switch.last.report, str(error), began), str(error)
                return
            switch.trouble = "; ".join([*report.differences, *report.refusals]) if report.differences else ""
            if switch.trouble:
                log.error("switch %s: %s", name, switch.trouble)
            switch.last, switch.busy = Attempt(wanted, report, "", began), report.busy
            with self._store.transaction() as db:
                shut = [port for port, one in wanted["ports"].items() if one == SHUT and not report.carried[port]]
                db.executemany("DELETE FROM ports WHERE switch = ? AND name = ?", [(name, port) for port in shut])
                sent = {vlan for (vlan,) in db.execute("SELECT vlan FROM carried WHERE switch = ?", (name,))}
                gone = sent - set(wanted["vlans"]) - report.busy
                db.executemany("DELETE FROM carried WHERE switch = ? AND vlan = ?", [(name, vlan) for vlan in gone])

    def inspect(self, names: Collection[str]) -> dict[str, Report | SwitchError]:
        """Read switches, and change nothing."""

        def read(name: str) -> Report | SwitchError:
            switch = self._switches[name]
            with switch.lock:
                try:
                    # A change that waits for this lock is no difference.
                    report = self._driver(name, switch.last.wanted or self.wanted()[name], False)
                except SwitchError as error:
                    return error
                switch.busy = report.busy
                return report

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
    report = Report(
        differences=["a change is not confirmed"],
        wrong=last.report.wrong | changing,
        carried=last.report.carried,
        lacking=last.report.lacking | added | (set(wanted["vlans"]) - set(last.wanted["vlans"])),
    )
    return Attempt(wanted, report, last.error, last.began)
