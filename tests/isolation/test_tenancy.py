"""Quotas, reservations, leases, tokens, the audit log and metrics."""

import hashlib
import sqlite3
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from isolation import store
from isolation.config import Site
from isolation.console import Console


def configure(rack, project="red", **settings):
    rack.description["projects"][project] |= settings
    rack.start()


@pytest.fixture
def clock(monkeypatch):
    now = [1_800_000_000.0]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


def test_quotas_on_nodes_and_networks(rack):
    configure(rack, max_nodes=2, max_networks=1)
    assert rack.move("red", "take", "n1", "n2", "n3") == {"n3": "quota"}
    assert (
        rack.move("red", "isolate", "n1") == rack.move("red", "release", "n2") == rack.move("red", "take", "n3") == {}
    )
    assert [rack.client("red").put(f"/v1/networks/{name}").status_code for name in "aab"] == [200, 200, 409]


def test_a_reserved_node_is_for_its_projects_alone(rack):
    rack.description["nodes"]["n1"]["reserved_for"] = ["red"]
    rack.start()
    assert (rack.view("n1", "blue")["state"], rack.move("blue", "take", "n1")) == ("unavailable", {"n1": "illegal"})
    assert rack.view("n1")["by_name_only"] and not rack.view("n1", "red")["by_name_only"]
    assert rack.move("red", "take", "n1") == {}


def test_maintenance_drains_a_node(rack):
    rack.move("red", "take", "n1")
    rack.client("provider").put("/v1/nodes/n1/maintenance", json={"reason": "a fan"})
    assert rack.view("n1", "red")["maintenance"] == "a fan"
    assert rack.move("red", "release", "n1") == {} and rack.move("red", "take", "n1") == {"n1": "illegal"}
    rack.client("provider").put("/v1/nodes/n1/maintenance", json={"reason": ""})
    assert rack.move("red", "take", "n1") == {}


def test_a_lease_ends_unless_its_own_project_renews_it(rack, clock):
    configure(rack, lease=100, max_rejections=0)
    rack.admit("red", "n1", "n2")
    rack.admit("blue", "n3")
    clock[0] += 90
    assert rack.client("red").post("/v1/renewals", json={"nodes": ["n1"]}).json()["errors"] == {}
    assert (
        rack.client("blue").post("/v1/renewals", json={"nodes": ["n2"]}).json()["errors"]["n2"]["code"] == "forbidden"
    )
    rack.move("red", "isolate", "n2")  # which is no renewal
    clock[0] += 20
    rack.tidy()
    assert [rack.view(node)["state"] for node in ("n1", "n2", "n3")] == ["allocated", "rejected", "allocated"]
    assert (rack.vlans("n2"), rack.on) == ([], {"n1", "n3"})
    last = rack.client("red").get("/v1/log").json()[-1]
    assert (last["person"], last["action"], last["detail"]) == ("service", "reclaim", "its lease expired")


def test_only_the_provider_takes_a_node_back(rack):
    rack.admit("red", "n1")
    assert rack.move("blue", "reclaim", "n1") == rack.move("red", "reclaim", "n1") == {"n1": "forbidden"}
    assert rack.move("provider", "reclaim", "n1") == {} and (rack.vlans("n1"), rack.on) == ([], set())


def test_each_person_has_a_token_that_the_log_names_and_that_can_be_revoked(rack):
    tokens = rack.description["projects"]["red"]["tokens"]
    configure(rack, tokens=tokens | {hashlib.sha256(b"bea-token").hexdigest(): "bea"})
    rack.move("red", "take", "n1")
    rack.move("bea", "release", "n1")
    rack.move("blue", "take", "n2")
    configure(rack, tokens=tokens)
    assert rack.client("bea").get("/v1/nodes").status_code == 401

    def log(project, **query):
        return [(one["person"], one["action"]) for one in rack.client(project).get("/v1/log", params=query).json()]

    assert log("red") == [("red/ann", "take"), ("red/bea", "release")]
    assert log("blue") == log("provider", after=2) == [("blue/ann", "take")]


@pytest.mark.parametrize("statement", ["DELETE FROM log", "UPDATE log SET person = ''"])
def test_the_log_only_grows(rack, statement):
    rack.move("red", "take", "n1")
    with pytest.raises(sqlite3.IntegrityError, match="only grows"), rack.store.transaction() as db:
        db.execute(statement)


def test_node_hours(rack, clock):
    began = int(clock[0])
    rack.admit("red", "n1", "n2")
    clock[0] += 3600
    rack.move("red", "abandon", "n2")
    rack.admit("blue", "n3")
    clock[0] += 1800
    assert rack.client("provider").get("/v1/usage").json() == {"red": 2.5, "blue": 0.5}
    assert rack.client("red").get("/v1/usage", params={"since": began + 1800, "until": began + 3600}).json() == {
        "red": 1
    }


def test_a_console_is_its_projects_outlasts_a_restart_and_starts_empty(rack, monkeypatch):
    monkeypatch.setattr(Console, "_follow", lambda self, tried: tried.set())
    rack.description["nodes"]["n1"]["bmc"]["console_port"] = 623
    rack.start()
    rack.move("red", "take", "n1")
    rack.service.power.consoles["n1"].add(b"red's secret")
    rack.move("red", "isolate", "n1")
    rack.start()
    assert rack.client("red").get("/v1/nodes/n1/console").json() == "red's secret"
    assert {rack.client(other).get("/v1/nodes/n1/console").status_code for other in ("blue", "provider")} == {403}
    rack.move("red", "release", "n1")
    rack.start()
    rack.move("blue", "take", "n1")
    assert rack.client("blue").get("/v1/nodes/n1/console").json() == ""


def test_who_may_use_which_route(rack):
    def allowed(who):
        calls = [(method, route.path) for route in rack.app.routes for method in route.methods - {"HEAD"}]
        return {
            path
            for method, path in calls
            if rack.client(who).request(method, path.format(name="n1")).status_code != 403
        }

    assert allowed("monitor") == {"/v1/health", "/v1/metrics", "/v1/openapi.json"}
    assert allowed("provider") - allowed("red") == {
        "/v1/health", "/v1/metrics", "/v1/audits", "/v1/backup",
        *(f"/v1/nodes/{{name}}/{part}" for part in ("enrolment", "maintenance", "bmc", "bios", "switch")),
    }  # fmt: skip


def test_metrics(rack):
    rack.admit("red", "n1")
    families = text_string_to_metric_families(rack.client("monitor").get("/v1/metrics").text)
    samples = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert (samples["bolted_nodes", "free"], samples["bolted_project_nodes", "red"]) == (3, 1)
    assert (samples["bolted_free_vlans",], samples["bolted_switch_confirmed", "sw"]) == (19, 1)


def test_a_description_that_drops_what_is_in_use_is_refused_before_it_is_deployed(rack):
    rack.admit("red", "n1")
    store.check(rack.path, Site.model_validate(rack.description))
    with pytest.raises(SystemExit, match="red still has VLAN 100"):
        store.check(rack.path, Site.model_validate(rack.description | {"vlans": [300]}))
    del rack.description["projects"]["red"]
    with pytest.raises(SystemExit, match="red still has n1"):
        store.check(rack.path, Site.model_validate(rack.description))


def test_a_last_day_holds_for_nodes_that_were_taken_before_it_was_set_and_no_renewal_passes_it(rack, clock):
    rack.admit("red", "n1")
    configure(rack, until=int(clock[0]) + 1000)
    rack.admit("red", "n2")
    clock[0] += 990
    assert rack.client("red").post("/v1/renewals", json={"nodes": ["n2"]}).json()["errors"] == {}
    rack.tidy()
    assert rack.on == {"n1", "n2"}
    clock[0] += 20
    rack.tidy()
    assert rack.on == set() and rack.move("red", "take", "n3") == {"n3": "quota"}
