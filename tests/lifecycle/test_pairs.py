"""An enclave on a pair of leaves, one of which is dead. n1 boots on sw1 if it can."""

import pytest

from simulation import layout


@pytest.fixture
def site(site):
    site.pair_switches()
    return site


def state(site, node="n1"):
    return site.site.service.rows(f"SELECT state FROM nodes WHERE name = '{node}'")[0][0]


@pytest.mark.parametrize("leaf", layout.SWITCHES)
def test_a_create_a_reboot_and_a_release_work_with_either_leaf_dead(site, leaf):
    site.fail(f"reload {leaf}")
    assert site.create("ann", "a").ok
    assert site.site.servers["n1"].mac == layout.mac("n1", leaf == "sw1")
    assert site.run("ann", "enclave_reboot", enclave_name="a").ok
    assert site.run("ann", "enclave_release", enclave_name="a").ok
    assert state(site) == "free"
    site.converge()


def test_a_watched_member_stays_trusted_while_each_leaf_is_dead_in_turn(site):
    assert site.create("ann", "a", enclave_watch=True).ok
    for leaf in layout.SWITCHES:
        site.fail(f"reload {leaf}")
        site.wait(300)
        assert site.run("ann", "enclave_status", enclave_name="a").ok
        site.mend(f"reload {leaf}")
        site.wait(60)
    assert site.site.people["ann"].read("a", "status.json")["members"][0]["trust"] == "trusted"


@pytest.mark.parametrize(("person", "profile"), [("ann", "open"), ("ann", "attested"), ("cat", "sealed")])
def test_a_node_whose_port_a_dead_leaf_has_open_waits_for_the_provider(site, person, profile):
    assert site.create(person, "a", profile=profile).ok
    site.fail("reload sw2")
    run = site.run(person, "enclave_release", enclave_name="a")
    assert run.ok == (profile != "sealed"), run.said
    assert state(site) == "rejected" and not site.site.servers["n1"].is_on and "n1: free" not in run.said
    site.converge()


def test_a_waiting_node_whose_leaf_has_died_is_not_opened_on_the_other(site):
    site.keep_waiting(1)
    site.fail("reload sw1")
    assert site.create("ann", "a").ok
    assert (state(site), site.site.switches["sw2"].vlans("n1")) == ("rejected", set())
    site.converge()


def test_a_node_does_not_wait_again_while_a_dead_leaf_has_its_port_open(site):
    site.keep_waiting(1)
    site.fail("reload sw1")
    for done in (False, True):
        assert site.run("provider", "node_maintain", node_maintain_nodes="n1", node_maintain_done=done).ok
        site.wait(60)
    site.run("provider", "node_maintain", node_maintain_nodes=[name for name in layout.NODES if name != "n1"])
    site.wait(1200)
    assert site.site.switches["sw1"].vlans("n1") and not site.site.switches["sw2"].vlans("n1")
    site.mend("reload sw1")
    site.wait(1200)
    assert site.site.servers["n1"].is_waiting
