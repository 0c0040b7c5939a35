"""Carries out moves and power requests. Every move but `admit` passes through `held`: port shut, power off."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from .bmc import Power
from .config import Site
from .fabric import Fabric, node_setting
from .states import Move, Refused, State, target
from .store import Store, allocate_vlan, network_vlan, retire_vlan

log = logging.getLogger(__name__)

BMC_THREADS = 64

Errors = dict[str, Refused]


@dataclass(frozen=True)
class Order:
    move: Move
    label: str = ""  # take and recover: the project's own tag for the node
    network: str = ""  # admit
    reason: str = ""  # reject and abandon


class Nodes:
    def __init__(self, site: Site, store: Store, fabric: Fabric, power: Power) -> None:
        self._site, self._store, self._fabric, self._power = site, store, fabric, power
        self._busy: set[str] = set()
        self._idle = threading.Condition()

    def move(self, project: str, orders: dict[str, Order]) -> Errors:
        """Make each move that can be made, and return why the others were not."""
        with self._reserve(orders):
            return self._move(project, orders)

    def _move(self, project: str, orders: dict[str, Order]) -> Errors:
        errors: Errors = {}
        started: dict[str, tuple[sqlite3.Row, State]] = {}
        with self._store.transaction() as db:
            for name, order in orders.items():
                with _noting(errors, name):
                    started[name] = self._start(db, project, name, order)

        stopping = [name for name, (_, goal) in started.items() if goal is not State.ALLOCATED]
        with ThreadPoolExecutor(1) as background:
            switching = background.submit(self._fabric.sync)
            still_on = self._each_bmc(stopping, lambda name: self._power.set(self._site.nodes[name].bmc, False))
            switching.result()

        with self._store.transaction() as db:
            for name in stopping:
                with _noting(errors, name):
                    self._finish(db, project, orders[name], *started[name], still_on.get(name))
        connected = [
            name
            for name, (_, goal) in started.items()
            if goal in (State.AIRLOCK, State.ALLOCATED) and name not in errors
        ]
        errors |= self._confirm(project, connected)
        for name in started:
            log.info("%s: %s %s: %s", project, orders[name].move, name, errors.get(name, "done"))
        return errors

    def _start(self, db: sqlite3.Connection, project: str, name: str, order: Order) -> tuple[sqlite3.Row, State]:
        node = self._row(db, name)
        owner = node["project"] == project
        goal = target(order.move, State(node["state"]), owner=owner, provider=self._site.projects[project].provider)
        if goal is State.ALLOCATED:
            vlan = network_vlan(db, project, order.network)
            if vlan is None:
                raise Refused("unknown", f"the project has no network named '{order.network}'")
            _put(db, name, goal, project, vlan)
        else:
            _put(db, name, State.HELD, project)
            if not owner:
                db.execute("UPDATE nodes SET label = ? WHERE name = ?", (order.label, name))
        return node, goal

    def _finish(
        self, db: sqlite3.Connection, project: str, order: Order, was: sqlite3.Row, goal: State, power: Refused | None
    ) -> None:
        """Take a held node on to its goal, or raise and leave it where it is safe."""
        name = was["name"]
        if goal is State.REJECTED:  # The provider's to look at, even with a dead BMC or switch.
            counted = order.move is Move.REJECT and not self._site.projects[project].provider
            if counted:
                self._check_cap(db, project)
            reason = f"{project}: {order.reason}" + (f"; {power}" if power else "")
            _put(db, name, goal, reason=reason, rejected_by=project if counted else None)
            return
        try:
            if power:
                raise power
            if not self._fabric.confirmed(self._site.nodes[name].port, node_setting(None)):
                raise self._switch_failed(name)
            if goal is State.AIRLOCK:
                _put(db, name, goal, project, allocate_vlan(db, self._site, project, None))
            elif goal is State.FREE:
                _put(db, name, goal)
        except Refused:
            if was["project"] is None:  # It was never connected, so it goes back as it came.
                _put(db, name, State(was["state"]), reason=was["reason"], rejected_by=was["rejected_by"])
            raise

    def _check_cap(self, db: sqlite3.Connection, project: str) -> None:
        count = db.execute("SELECT count(*) FROM nodes WHERE rejected_by = ?", (project,)).fetchone()[0]
        if count >= self._site.projects[project].max_rejections:
            raise Refused("capped", f"the project is at its cap of {count} rejected nodes until they are recovered")

    def _confirm(self, project: str, names: list[str]) -> Errors:
        """Hold each node whose port, or whose gateway's port, was not read back as it should be."""
        failed = self._fabric.sync() if names else set()
        gateway = self._site.projects[project].gateway.switch
        errors = {}
        with self._store.transaction() as db:
            for name in names:
                if failed & {gateway, self._site.nodes[name].port.switch}:
                    _put(db, name, State.HELD, project)
                    errors[name] = Refused("switch", f"switch {', '.join(sorted(failed))} did not confirm the change")
        self._each_bmc(errors, lambda name: self._power.set(self._site.nodes[name].bmc, False))
        return errors

    def _switch_failed(self, name: str) -> Refused:
        return Refused("switch", f"switch {self._site.nodes[name].port.switch} did not confirm that its port is shut")

    def switch_on(self, project: str, names: list[str]) -> Errors:
        """Power on nodes that are in the project's airlocks. Power goes off by a move."""

        def one(name: str) -> None:
            with self._store.transaction() as db:
                node = self._row(db, name)
            if node["project"] != project or node["state"] != State.AIRLOCK:
                raise Refused("forbidden", "only a node in one of the project's airlocks can be powered on")
            self._power.set(self._site.nodes[name].bmc, True)

        with self._reserve(names):
            return self._each_bmc(names, one)

    def powered(self, project: str, label: str) -> dict[str, bool | None]:
        """Ask the BMCs of the project's nodes with this label. None means no answer."""
        with self._store.transaction() as db:
            rows = db.execute("SELECT name FROM nodes WHERE project = ? AND label = ?", (project, label)).fetchall()
        answers: dict[str, bool | None] = {row["name"]: None for row in rows}
        self._each_bmc(answers, lambda name: answers.update({name: self._power.is_on(self._site.nodes[name].bmc)}))
        return answers

    def tidy(self) -> None:
        """Take back airlocks that were left too long, and retry what a switch has not confirmed."""
        overdue = "SELECT name, project FROM nodes WHERE state = 'airlock' AND since < ?"
        limit = (time.time() - self._site.airlock_timeout,)
        with self._store.transaction() as db:
            found = db.execute(overdue, limit).fetchall()
        for name, project in found:
            with self._reserve([name]):
                with self._store.transaction() as db:
                    still = db.execute(overdue + " AND name = ? AND project = ?", (*limit, name, project)).fetchone()
                if still:
                    self._move(project, {name: Order(Move.ABANDON, reason="left in its airlock for too long")})
        self._fabric.sync()

    def _row(self, db: sqlite3.Connection, name: str) -> sqlite3.Row:
        if name not in self._site.nodes:
            raise Refused("unknown", "the site has no such node")
        row: sqlite3.Row = db.execute("SELECT * FROM nodes WHERE name = ?", (name,)).fetchone()
        return row

    @contextmanager
    def _reserve(self, names: Iterable[str]) -> Iterator[None]:
        """Let one request at a time work on a node."""
        mine = set(names)
        with self._idle:
            self._idle.wait_for(lambda: not mine & self._busy)
            self._busy |= mine
        try:
            yield
        finally:
            with self._idle:
                self._busy -= mine
                self._idle.notify_all()

    @staticmethod
    def _each_bmc(names: Iterable[str], action: Callable[[str], None]) -> Errors:
        errors: Errors = {}
        with ThreadPoolExecutor(BMC_THREADS) as pool:
            for name, future in [(name, pool.submit(action, name)) for name in list(names)]:
                with _noting(errors, name):
                    future.result()
        return errors


@contextmanager
def _noting(errors: Errors, name: str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        errors[name] = error


def _put(
    db: sqlite3.Connection,
    name: str,
    state: State,
    project: str | None = None,
    vlan: int | None = None,
    *,
    reason: str = "",
    rejected_by: str | None = None,
) -> None:
    """Write a node's state. The airlock that it leaves is retired."""
    old = db.execute("SELECT state, vlan, label FROM nodes WHERE name = ?", (name,)).fetchone()
    db.execute(
        "UPDATE nodes SET state = ?, since = ?, project = ?, label = ?, vlan = ?, reason = ?, rejected_by = ?"
        " WHERE name = ?",
        (state, time.time(), project, old["label"] if project else "", vlan, reason, rejected_by, name),
    )
    if old["state"] == State.AIRLOCK:
        retire_vlan(db, old["vlan"])
