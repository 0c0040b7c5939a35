"""Free nodes that wait in their firmware, and the gate that they still go through."""

import json

import pytest

from lifecycle import observe
from lifecycle.tenants import Enclave, ask_service, failed, succeeded


def waiting(site):
    return sorted(name for name, server in site.site.servers.items() if server.is_waiting)


def boots(site, node):
    return site.site.servers[node].tpm.resets


@pytest.fixture
def n1(site):
    site.keep_waiting(1)
    assert waiting(site) == ["n1"]
    return site.site.servers["n1"]


@pytest.mark.parametrize(("person", "profile"), [("ann", "attested"), ("ann", "open"), ("cat", "sealed")])
def test_a_create_takes_a_waiting_node_with_its_power_on_and_another_takes_its_place(site, person, profile):
    site.create("cat", "first", 1)  # which has its people accept the nodes
    site.keep_waiting(1)
    site.run("cat", "enclave_release", enclave_name="first", enclave_delete_disks="first")
    site.wait(200)
    (node,) = waiting(site)
    assert node != "n1"
    before = boots(site, node)
    succeeded(site.create(person, "quick", 1, profile))
    assert site.site.servers[node].system.name == "quick-1"
    assert boots(site, node) == before
    site.wait(200)
    assert waiting(site) == ["n1"]


def test_each_waits_alone_and_unclaimed_and_is_shown_as_free(site):
    site.keep_waiting(3)
    vlans = {port: one for port, one in observe.vlans(site).items() if port != "provider"}
    assert waiting(site) == sorted(vlans) == ["n1", "n2", "n3"]
    assert len({str(one) for one in vlans.values()}) == 3
    assert not any(site.site.servers[name].claim for name in vlans)
    view = ask_service(site, "ann", "GET", "nodes")["n1"]
    assert (view["state"], view["project"], view["vlan"], bool(view["waiting"])) == ("free", None, None, True)
    succeeded(site.run("provider", "site_audit"))
    site.keep_waiting(0)
    assert (observe.powered(site), observe.vlans(site)) == (set(), {})


def test_one_that_another_project_has_claimed_gets_no_key_from_that_boot(site, n1):
    """It then plays along with our claim too, as a system that the other project had launched could."""
    claim = json.dumps({"format": 1, "mode": "attested", "agent_id": "theirs", "key": "a" * 44}).encode()
    n1.claimed_by(claim)
    before = boots(site, "n1")
    said = succeeded(Enclave(site, "victim", "n1").run("create")).said
    assert "n1: it was waiting, and failed attestation: PCR 15" in said
    assert boots(site, "n1") == before + 1


def test_one_that_has_run_anything_else_gets_no_key_from_that_boot(site, n1):
    n1.tpm.extend(4, bytes(32))
    before = boots(site, "n1")
    assert "n1: it was waiting, and failed attestation" in succeeded(Enclave(site, "victim", "n1").run("create")).said
    assert boots(site, "n1") == before + 1


def test_altered_firmware_is_rejected_after_its_cold_boot(site):
    site.fail("firmware n1")
    site.keep_waiting(1)
    failed(Enclave(site, "victim", "n1").run("create"), "n1 failed attestation")
    assert (observe.states(site)["n1"], boots(site, "n1")) == ("rejected", 2)


def test_one_that_does_not_answer_is_booted_from_cold(site, n1):
    n1.process.alive, n1.process = False, type(n1.process)("n1")  # It hangs, with its power on.
    assert "did not take the claim" in succeeded(Enclave(site, "victim", "n1").run("create")).said


def test_one_that_waits_in_other_firmware_is_booted_from_cold_at_once(site, n1):
    with site.site.service.store.transaction() as db:
        db.execute("UPDATE nodes SET waiting = ? WHERE name = 'n1'", ("0" * 64,))
    before = boots(site, "n1")
    assert "waiting" not in succeeded(Enclave(site, "victim", "n1").run("create")).said
    assert boots(site, "n1") == before + 1


def test_one_whose_bmc_has_died_goes_to_the_provider(site, n1):
    site.fail("bmc n1")
    succeeded(site.create("ann", "a"))
    assert observe.states(site)["n1"] == "rejected"


@pytest.mark.parametrize("part", ["bmc n1", "tpm n1"])
def test_a_node_that_cannot_wait_gives_way_to_one_that_can(site, part):
    site.fail(part)
    site.keep_waiting(1)
    site.wait(300)
    assert (waiting(site), observe.powered(site), observe.states(site)["n1"]) == (["n2"], {"n2"}, "free")


def test_maintenance_ends_a_wait(site, n1):
    succeeded(site.run("provider", "node_maintain", node_maintain_nodes=["n1"], node_maintain_reason="a fan"))
    site.wait(200)
    assert (waiting(site), observe.powered(site)) == (["n2"], {"n2"})


def test_only_the_providers_warden_keeps_nodes_waiting(site, n1):
    lie = {"start": ["n1"], "ready": {"n1": "0" * 64}, "avoid": ["n1"]}
    before = boots(site, "n1"), ask_service(site, "ann", "GET", "nodes")
    assert ask_service(site, "warden-physics", "POST", "waiting", lie) == {}
    for person in ("ann", "provider"):
        errors = ask_service(site, person, "POST", "moves", {"nodes": {"n1": {"move": "cool"}, "n2": {"move": "warm"}}})
        assert {one["code"] for one in errors["errors"].values()} == {"forbidden"}
    assert (boots(site, "n1"), ask_service(site, "ann", "GET", "nodes")) == before


def test_a_node_that_was_not_waiting_loses_its_power_whatever_the_order_says(site):
    site.site.servers["n1"].power_on()
    ask_service(site, "ann", "POST", "moves", {"nodes": {"n1": {"move": "take", "keep_power": True}}})
    assert observe.powered(site) == set()
