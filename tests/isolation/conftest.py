"""The real service over a switch and BMCs that are held in memory, and can be made to fail."""

import hashlib

import pytest
from fastapi.testclient import TestClient

from isolation.api import create_app
from isolation.bmc import Survey
from isolation.config import Site
from isolation.service import Service
from isolation.states import Refused
from isolation.store import Store
from isolation.switch import Report, SwitchError

PROJECTS = ("provider", "red", "blue")


class Bmc:
    def __init__(self, rack, bmc):
        self.rack, self.name = rack, bmc.address

    def is_on(self):
        return self.name in self.rack.on or self.name in self.rack.stuck

    def switch_on(self):
        self.rack.on.add(self.name)

    def switch_off(self):
        if self.name in self.rack.stuck:
            raise Refused("bmc", "the power is still on")
        self.rack.on.discard(self.name)

    def accounts(self):
        return {"admin", *self.rack.accounts.get(self.name, [])}

    def survey(self, whole=False):
        return Survey()


class Rack:
    def __init__(self, path, nodes=4, vlans=20, cap=2, airlock_timeout=3600):
        self.path = path / "isolation.db"
        self.description = {
            "format": 1,
            "vlans": list(range(100, 100 + vlans)),
            "airlock_timeout": airlock_timeout,
            "switches": ["sw"],
            "monitor_token": hashlib.sha256(b"monitor-token").hexdigest(),
            "nodes": {
                f"n{i}": {
                    "nics": [{"mac": f"52:54:00:00:00:{i:02x}", "port": {"switch": "sw", "name": f"port-n{i}"}}],
                    "bmc": {"address": f"n{i}", "username": "admin", "password": "bmc-secret"},
                }
                for i in range(1, nodes + 1)
            },
            "projects": {
                name: {
                    "tokens": {hashlib.sha256(f"{name}-token".encode()).hexdigest(): "ann"},
                    "hold_token": hashlib.sha256(f"{name}-warden-token".encode()).hexdigest(),
                    "gateway": {"switch": "sw", "name": f"port-{name}"},
                    "provider": name == "provider",
                    "max_rejections": cap,
                }
                for name in PROJECTS
            },
        }
        self.ports, self.on, self.stuck = {}, set(), set()
        self.runs, self.faults, self.accounts = [], [], {}
        self.ports_until_failure = lambda: None
        self.start()

    def start(self):
        site = Site.model_validate(self.description)
        self.store = Store(self.path, site)
        self.service = Service(site, self.store, self.switch, lambda bmc: Bmc(self, bmc))
        self.app = create_app(self.service)
        self.tidy()

    def tidy(self):
        self.service.nodes.tidy()
        self.service.fabric.sync(self.description["switches"])

    def switch(self, _, wanted, change):
        shut = {"mode": "shut", "vlans": []}
        ports = {name: setting for name, setting in wanted["ports"].items() if self.ports.get(name, shut) != setting}
        if change:
            self.runs.append(ports)
            limit = self.ports_until_failure()
            for count, (name, setting) in enumerate(ports.items()):
                if count == limit:
                    raise SwitchError("the connection dropped")
                self.ports[name] = setting
                self.check_wire()
            if limit is not None:
                raise SwitchError("the connection dropped before the read-back")
        carried = {name: self.ports.get(name, shut)["vlans"] for name in wanted["ports"]}
        return Report(carried=carried, differences=[] if change else [f"{name} differs" for name in ports])

    def check_wire(self):
        """Trust rule 2, as the switch sees it after every single change."""
        trunked = [vlan for name in PROJECTS for vlan in self.vlans(name)]
        if len(trunked) != len(set(trunked)):
            self.faults.append(f"two gateways share a VLAN: {self.ports}")
        for name, setting in self.ports.items():
            if bool(setting["vlans"]) == (setting["mode"] == "shut") or 1 in setting["vlans"]:
                self.faults.append(f"{name} is open to any VLAN: {setting}")

    def vlans(self, name):
        return self.ports.get(f"port-{name}", {"vlans": []})["vlans"]

    def client(self, project):
        return TestClient(self.app, headers={"Authorization": f"Bearer {project}-token"})

    def move(self, project, move, *nodes, **more):
        answer = self.client(project).post("/v1/moves", json={"nodes": {n: {"move": move, **more} for n in nodes}})
        assert answer.status_code == 200, answer.text
        return {node: error["code"] for node, error in answer.json()["errors"].items()}

    def view(self, node, project="provider"):
        return self.client(project).get("/v1/nodes").json()[node]

    def admit(self, project, *nodes):
        vlan = self.client(project).put("/v1/networks/net").json()["vlan"]
        assert self.move(project, "take", *nodes, label="net") == {}
        self.client(project).post("/v1/power", json={"nodes": nodes})
        assert self.move(project, "admit", *nodes, network="net") == {}
        return vlan


@pytest.fixture
def build_rack(tmp_path):
    racks = []

    def build(**options):
        racks.append(Rack(tmp_path, **options))
        return racks[-1]

    yield build
    assert [fault for rack in racks for fault in rack.faults] == []


@pytest.fixture
def rack(build_rack):
    return build_rack()
