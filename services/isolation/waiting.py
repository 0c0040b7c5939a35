"""Keeps free nodes booted and unclaimed, each alone in an airlock of the provider's. No project has had them since."""

from contextlib import suppress

from . import bmc
from .ledger import WARDEN, Actor, note
from .schema import Waiting
from .service import Service
from .states import Move, Refused, State, state_of, target
from .store import allocate_vlan, put

FREE = """SELECT name, waits_on, maintenance = '' AND enrolment ->> '$.baselines[0]' NOT NULL AS fit
FROM nodes WHERE state = 'free' AND (waits_on OR ?)"""


def tend(service: Service, actor: Actor, seen: Waiting) -> dict[str, tuple[str, int, str] | None]:
    site, power = service.site, service.power

    def start(name: str) -> None:
        with power.reserve([name]):
            with service.store.transaction() as db:
                is_waiting = service.nodes.row(db, name)["waits_on"]
            for act in (power.switch_off, power.switch_on) if is_waiting else ():
                act(name)

    with service.store.transaction() as db:
        rows = {row["name"]: row for row in db.execute(FREE, (site.warm_nodes,)) if row["name"] in site.nodes}
        for name in seen.ready.keys() & rows.keys():
            db.execute("UPDATE nodes SET waiting = ? WHERE name = ? AND waits_on", (seen.ready[name], name))
    fit = [name for name, row in rows.items() if row["fit"] and name not in seen.avoid]
    fit.sort(key=lambda n: (not rows[n]["waits_on"], site.nodes[n].by_name_only, bool(site.nodes[n].reserved_for)))
    have, wanted = {name for name, row in rows.items() if row["waits_on"]}, set(fit[: site.warm_nodes])
    failed = bmc.each(wanted & {*seen.start}, start)[1].keys() | _move(service, actor, Move.WARM, wanted - have)
    _move(service, actor, Move.COOL, (have - wanted) | failed)
    with service.store.transaction() as db:
        now = db.execute("SELECT name, link, waits_on, waiting FROM nodes WHERE waits_on").fetchall()
    found = {name: (site.nodes[name].nics[link].mac, vlan, firmware) for name, link, vlan, firmware in now}
    return {**found, **dict.fromkeys(failed)}


def _move(service: Service, actor: Actor, move: Move, names: set[str]) -> set[str]:
    """Return the nodes whose ports the switches did not confirm. One that was taken meanwhile is left alone."""
    nodes, fabric, moved, unsure = service.nodes, service.fabric, [], set()
    with service.power.reserve(names):
        with service.store.transaction() as db:
            for name in sorted(name for name in names if nodes.row(db, name)["state"] == State.FREE):
                if move is Move.WARM and nodes.is_paired(name) and nodes.unconfirmed(db, nodes.row(db, name)):
                    unsure.add(name)  # One leaf may still have its port open.
                    continue
                with suppress(Refused):  # as for want of a VLAN
                    state, is_warden = state_of(nodes.row(db, name)), actor.person == WARDEN
                    is_up = target(move, state, owner=False, provider=False, warden=is_warden) is State.WAITING
                    vlan = allocate_vlan(db, fabric.usable_vlans(), actor.project, None) if is_up else None
                    put(db, name, State.FREE, link=nodes.live_link(name) if vlan else 0, alone=True)
                    db.execute("UPDATE nodes SET waits_on = ? WHERE name = ?", (vlan, name))
                    note(db, actor, move, name)
                    moved.append(name)
        if move is Move.COOL and moved:
            service.power.cut(moved)
            fabric.sync()
            return set()
        return unsure | {name for name, switches in nodes.connect(actor.project, moved).items() if switches}
