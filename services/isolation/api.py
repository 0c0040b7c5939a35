"""The HTTP API. Tenants name nodes and networks, never a port or a VLAN id."""

import json
import sqlite3
from typing import Annotated

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from .config import Site
from .fabric import Fabric, node_setting
from .guard import Guard, problem
from .nodes import Errors, Nodes, Order
from .schema import Caller, Enrolment, Moves, Name, Network, NodeView, Outcome, PowerOn, Problem
from .states import Refused, State
from .store import Store, allocate_vlan, network_vlan, retire_vlan

STATUS = {"forbidden": 403, "unknown": 404, "switch": 503}


def _project(request: Request) -> str:
    return str(request.scope["project"])


Project = Annotated[str, Depends(_project)]


def create_app(site: Site, store: Store, fabric: Fabric, nodes: Nodes) -> FastAPI:
    app = FastAPI(
        title="Bolted isolation service",
        version="1",
        openapi_url="/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(HTTPBearer())],
    )
    app.add_middleware(Guard, site=site)

    @app.exception_handler(Refused)
    def refused(_: Request, error: Refused) -> JSONResponse:
        return problem(STATUS.get(error.code, 409), error.code, str(error))

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return problem(422, "invalid", f"{'.'.join(map(str, first['loc']))[:200]!a}: {first['msg']}")

    def view(project: str, row: sqlite3.Row) -> NodeView:
        provider, mine = site.projects[project].provider, row["project"] == project
        if not (provider or mine or row["state"] == State.FREE):
            return NodeView(state="unavailable")
        node = site.nodes[row["name"]]
        return NodeView(
            **{key: row[key] for key in ("state", "project", "label", "vlan", "reason", "ek")},
            mine=mine,
            isolation="done" if fabric.confirmed(node.port, node_setting(row["vlan"])) else "pending",
            mac=node.mac,
            by_name_only=node.by_name_only,
            baselines=json.loads(row["baselines"]),
            candidate=json.loads(row["candidate"]) if provider else None,
        )

    def views(project: str, names: list[str]) -> dict[str, NodeView]:
        with store.transaction() as db:
            query = "SELECT * FROM nodes WHERE name = ?"
            return {name: view(project, db.execute(query, (name,)).fetchone()) for name in names if name in site.nodes}

    def outcome(project: str, names: list[str], errors: Errors) -> Outcome:
        problems = {name: Problem(code=error.code, message=str(error)) for name, error in errors.items()}
        return Outcome(nodes=views(project, names), errors=problems)

    def sync_gateway(project: str) -> None:
        switch = site.projects[project].gateway.switch
        if switch in fabric.sync():
            raise Refused("switch", f"switch {switch} did not confirm the change: tell the provider")

    @app.get("/v1/caller")
    def caller(project: Project) -> Caller:
        """Say whose token this is."""
        return Caller(project=project, provider=site.projects[project].provider)

    @app.get("/v1/nodes")
    def list_nodes(project: Project) -> dict[str, NodeView]:
        """List the site's nodes, with their endorsement keys and baselines."""
        return views(project, list(site.nodes))

    @app.post("/v1/moves")
    def move_nodes(project: Project, body: Moves) -> Outcome:
        """Move nodes through the transition table. Each succeeds or fails by itself."""
        orders = {name: Order(**request.model_dump()) for name, request in body.nodes.items()}
        return outcome(project, list(orders), nodes.move(project, orders))

    @app.post("/v1/power")
    def power_on(project: Project, body: PowerOn) -> Outcome:
        """Boot nodes that are in the project's airlocks from the network."""
        return outcome(project, body.nodes, nodes.switch_on(project, body.nodes))

    @app.get("/v1/power")
    def read_power(project: Project, label: Name) -> dict[str, bool | None]:
        """Say which of the project's nodes with this label are on. Null means that a BMC did not answer."""
        return nodes.powered(project, label)

    @app.put("/v1/networks/{name}")
    def put_network(project: Project, name: Name) -> Network:
        """Make sure that the project has this network, and that its gateway is on it."""
        with store.transaction() as db:
            vlan = network_vlan(db, project, name) or allocate_vlan(db, site, project, name)
        sync_gateway(project)
        return Network(vlan=vlan)

    @app.delete("/v1/networks/{name}")
    def delete_network(project: Project, name: Name) -> None:
        """Make sure that the project does not have this network."""
        with store.transaction() as db:
            if vlan := network_vlan(db, project, name):
                if db.execute("SELECT 1 FROM nodes WHERE vlan = ?", (vlan,)).fetchone():
                    raise Refused("in-use", f"network {name} still has nodes: release them first")
                retire_vlan(db, vlan)
        sync_gateway(project)

    @app.put("/v1/nodes/{name}/enrolment")
    def put_enrolment(project: Project, name: Name, body: Enrolment) -> None:
        """Record a node's endorsement key and baselines. For the provider alone."""
        if not site.projects[project].provider:
            raise Refused("forbidden", "only the provider enrols nodes")
        if name not in site.nodes:
            raise Refused("unknown", "the site has no such node")
        with store.transaction() as db:
            db.execute(
                "UPDATE nodes SET ek = ?, baselines = ?, candidate = ? WHERE name = ?",
                (body.ek, json.dumps(body.baselines), json.dumps(body.candidate), name),
            )

    return app
