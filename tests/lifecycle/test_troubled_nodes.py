"""Nodes that are slow, dead or altered, and two projects that want the same one."""

import pytest

from lifecycle import faults, observe
from lifecycle.tenants import Enclave, ask_service, failed, succeeded


def test_a_node_that_stays_on_is_not_freed(site):
    def move(kind):
        return ask_service(site, "ann", "POST", "moves", {"nodes": {"n1": {"move": kind}}})["errors"]

    assert move("take") == {}
    ask_service(site, "ann", "POST", "power", {"nodes": ["n1"]})
    with faults.jammed(site, "n1"):
        assert "the power is still on" in move("release")["n1"]["message"]
    assert observe.states(site)["n1"] == "held" and "n1" not in observe.vlans(site)
    assert move("release") == {}
    assert (observe.states(site)["n1"], observe.powered(site)) == ("free", set())


def test_a_node_that_cannot_be_scrubbed_goes_to_the_provider(site):
    victim = Enclave(site, "victim", "n1")
    succeeded(victim.run("create"))
    site.fail("firmware n1")
    failed(victim.run("release"), "Its memory is not proven clean")
    assert observe.states(site)["n1"] == "rejected"


def test_a_member_whose_node_died_moves_once_another_node_has_passed(site):
    farm = Enclave(site, "farm", "n1", "n2", nodes=1)
    succeeded(farm.run("create"))
    before = farm.system()
    site.power_failure("n1")
    with faults.dead(site, "n1"):
        failed(farm.run("create", placement=["n1"]), "never answered")
        assert observe.states(site)["n1"] == "held"
        succeeded(farm.run("create"))
    after = farm.system()
    assert (after.server.name, observe.states(site)["n1"]) == ("n2", "rejected")
    assert (after.member["host_key"], after.address, after.image) == (
        before.member["host_key"],
        before.address,
        before.image,
    )
    observe.assert_only(site, farm)


@pytest.mark.parametrize("order", range(4))
def test_two_projects_race_for_the_last_node(site, order):
    rivals = [Enclave(site, "rival", "n1", person=person) for person in ("ann", "cat")]
    runs = site.together(*((one.person, "enclave_create", one.variables) for one in rivals), order=order)
    assert sorted(run.outcome for run in runs) == ["failed", "ok"]
    winner, loser = rivals if runs[0].ok else reversed(rivals)
    succeeded(loser.run("release"))
    observe.assert_only(site, winner, project=winner.project)
    observe.assert_only(site, project=loser.project)


def test_status_is_stale_and_fails_while_the_gateway_is_out_of_reach(site):
    victim = Enclave(site, "victim", "n1")
    succeeded(victim.run("create"))
    system = victim.system()
    site.fail("gateway physics")
    failed(victim.run("status"), "victim-1 on n1 is stale")
    site.mend("gateway physics")
    succeeded(victim.run("create"))
    assert victim.system() is system
