"""An enclave whose gateway is a machine, on two hosts of which one is dead."""

import pytest

from simulation import layout


@pytest.fixture
def site(site):
    site.host_gateways()
    return site


def trust(site):
    site.run("ann", "enclave_status", enclave_name="a")
    return {one["name"]: one["trust"] for one in site.site.people["ann"].read("a", "status.json")["members"]}


@pytest.mark.parametrize("host", layout.HOSTS)
def test_a_create_and_a_release_work_with_either_host_dead(site, host):
    site.fail(f"reload {host}")
    assert site.create("ann", "a").ok
    assert site.run("ann", "enclave_release", enclave_name="a").ok
    site.converge()


def test_a_member_stays_trusted_and_a_revoked_one_revoked_while_each_host_dies_in_turn(site):
    assert site.create("ann", "a", 2, enclave_watch=True).ok
    site.intrude("n2")
    site.wait(60)
    for host in layout.HOSTS:
        site.fail(f"reload {host}")
        site.wait(300)
        assert site.site.hosting != host and trust(site) == {"a-1": "trusted", "a-2": "revoked"}
        site.mend(f"reload {host}")
        site.wait(60)


def test_a_gateway_on_a_host_that_the_service_cannot_reach_costs_no_node(site):
    site.fail("switch gw1")
    assert not site.create("ann", "a").ok
    assert {state for (state,) in site.site.service.rows("SELECT state FROM nodes")} == {"free"}
    site.converge()
