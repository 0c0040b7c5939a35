"""Trust rule 1: the service, not a playbook, keeps projects apart."""

import pytest
from fastapi.testclient import TestClient

from isolation.guard import MAX_BODY

ENROLMENT = {"ek": "AAAA", "baselines": [dict.fromkeys("01237", "a" * 64)], "candidate": None}


@pytest.mark.parametrize("header", [None, "Bearer wrong", "Bearer ", "Basic red-token", "red-token"])
def test_every_route_refuses_a_caller_without_a_token(rack, header):
    stranger = TestClient(rack.app, headers={"Authorization": header} if header else {})
    calls = [(method, route.path.format(name="n1")) for route in rack.app.routes for method in route.methods]
    assert len(calls) >= 20
    assert {stranger.request(method, path).status_code for method, path in calls} == {401}


def test_a_token_names_its_project_and_is_not_stored(rack):
    assert rack.client("red").get("/v1/caller").json().items() >= {"project": "red", "provider": False}.items()
    assert b"red-token" not in rack.path.read_bytes()
    assert "/v1/moves" in rack.client("red").get("/v1/openapi.json").json()["paths"]


@pytest.mark.parametrize("move", ["take", "recover", "isolate", "admit", "hold", "release", "reject", "abandon"])
@pytest.mark.parametrize("intruder", ["blue", "provider"])
def test_nobody_moves_another_projects_node(rack, move, intruder):
    rack.client(intruder).put("/v1/networks/net")
    rack.move("red", "take", "n1")
    rack.client("red").post("/v1/power", json={"nodes": ["n1"]})
    before = rack.view("n1"), rack.vlans("n1")
    assert rack.move(intruder, move, "n1", network="net")["n1"] in ("forbidden", "illegal")
    assert (rack.view("n1"), rack.vlans("n1")) == before
    assert rack.on == {"n1"}


def test_only_the_owner_powers_a_node(rack):
    rack.move("red", "take", "n1", label="mine")
    answer = rack.client("blue").post("/v1/power", json={"nodes": ["n1", "n2"]}).json()
    assert {node: error["code"] for node, error in answer["errors"].items()} == {"n1": "forbidden", "n2": "forbidden"}
    assert rack.on == set()
    assert rack.client("blue").get("/v1/power?label=mine").json() == {}
    assert rack.client("red").post("/v1/power", json={"nodes": ["n1"]}).json()["errors"] == {}
    assert rack.client("red").get("/v1/power?label=mine").json() == {"n1": True}


def test_a_tenant_learns_nothing_of_anothers_node(rack):
    rack.client("provider").put("/v1/nodes/n1/enrolment", json=ENROLMENT)
    assert rack.view("n1", "blue")["ek"] == "AAAA"
    rack.admit("red", "n1")
    assert {key: value for key, value in rack.view("n1", "blue").items() if value} == {
        "state": "unavailable",
        "isolation": "done",
    }
    everything = rack.client("red").get("/v1/nodes").text
    assert "port-" not in everything and "bmc-secret" not in everything


@pytest.mark.parametrize("extra", [{"vlan": 100}, {"port": "port-n2"}])
def test_a_tenant_cannot_name_a_vlan_or_a_port(rack, extra):
    answer = rack.client("red").post("/v1/moves", json={"nodes": {"n1": {"move": "take", **extra}}})
    assert answer.status_code == 422
    assert rack.view("n1")["state"] == "free"


def test_a_network_is_its_projects_alone(rack):
    theirs = rack.admit("red", "n1")
    rack.move("blue", "take", "n2")
    assert rack.move("blue", "admit", "n2", network="net") == {"n2": "unknown"}
    assert rack.client("blue").delete("/v1/networks/net").status_code == 200
    assert rack.client("blue").put("/v1/networks/net").json()["vlan"] != theirs
    assert rack.vlans("n1") == rack.vlans("red") == [theirs]


def test_only_the_provider_enrols_and_recovers(rack):
    assert rack.client("red").put("/v1/nodes/n1/enrolment", json=ENROLMENT).status_code == 403
    assert rack.view("n1")["ek"] is None
    rack.move("red", "take", "n1")
    rack.move("red", "reject", "n1", reason="PCR 0")
    assert rack.move("red", "recover", "n1") == {"n1": "forbidden"}
    assert rack.move("provider", "recover", "n1") == {}


def test_a_baseline_needs_every_pcr(rack):
    partial = {**ENROLMENT, "baselines": [dict.fromkeys("0237", "a" * 64)]}
    assert rack.client("provider").put("/v1/nodes/n1/enrolment", json=partial).status_code == 422


def test_a_request_is_read_up_to_its_limit_and_no_further(rack):
    def post(size):
        body = b'{"nodes": {}}'.ljust(size)
        return rack.client("red").post("/v1/moves", content=body, headers={"Content-Type": "application/json"})

    assert (post(MAX_BODY).status_code, post(MAX_BODY + 1).status_code) == (200, 413)
    assert rack.client("red").post("/v1/moves", content=iter([b"{}"])).status_code == 413
