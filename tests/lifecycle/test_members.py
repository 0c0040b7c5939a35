"""Groups, and members that are parked, replaced, rebooted and deleted."""

import json

import pytest

from lifecycle import faults, observe
from lifecycle.tenants import Enclave, failed, succeeded
from simulation import layout

GROUPS = {"head": {"nodes": 1, "placement": ["n1"], "disk_size": "256M"}, "work": {"nodes": 2}}


@pytest.fixture
def farm(site):
    made = Enclave(site, "farm", "n1", "n2", "n3", "n4", nodes=3, groups=GROUPS)
    succeeded(made.run("create"))
    return made


def nodes(site):
    return {one.name.removeprefix("farm-"): one.server.name for one in site.site.systems()}


def test_each_group_has_its_own_nodes_and_disks(site, farm):
    assert nodes(site) == {"head-1": "n1", "work-1": "n2", "work-2": "n3"}
    assert [farm.system(name).image.size >> 20 for name in nodes(site)] == [256, 128, 128]
    assert not succeeded(farm.run("create")).changed


def test_a_named_member_is_parked_also_for_the_timer_and_comes_back_as_it_was(site, farm):
    parked, other = farm.system("work-1"), farm.system("work-2")
    failed(farm.run("release", members="farm-work-1", delete_disks="farm"), "leave out enclave_members")
    succeeded(farm.run("release", members="farm-work-1"))
    assert (farm.status["parked"], observe.states(site)["n2"]) == (["farm-work-1"], "free")
    observe.assert_only(site, farm)
    assert not succeeded(site.run("ann", "enclave_create", **farm.wanted)).changed
    succeeded(farm.run("create"))
    back = farm.system("work-1")
    assert (back.server.name, back.member["host_key"], back.image) == ("n2", parked.member["host_key"], parked.image)
    assert farm.system("work-2") is other


def test_a_running_member_is_replaced_on_another_node_and_its_disk_is_kept(site, farm):
    old = farm.system("work-2")
    succeeded(farm.run("create", replace={"farm-work-2": "fresh"}))
    new = farm.system("work-2")
    assert (new.server.name, observe.states(site)["n3"]) == ("n4", "free")
    assert new.member["host_key"] != old.member["host_key"] and new.image is not old.image
    assert old.image in observe.images(site).values()
    observe.assert_only(site, farm)


def test_a_disk_does_not_shrink(site, farm):
    smaller = GROUPS | {"head": GROUPS["head"] | {"disk_size": "128M"}}
    failed(farm.run("create", groups=smaller), "cannot shrink: raise enclave_groups.head.disk_size")
    assert farm.system("head-1").image.size == 256 << 20


def test_a_disk_is_restored_only_while_its_member_is_parked(site, farm):
    head = {"snapshot": "monday", "members": "farm-head-1"}
    succeeded(farm.run("snapshot", **head))
    taken = farm.system("head-1").record.number
    for _ in range(10):
        site.wait(1)
    failed(farm.run("snapshot", snapshot_action="restore", **head), "is running on its disk: run enclave_release")
    succeeded(farm.run("release", members="farm-head-1"))
    succeeded(farm.run("snapshot", snapshot_action="restore", **head))
    succeeded(farm.run("create"))
    assert farm.system("head-1").record.number <= taken + 1


def test_deleting_lists_what_went(site, farm):
    succeeded(farm.run("snapshot", snapshot="monday", members="farm-head-1"))
    succeeded(farm.run("create", replace={"farm-work-2": "fresh"}))
    disks = list(observe.images(site))
    said = succeeded(farm.run("release", delete_disks="farm")).said
    assert len(disks) == 4 and all(f"deleted {disk}" in said for disk in disks)
    assert "with 1 snapshot: monday" in said and said.endswith("ssh_config, enclave.json")
    assert "kept" not in said
    assert observe.disks(site) == []


def test_input_as_people_type_it_changes_nothing(site):
    work = Enclave(site, "work", "n1", "n2")
    succeeded(work.run("create"))
    typed = {"name": " Work ", "nodes": "2", "profile": "Attested ", "placement": "n1, N2", "disk_size": "128 MiB"}
    assert not succeeded(work.run("create", **typed)).changed


def test_growing_and_shrinking_leave_the_others_alone(site):
    work = Enclave(site, "work", "n1", "n2", "n3", nodes=2)
    succeeded(work.run("create"))
    systems = site.site.systems()
    succeeded(work.run("create", nodes=3))
    assert site.site.systems() == [*systems, work.system(3)]
    succeeded(work.run("create"))
    assert (site.site.systems(), work.status["parked"], observe.states(site)["n3"]) == (systems, ["work-3"], "free")
    observe.assert_only(site, work)


def test_named_members_reboot_and_a_rolling_reboot_stops_at_a_failure(site):
    work = Enclave(site, "work", "n1", "n2")
    succeeded(work.run("create"))
    first, second = site.site.systems()
    succeeded(work.run("reboot", members="work-2"))
    assert (work.system(1) is first, work.system(2) is second) == (True, False)

    second = work.system(2)
    with faults.mute(site, "n1"):
        failed(work.run("reboot", rolling=True), "work-1 did not come back, so no other member was rebooted")
    assert site.site.systems() == [second]
    assert (work.placed["work-1"], observe.states(site)["n1"]) == (("n1", "unreachable"), "held")

    succeeded(work.run("reboot"))
    assert work.system(2) is not second
    observe.assert_only(site, work)


def test_a_status_names_members_that_booted_an_earlier_firmware_and_a_gateway_that_has_an_old_one(site):
    user = Enclave(site, "user", "n1")
    succeeded(user.run("create"))
    assert "early userspace" not in succeeded(user.run("status")).said
    old = {"debian": {"strongswan-charon": {"file": "strongswan-charon_6.0.1-6+deb13u7_amd64.deb"}}}
    changed = layout.MANIFEST | {"files": {"early.cpio.gz": {"sha256": "0" * 64, "size": 1}}, "inputs": old}
    (site.site.firmware / "firmware.json").write_text(json.dumps(changed))
    said = succeeded(user.run("status")).said
    assert "runs on user-1: enclave_reboot updates it" in said and "strongswan-charon 6.0.1-6+deb13u7, not" in said
