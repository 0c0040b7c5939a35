"""Each node goes at its own pace, and nothing is left of what was done ahead for one that did not come."""

from lifecycle import faults, observe
from lifecycle.tenants import Enclave, failed, succeeded
from simulation import layout
from simulation.simulation import Fault


def seconds_until_ssh(enclave):
    boots = enclave.status["boots"]
    began = min(one["times"]["wanted"] for one in boots)
    return {one["node"]: one["times"]["ssh"] - began for one in boots if "ssh" in one["times"]}


def disks(site):
    return sorted(name for name in site.site.ceph.pools[layout.pool("physics")].images if name.startswith("disk."))


def test_a_slow_node_holds_up_no_other_and_keeps_its_place(site):
    pair = Enclave(site, "pair", "n1", "n2")
    with faults.slow(site, "n1", 55):
        succeeded(pair.run("create"))
    assert seconds_until_ssh(pair)["n2"] < 25
    assert pair.placed == {"pair-1": ("n1", "trusted"), "pair-2": ("n2", "trusted")}


def test_status_has_the_good_members_while_the_run_waits_for_a_dead_node(site):
    pair, seen = Enclave(site, "pair", "n1", "n2"), []

    def look():
        site.site.scheduler.pause(layout.BOOT_TIMEOUT - 15)
        seen.append(pair.placed)

    site.site.scheduler.spawn(site.site.world, look)
    with faults.dead(site, "n1"):
        failed(pair.run("create"), "n1 never answered")
    assert seen == [{"pair-2": ("n2", "trusted")}]
    assert len(disks(site)) == 1


def test_a_late_node_gets_a_rival_and_the_loser_is_handed_back(site):
    pair = Enclave(site, "pair", "n1", "n2", "n3", nodes=2)
    with faults.dead(site, "n1"):
        said = succeeded(pair.run("create")).said
    assert "n1: handed back, since another node was ready first" in said
    assert seconds_until_ssh(pair)["n3"] < layout.BOOT_TIMEOUT
    assert pair.placed == {"pair-1": ("n3", "trusted"), "pair-2": ("n2", "trusted")}
    observe.assert_only(site, pair)


def test_a_late_node_can_still_win(site):
    one = Enclave(site, "one", "n1", "n2", nodes=1)
    with faults.slow(site, "n1", 45), faults.slow(site, "n2", 45):
        assert "n2: handed back" in succeeded(one.run("create")).said
    assert one.placed == {"one-1": ("n1", "trusted")}
    observe.assert_only(site, one)


def test_a_run_tries_three_nodes_for_a_member_and_no_more(site):
    for node in layout.NODES:
        site.fail(f"tpm {node}")
    failed(site.create("ann", "a", 2), "has 0 members of the 2")
    assert sum(server.tpm.resets > 0 for server in site.site.servers.values()) == 6
    assert disks(site) == []


def test_disks_are_cloned_while_nodes_boot_and_the_next_run_drops_those_of_a_killed_one(site):
    site.create("ann", "a", 2, fault=Fault("kill controller", "ask agent activate"))
    assert len(disks(site)) == 2
    succeeded(site.run("ann", "enclave_release", enclave_name="a"))
    assert disks(site) == []
