"""The faults that the product still has, each with a short history that shows it.

A random history that meets one of these goes on, and does not fail. `test_known_faults.py` keeps each as an expected
failure, and fails once it is mended: its history then becomes an ordinary test.
"""

from .simulation import Fault

KNOWN = {}  # each kind of breach, with its history


def known(kind):
    def register(history):
        KNOWN[kind] = history
        return history

    return register


# Lost data


@known("a healthy member's power is cut while it shuts down")
def slow_shutdown(site):
    site.create("ann", "a")
    site.slow_down("n1")
    site.run("ann", "enclave_release", enclave_name="a")


@known("a healthy member's power is cut while it waits for its disk")
def sync_that_waits(site):
    site.create("ann", "a")
    site.fail("ceph")
    site.run("ann", "enclave_release", enclave_name="a")


@known("a healthy member's power is cut since SSH refuses the controller's own key file")
def key_that_git_left_readable(site):
    site.create("ann", "a")
    site.loosen_key("ann", "a")
    site.run("ann", "enclave_reboot", enclave_name="a")


@known("a healthy member's power is cut after an earlier run has shut its port")
def reboot_that_reaches_neither_member_nor_bmc(site):
    site.create("ann", "a")
    site.fail("bmc n1")
    site.fail("trunk physics")
    site.run("ann", "enclave_reboot", enclave_name="a")
    site.converge()


@known("a healthy member's power is cut by the watch, for the gateway's own trouble")
def trunk_down_past_the_grace(site):
    site.create("ann", "a", profile="watched")
    site.fail("trunk physics")
    site.wait(60)


def _old_copy_on_a_new_gateway(site):
    site.create("ann", "a", 1, "encrypted")
    site.fetch_keys("bob", "ann", "a")
    site.create("ann", "a", 2, "encrypted")
    site.run("ann", "enclave_release", enclave_name="a", enclave_members=["a-2"])
    site.rebuild_gateway("bob")


@known("a disk that nobody named is deleted, by an old copy of the keys")
@known("a member boots from another disk than its own, by an old copy of the keys")
def old_copy_deletes_a_disk(site):
    _old_copy_on_a_new_gateway(site)
    site.create("bob", "a", 2, "encrypted")


@known("a disk is left behind, after an old copy of the keys was used")
def old_copy_knows_too_few_disks(site):
    _old_copy_on_a_new_gateway(site)
    site.converge()


@known("a run shuts a member down, and only then finds its keys stale")
def two_reboots_at_once(site):
    site.create("ann", "a", 2)
    site.fetch_keys("bob", "ann", "a")
    site.together(
        ("ann", "enclave_reboot", {"enclave_name": "a", "enclave_members": ["a-1"]}),
        ("bob", "enclave_reboot", {"enclave_name": "a", "enclave_members": ["a-2"]}),
    )


@known("a disk is served while its restore is half done")
def interrupted_restore(site):
    site.create("ann", "a")
    site.run("ann", "enclave_snapshot", enclave_name="a", enclave_snapshot="monday")
    site.run("ann", "enclave_release", enclave_name="a")
    restore = {"enclave_snapshot": "monday", "enclave_snapshot_action": "restore"}
    site.run("ann", "enclave_snapshot", Fault("gateway physics", "roll back object", 2), enclave_name="a", **restore)
    site.mend("gateway physics")
    site.create("ann", "a")


@known("a snapshot under a name that exists keeps the old contents, in silence")
def nightly_snapshot(site):
    site.create("ann", "a")
    for _ in range(2):
        site.run("ann", "enclave_snapshot", enclave_name="a", enclave_snapshot="nightly")


# Forgotten or false verdicts


def _revoked(site):
    site.create("ann", "a", profile="watched")
    site.intrude("n1")
    site.wait(20)


@known("a revoked member still has its disk, after the gateway's disk was full")
def verdict_on_a_full_disk(site):
    site.create("ann", "a", profile="watched")
    site.fail("disk physics")
    site.intrude("n1")
    site.wait(20)


@known("a revoked member boots from its disk again, after the gateway's disk was full")
def readmitted_after_a_full_disk(site):
    verdict_on_a_full_disk(site)
    site.power_failure("n1")
    site.mend("disk physics")
    site.create("ann", "a", profile="watched")


@known("a revoked member boots from its disk again, after a delete that did not finish")
def interrupted_delete_forgets(site):
    _revoked(site)
    site.run(
        "ann", "enclave_release", Fault("ceph", "ask warden disk_delete"), enclave_name="a", enclave_delete_disks="a"
    )
    site.mend("ceph")
    site.create("ann", "a", profile="watched")


@known("a revoked member boots from its disk again, after its gateway is rebuilt")
def rebuilt_gateway_forgets(site):
    _revoked(site)
    site.rebuild_gateway("ann")
    site.create("ann", "a", profile="watched")


@known("a revoked member still has its disk, after its gateway is rebuilt")
def rebuilt_gateway_exports_again(site):
    site.create("ann", "a", profile="watched")
    site.fail("service")
    site.intrude("n1")
    site.wait(20)
    site.rebuild_gateway("ann")
    site.converge()


@known("a revoked member boots from its disk again, after an enclave is abandoned")
def abandoning_forgets(site):
    _revoked(site)
    site.run("ann", "enclave_release", enclave_name="a", enclave_abandon="a")
    site.create("ann", "a", profile="watched")


@known("status.json stays trusted for a revoked member when status fails")
def status_with_the_service_down(site):
    _revoked(site)
    site.fail("service")
    site.run("ann", "enclave_status", enclave_name="a")


# Leaks, and runs that do not converge


@known("a create fails: _ could not be started: _ stopped while mounting its root: the disk is")
def snapshot_from_before_the_first_boot(site):
    site.create("ann", "a", 1, "encrypted", Fault("kill controller", "ask agent launch"))
    site.run("ann", "enclave_snapshot", enclave_name="a", enclave_snapshot="monday")
    site.create("ann", "a", 1, "encrypted")
    site.create("ann", "a", 1, "encrypted", enclave_replace={"a-1": "monday"})
    site.converge()


@known("a create fails: enclave _ exists, but its current keys are not in _ Restore that folde")
def backup_with_a_node_that_has_since_left(site):
    site.create("ann", "a", 2)
    site.create("ann", "a", 1, fault=Fault("kill controller", "ask service POST moves isolate"))
    site.back_up_service()
    site.create("ann", "a", 1)
    site.restore_service()
    site.converge()


@known("a create fails: subnet _ overlaps _ which enclave _ uses: choose another enclave_subne")
def rebuilt_gateway_gives_a_subnet_away(site):
    site.create("bob", "a")
    site.rebuild_gateway("ann")
    site.create("ann", "b")
    site.converge()


@known("a create fails, after an old copy of the keys was used")
def old_copy_outlives_a_delete(site):
    site.create("ann", "a")
    site.fetch_keys("bob", "ann", "a")
    site.run("ann", "enclave_release", enclave_name="a", enclave_delete_disks="a")
    site.converge()


@known("a create fails: Ceph: [errno _ RBD image not found (error opening image)")
def missing_disk_cannot_be_replaced(site):
    site.create("ann", "a")
    site.run("ann", "enclave_release", enclave_name="a")
    site.fetch_keys("bob", "ann", "a")
    site.run("ann", "enclave_release", enclave_name="a", enclave_delete_disks="a")
    site.converge()


@known("a node is free with keys in its memory, after the service is restored")
def backup_from_before_a_lease(site):
    site.back_up_service()
    site.create("ann", "a")
    site.run("ann", "enclave_release", enclave_name="a", enclave_abandon="a")
    site.restore_service()
