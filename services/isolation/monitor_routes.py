"""Health and Prometheus metrics, for the provider or the monitor's token."""

from fastapi import APIRouter, Depends, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, generate_latest

from . import guard, ledger
from .service import Service
from .states import State, state_of


def router(service: Service) -> APIRouter:
    routes = APIRouter(dependencies=[Depends(guard.watcher)])

    @routes.get("/health")
    def health() -> JSONResponse:
        """200 if every switch confirmed its last change and the last audit found nothing, and otherwise 503."""
        problems = [f"{switch}: {trouble}" for switch, trouble in service.fabric.troubles().items() if trouble]
        problems += [f"{finding.subject}: {finding.message}" for finding in service.auditor.findings if finding.fault]
        return JSONResponse({"healthy": not problems, "problems": problems}, 503 if problems else 200)

    @routes.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """In Prometheus's text format."""
        registry = CollectorRegistry()

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"bolted_{name}", meaning, labels, registry=registry)

        nodes, rented = gauge("nodes", "Nodes in each state", "state"), gauge("project_nodes", "Nodes held", "project")
        seconds = Counter("bolted_node_seconds", "Time that each project has had nodes", ["project"], registry=registry)
        for state in State:
            nodes.labels(state)
        with service.store.transaction() as db:
            for row in db.execute("SELECT name, state, project, waits_on FROM nodes"):
                nodes.labels(state_of(row)).inc(row["name"] in service.site.nodes)
                if row["project"]:
                    rented.labels(row["project"]).inc()
            for project, hours in ledger.node_hours(db, ledger.SERVICE, 0, float("inf")).items():
                seconds.labels(project).inc(hours * 3600)
            used = {vlan for (vlan,) in db.execute("SELECT id FROM vlans")}
        gauge("free_vlans", "VLANs that can be given out").set(len(set(service.fabric.usable_vlans()) - used))
        confirmed = gauge("switch_confirmed", "Whether a switch confirmed its last change", "switch")
        for switch, trouble in service.fabric.troubles().items():
            confirmed.labels(switch).set(not trouble)
        faults = sum(one.fault for one in service.auditor.findings)
        gauge("audit_findings", "Differences that the last audit found").set(faults)
        gauge("audit_timestamp_seconds", "When the last audit ended").set(service.auditor.finished)
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return routes
