"""Random calls from several projects at once, over a switch that sometimes dies half-way."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

JSON = {"Content-Type": "application/json"}
MOVES = ["take"] * 3 + ["admit"] * 3 + ["release"] * 2 + ["recover", "isolate", "hold", "reject", "abandon"]
JUNK = [
    None,
    7,
    "",
    "\x00",
    "é" * 70,
    [],
    {},
    {"nodes": 1},
    {"nodes": {"n1": {"move": "\ud800"}}},
    {"nodes": {"\ud800": 1}},
]


def shared_vlans(rack, owners):
    """VLANs that the switch carries to two projects, given who each port's current setting was made for."""
    seen = {}
    for port, setting in dict(rack.ports).items():
        for vlan in setting["vlans"]:
            seen.setdefault(vlan, set()).add(owners[port])
    return {vlan: projects for vlan, projects in seen.items() if len(projects) > 1}


@pytest.mark.parametrize("seed", range(4))
def test_never_a_shared_vlan_a_doubly_owned_node_or_a_500(build_rack, seed):
    rack = build_rack(nodes=6, vlans=8, cap=6)
    names, chance, check = list(rack.description["nodes"]), random.Random(seed), rack.check_wire
    rack.ports_until_failure = lambda: chance.randrange(3) if chance.random() < 0.1 else None
    owners, last = {}, {}

    def check_wire():
        check()
        with rack.store.transaction() as db:
            project_of = dict(db.execute("SELECT id, project FROM vlans").fetchall())
        for port, setting in rack.ports.items():
            if setting != last.get(port) and setting["vlans"]:
                owners[port] = port[5:] if setting["mode"] == "trunk" else project_of[setting["vlans"][0]]
            last[port] = setting
        rack.faults += [f"shared VLANs: {shared}" for shared in [shared_vlans(rack, owners)] if shared]

    rack.check_wire = check_wire
    done = []

    def tenant(number):
        project, dice = ["provider", "red", "blue"][number % 3], random.Random(f"{seed}/{number}")
        client = rack.client(project)
        for _ in range(60):
            nodes, network = dice.sample(names, dice.randint(1, 3)), dice.choice("ab")
            moves = {node: {"move": dice.choice(MOVES), "network": network} for node in nodes}
            method, path, body = dice.choice(
                [("POST", "moves", {"nodes": moves})] * 6
                + [("PUT", f"networks/{network}", None)] * 2
                + [("DELETE", f"networks/{network}", None), ("POST", "power", {"nodes": nodes})]
                + [("POST", "moves", dice.choice(JUNK))]
            )
            answer = client.request(method, f"/v1/{path}", content=json.dumps(body), headers=JSON)
            assert answer.status_code != 500
            if path == "moves" and answer.status_code == 200:
                done.extend(moves[node]["move"] for node in moves.keys() - answer.json()["errors"].keys())

    with ThreadPoolExecutor(6) as pool:
        for first in range(0, 30, 6):  # Which moves succeed depends on the threads, so one round may lack some.
            list(pool.map(tenant, range(first, first + 6)))
            if {"take", "admit", "release"} <= set(done):
                break
    assert {"take", "admit", "release"} <= set(done)

    rack.ports_until_failure = lambda: None
    rack.tidy()
    for node in names:
        claimants = [project for project in ("provider", "red", "blue") if rack.view(node, project)["mine"]]
        view = rack.view(node)
        assert claimants == ([view["project"]] if view["project"] else [])
        assert rack.vlans(node) == ([view["vlan"]] if view["vlan"] else [])
        if view["state"] == "airlock":
            assert [other for other in names if rack.vlans(other) == rack.vlans(node)] == [node]


def test_a_race_for_the_last_node_has_one_winner(build_rack):
    rack = build_rack(nodes=1)
    for _ in range(20):
        start = threading.Barrier(2)

        def take(project, start=start):
            start.wait()
            return None if rack.move(project, "take", "n1") else project

        with ThreadPoolExecutor(2) as pool:
            (winner,) = filter(None, pool.map(take, ["red", "blue"]))
        assert rack.vlans(winner) == rack.vlans("n1") != []
        assert rack.move(winner, "release", "n1") == {}
