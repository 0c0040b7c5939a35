"""enclave_volumes."""

import pytest

from lifecycle import faults, observe
from lifecycle.tenants import Enclave, failed, succeeded


def data(member="work-1", size="128M"):
    return [{"name": "data", "size": size, "member": member, "path": "/data"}]


@pytest.fixture(params=[False, True], ids=["plain", "encrypted"])
def work(site, request):
    made = Enclave(site, "work", "n1", "n2", encrypt_disk=request.param, watch=request.param, volumes=data())
    succeeded(made.run("create"))
    return made


def stored(site):
    return [name.rpartition(".")[2] for name in observe.images(site) if ".volume-" in name]


def test_a_volume_is_added_and_grown_with_no_reboot_and_has_a_key_if_the_root_has(site, work):
    system, more = work.system(1), [{"name": "raw", "size": "128M", "member": "work-1"}]
    succeeded(work.run("create", volumes=data(size="192M") + more))
    assert work.system(1) is system and [one["size"] * 512 >> 20 for one in system.wanted_volumes] == [192, 128]
    found = {one.record.key for one in (system.disk, *system.volumes.values())}
    assert len(found - {""}) == (3 if work.variables["enclave_encrypt_disk"] else 0)
    assert not succeeded(work.run("create", volumes=data(size="192M") + more)).changed
    failed(work.run("create", volumes=data() + more), "volume data is 192M, and cannot shrink")


def test_a_volume_moves_with_its_data_but_not_while_it_is_in_use(site, work):
    first, second = work.system(1), work.system(2)
    disk = first.volumes["data"]
    first.busy.add("/data")
    failed(work.run("create", volumes=data("work-2")), "volume data stays with work-1")
    assert not second.volumes and first.write()
    first.busy.clear()
    succeeded(work.run("create", volumes=data("work-2")))
    assert second.volumes["data"].record.number > disk.record.number and not first.volumes
    assert not first.can_reach_disk(disk)


def test_a_member_gives_up_a_volume_that_was_in_use_and_takes_another(site, work):
    system, both = work.system(1), [*data(None), {"name": "logs", "size": "128M", "member": "work-1", "path": "/logs"}]
    system.busy.add("/data")
    failed(work.run("create", volumes=both), "volume data stays with work-1")
    system.busy.clear()
    assert "work-1: has /logs mounted" in succeeded(work.run("create", volumes=both)).said
    assert work.system(1) is system and list(system.volumes) == ["logs"]


def test_a_volume_stays_with_a_member_that_does_not_answer_until_that_is_off(site, work):
    site.break_ssh("n1")
    failed(work.run("create", volumes=data("work-2")), "volume data stays with work-1")
    assert not work.system(2).volumes
    succeeded(work.run("create", volumes=data("work-2"), parked=["work-1"]))
    assert work.system(2).volumes


def test_a_volume_is_in_its_members_snapshots(site, work):
    succeeded(work.run("snapshot", snapshot="monday", members="work-1"))
    taken = work.system(1).volumes["data"].record.number
    for _ in range(10):
        site.wait(1)
    succeeded(work.run("snapshot", snapshot="monday", members="work-1", snapshot_action="restore"))
    assert work.system(1).volumes["data"].record.number <= taken + 1


def test_a_volume_is_deleted_only_by_name(site, work):
    failed(work.run("create", delete_volumes=["data"]), "take it out of enclave_volumes first")
    failed(work.run("create", volumes=None), "enclave_volumes is left out")
    assert "volume data is not in enclave_volumes, and is kept" in succeeded(work.run("create", volumes=[])).said
    assert stored(site) == ["volume-data"] and not work.system(1).volumes
    succeeded(work.run("create", volumes=[], delete_volumes=["data"]))
    assert stored(site) == []


def test_a_volume_that_is_gone_from_ceph_is_not_made_anew(site, work):
    succeeded(work.run("release"))
    (name,) = (name for name in observe.images(site) if ".volume-" in name)
    site.witness.disks.name_for_deletion(name.split(".")[2])
    del observe.images(site)[name]
    for size in ("128M", "192M"):
        failed(work.run("create", volumes=data(size=size)), f"{name} is missing from Ceph")
    assert stored(site) == []
    succeeded(work.run("create", volumes=[], delete_volumes=["data"]))


def test_a_move_that_is_killed_anywhere_leaves_one_writer_and_is_finished(site):
    work = Enclave(site, "work", "n1", "n2", encrypt_disk=True, volumes=data())
    succeeded(work.run("create"))
    for kill in faults.kills_in(site, lambda: work.run("create", volumes=data("work-2"))):
        succeeded(work.run("create"))
        assert (len(work.system(1).volumes), len(work.system(2).volumes)) == (1, 0)
        work.run("create", kill, volumes=data("work-2"))


def test_a_new_volume_with_the_name_of_a_deleted_one_is_not_taken_for_a_rollback(site, work):
    succeeded(work.run("reboot", members="work-1"))
    succeeded(work.run("create", volumes=[], delete_volumes="data"))
    succeeded(work.run("create"))
    succeeded(work.run("reboot", members="work-1"))
    assert work.system(1).volumes["data"].record.number


def test_a_volume_that_returns_to_a_revoked_member_keeps_what_another_wrote_meanwhile(site):
    work = Enclave(site, "work", "n1", "n2", "n3", nodes=2, encrypt_disk=True, watch=True, volumes=data())
    succeeded(work.run("create"))
    known = work.system(1).volumes["data"].record.key
    site.intrude("n1")
    site.wait(30)
    failed(work.run("create", volumes=data("work-2")), "work-1 was revoked")
    assert work.system(2).volumes["data"].record.key != known
    for _ in range(5):
        site.wait(1)
    written = work.system(2).volumes["data"].record.number
    failed(work.run("create"), "work-1 was revoked")
    succeeded(work.run("create", replace={"work-1": "fresh"}))
    assert work.system(1).volumes["data"].record.number >= written


def test_a_revoked_member_is_replaced_though_its_volume_is_gone_from_ceph(site):
    work = Enclave(site, "work", "n1", "n2", nodes=1, encrypt_disk=True, watch=True, volumes=data())
    succeeded(work.run("create"))
    site.intrude("n1")
    site.wait(30)
    (name,) = (name for name in observe.images(site) if ".volume-" in name)
    site.witness.disks.name_for_deletion(name.split(".")[2])
    del observe.images(site)[name]
    failed(work.run("create", replace={"work-1": "fresh"}, volumes=[]), f"{name} is missing from Ceph")
    succeeded(work.run("create", replace={"work-1": "fresh"}, volumes=[], delete_volumes=["data"]))
    assert work.system(1).write() and stored(site) == []
