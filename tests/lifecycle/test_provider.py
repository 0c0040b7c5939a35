"""Leases, maintenance, and a service that starts again from a backup."""

import pytest

from lifecycle import observe
from lifecycle.tenants import Enclave, failed, succeeded
from simulation import layout

DAY = 86400


def test_a_lease_is_renewed_warned_of_and_ends(site):
    user = Enclave(site, "user", "n1", "n2", nodes=1)
    succeeded(user.run("create"))
    system = user.system()
    site.site.scheduler.jump(layout.LEASE_SECONDS - 600)
    assert "the lease of n1 ends at" in succeeded(user.run("status")).said
    assert "n1: leased until" in succeeded(user.run("renew")).said
    site.site.scheduler.jump(DAY)
    site.wait(30)
    assert "the lease of" not in succeeded(user.run("status")).said
    assert user.system() is system

    site.end_leases()
    site.wait(30)
    assert (observe.states(site)["n1"], observe.powered(site), observe.disks(site)) == ("rejected", set(), ["user-1"])
    failed(user.run("status"), "n1 is no longer this enclave's")
    succeeded(user.run("create"))
    assert user.system().image is system.image


def test_a_node_under_maintenance_keeps_its_member_and_is_not_rented_again(site):
    user = Enclave(site, "user", "n1")
    succeeded(user.run("create"))
    succeeded(site.run("provider", "node_maintain", node_maintain_nodes=["n1"], node_maintain_reason="a new board"))
    assert "the provider wants n1 back for maintenance: a new board" in succeeded(user.run("status")).said
    succeeded(user.run("release"))
    failed(user.run("create"), "n1: not free")
    succeeded(site.run("provider", "node_maintain", node_maintain_nodes=["n1"], node_maintain_done=True))
    succeeded(user.run("create"))


def test_a_restored_service_keeps_what_it_knew_and_cuts_off_what_has_moved_on(site):
    old, new = Enclave(site, "old", "n1"), Enclave(site, "new", "n5", person="cat")
    succeeded(old.run("create"))
    system = old.system()
    succeeded(site.back_up_service())
    succeeded(new.run("create"))
    site.restore_service()
    succeeded(old.run("status"))
    assert site.site.systems() == [system]
    assert (observe.states(site)["n5"], set(observe.vlans(site))) == ("rejected", {"n1", "physics"})
    succeeded(site.run("provider", "node_recover"))
    succeeded(new.run("create"))


@pytest.mark.parametrize("action", ["snapshot", "status", "reboot", "release", "create"])
def test_an_enclave_that_lost_a_node_leaves_it_to_the_projects_other_enclave_that_has_it_now(site, action):
    old = Enclave(site, "old", "n1", watch=True, watch_interval=5, watch_grace="40s")
    new = Enclave(site, "new", "n1", person="bob")
    succeeded(old.run("create"))
    succeeded(site.run("provider", "node_reclaim", node_reclaim_nodes=["n1"]))
    succeeded(site.run("provider", "node_recover"))
    succeeded(new.run("create"))
    site.wait(60)  # until the gateway has cut its silent member off
    system = new.system()
    old.run(action, **{"snapshot": "monday"} if action == "snapshot" else {})
    site.wait(120)
    assert (observe.states(site)["n1"], site.site.systems()) == ("allocated", [system])
