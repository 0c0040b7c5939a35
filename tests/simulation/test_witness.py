"""Each rule that the witness checks holds on the real code, and is seen to break once its guard is taken away."""

from dataclasses import replace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock import erasure, gate
from ansible_collections.bolted.metal.plugins.module_utils.airlock.erasure import Erasure
from ansible_collections.bolted.metal.plugins.module_utils.client.federation import Federation
from ansible_collections.bolted.metal.plugins.module_utils.client.warden import Warden
from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import access
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import networks
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.volume import Volume
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import departure, runner
from ansible_collections.bolted.metal.plugins.module_utils.enclave.watch import revocations
from ansible_collections.bolted.metal.plugins.module_utils.judge.policy import BASELINE_PCRS, Baseline
from isolation import nodes
from simulation.simulation import simulation
from warden.model import CutOff
from warden.reconcile import exports
from warden.watch.cutoff import Cutter


def tampered_node(site):
    site.fail("firmware n1")
    site.create("ann", "a")


def two_members(site):
    site.create("ann", "a", 2)


def two_projects(site):
    assert site.create("ann", "a").ok
    site.create("cat", "c")


def reboot(site):
    site.create("ann", "a")
    site.run("ann", "enclave_snapshot", enclave_name="a", enclave_snapshot="monday")
    site.run("ann", "enclave_reboot", enclave_name="a")


def release(site):
    site.create("ann", "a")
    site.converge()


def local_disks(site):
    site.create("ann", "a", 2, enclave_placement=["n5", "n7"])
    site.use_local_disks("n5")
    site.use_local_disks("n7")
    site.run("ann", "enclave_release", enclave_name="a")


def intruder(site):
    site.create("ann", "a", profile="watched")
    site.intrude("n1")
    site.wait(20)
    site.create("ann", "a", profile="watched")


def replaced_from_a_snapshot(site):
    site.create("ann", "a", profile="watched", enclave_encrypt_disk=True)
    site.run("ann", "enclave_snapshot", enclave_name="a", enclave_snapshot="monday")
    site.intrude("n1")
    site.wait(20)
    site.create("ann", "a", profile="watched", enclave_encrypt_disk=True, enclave_replace={"a-1": "monday"})


def power_failure(site):
    site.create("ann", "a")
    site.power_failure("n1")
    site.run("ann", "enclave_status", enclave_name="a")


def believe_any_baseline(patch):
    real = gate.judge

    def judge(evidence, policy):
        quoted = gate.tpm.verify_quote(evidence.quote, gate.tpm.attestation_key(evidence.ak)).pcrs
        return real(evidence, replace(policy, baselines=(Baseline({pcr: quoted[pcr] for pcr in BASELINE_PCRS}),)))

    patch.setattr(gate, "judge", judge)


def share_one_airlock(patch):
    real = nodes.allocate_vlan

    def allocate(db, *arguments):
        used = db.execute("SELECT id FROM vlans WHERE network IS NULL AND NOT retired").fetchone()
        return used["id"] if used else real(db, *arguments)

    patch.setattr(nodes, "allocate_vlan", allocate)


def use_the_first_vlan(patch):
    first = "SELECT min(id) FROM vlans WHERE network IS NOT NULL"
    patch.setattr(nodes.limits, "own_vlan", lambda db, *_: db.execute(first).fetchone()[0])


def export_one_disk_to_all(patch):
    real = exports.order
    patch.setattr(exports, "order", lambda *given: real(*given).replace(b"/disk.a-2", b"/disk.a-1"))


def _at_each_boot(patch, harm):
    real = Warden.disk_ensure

    def ensure(warden, disk, image, size):
        if image is None:
            harm(warden, disk)
        real(warden, disk, None if disk in warden.disks(disk[-8:].ljust(64, "0")) else "debian", size)

    patch.setattr(Warden, "disk_ensure", ensure)


def clone_anew(patch):
    _at_each_boot(patch, Warden.disk_delete)


def roll_back(patch):
    _at_each_boot(patch, lambda warden, disk: warden.snapshot_restore(disk, "monday"))


def drop_snapshots(patch):
    _at_each_boot(patch, lambda warden, disk: warden.snapshot_delete(disk, "monday"))


def skip_the_shutdown(patch):
    patch.setattr(departure, "_order", lambda *_: "")
    patch.setattr(departure.shutdown, "wait", lambda *_: {})


def skip_the_scrub(patch):
    def free(session):
        erasures = dict.fromkeys(departure._vacated(session), Erasure())
        departure._hand_back(session, session.site.service.nodes(), erasures, {})

    patch.setitem(runner.STEPS, "scrub", free)


def erase_nothing(patch):
    patch.setattr(Erasure, "begin", lambda *_: Erasure())


def free_what_is_not_erased(patch):
    patch.setattr(nodes.leftovers, "may_be_free", lambda *_: True)


def exempt_nothing(patch):
    patch.setattr(erasure, "_is_kept", lambda *_: False)


def keep_networks(patch):
    patch.setattr(networks, "close", lambda *_: None)


def cut_nobody_off(patch):
    patch.setattr(Cutter, "cut", lambda *_: None)


def record_no_revocation(patch):
    patch.setattr(revocations, "record_cut_offs", lambda *_: False)
    patch.setattr(CutOff, "bars", lambda *_: False)


def keep_the_key(patch):
    patch.setattr(Volume, "change_key", lambda *_: None)


def ask_nobody(patch):
    patch.setattr(Federation, "powered", lambda *_: {})
    patch.setattr(access, "run", lambda *_: True)


CASES = [
    (tampered_node, believe_any_baseline, "a key is sent before the gate"),
    (two_members, share_one_airlock, "nodes of different enclaves share a VLAN"),
    (two_projects, use_the_first_vlan, "a node shares a VLAN with another project's gateway"),
    (two_members, export_one_disk_to_all, "a disk has two writers"),
    (reboot, clone_anew, "a disk that nobody named is deleted"),
    (reboot, roll_back, "an acknowledged write is lost"),
    (reboot, drop_snapshots, "a snapshot that nobody named is deleted"),
    (reboot, skip_the_shutdown, "a running member's power is cut with no shutdown"),
    (release, skip_the_scrub, "a node is free with keys in its memory"),
    (local_disks, erase_nothing, "a project's data is left on a local disk"),
    (local_disks, free_what_is_not_erased, "a project's data is left on a local disk"),
    (local_disks, exempt_nothing, "a local disk is erased though the provider exempts it"),
    (release, keep_networks, "a VLAN is left behind"),
    (intruder, cut_nobody_off, "a revoked member still has its disk"),
    (intruder, record_no_revocation, "a revoked member boots from its disk again"),
    (replaced_from_a_snapshot, keep_the_key, "a member is replaced, and keeps the disk key that an intruder has"),
    (power_failure, ask_nobody, "status says trusted of a member that is not running"),
]


def breaches(history):
    with simulation() as site:
        history(site)
    return site.breaches


@pytest.mark.parametrize("history", dict.fromkeys(history for history, _, _ in CASES))
def test_the_real_code_breaks_no_rule(history):
    assert breaches(history) == []


@pytest.mark.parametrize(("history", "remove_guard", "kind"), CASES)
def test_a_missing_guard_is_noticed(monkeypatch, history, remove_guard, kind):
    remove_guard(monkeypatch)
    assert kind in {breach.kind for breach in breaches(history)}
