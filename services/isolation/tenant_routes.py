"""What any project may ask. Tenants name nodes and networks, never a port or a VLAN id."""

import json
import sqlite3
from typing import Annotated

from fastapi import APIRouter, Query

from . import ledger, leftovers, limits, schema, waiting, ways
from .guard import Holder, Person
from .ledger import Actor, note
from .power import Errors
from .schema import Caller, Entry, Holds, Labelled, Moves, Name, Network, NodeNames, NodeView, Order, Outcome, Problem
from .service import Service
from .states import Move, Refused, State
from .store import allocate_vlan, network_vlan, retire_vlan

END = 1 << 62
Number = Annotated[int, Query(ge=0, le=END)]


def router(service: Service) -> APIRouter:
    routes, site, store, fabric, nodes = APIRouter(), service.site, service.store, service.fabric, service.nodes

    def view(db: sqlite3.Connection, actor: Actor, name: str) -> NodeView:
        node, row = site.nodes[name], nodes.row(db, name)
        mine = row["project"] == actor.project
        if not (actor.provider or mine or (row["state"] == State.FREE and limits.may_take(site, actor.project, row))):
            return NodeView(state="unavailable")
        enrolment = json.loads(row["enrolment"])
        shown = ["ek", "baselines", "hardware"] + ["candidate"] * actor.provider
        nics = node.nics[row["link"] :] + node.nics[: row["link"]]
        strays, unconfirmed = limits.stray_links(node, row), nodes.unconfirmed(db, row)
        not_for_us = row["maintenance"] or strays or (node.reserved_for and actor.project not in node.reserved_for)
        return NodeView(
            **{key: row[key] for key in ("state", "project", "label", "vlan", "reason", "expires", "maintenance")},
            **{key: enrolment[key] for key in shown if key in enrolment},
            mine=mine,
            waiting=row["waiting"],
            isolation="pending" if unconfirmed else "done",
            on_dead_leaf=bool(unconfirmed) and not fabric.awaited(unconfirmed),
            macs=[nic.mac for nic in nics],
            bonded=node.channel is not None,
            by_name_only=node.by_name_only or bool(not_for_us),
            data_of=row["data_of"],
            keeps_data=leftovers.keeps_data(site, row),
            keep_disks=node.keep_disks,
            stray_links=strays,
            labels=node.labels,
            ports=[f"{nic.port.switch} {nic.port.name}" for nic in nics if actor.provider],
            counted_by=limits.counted_by(site, actor.project, name),
        )

    def views(actor: Actor, names: list[str]) -> dict[str, NodeView]:
        with store.transaction() as db:
            return {name: view(db, actor, name) for name in names if name in site.nodes}

    def problems(actor: Actor, errors: Errors) -> dict[str, Problem]:
        return {name: Problem(code=error.code, message=error.told(actor.provider)) for name, error in errors.items()}

    def outcome(actor: Actor, names: list[str], errors: Errors) -> Outcome:
        return Outcome(nodes=views(actor, names), errors=problems(actor, errors))

    @routes.get("/caller")
    def caller(actor: Person) -> Caller:
        """Say whose token this is, and what its project may have."""
        allowed = site.projects[actor.project].model_dump(include=set(Caller.model_fields) - {"provider"})
        with store.transaction() as db:
            own = db.execute("SELECT network, id FROM vlans WHERE project = ? AND NOT retired", (actor.project,))
            networks = {name: vlan for name, vlan in own if name}
        return Caller(**actor._asdict(), **allowed, networks=networks, mtu=site.mtu)

    @routes.get("/nodes")
    def list_nodes(actor: Person) -> dict[str, NodeView]:
        """List the site's nodes, with their hardware, endorsement keys and baselines."""
        return views(actor, list(site.nodes))

    @routes.get("/nodes/{name}/logs")
    def read_logs(actor: Person, name: Name) -> list[str]:
        """The TCG event logs that explain a node's baselines, for whoever may see those."""
        with store.transaction() as db:
            logs = json.loads(nodes.row(db, name)["enrolment"]).get("logs", [])
            return [] if view(db, actor, name).state == "unavailable" else logs

    @routes.post("/moves")
    def move_nodes(actor: Person, body: Moves) -> Outcome:
        """Move nodes through the transition table. Each succeeds or fails by itself."""
        return outcome(actor, list(body.nodes), nodes.move(actor, body.nodes))

    @routes.post("/holds")
    def hold_nodes(actor: Holder, body: Holds) -> dict[str, Problem]:
        """Shut nodes' ports and cut their power, and say where that failed. A warden's token may ask this."""
        with store.transaction() as db:
            rows = [nodes.row(db, name) for name in body.nodes if name in site.nodes]
        ours = [row["name"] for row in rows if (row["project"], row["label"]) == (actor.project, body.label)]
        errors = {name: Refused("forbidden", "the node does not have that label") for name in {*body.nodes} - {*ours}}
        errors |= nodes.move(actor, {name: Order(move=Move.HOLD, reason=body.reason) for name in ours})
        return problems(actor, errors)

    @routes.post("/ways")
    def check_ways(actor: Holder, body: Labelled) -> dict[str, Problem]:
        """Say which of these silent nodes the switches may be keeping from their gateway. A warden's token may ask."""
        return problems(actor, ways.check(site, store, fabric, actor.project, body.label, body.nodes))

    @routes.post("/waiting")
    def keep_waiting(actor: Holder, body: schema.Waiting) -> dict[str, tuple[str, int, str] | None]:
        """For the provider's warden: each waiting node's MAC, VLAN and LinuxBoot, and null for one that has failed."""
        return waiting.tend(service, actor, body) if site.projects[actor.project].provider else {}

    @routes.post("/power")
    def set_power(actor: Person, body: schema.PowerOrder) -> Outcome:
        """Boot nodes that are in the project's airlocks from the network, or switch them off."""
        return outcome(actor, body.nodes, nodes.set_power(actor, body.nodes, body.on))

    @routes.get("/power")
    def read_power(actor: Person, label: Name) -> dict[str, bool | None]:
        """Say which of the project's nodes with this label are on. Null means that a BMC does not say."""
        return nodes.powered(actor.project, label)

    @routes.post("/renewals")
    def renew(actor: Person, body: NodeNames) -> Outcome:
        """Start the leases of the project's nodes anew."""
        return outcome(actor, body.nodes, nodes.renew(actor, body.nodes))

    @routes.get("/nodes/{name}/console")
    def read_console(actor: Person, name: Name) -> str:
        """The end of what the node has written to its serial port since the project took it."""
        with store.transaction() as db:
            if nodes.row(db, name)["project"] != actor.project:
                raise Refused("forbidden", f"only the project that has {name} may read its console")
            if not site.nodes[name].bmc.console_port:
                raise Refused("unknown", f"the provider records no console for {name}")
            return service.power.consoles[name].read()

    @routes.put("/networks/{name}")
    def put_network(actor: Person, name: Name) -> Network:
        """Make sure that the project has this network, and that its gateway is on it."""
        fabric.sync()  # The first run on each switch finds the VLANs that others use.
        with store.transaction() as db:
            vlan = network_vlan(db, actor.project, name)
            if vlan is None:
                limits.check_networks(db, site, actor.project)
                vlan = allocate_vlan(db, fabric.usable_vlans(), actor.project, name)
                note(db, actor, "add network", name, f"VLAN {vlan}")
        if failed := fabric.connect(site.projects[actor.project], {name: (set(), {vlan})})[name]:
            raise Refused("switch", f"switch {', '.join(failed)} did not confirm the change: tell the provider")
        return Network(vlan=vlan)

    @routes.delete("/networks/{name}")
    def delete_network(actor: Person, name: Name) -> None:
        """Make sure that the project does not have this network."""
        with store.transaction() as db:
            vlan = network_vlan(db, actor.project, name)
            if vlan is None:
                return
            users = "SELECT 1 FROM nodes WHERE vlan = ?1 UNION SELECT 1 FROM attachments WHERE vlan = ?1"
            if db.execute(users, (vlan,)).fetchone():
                raise Refused("in-use", f"network {name} still has nodes: release them first")
            retire_vlan(db, vlan)
            note(db, actor, "delete network", name, f"VLAN {vlan}")
        if failed := fabric.remove(vlan):
            raise Refused(
                "switch",
                f"network {name} is given up, but switch {', '.join(failed)} did not confirm that VLAN {vlan} is gone."
                " It stays reserved until then: tell the provider",
            )

    @routes.get("/log")
    def read_log(actor: Person, after: Number = 0, since: Number = 0, until: Number = END) -> list[Entry]:
        """The next 1,000 entries of the audit log: the project's own, or all for the provider."""
        with store.transaction() as db:
            return [Entry(**row) for row in ledger.entries(db, actor, after, since, until)]

    @routes.get("/usage")
    def read_usage(actor: Person, since: Number = 0, until: Number = END) -> dict[str, float]:
        """Node-hours between two times, in seconds since 1970: the project's own, or all for the provider."""
        with store.transaction() as db:
            return ledger.node_hours(db, actor, since, until)

    return routes
