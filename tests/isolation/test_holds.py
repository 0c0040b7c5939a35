"""A warden's token puts its own project's nodes on hold, and does nothing else."""

import pytest


def hold(rack, caller, *nodes, label="net"):
    answer = rack.client(caller).post("/v1/holds", json={"nodes": nodes, "label": label})
    assert answer.status_code == 200, answer.text
    return answer.json()


def codes(problems):
    return {node: problem["code"] for node, problem in problems.items()}


def test_a_warden_shuts_the_port_and_cuts_the_power_of_the_node_that_it_names(rack):
    vlan = rack.admit("red", "n1", "n2")
    assert hold(rack, "red-warden", "n1") == hold(rack, "red-warden", "n1") == {}
    assert (rack.view("n1")["state"], rack.view("n1")["project"]) == ("held", "red")
    assert (rack.vlans("n1"), rack.vlans("n2"), rack.on) == ([], [vlan], {"n2"})
    assert "(warden)" in rack.client("red").get("/v1/log").text


def test_a_warden_holds_no_node_of_another_project_or_enclave(rack):
    vlan = rack.admit("red", "n1")
    for caller, label in [("blue-warden", "net"), ("provider-warden", "net"), ("red-warden", "other")]:
        nodes = ("n1", "n2", "absent")
        assert codes(hold(rack, caller, *nodes, label=label)) == dict.fromkeys(nodes, "forbidden")
        assert (rack.view("n1")["state"], rack.vlans("n1"), rack.on) == ("allocated", [vlan], {"n1"})
    assert rack.client("monitor").post("/v1/holds", json={"nodes": ["n1"], "label": "net"}).status_code == 403


def test_a_refused_hold_does_not_give_away_another_projects_label(rack):
    rack.admit("red", "n1")
    assert hold(rack, "blue-warden", "n1", label="net") == hold(rack, "blue-warden", "n1", label="other")


def test_with_the_switch_down_the_power_still_goes_and_the_hold_can_be_repeated(rack):
    rack.admit("red", "n1")
    rack.ports_until_failure = lambda: 0
    assert codes(hold(rack, "red-warden", "n1")) == {"n1": "switch"}
    assert rack.on == set()
    rack.ports_until_failure = lambda: None
    assert hold(rack, "red-warden", "n1") == {}
    assert rack.vlans("n1") == []


@pytest.mark.parametrize("project", ["red", "provider"])
def test_every_other_route_refuses_a_wardens_token(rack, project):
    rack.admit(project, "n1")
    warden = rack.client(f"{project}-warden")
    calls = [(method, route.path.format(name="n1")) for route in rack.app.routes for method in route.methods]
    assert len(calls) >= 20
    allowed = {path for method, path in calls if warden.request(method, path).status_code != 403}
    assert allowed == {"/v1/holds", "/v1/ways", "/v1/waiting", "/v1/openapi.json"}
