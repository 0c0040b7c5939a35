"""The real isolation service, for a site that exists only on paper: its switches and BMCs obey at once."""

import hashlib
import json
import os
import socket
import sys
from pathlib import Path
from typing import Any

import uvicorn

from isolation import store
from isolation.api import create_app
from isolation.bmc import Survey
from isolation.config import Site
from isolation.service import Service
from isolation.states import State
from isolation.switch import Report
from isolation.wiring import Wanted

RACK, ENCLAVE, PROJECTS = 40, 10, 50
LOG = 16 << 10  # of a baseline's events


class Bmc:
    on = False

    def is_on(self) -> bool:
        return self.on

    def switch_on(self) -> None:
        self.on = True

    def switch_off(self) -> None:
        self.on = False

    def accounts(self) -> set[str]:
        return set()

    def survey(self, whole: bool = False) -> Survey:
        return Survey()

    def set_bios(self, attributes: dict[str, Any]) -> list[str]:
        raise NotImplementedError


def _switch(name: str, wanted: Wanted, change: bool) -> Report:
    return Report(carried={port: setting["vlans"] for port, setting in wanted["ports"].items()})


def describe(count: int) -> Site:
    """A switch for each rack, and one for the gateways, all on a core that the site does not manage."""
    switches = [*(f"rack{number}" for number in range(count // RACK)), "gateways"]
    nodes = {
        f"n{number}": {
            "nics": [
                {"mac": f"{number:012x}", "port": {"switch": f"rack{number // RACK}", "name": f"p{number % RACK}"}}
            ],
            "bmc": {"address": f"n{number}", "username": "lab", "password": "lab"},
        }
        for number in range(count)
    }
    projects = {
        name: {
            "tokens": {hashlib.sha256(name.encode()).hexdigest(): "bench"},
            "gateway": {"switch": "gateways", "name": name},
            "max_rejections": count,
        }
        for name in (f"p{number}" for number in range(PROJECTS))
    }
    return Site.model_validate({
        "format": 1, "vlans": list(range(100, 4000)), "airlock_timeout": 3600, "switches": switches, "nodes": nodes,
        "uplinks": [{"port": {"switch": name, "name": "up"}, "to": ""} for name in switches], "projects": projects,
    })  # fmt: skip


def _rent_out(site: Site, database: store.Store) -> None:
    """Every node is enrolled, and those of every other enclave's worth are rented."""
    baseline = {pcr: os.urandom(32).hex() for pcr in "01237"}
    enrolment = {"ek": "A" * 424, "baselines": [baseline], "hardware": {"cpu": "x" * 400}, "logs": ["A" * LOG]}
    with database.transaction() as db:
        db.execute("UPDATE nodes SET enrolment = ?", (json.dumps(enrolment),))
        for number, first in enumerate(range(ENCLAVE, len(site.nodes), 2 * ENCLAVE)):
            project = f"p{number % PROJECTS}"
            vlan = store.allocate_vlan(db, site.vlans, project, f"net{number}")
            for node in range(first, first + ENCLAVE):
                store.put(db, f"n{node}", State.ALLOCATED, project, vlan)


def main(count: int, path: Path, listener: socket.socket) -> None:
    site = describe(count)
    _rent_out(site, database := store.Store(path, site))
    bmcs = {name: Bmc() for name in site.nodes}
    service = Service(site, database, _switch, lambda bmc: bmcs[bmc.address])
    service.fabric.sync(site.switches)
    uvicorn.Server(uvicorn.Config(create_app(service), lifespan="off", log_level="warning")).run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]), socket.socket(fileno=int(sys.argv[3])))
