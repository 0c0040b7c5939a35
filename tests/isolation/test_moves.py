"""The transition table on the wire: trust rules 2 and 7, and what happens when hardware fails."""

import sqlite3

import pytest


def test_each_node_waits_alone_with_its_gateway_and_its_power_off(rack):
    rack.on |= {"n1", "n2"}
    rack.runs.clear()
    assert rack.move("red", "take", "n1", "n2") == {}
    assert rack.vlans("n1") != rack.vlans("n2")
    assert rack.vlans("red") == rack.vlans("n1") + rack.vlans("n2")
    assert rack.on == set()
    assert len(rack.runs) == 1


def test_admission_moves_the_port_and_removes_the_airlock(rack):
    vlan = rack.admit("red", "n1", "n2")
    assert rack.vlans("n1") == rack.vlans("n2") == rack.vlans("red") == [vlan]
    assert rack.on == {"n1", "n2"}


def test_released_nodes_and_idle_gateways_are_shut(rack):
    for project, node in (("red", "n1"), ("blue", "n2")):
        rack.admit(project, node)
        assert rack.move(project, "release", node) == {node: "illegal"}
        assert rack.client(project).delete("/v1/networks/net").status_code == 409
        assert rack.move(project, "hold", node) == rack.move(project, "release", node) == {}
        rack.client(project).delete("/v1/networks/net")
    assert {setting["mode"] for setting in rack.ports.values()} == {"shut"}
    assert rack.on == set()


def test_a_held_node_returns_only_through_an_airlock(rack):
    rack.admit("red", "n1")
    rack.move("red", "hold", "n1")
    assert rack.move("red", "admit", "n1", network="net") == {"n1": "illegal"}
    assert rack.move("red", "isolate", "n1") == rack.move("red", "admit", "n1", network="net") == {}


def test_a_node_that_stays_on_is_neither_freed_nor_connected(rack):
    rack.admit("red", "n1")
    rack.stuck |= {"n1", "n2"}
    assert rack.move("red", "hold", "n1") == rack.move("red", "release", "n1") == {"n1": "bmc"}
    assert (rack.view("n1")["state"], rack.vlans("n1")) == ("held", [])
    assert rack.move("red", "take", "n2", "n3") == {"n2": "bmc"}
    assert (rack.view("n2")["state"], rack.vlans("n2"), rack.view("n3")["state"]) == ("free", [], "airlock")


def test_with_a_dead_switch_power_still_goes_and_the_vlan_stays_reserved(rack):
    rack.move("red", "take", "n1")
    rack.client("red").post("/v1/power", json={"nodes": ["n1"]})
    (old,) = rack.vlans("n1")
    rack.ports_until_failure = lambda: 0
    assert rack.move("red", "release", "n1") == {"n1": "switch"}
    assert (rack.view("n1")["state"], rack.view("n1")["isolation"], rack.on) == ("held", "pending", set())
    assert rack.client("blue").put("/v1/networks/net").status_code == 503

    rack.ports_until_failure = lambda: None
    assert rack.client("blue").put("/v1/networks/net").json()["vlan"] != old
    assert rack.view("n1")["isolation"] == "done"
    assert rack.client("blue").put("/v1/networks/other").json()["vlan"] == old


@pytest.mark.parametrize("ports_done", range(4))
def test_a_move_that_dies_half_way_converges(rack, ports_done):
    rack.client("red").put("/v1/networks/net")
    rack.move("red", "take", "n1", "n2")
    rack.ports_until_failure = lambda: ports_done
    assert rack.move("red", "admit", "n1", "n2", network="net") == {"n1": "switch", "n2": "switch"}
    rack.ports_until_failure = lambda: None
    rack.start()
    assert rack.vlans("n1") == rack.vlans("n2") == []
    assert rack.move("red", "isolate", "n1") == rack.move("red", "admit", "n1", network="net") == {}


def test_rejections_are_capped_until_the_provider_recovers_them(rack):
    rack.move("red", "take", "n1", "n2", "n3")
    assert rack.move("red", "reject", "n1", "n2", "n3", reason="PCR 0") == {"n3": "capped"}
    assert [rack.view(node)["state"] for node in ("n1", "n2", "n3")] == ["rejected", "rejected", "held"]
    assert rack.view("n1")["reason"] == "red: PCR 0"
    assert rack.move("blue", "take", "n1") == {"n1": "illegal"}

    rack.move("provider", "recover", "n1")
    rack.move("red", "isolate", "n3")
    assert rack.move("red", "reject", "n3") == {}


def test_an_abandoned_airlock_times_out_outside_the_cap(build_rack):
    rack = build_rack(cap=0)
    rack.admit("red", "n2")
    rack.move("red", "take", "n1")
    rack.tidy()
    assert rack.view("n1")["state"] == "airlock"
    rack.description["airlock_timeout"] = 0
    rack.start()
    assert (rack.view("n1")["state"], rack.vlans("n1"), rack.view("n2")["state"]) == ("rejected", [], "allocated")


def test_with_no_vlan_left_a_node_stays_free(build_rack):
    rack = build_rack(vlans=1)
    assert rack.move("red", "take", "n1", "n2") == {"n2": "exhausted"}
    assert rack.view("n2")["state"] == "free"


def test_a_restart_keeps_leases_and_corrects_the_switch(rack):
    vlan = rack.admit("red", "n1")
    rack.ports["port-n2"] = {"mode": "access", "vlans": [vlan]}
    rack.start()
    assert (rack.vlans("n1"), rack.vlans("n2"), rack.on) == ([vlan], [], {"n1"})


def test_a_port_that_the_site_no_longer_names_is_shut(rack):
    vlan = rack.admit("red", "n1")
    rack.description["nodes"]["n1"]["nics"][0]["port"]["name"] = "port-moved"
    rack.start()
    assert (rack.vlans("n1"), rack.vlans("moved")) == ([], [vlan])


def test_a_leased_node_cannot_vanish_from_the_site(rack):
    rack.admit("red", "n1")
    del rack.description["nodes"]["n1"]
    with pytest.raises(SystemExit, match="red still has n1"):
        rack.start()


def test_a_later_database_is_refused(rack):
    sqlite3.connect(rack.path).execute("PRAGMA user_version = 99")
    with pytest.raises(SystemExit, match="has format 99"):
        rack.start()


def test_a_move_for_one_enclave_leaves_a_node_that_another_has_taken_since(rack):
    vlan = rack.admit("red", "n1")
    assert rack.move("red", "hold", "n1", label="earlier") == {"n1": "forbidden"}
    assert (rack.vlans("n1"), rack.on) == ([vlan], {"n1"})
    assert rack.move("red", "hold", "n1", label="net") == {}


def test_only_the_provider_opens_more_than_a_nodes_first_link_in_an_airlock(rack):
    rack.description["nodes"]["n1"]["nics"].append(
        {"mac": "52:54:00:00:01:01", "port": {"switch": "sw", "name": "port-2"}}
    )
    rack.start()
    for project, all_links, is_open in (("red", True, False), ("provider", False, False), ("provider", True, True)):
        assert rack.move(project, "take", "n1", all_links=all_links) == {}
        assert rack.vlans("n1") and rack.vlans("2") == rack.vlans("n1") * is_open
        assert rack.move(project, "release", "n1") == {}


def test_an_airlock_lasts_longer_for_a_node_with_much_memory(rack):
    with rack.store.transaction() as db:
        db.execute(
            "UPDATE nodes SET enrolment = json_object('hardware', json_object('memory', 1 << 40)) WHERE name = 'n1'"
        )
    rack.move("red", "take", "n1", "n2")
    rack.description["airlock_timeout"] = 0
    rack.start()
    assert (bool(rack.vlans("n1")), bool(rack.vlans("n2"))) == (True, False)
