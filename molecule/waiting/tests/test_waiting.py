"""A create takes a node that is booted already, and the gate is as strict with it as with any other."""

import json

import pytest
from harness import observe
from harness.observe import gateway

from emulator import faults, warm
from emulator.paths import LOGS

BOOT = "/var/lib/bolted-boot/airlocks"


def power_ons(node):
    """By the firmware's own words on its console."""
    said = (LOGS / f"{node}-console.log").read_text(errors="replace")
    return said.count("bolted: waiting for a claim"), said.count("bolted: claimed as")


@pytest.fixture(scope="module", autouse=True)
def waiting():
    with warm.only(["node1", "light1"]):
        yield


def test_a_server_and_a_light_node_are_admitted_on_the_boot_that_they_waited_in(enclave):
    warm.await_ready(["node1", "light1"])
    vlans = observe.vlans()
    assert len(vlans["node1"] | vlans["light1"]) == 2 and vlans["provider"] == vlans["node1"] | vlans["light1"]
    before, consoles = {node: power_ons(node) for node in ("node1", "light1")}, LOGS / "node1-console.log"
    boots = consoles.read_text(errors="replace").count("BdsDxe: starting")
    quick = enclave("physics", "quick", "node1", "light1")
    assert quick.run("create").succeeded().text.count("and still waiting") == 2
    assert sorted(quick.placed.values()) == [("light1", "trusted"), ("node1", "trusted")]
    assert {node: power_ons(node) for node in before} == {key: (a, b + 1) for key, (a, b) in before.items()}
    assert 0 < boots == consoles.read_text(errors="replace").count("BdsDxe: starting")
    assert "provider" not in observe.vlans()


def test_a_node_that_somebody_else_has_claimed_gets_nothing_on_that_boot(enclave):
    """The provider's gateway hands it a claim, and its warden is stopped so that the node is still offered."""
    warm.await_ready(["light1"])
    claim = json.dumps({"format": 1, "mode": "open", "agent_id": "theirs", "key": "A" * 43 + "="})
    provider, claims = gateway("provider"), power_ons("light1")[1]
    provider.check_output("systemctl stop bolted-warden")
    try:
        address = provider.check_output("grep %s /var/lib/bolted-boot/leases", warm.nodes()["light1"].macs[0])
        folder = f"{BOOT}/{observe.neighbour(address.partition(',')[2])}"
        provider.check_output(f"printf %%s %s > {folder}/v1/claim.json", claim)
        observe.eventually(lambda: power_ons("light1")[1] == claims + 1)
        victim = enclave("physics", "victim", "light1")
        assert "light1: it was waiting, and never answered" in victim.run("create").succeeded().text
    finally:
        provider.check_output("systemctl start bolted-warden")
    assert [boot["outcome"] for boot in victim.status["boots"]] == ["never answered", "admitted"]


def test_altered_firmware_fails_on_the_boot_that_it_waited_in_and_on_the_next(enclave):
    first = enclave("physics", "first", "light1", profile="open")
    warm.await_ready(["light1"])
    assert "and still waiting" in first.run("create").succeeded().text
    faults.inject("light1", "firmware")
    first.delete()
    warm.await_ready(["light1"])
    victim = enclave("physics", "victim", "light1")
    victim.run("create").failed("light1: it was waiting, and failed attestation: PCR 0")
    assert [boot["outcome"] for boot in victim.status["boots"]] == ["failed attestation"] * 2
    assert observe.states()["light1"] == "rejected"
