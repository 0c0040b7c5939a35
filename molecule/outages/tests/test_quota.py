"""A project's storage quota, reached under a writer."""

import json
import time
from contextlib import contextmanager

from harness import observe, provider
from harness.observe import eventually, host
from harness.tenants import Enclave

MIB = 1 << 20


def stored():
    pools = json.loads(host("ceph1").check_output("ceph df --format json"))["pools"]
    return next(pool["stats"]["stored"] for pool in pools if pool["name"] == "bolted-genomics")


def is_full():
    return "full_quota" in host("ceph1").check_output("ceph osd pool ls detail | grep bolted-genomics")


@contextmanager
def quota(size):
    host("ceph1").check_output(f"ceph osd pool set-quota bolted-genomics max_bytes {size}")
    try:
        eventually(is_full, 120)
        yield
    finally:
        host("ceph1").check_output("ceph osd pool set-quota bolted-genomics max_bytes 0")


def test_the_space_of_deleted_files_comes_back(other):
    def used():
        disk = other.record["members"]["other-1"]["disk"]
        return json.loads(host("ceph1").check_output(f"rbd du --format json bolted-genomics/{disk}"))["images"][0]

    other.member().check_output("dd if=/dev/urandom of=/root/large bs=1M count=64 conv=fsync")
    before = used()["used_size"]
    other.member().check_output("rm /root/large; sync")
    eventually(lambda: used()["used_size"] <= before - 48 * MIB, 60)


def test_a_writer_waits_at_the_quota_until_the_tenant_deletes_another_enclave(other, ledgers):
    hog = Enclave("genomics", "hog", "light1", profile="open")
    try:
        hog.run("create").succeeded()
        before, disk = stored(), hog.record["members"]["hog-1"]["disk"]
        provider.in_pool("genomics", f"rbd.Image(pool, {disk!r}).write(b'x' * {128 * MIB}, 1 << 32)")
        eventually(lambda: stored() > before + 96 * MIB, 60)
        with quota(before + 64 * MIB):
            time.sleep(60)
            assert sorted(observe.targets("genomics")) == ["hog-1", "other-1"]
            hog.delete()
            eventually(lambda: not is_full(), 120)
            ledgers["other"].assert_goes_on()
    finally:
        hog.delete()


def test_an_enclave_that_is_stuck_at_the_quota_can_be_deleted_and_the_others_stay_served(other, ledgers):
    bystander = Enclave("genomics", "bystander", "light1", profile="open")
    try:
        bystander.run("create").succeeded()
        with quota(MIB):
            time.sleep(10)
            other.delete()
            assert observe.disks("genomics") == observe.targets("genomics") == ["bystander-1"]
            assert observe.reaches(bystander.member(), observe.neighbour(bystander.address(1)), 3260)
    finally:
        bystander.delete()
