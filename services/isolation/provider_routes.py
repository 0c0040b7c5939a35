"""What only the provider may ask."""

import json
from typing import Any

from fastapi import APIRouter, Depends, Response

from . import bmc, guard, leftovers, survey
from .guard import Provider
from .ledger import note
from .schema import Enrolment, Finding, Maintenance, Name
from .service import Service
from .states import Refused
from .switch import SwitchError


def router(service: Service) -> APIRouter:
    routes = APIRouter(dependencies=[Depends(guard.provider)])
    store, nodes, power = service.store, service.nodes, service.power

    @routes.get("/nodes/{name}/enrolment")
    def read_enrolment(name: Name) -> Enrolment | None:
        """What enrolment recorded of a node."""
        with store.transaction() as db:
            stored = json.loads(nodes.row(db, name)["enrolment"])
        return Enrolment(**stored) if stored else None

    @routes.put("/nodes/{name}/enrolment")
    def put_enrolment(actor: Provider, name: Name, body: Enrolment) -> None:
        """Record a node's endorsement key, baselines, hardware and settings."""
        with store.transaction() as db:
            old = json.loads(nodes.row(db, name)["enrolment"])
            db.execute("UPDATE nodes SET enrolment = ? WHERE name = ?", (body.model_dump_json(), name))
            leftovers.follow_renaming(db, name, body.ek)
            changed = [key for key, new in body.model_dump().items() if old.get(key) != new]
            note(db, actor, "enrol", name, ", ".join(changed))

    @routes.put("/nodes/{name}/maintenance")
    def put_maintenance(actor: Provider, name: Name, body: Maintenance) -> None:
        """Keep tenants from taking a node. One that has it keeps it, and is told."""
        with store.transaction() as db:
            nodes.row(db, name)
            db.execute("UPDATE nodes SET maintenance = ? WHERE name = ?", (body.reason, name))
            note(db, actor, "start maintenance" if body.reason else "end maintenance", name, body.reason)

    @routes.get("/nodes/{name}/bmc")
    def read_bmc(name: Name, whole: bool = False) -> dict[str, Any]:
        """What a node's BMC says: firmware, BIOS settings, and the accounts that the inventory does not name.

        With `whole`, also all that a preflight reads.
        """
        with store.transaction() as db:
            nodes.row(db, name)
        return survey.describe(power.controller(name), service.site.nodes[name], whole)

    @routes.get("/nodes/{name}/switch")
    def read_switch(name: Name) -> list[str]:
        """What the switches print of each of a node's ports."""
        with store.transaction() as db:
            nodes.row(db, name)
        node, printed = service.site.nodes[name], {}
        for switch, report in service.fabric.inspect(node.switches()).items():
            if isinstance(report, SwitchError):
                raise Refused("switch", f"switch {switch} cannot be read: {report}")
            printed[switch] = report.printed
        return [printed[nic.port.switch].get(nic.port.name, "") for nic in node.nics]

    @routes.put("/nodes/{name}/bios")
    def put_bios(actor: Provider, name: Name, attributes: dict[str, Any]) -> dict[str, list[str]]:
        """Change BIOS settings of a node that the provider has taken, from its next boot. Say which are read-only."""
        with power.reserve([name]):
            with store.transaction() as db:
                if nodes.row(db, name)["project"] != actor.project:
                    raise Refused("forbidden", f"{name} is not in one of the provider's airlocks")
                note(db, actor, "set BIOS", name, ascii(sorted(attributes))[:1000])
            return {"read_only": bmc.patiently(lambda: power.controller(name).set_bios(attributes))}

    @routes.post("/audits")
    def audit(actor: Provider, repair: bool = False) -> list[Finding]:
        """Compare the switches and BMCs with the database. With `repair`, first put right what the service can."""
        if repair:
            service.auditor.repair(actor)
        return service.auditor.check(actor)

    @routes.get("/backup", response_class=Response)
    def backup(actor: Provider) -> Response:
        """A consistent copy of the database. It holds no secret."""
        with store.transaction() as db:
            note(db, actor, "back up", "site")
        return Response(store.backup(), media_type="application/vnd.sqlite3")

    return routes
