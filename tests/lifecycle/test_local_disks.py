"""Trust rule 12: what a project writes to a node's own disks never reaches the next one."""

import json

import pytest

from lifecycle import observe
from lifecycle.faults import at_edge, kills_in
from lifecycle.tenants import Enclave, failed, succeeded
from simulation import layout
from simulation.fakes.local_disk import LocalDisk

LEFT = "Nobody else gets it until the provider has erased it, since"
RAID = {"class": "010400", "id": "1000:00a5", "driven": False}


def using(site, node, **more):
    user = Enclave(site, "user", node, **more)
    succeeded(user.run("create"))
    site.use_local_disks(node)
    return user


def data(site, node):
    return {disk.serial: disk.data for disk in site.site.servers[node].disks}


def recover(site, **variables):
    return site.run("provider", "node_recover", **variables)


def evidence(user):
    (path,) = user.folder.glob("evidence/*release*")
    bundle = json.loads(path.read_text())
    return {one["serial"]: (one["fate"], one["detail"]) for one in bundle["local_disks"]}, bundle["data_left"]


@pytest.fixture
def inventory():
    """Set a list in a node's entry. The service sees it at once."""
    changed = []

    def change(node, key, *values):
        found = getattr(layout.DESCRIPTION.nodes[node], key)
        changed.append((found, list(found)))
        found[:] = values

    yield change
    for found, old in reversed(changed):
        found[:] = old


@pytest.mark.parametrize("profile", ["open", "attested"])
def test_a_release_erases_all_but_the_disk_that_the_provider_exempts(site, profile):
    user = using(site, "n5", profile=profile)
    said = succeeded(user.run("release")).said
    assert (data(site, "n5"), observe.states(site)["n5"]) == ({"S5": set(), "KEPT": {"physics"}}, "free")
    assert "n5: the local disk Disk S5 of 1024G was erased by ATA sanitize, cryptographic" in said
    assert evidence(user) == ({"S5": ("erased", "ATA sanitize, cryptographic"), "KEPT": ("kept", "")}, "")
    observe.assert_only(site)


@pytest.mark.parametrize("profile", ["open", "attested"])
def test_the_tenant_does_not_wait_for_zeros_and_the_node_stays_out_of_the_pool(site, profile):
    user, following = using(site, "n7", profile=profile), Enclave(site, "next", "n7", person="cat")
    began = site.site.scheduler.now
    assert f"{LEFT} the local disk Disk S7 of 1024G is not erased: it must be" in succeeded(user.run("release")).said
    assert site.site.scheduler.now - began < 60 and evidence(user)[0]["S7"][0] == "left"
    failed(following.run("create"), "n7: not free")
    assert "Warning: n7: its local disks are yet to be erased" in succeeded(site.run("provider", "site_audit")).said
    assert "n7: the local disk Disk S7 of 1024G was erased by zeros" in succeeded(recover(site)).said
    assert (data(site, "n7"), observe.states(site)["n7"]) == ({"S7": set()}, "free")


@pytest.mark.parametrize("ending", ["abandon", "reclaim", "lease", "restore"])
def test_a_node_that_is_not_released_is_erased_in_recovery(site, ending):
    succeeded(site.back_up_service())
    user = using(site, "n2")
    {
        "abandon": lambda: succeeded(user.run("release", abandon="user", force_off="n2")),
        "reclaim": lambda: succeeded(site.run("provider", "node_reclaim", node_reclaim_nodes=["n2"])),
        "lease": site.end_leases,
        "restore": site.restore_service,
    }[ending]()
    site.wait(30)
    assert (data(site, "n2"), observe.states(site)["n2"]) == ({"S2": {"physics"}}, "rejected")
    succeeded(recover(site))
    assert (data(site, "n2"), observe.states(site)["n2"]) == ({"S2": set()}, "free")


@pytest.mark.parametrize("profile", ["open", "attested"])
def test_a_disk_is_spared_only_if_the_members_one_boot_shows_it_unwritten(site, profile):
    user, server = Enclave(site, "user", "n7", profile=profile), site.site.servers["n7"]
    succeeded(user.run("create"))
    boots = server.tpm.resets
    succeeded(user.run("release"))
    assert (observe.states(site)["n7"], evidence(user)) == ("free", ({"S7": ("unwritten", "")}, ""))
    assert server.tpm.resets == boots + (profile != "open")

    succeeded(user.run("create"))
    site.use_local_disks("n7")
    succeeded(user.run("reboot"))
    assert LEFT in succeeded(user.run("release")).said


def test_a_member_cannot_speak_for_a_disk_that_it_did_not_see(site):
    user, server = Enclave(site, "user", "n2"), site.site.servers["n2"]
    succeeded(user.run("create"))
    twin = LocalDisk("sdb", "S2", data={"physics"})
    with at_edge(site, "poweroff", lambda: server.disks.append(twin)):
        succeeded(user.run("release"))
    assert twin.data == set()


@pytest.mark.parametrize(
    ("trouble", "why"),
    [
        (lambda server: server.devices.append(RAID), "its firmware has no driver for the storage controller 1000:00a5"),
        (
            lambda server: setattr(server.disks[0], "size", 1 << 39),
            "a disk of 1024G that it was enrolled with is missing",
        ),
        (
            lambda server: setattr(server.disks[0], "is_locked", True),
            "the local disk Disk S2 of 1024G is not erased: it cannot",
        ),
    ],
)
def test_a_node_that_may_still_hold_data_stays_out_of_the_pool(site, trouble, why):
    user = using(site, "n2")
    trouble(site.site.servers["n2"])
    assert f"{LEFT} {why}" in succeeded(user.run("release")).said
    failed(recover(site), f"n2 is not fit to rent: {why}")
    assert observe.states(site)["n2"] == "rejected"


def test_the_provider_can_exempt_a_controller_and_a_mistyped_exemption_erases_nothing(site, inventory):
    user = using(site, "n2")
    site.site.servers["n2"].devices.append(RAID)
    inventory("n2", "keep_disks", "1000:00A5", "S22")
    assert "it lacks S22, which its keep_disks names, so no disk was erased" in succeeded(user.run("release")).said
    assert data(site, "n2") == {"S2": {"physics"}}
    inventory("n2", "keep_disks", "1000:00A5")
    succeeded(recover(site))
    assert (data(site, "n2"), observe.states(site)["n2"]) == ({"S2": set()}, "free")


def test_a_reserved_node_keeps_its_disks_for_as_long_as_that_lasts(site, inventory):
    inventory("n2", "reserved_for", "physics")
    user = using(site, "n2")
    assert "n2: free; it is reserved for this project" in succeeded(user.run("release")).said
    succeeded(user.run("create"))
    succeeded(site.run("provider", "node_reclaim", node_reclaim_nodes=["n2"]))
    succeeded(recover(site, node_recover_wipe_disks=True))
    assert (data(site, "n2"), observe.states(site)["n2"]) == ({"S2": {"physics"}}, "free")

    site.site.service.power_off()
    inventory("n2", "reserved_for", "physics", "clinic")
    site.mend("service")
    assert observe.states(site)["n2"] == "rejected"
    succeeded(recover(site))
    assert (data(site, "n2"), observe.states(site)["n2"]) == ({"S2": set()}, "free")


def test_a_node_that_no_project_has_used_is_erased_only_when_asked(site):
    site.fail("firmware n2")
    failed(Enclave(site, "user", "n2").run("create"), "failed attestation")
    site.mend("firmware n2")
    site.site.servers["n2"].disks[0].data.add("")
    succeeded(recover(site))
    assert data(site, "n2") == {"S2": {""}}
    succeeded(recover(site, node_recover_nodes="n2", node_recover_wipe_disks=True))
    assert (data(site, "n2"), observe.states(site)["n2"]) == ({"S2": set()}, "free")


def test_a_node_that_was_never_enrolled_is_erased_too(site):
    site.site.service.enrol("n7", {})
    assert LEFT in succeeded(using(site, "n7", profile="open").run("release")).said
    succeeded(recover(site))
    assert (data(site, "n7"), observe.states(site)["n7"]) == ({"S7": set()}, "free")


def test_one_slow_disk_does_not_hold_up_the_recovery_of_other_nodes(site):
    succeeded(using(site, "n7").run("release"))
    succeeded(Enclave(site, "other", "n1", "n2").run("create"))
    succeeded(site.run("provider", "node_reclaim", node_reclaim_nodes=["n1"]))
    run, task = site.site.people["provider"].start("node_recover", {})
    site.wait(30)
    succeeded(site.run("provider", "node_reclaim", node_reclaim_nodes=["n2"]))
    site.wait(200)
    assert [observe.states(site)[node] for node in ("n1", "n2", "n7")] == ["free", "free", "airlock"]
    site.site.scheduler.finish(task)
    assert run.ok and observe.states(site)["n7"] == "free"


@pytest.mark.parametrize("profile", ["open", "attested"])
def test_a_release_that_is_killed_after_any_change_still_leaves_nothing(profile):
    with observe.checked_site() as site:
        user = using(site, "n2", profile=profile)
        kills = kills_in(site, lambda: succeeded(user.run("release")))
    for kill in kills:
        with observe.checked_site() as site:
            user = using(site, "n2", profile=profile)
            assert user.run("release", kill).outcome == "killed"
            site.wait(10)
            succeeded(user.run("release"))
            assert (data(site, "n2"), observe.states(site)["n2"]) == ({"S2": set()}, "free"), kill
