"""A running member loses its power only when it has stopped, or the user names it."""

import pytest

from lifecycle import faults, observe
from lifecycle.tenants import Enclave, ask_service, failed, succeeded
from simulation import layout
from simulation.simulation import Fault

FORCE = "add -e enclave_force_off=work-1"


@pytest.fixture
def work(site):
    made = Enclave(site, "work", "n1", "n2", "n3", nodes=2)
    succeeded(made.run("create"))
    return made


@pytest.mark.parametrize("action", ["release", "reboot"])
def test_a_shutdown_is_waited_for_as_long_as_it_writes(site, work, action):
    system = work.system(1)
    site.slow_down("n1", 1800)
    succeeded(work.run(action))
    assert system.record.number > 30 and system not in site.site.systems()


def test_a_shutdown_waits_through_an_outage_of_ceph(site, work):
    faults.outage(site, "ceph", 400)
    succeeded(work.run("release"))
    assert observe.powered(site) == set()


def test_a_member_that_makes_no_progress_runs_on_until_it_can_finish(site, work):
    site.fail("ceph")
    failed(work.run("release", members="work-1"), "made no progress for 600 s")
    assert "n1" in observe.powered(site) and "n1" in observe.vlans(site)
    site.mend("ceph")
    site.wait(20)
    succeeded(work.run("release", members="work-1"))


def test_polls_that_a_bmc_does_not_answer_count_as_neither_on_nor_off(site, work):
    site.slow_down("n1", 300)
    faults.outage(site, "bmc n1", 200)
    succeeded(work.run("release"))


def test_a_member_that_neither_ssh_nor_its_bmc_reaches_keeps_its_port(site, work):
    system = work.system(1)
    site.fail("bmc n1")
    site.fail("trunk physics")
    failed(work.run("reboot", members="work-1"), FORCE)
    assert work.placed["work-1"] == ("n1", "stale")
    site.mend("trunk physics")
    site.mend("bmc n1")
    assert not succeeded(work.run("create")).changed and work.system(1) is system


@pytest.mark.parametrize(("action", "more"), [("release", {}), ("reboot", {}), ("create", {"parked": "work-1"})])
def test_a_member_that_hangs_loses_its_power_only_by_name(site, work, action, more):
    hung = work.system(1)
    site.hang("n1")
    assert "Connection closed by UNKNOWN" in failed(work.run(action, **more), FORCE).said
    assert hung in site.site.systems()
    failed(work.run(action, force_off="work-9", **more), "a member in enclave_force_off")
    assert "its power is cut, as you asked" in succeeded(work.run(action, force_off="work-1", **more)).said
    assert hung not in site.site.systems()


def test_a_member_that_is_named_still_shuts_down_if_it_can(site, work):
    system = work.system(1)
    assert "as you asked" not in succeeded(work.run("release", force_off="work-1")).said
    assert system.state == "stopping"


def test_a_rolling_reboot_stops_at_a_member_that_does_not_shut_down(site, work):
    second = work.system(2)
    site.hang("n1")
    failed(work.run("reboot", rolling=True), "work-1 did not shut down, so no further member was rebooted")
    assert work.system(2) is second


def test_keys_that_git_left_readable_are_made_private_and_used(site, work):
    paths = [work.folder / "id_ed25519", work.folder / "enclave.json", site.site.people["ann"].home / "sim/gateway_key"]
    for path in paths:
        path.chmod(0o644)
    succeeded(work.run("status"))
    succeeded(work.run("reboot"))
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o600] * 3


@pytest.mark.parametrize("order", range(4))
def test_of_two_colleagues_who_reboot_at_once_one_stops_before_any_change(site, work, order):
    site.fetch_keys("bob", "ann", "work")
    before = site.site.systems()
    runs = site.together(
        ("ann", "enclave_reboot", {"enclave_name": "work", "enclave_members": ["work-1"]}),
        ("bob", "enclave_reboot", {"enclave_name": "work", "enclave_members": ["work-2"]}),
        order=order,
    )
    assert sorted(run.outcome for run in runs) == ["failed", "ok"]
    assert [system.state == "running" for system in before] == [not run.ok for run in runs]


def test_a_colleagues_name_says_whose_it_is_and_its_nodes_are_abandoned_only_by_name(site, work):
    theirs = Enclave(site, "work", "n4", person="bob")
    said = failed(theirs.run("create"), "physics/ann holds it: choose another enclave_name").said
    assert "enclave_abandon" not in said
    failed(theirs.run("release", abandon="work"), "add -e enclave_force_off=n1,n2")
    failed(theirs.run("release", abandon="work", force_off="n1"), "may be running on n2, so nothing was abandoned")
    assert observe.powered(site) == {"n1", "n2"}
    succeeded(theirs.run("release", abandon="work", force_off="n1,n2"))
    assert observe.powered(site) == set()


def test_a_system_that_a_killed_create_launched_shuts_down_before_its_power_is_cut(site):
    work = Enclave(site, "work", "n1")
    assert work.run("create", Fault("kill controller", "hear ssh")).outcome == "killed"
    launched = work.system(1)
    succeeded(work.run("create"))
    assert launched.state == "stopping"


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("egress", True),
        ("publish", [{"port": 8443, "member": "work-1", "sources": "0.0.0.0/0"}]),
        ("networks", ["fast"]),
    ],
)
def test_what_running_members_have_is_not_taken_away_by_leaving_it_out(site, work, variable, value):
    succeeded(work.run("create", **{variable: value}))
    before = work.record
    failed(work.run("create"), f"to remove it on purpose, add -e enclave_{variable}=[]")
    assert work.record == before
    succeeded(work.run("create", **{variable: "[]"}))
    assert work.record["spec"][variable] == []


def pass_lease(site, share):
    site.site.scheduler.jump(share * layout.LEASE_SECONDS)
    site.wait(35)


def test_the_timer_renews_a_lease_that_is_half_over(site, work):
    systems = site.site.systems()
    pass_lease(site, 0.4)
    assert not succeeded(site.run("ann", "enclave_create", **work.wanted)).changed
    pass_lease(site, 0.2)
    site.fail("gateway physics")
    failed(site.run("ann", "enclave_create", **work.wanted), "cannot log in to the gateway")
    site.mend("gateway physics")
    pass_lease(site, 0.9)
    assert site.site.systems() == systems


def test_the_timer_shuts_a_member_down_in_time_if_it_may_not_keep_its_node(site, work):
    leaving, staying = site.site.systems()
    ask_service(site, "provider", "PUT", "nodes/n1/maintenance", {"reason": "a new fan"})
    pass_lease(site, 0.9)
    succeeded(site.run("ann", "enclave_create", **work.wanted))
    site.site.scheduler.jump(0.1 * layout.LEASE_SECONDS - 1800)
    failed(site.run("ann", "enclave_create", **work.wanted), "is ending and the provider wants it back: a new fan")
    assert (leaving.state, observe.states(site)["n1"]) == ("stopping", "free")
    succeeded(site.run("ann", "enclave_create", **work.wanted))
    assert (work.system(1).server.name, work.system(2)) == ("n3", staying)


def test_a_lease_that_ended_while_the_service_was_down_can_still_be_renewed(site, work):
    site.fail("service")
    pass_lease(site, 1.1)
    site.mend("service")
    site.wait(120)
    succeeded(site.run("ann", "enclave_create", **work.wanted))
    site.wait(900)
    assert observe.powered(site) == {"n1", "n2"}


def test_a_node_that_a_restored_service_gives_back_to_an_enclave_waits_for_the_provider(site, work):
    site.back_up_service()
    site.fail("switch sw1")
    work.run("release", abandon="work", force_off="work-1,work-2")
    work.run("create")
    site.restore_service()
    site.mend("switch sw1")
    site.wait(60)
    failed(work.run("create"), "ask the provider to run node_reclaim -e node_reclaim_nodes=n1,n2")
    succeeded(site.run("provider", "node_reclaim", node_reclaim_nodes=["n1", "n2"]))
    succeeded(site.run("provider", "node_recover"))
    succeeded(work.run("create"))
