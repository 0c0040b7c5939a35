"""Makes the switches match the database."""

import logging
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypedDict

from .config import Port, Site
from .store import Store

log = logging.getLogger(__name__)


class Setting(TypedDict):
    mode: Literal["shut", "access", "trunk"]
    vlans: list[int]


SHUT: Setting = {"mode": "shut", "vlans": []}


class SwitchError(Exception):
    pass


# Sets ports on the named switch. It returns only once it has read them back, and raises SwitchError otherwise.
Driver = Callable[[str, dict[str, Setting]], None]


def node_setting(vlan: int | None) -> Setting:
    return SHUT if vlan is None else {"mode": "access", "vlans": [vlan]}


class Fabric:
    def __init__(self, site: Site, store: Store, driver: Driver) -> None:
        self._site, self._store, self._driver = site, store, driver
        self._lock = threading.Lock()
        # What was last read back. A port that is missing here may carry anything, as all do at the start.
        self._confirmed: dict[Port, Setting] = {}

    def confirmed(self, port: Port, setting: Setting) -> bool:
        return self._confirmed.get(port) == setting

    def sync(self) -> set[str]:
        """Send every pending change, one run a switch, and return the switches that failed."""
        with self._lock:
            with self._store.transaction() as db:
                wanted = self._wanted(db)
                retired = [(row["id"],) for row in db.execute("SELECT id FROM vlans WHERE retired")]
                pending: dict[str, dict[Port, Setting]] = defaultdict(dict)
                for port, setting in wanted.items():
                    if not self.confirmed(port, setting):
                        self._confirmed.pop(port, None)
                        pending[port.switch][port] = setting
                        db.execute("INSERT OR IGNORE INTO ports VALUES (?, ?)", (port.switch, port.name))
            with ThreadPoolExecutor() as pool:
                worked = list(pool.map(self._apply, pending, pending.values()))
            failed = {switch for switch, ok in zip(pending, worked, strict=True) if not ok}
            if not failed:
                with self._store.transaction() as db:
                    db.executemany("DELETE FROM vlans WHERE id = ?", retired)
            return failed

    def _apply(self, switch: str, ports: dict[Port, Setting]) -> bool:
        try:
            self._driver(switch, {port.name: setting for port, setting in ports.items()})
        except SwitchError as error:
            log.error("switch %s: %s", switch, error)
            return False
        self._confirmed.update(ports)
        with self._store.transaction() as db:
            shut = [(switch, port.name) for port, setting in ports.items() if setting == SHUT]
            db.executemany("DELETE FROM ports WHERE switch = ? AND name = ?", shut)
        return True

    def _wanted(self, db: sqlite3.Connection) -> dict[Port, Setting]:
        wanted = {Port(switch=row["switch"], name=row["name"]): SHUT for row in db.execute("SELECT * FROM ports")}
        vlan_of = dict(db.execute("SELECT name, vlan FROM nodes WHERE vlan IS NOT NULL").fetchall())
        for name, node in self._site.nodes.items():
            wanted[node.port] = node_setting(vlan_of.get(name))
        vlans = defaultdict(list)
        for row in db.execute("SELECT id, project FROM vlans WHERE NOT retired ORDER BY id"):
            vlans[row["project"]].append(row["id"])
        for name, project in self._site.projects.items():
            # To most switches a trunk with no VLANs is a trunk with all of them.
            wanted[project.gateway] = {"mode": "trunk", "vlans": vlans[name]} if vlans[name] else SHUT
        return wanted
