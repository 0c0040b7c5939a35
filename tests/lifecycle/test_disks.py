"""No disk, snapshot or write is lost unless somebody named it, and what is half done is not served."""

import pytest

from lifecycle import observe
from lifecycle.tenants import Enclave, ask_service, failed, succeeded
from simulation import layout
from simulation.simulation import Fault

RESTORE = {"snapshot": "monday", "snapshot_action": "restore"}


@pytest.fixture
def safe(site):
    made = Enclave(site, "safe", "n1", "n2", nodes=1, encrypt_disk=True)
    succeeded(made.run("create"))
    return made


@pytest.fixture
def old_copy(site, safe):
    """Bob's copy of the keys is from before the enclave grew. The newer member is parked."""
    site.fetch_keys("bob", "ann", "safe")
    succeeded(safe.run("create", nodes=2))
    succeeded(safe.run("release", members="safe-2"))
    return Enclave(site, "safe", "n1", "n2", person="bob", encrypt_disk=True)


@pytest.mark.parametrize("loss", ["gateway", "abandon", "gateway and memo"])
def test_the_older_copy_is_the_one_refused_when_the_gateway_has_forgotten(site, safe, old_copy, loss):
    disks = dict(observe.images(site))
    if loss == "abandon":
        failed(old_copy.run("release", abandon="safe", force_off="n1"), "is stale")
        succeeded(site.run("provider", "node_recover"))
    else:
        if "memo" in loss:  # as release 0.1.0 left it
            del site.site.ceph.pools[layout.pool("physics")].objects["bolted.enclaves"]
        failed(site.rebuild_gateway("bob"), "is stale")
    failed(old_copy.run("create"), "is stale")
    succeeded(safe.run("create", nodes=2))
    assert observe.images(site) == disks


def test_an_older_copy_with_the_same_disks_is_refused_too(site, safe):
    site.fetch_keys("bob", "ann", "safe")
    succeeded(safe.run("reboot"))
    system = safe.system(1)
    failed(site.rebuild_gateway("bob"), "is stale")
    succeeded(site.rebuild_gateway("ann"))
    assert system.can_reach_disk()


def test_the_newest_copy_is_taken_though_ceph_missed_its_last_changes(site, safe):
    site.fail("ceph")
    succeeded(safe.run("release", force_off="safe-1"))
    failed(site.rebuild_gateway("ann"), "cannot learn its past from Ceph")
    site.mend("ceph")
    succeeded(safe.run("create"))


@pytest.mark.parametrize("encrypt", [False, True])
def test_a_disk_that_a_record_takes_for_new_is_not_replaced_if_it_holds_data(site, encrypt):
    work = Enclave(site, "work", "n1", encrypt_disk=encrypt)
    assert work.run(
        "create", Fault("kill controller", "hear warden disk_ensure" if not encrypt else "hear warden volume_ensure")
    ).struck
    (disk,) = (image for name, image in observe.images(site).items() if name.startswith("disk."))
    disk.write(0, b"another copy's")
    failed(work.run("create"), "holds data that this copy of the keys does not know of")
    assert disk in observe.images(site).values()
    disk.objects.clear()
    succeeded(work.run("create"))


def test_a_disk_that_is_gone_is_replaced_only_on_request(site, safe):
    succeeded(safe.run("release"))
    site.fetch_keys("bob", "ann", "safe")
    succeeded(safe.run("release", delete_disks="safe"))
    theirs = Enclave(site, "safe", "n1", person="bob", encrypt_disk=True)
    failed(theirs.run("create"), "is missing from Ceph")
    succeeded(theirs.run("create", replace={"safe-1": "fresh"}))


@pytest.mark.parametrize("finish", ["snapshot", "create"])
def test_a_disk_is_not_served_until_its_restore_is_finished(site, safe, finish):
    succeeded(safe.run("snapshot", snapshot="monday"))
    succeeded(safe.run("release"))
    failed(safe.run("snapshot", Fault("gateway physics", "roll back object", 2), **RESTORE), "gateway")
    site.mend("gateway physics")
    failed(safe.run("create"), "the disk of safe-1 is half restored to monday, so it is not served")
    failed(safe.run("snapshot", snapshot="tuesday"), "half restored")
    failed(safe.run("snapshot", snapshot="monday", snapshot_action="delete"), "its restore is not finished")
    assert observe.exports(site) == []
    succeeded(safe.run(finish, **(RESTORE if finish == "snapshot" else {"replace": {"safe-1": "monday"}})))
    succeeded(safe.run("create"))


def test_a_snapshot_under_a_name_that_exists_says_what_it_kept_and_how_to_get_a_new_one(site, safe):
    succeeded(safe.run("snapshot", snapshot="nightly"))
    again = succeeded(safe.run("snapshot", snapshot="nightly"))
    assert "safe-1: kept the snapshot nightly from 2026-01-01 00:0" in again.said and not again.changed
    for _ in range(2):
        assert succeeded(safe.run("snapshot", snapshot="nightly", snapshot_action="new")).changed
    _, first, second = safe.system(1).image.snapshots
    assert first.startswith("nightly-20260101-") and first < second
    succeeded(safe.run("create", replace={"safe-1": first}))


def test_a_snapshot_from_before_the_first_boot_can_be_booted(site):
    safe = Enclave(site, "safe", "n1", encrypt_disk=True)
    assert safe.run("create", Fault("kill controller", "ask agent launch")).struck
    succeeded(safe.run("snapshot", snapshot="monday"))
    succeeded(safe.run("create"))
    succeeded(safe.run("create", replace={"safe-1": "monday"}))


def test_a_half_deleted_enclave_is_not_served_and_its_keys_go_last(site, safe):
    failed(safe.run("release", Fault("ceph", "ask warden disk_delete"), delete_disks="safe"), "Ceph")
    assert safe.record["members"]["safe-1"]["volume"]["key"]
    site.mend("ceph")
    failed(safe.run("create"), "safe is half deleted: finish that with")
    succeeded(safe.run("release", delete_disks="safe"))
    assert (safe.record, observe.images(site)) == (None, {})


def test_keys_outlast_a_vlan_that_could_not_be_given_up(site, safe):
    failed(safe.run("release", Fault("service", "ask service DELETE"), delete_disks="safe"), "does not answer")
    assert safe.record and observe.disks(site) == ["safe-1"]
    site.mend("service")
    succeeded(safe.run("release", delete_disks="safe"))
    assert observe.vlans(site) == {}


@pytest.mark.parametrize("then", ["create", "release"])
def test_a_first_create_whose_subnet_was_given_away_resumes_or_is_deleted(site, then):
    first, second = Enclave(site, "first", "n1"), Enclave(site, "second", "n2")
    assert first.run("create", Fault("kill controller", "ask warden set_enclave")).struck
    site.kill("warden physics")
    succeeded(second.run("create"))
    assert first.record["spec"]["subnet"] == second.record["spec"]["subnet"]
    if then == "create":
        succeeded(first.run("create"))
        observe.assert_only(site, first, second)
    else:
        succeeded(first.run("release", delete_disks="first"))
        observe.assert_only(site, second)


def test_a_rebuilt_gateway_does_not_give_away_the_subnet_of_an_enclave_that_it_has_yet_to_learn(site):
    theirs, ours = Enclave(site, "theirs", "n1", person="bob"), Enclave(site, "ours", "n2")
    succeeded(theirs.run("create"))
    site.rebuild_gateway("ann")
    succeeded(ours.run("create"))
    succeeded(theirs.run("create"))


def test_an_audit_finds_a_vlan_with_no_user(site, safe):
    assert ask_service(site, "provider", "POST", "audits") == []
    ask_service(site, "ann", "PUT", "networks/lost")
    assert "the network lost of physics has no node" in succeeded(site.run("provider", "site_audit")).said


def test_a_disk_that_the_quota_holds_up_affects_no_other_and_can_be_deleted(site, safe):
    other = Enclave(site, "other", "n3")
    succeeded(other.run("create"))
    session = other.system(1).disk.session
    site.fail("quota physics")
    assert not safe.system(1).write()
    succeeded(safe.run("release", delete_disks="safe"))
    assert observe.disks(site) == ["other-1"] and session.alive
    site.mend("quota physics")
    assert other.system(1).write()


def test_an_encrypted_disk_counts_at_its_full_size_before_it_is_made(site, safe):
    site.site.ceph.set_quota(layout.pool("physics"), 400 << 20)
    succeeded(Enclave(site, "plain", "n3", disk_size="1G").run("create"))
    succeeded(safe.run("create", nodes=2))
    failed(Enclave(site, "third", "n4", encrypt_disk=True).run("create"), "counts at its full size")
    failed(safe.run("create", nodes=2, disk_size="256M"), "counts at its full size")
    assert observe.disks(site) == ["plain-1", "safe-1", "safe-2"]


def copy_of(image):
    objects = dict(image.objects)
    return lambda: setattr(image, "objects", dict(objects))


@pytest.mark.parametrize("since", ["reboot", "status", "snapshot"])
def test_a_disk_that_the_provider_rolls_back_is_noticed_at_boot(site, safe, since):
    (disk,) = site.witness.disks.of(site.site.people["ann"].fingerprint("safe"))
    roll_back = copy_of(disk.image)
    succeeded(safe.run(since, **({"snapshot": "monday"} if since == "snapshot" else {})))
    site.power_failure("n1")
    roll_back()
    disk.is_rolled_back, disk.acknowledged = True, 0
    failed(safe.run("create"), "has been rolled back in Ceph")
    succeeded(safe.run("create", accept_rollback=["safe-1"]))


def test_a_revoked_snapshot_does_not_pass_for_the_one_that_was_asked_for(site):
    ward = Enclave(site, "ward", "n1", encrypt_disk=True, watch=True)
    succeeded(ward.run("create"))
    succeeded(ward.run("snapshot", snapshot="monday"))
    image = ward.system(1).image
    site.intrude("n1")
    site.wait(20)
    (revoked,) = (one for name, one in image.snapshots.items() if name != "monday")
    honest, image.snapshots["monday"].objects = image.snapshots["monday"].objects, revoked.objects
    failed(ward.run("create", replace={"ward-1": "monday"}), "has been rolled back in Ceph")
    image.snapshots["monday"].objects = honest
    succeeded(ward.run("create", replace={"ward-1": "monday"}))


def test_a_colleagues_look_makes_no_copy_stale_and_raises_no_false_alarm(site, safe):
    site.fetch_keys("bob", "ann", "safe")
    assert not succeeded(safe.run("create")).changed
    site.power_failure("n1")
    succeeded(Enclave(site, "safe", "n1", "n2", nodes=1, person="bob", encrypt_disk=True).run("create"))


def test_a_service_that_is_restored_frees_no_node_that_may_hold_keys(site):
    site.back_up_service()
    work = Enclave(site, "work", "n1")
    succeeded(work.run("create"))
    succeeded(work.run("release", abandon="work", force_off="work-1"))
    site.restore_service()
    assert observe.states(site)["n1"] == "rejected"
    site.converge()


def test_a_restored_service_does_not_lock_a_tenant_out_with_a_node_that_has_since_left(site):
    site.create("ann", "a", 2)
    site.create("ann", "a", 1, fault=Fault("kill controller", "ask service POST moves isolate"))
    site.back_up_service()
    site.create("ann", "a", 1)
    site.restore_service()
    succeeded(site.create("ann", "a", 1))


def test_the_keys_of_a_deleted_enclave_do_not_take_over_a_namesake_on_a_rebuilt_gateway(site, safe):
    site.fetch_keys("bob", "ann", "safe")
    succeeded(safe.run("release", delete_disks="safe"))
    succeeded(safe.run("create"))
    failed(site.rebuild_gateway("bob"), "was made with keys that this controller does not have")
    assert not succeeded(safe.run("create")).said.count("its firmware answers")


def test_every_missing_disk_is_named_at_once_and_then_every_missing_volume(site):
    volumes = [{"name": name, "size": "128M", "member": "gone-1"} for name in ("data", "logs")]
    gone = Enclave(site, "gone", "n1", "n2", volumes=volumes)
    succeeded(gone.run("create"))
    succeeded(gone.run("release"))
    names = [name for name in observe.images(site) if name.startswith("disk.")]
    for name in names:
        site.witness.disks.name_for_deletion(name.split(".")[2])
        del observe.images(site)[name]
    roots = gone.run("create").said
    others = gone.run("create", replace={"gone-1": "fresh", "gone-2": "fresh"}).said
    assert [f"{name} is missing" in (others if ".volume-" in name else roots) for name in names] == [True] * 4
    succeeded(gone.run("create", volumes=[], delete_volumes=["data", "logs"]))
