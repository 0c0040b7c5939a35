"""Carries out moves and power requests. Whatever has run a tenant's code leaves by `held`: ports shut, power off."""

import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from . import bmc, leftovers, limits, wiring
from .config import Site
from .fabric import Fabric
from .ledger import SERVICE, Actor, note
from .power import Errors, Power
from .schema import Order
from .states import Move, Refused, State, state_of, target
from .store import Store, allocate_vlan, put

RENEWAL_SECONDS = 600  # after the service starts, for the renewals that could not be made while it was down
SECONDS_PER_64G = 25  # more in an airlock, for the self-test and the scrub of that much memory


class Nodes:
    def __init__(self, site: Site, store: Store, fabric: Fabric, power: Power) -> None:
        self._site, self._store, self._fabric, self._power = site, store, fabric, power
        self._started = time.time()
        with store.transaction() as db:
            limits.apply_end_dates(db, site)
            # An admission that ended between its two runs was never answered, so the node has launched nothing.
            halfway = "SELECT name, project FROM nodes WHERE state = 'allocated' AND alone"
            for name, project in db.execute(halfway).fetchall():
                put(db, name, State.HELD, project)

    def move(self, actor: Actor, orders: dict[str, Order]) -> Errors:
        """Make each move that can be made, and return why the others were not."""
        with self._power.reserve(orders):
            return self._move(actor, orders)

    def _move(self, actor: Actor, orders: dict[str, Order]) -> Errors:
        errors: Errors = {}
        started: dict[str, tuple[sqlite3.Row, State]] = {}
        with self._store.transaction() as db:
            for name, order in orders.items():
                with _noting(errors, name):
                    started[name] = self._start(db, actor, name, order)
            stopping = [name for name in started if self.row(db, name)["state"] == State.HELD]
        with ThreadPoolExecutor(1) as background:
            awaited = self._fabric.awaited(self._switches(stopping))
            switching = background.submit(self._fabric.sync, awaited) if stopping else None
            still_on = self._power.cut(stopping)
            if switching:
                switching.result()

        with self._store.transaction() as db:
            for name in stopping:
                with _noting(errors, name):
                    self._finish(db, actor, orders[name], *started[name], still_on.get(name))
        connected = [name for name, (_, goal) in started.items() if goal in (State.AIRLOCK, State.ALLOCATED)]
        errors |= self._confirm(actor.project, [name for name in connected if name not in errors])
        with self._store.transaction() as db:
            for name in errors.keys() & self._site.nodes.keys():
                _note_refusal(db, actor, orders[name].move, name, errors[name])
        return errors

    def _switches(self, names: list[str]) -> set[str]:
        return {switch for name in names for switch in self._site.nodes[name].switches()}

    def is_paired(self, name: str) -> bool:
        return bool(self._site.nodes[name].channel) and len(self._site.nodes[name].switches()) > 1

    def live_link(self, name: str) -> int:
        """A node boots on its first link, or on the first of a pair's other leaf."""
        nics = self._site.nodes[name].nics if self.is_paired(name) else []
        return next((number for number, nic in enumerate(nics) if not self._fabric.is_dead(nic.port.switch)), 0)

    def _start(self, db: sqlite3.Connection, actor: Actor, name: str, order: Order) -> tuple[sqlite3.Row, State]:
        node, project = self.row(db, name), actor.project
        goal = target(order.move, state_of(node), owner=node["project"] == project, provider=actor.provider)
        if node["project"] == project and order.label not in ("", node["label"]):
            raise Refused("forbidden", f"the project has taken it again since, for {node['label'] or 'another use'}")
        if goal is State.ALLOCATED:
            vlan = limits.own_vlan(db, project, order.network)
            more = limits.attachments(db, self._site, project, name, vlan, order.more)
            leftovers.hand_over(db, node, project)
            put(db, name, goal, project, vlan, link=node["link"], alone=self.is_paired(name))
            db.executemany("INSERT INTO attachments VALUES (?, ?, ?)", [(name, nic, one) for one, nic in more.items()])
        elif node["project"]:
            put(db, name, State.HELD, node["project"])
        else:
            if not limits.may_take(self._site, project, node):
                raise Refused("illegal", f"cannot {order.move} a node that is not free")
            limits.check_nodes(db, self._site, project, name)
            waiting = node["waiting"] if order.keep_power else ""
            airlock = allocate_vlan(db, self._fabric.usable_vlans(), project, None) if waiting else None
            self._power.consoles[name].stop(forget=True)
            put(db, name, goal if waiting else State.HELD, project, airlock, link=node["link"], alone=True)
            db.execute("UPDATE nodes SET label = ?, waiting = ? WHERE name = ?", (order.label, waiting, name))
            limits.renew(db, self._site, project, name)
        note(db, actor, order.move, name, order.reason or order.network or order.label, about=node["project"] or "")
        return node, goal

    def _finish(
        self, db: sqlite3.Connection, actor: Actor, order: Order, was: sqlite3.Row, goal: State, power: Refused | None
    ) -> None:
        """Take a held node on to its goal, or raise and leave it where it is safe."""
        name, project = was["name"], actor.project
        if goal is State.REJECTED:  # The provider's to look at, even with a dead BMC or switch.
            counted = order.move is Move.REJECT and not actor.provider
            if counted:
                limits.check_rejections(db, self._site, project)
            reason = f"{was['project']}: {order.reason}" + (f"; {power.cause}" if power else "")
            put(db, name, goal, reason=reason, rejected_by=project if counted else None)
            return
        try:
            if power:
                raise power
            failed = self.unconfirmed(db, self.row(db, name))
            why = f"switch {', '.join(sorted(failed))} did not confirm that its port is shut"
            if self._fabric.awaited(failed) or (failed and goal is State.AIRLOCK):
                raise Refused("switch", why)
            if goal is State.AIRLOCK:
                vlan, alone = allocate_vlan(db, self._fabric.usable_vlans(), project, None), not actor.provider
                put(db, name, goal, project, vlan, link=self.live_link(name), alone=alone or not order.all_links)
            elif goal is State.FREE and failed:  # A dead leaf would come back with its port open, so it waits for that.
                put(db, name, State.REJECTED, reason=why)
            elif goal is State.FREE:
                self._free(db, actor, order, name)
        except Refused:
            if was["project"] is None:  # It was never connected, so it goes back as it came.
                put(db, name, State(was["state"]), reason=was["reason"], rejected_by=was["rejected_by"])
            raise

    def _free(self, db: sqlite3.Connection, actor: Actor, order: Order, name: str) -> None:
        """A project is believed that it has erased its own data, since only it stands to lose."""
        if order.erased and (owner := self.row(db, name)["data_of"]) and (actor.provider or owner == actor.project):
            leftovers.mark(db, name, "")
            note(db, actor, "erased", name, about="" if owner == leftovers.UNKNOWN else owner)
        if leftovers.may_be_free(self._site, self.row(db, name)):
            put(db, name, State.FREE)
        else:
            put(db, name, State.REJECTED, reason=": ".join(filter(None, (leftovers.WAITING, order.reason))))

    def unconfirmed(self, db: sqlite3.Connection, row: sqlite3.Row) -> set[str]:
        """The switches that have not read the node's ports back as its state wants them."""
        return self._fabric.unconfirmed(db, wiring.node_ports(db, self._site, row))

    def _confirm(self, project: str, names: list[str]) -> Errors:
        """Hold each node whose ports, or whose way to its gateway, were not read back as they should be."""
        failures = self.connect(project, names)
        # A node on a pair takes a second run: on the other leaf if the first was dead, or to open its other links.
        with self._store.transaction() as db:
            again = [name for name in names if self.is_paired(name) and self._go_on(db, name, failures[name])]
        failures |= self.connect(project, again)
        errors = {
            name: Refused("switch", f"switch {', '.join(sorted(failed))} did not confirm the change")
            for name, failed in failures.items()
            if failed
        }
        with self._store.transaction() as db:
            for name in errors:
                put(db, name, State.HELD, project)
        self._power.cut(errors)
        if errors:
            self._fabric.sync()
        return errors

    def _go_on(self, db: sqlite3.Connection, name: str, failed: set[str]) -> bool:
        row = self.row(db, name)  # One that was waiting keeps its link, which a dead leaf has in its old airlock.
        if row["state"] == State.ALLOCATED and not failed:
            db.execute("UPDATE nodes SET alone = 0 WHERE name = ?", (name,))
        elif row["state"] == State.AIRLOCK and row["link"] != self.live_link(name) and failed and not row["waiting"]:
            db.execute("UPDATE nodes SET link = ? WHERE name = ?", (self.live_link(name), name))
        else:
            return False
        return True

    def connect(self, project: str, names: list[str]) -> dict[str, set[str]]:
        """Set the switches, and return those that fail each node."""
        if not names:
            return {}
        with self._store.transaction() as db:
            rows = {name: self.row(db, name) for name in names}
            ports = {name: wiring.node_ports(db, self._site, row) for name, row in rows.items()}
        terms = self._site.projects[project]
        granted = set(terms.granted.values())
        vlans = {name: {vlan for one in ports[name].values() for vlan in one["vlans"]} - granted for name in names}
        failures = self._fabric.connect(terms, {name: (self._switches([name]), vlans[name]) for name in names})
        with self._store.transaction() as db:
            for name, row in rows.items():
                booting = {wiring.boot_port(self._site, row).switch}
                failures[name] |= self._fabric.unconfirmed(db, ports[name]) | (booting - self._fabric.awaited(booting))
        return failures

    def set_power(self, actor: Actor, names: list[str], on: bool) -> Errors:
        """For nodes in the project's airlocks. Any other's power goes off by a move."""

        def one(name: str) -> None:
            with self._store.transaction() as db:
                node = self.row(db, name)
                if node["project"] != actor.project or node["state"] != State.AIRLOCK:
                    raise Refused("forbidden", "only a node in one of the project's airlocks can be powered")
                note(db, actor, "power on" if on else "power off", name)
            (self._power.switch_on if on else self._power.switch_off)(name)

        with self._power.reserve(names):
            errors = bmc.each(names, one)[1]
        with self._store.transaction() as db:
            for name in (name for name, error in errors.items() if error.code == "bmc"):
                _note_refusal(db, actor, "power on" if on else "power off", name, errors[name])
        return errors

    def powered(self, project: str, label: str) -> dict[str, bool | None]:
        """Ask the BMCs of the project's nodes with this label. None means that one does not say."""
        with self._store.transaction() as db:
            rows = db.execute("SELECT name FROM nodes WHERE project = ? AND label = ?", (project, label)).fetchall()
        answers, errors = bmc.each((name for (name,) in rows), lambda name: self._power.controller(name).is_on())
        return {**answers, **dict.fromkeys(errors)}

    def renew(self, actor: Actor, names: list[str]) -> Errors:
        """Start the nodes' leases anew, and the time that they may spend in an airlock."""
        errors: Errors = {}
        with self._power.reserve(names), self._store.transaction() as db:
            for name in names:
                with _noting(errors, name):
                    if self.row(db, name)["project"] != actor.project:
                        raise Refused("forbidden", "only its project may renew a node")
                    limits.renew(db, self._site, actor.project, name)
                    db.execute("UPDATE nodes SET since = ? WHERE name = ?", (time.time(), name))
                    note(db, actor, "renew", name)
        return errors

    def tidy(self) -> None:
        """Take back the nodes whose lease, or whose time in an airlock, has run out."""
        if names := list(self._overdue()):
            with self._power.reserve(names):
                still = self._overdue()
                self._move(SERVICE, {n: Order(move=Move.RECLAIM, reason=still[n]) for n in names if n in still})

    def _overdue(self) -> dict[str, str]:
        now = time.time()
        with self._store.transaction() as db:
            memory = "coalesce(json_extract(enrolment, '$.hardware.memory'), 0)"
            late = f"SELECT name FROM nodes WHERE state = 'airlock' AND since + ? * ({memory} >> 36) < ?"
            found = {
                name: "left in its airlock for too long"
                for (name,) in db.execute(late, (SECONDS_PER_64G, now - self._site.airlock_timeout))
            }
            for name, project in db.execute("SELECT name, project FROM nodes WHERE expires < ?", (now,)):
                if now > self._started + min(RENEWAL_SECONDS, self._site.projects[project].lease or RENEWAL_SECONDS):
                    found[name] = "its lease expired"
        return found

    def row(self, db: sqlite3.Connection, name: str) -> sqlite3.Row:
        if name not in self._site.nodes:
            raise Refused("unknown", "the site has no such node")
        row: sqlite3.Row = db.execute("SELECT * FROM nodes WHERE name = ?", (name,)).fetchone()
        return row


@contextmanager
def _noting(errors: Errors, name: str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        errors[name] = error


def _note_refusal(db: sqlite3.Connection, actor: Actor, action: str, name: str, error: Refused) -> None:
    note(db, actor, f"{action} refused", name, error.told(actor.provider))
    if error.told(actor.provider) != error.cause:
        note(db, SERVICE, "BMC fault", name, error.cause)
