"""One site, from the last release to this one. Each test goes on from where the one before it ended."""

import json
import subprocess

import pytest
from harness import auditor, cutoff, last_release, observe
from harness.files import PATHS, SHARES
from harness.last_release import OLD, play_old
from harness.ledger import Ledger
from harness.observe import eventually
from harness.tenants import Enclave, play, recover

from emulator import caches, controller, plan
from emulator.paths import IMAGE, RUN

SECRET = "the tenant's own"
BOTH = {"disk_size": "1G", "shares": SHARES}
research = Enclave("physics", "research", "node1", "node2", image="own", **BOTH)
ward = Enclave("clinic", "ward", "node3", "node4", profile="sealed", **BOTH)
left = Enclave("physics", "left", "node2", disk_size="1G")
ENCLAVES = [research, ward]
LEDGERS = [Ledger(one, path) for one in ENCLAVES for path in ("/root/ledger", f"{PATHS[0]}/ledger")]
KEPT = RUN / "before-the-upgrade"  # the provider's backup, what it had published, and the members' boot ids
each_enclave = pytest.mark.parametrize("one", ENCLAVES, ids=lambda one: one.name)


def write_notes(one, day):
    for number in (1, 2):
        one.member(number).check_output(f"echo {one.name}-{number} {day} > /root/note; sync")
    one.member().check_output(f"echo {day} | tee {PATHS[0]}/note {PATHS[1]}/note; sync")


def notes(one, number):
    """What a member reads from its disk and from each share. It must have its secret too."""
    paths = " ".join(["/root/note", *(f"{path}/note" for path in PATHS), "/run/bolted/secrets/token"])
    *found, secret = one.member(number).check_output(f"echo 3 > /proc/sys/vm/drop_caches; cat {paths}").splitlines()
    assert secret == SECRET
    return found


def boot_id(one, number=1):
    return one.member(number).check_output("cat /proc/sys/kernel/random/boot_id")


def assert_members_run_on():
    for ledger in LEDGERS:
        ledger.assert_goes_on(300)
    for one in ENCLAVES:
        assert boot_id(one) == (KEPT / one.name).read_text()
        assert notes(one, 1) == [f"{one.name}-1 tuesday", "tuesday", "tuesday"]


def assert_cut_off():
    assert observe.targets("clinic") == ["ward-1"]
    assert "node4" not in observe.vlans() and not cutoff.is_on("node4")


def stored(project):
    """All that a project's controller and gateway keep of its enclaves."""
    found = {path: path.read_bytes() for path in (controller.home(project) / "enclaves").rglob("*.json")}
    return found, observe.gateway(project).file("/var/lib/bolted-warden/state.json").content


def test_the_last_release_deploys_the_site():
    last_release.deploy()
    assert {observe.states()[node] for node in last_release.NODES} == {"free"}


@each_enclave
def test_the_last_release_fills_an_enclave(one):
    one.run("create", env=OLD, secrets={"token": SECRET}).succeeded()
    write_notes(one, "monday")
    one.run("snapshot", env=OLD, snapshot="monday").succeeded()
    write_notes(one, "tuesday")
    if one is research:
        one.run("release", env=OLD, members="research-2").succeeded()
        one.variables["enclave_parked"] = "research-2"
        assert one.status["parked"] == ["research-2"]
    else:
        cutoff.violate(ward.member(2))
        cutoff.await_disk_and_power(ward, 2, ward.placed["ward-2"][0])
        ward.run("create", env=OLD).failed("ward-2 on node4 is revoked")
    assert one.record["format"] == 1


def test_the_last_release_creates_an_enclave_that_it_will_abandon():
    left.run("create", env=OLD).succeeded()
    assert left.placed == {"left-1": ("node2", "trusted")}


def test_members_run_on_while_the_provider_upgrades():
    KEPT.mkdir(exist_ok=True)
    for one in ENCLAVES:
        (KEPT / one.name).write_text(boot_id(one))
    for ledger in LEDGERS:
        ledger.start()
    play_old("provider", "baseline_publish", baseline_publish_file=str(KEPT / "baselines.json")).succeeded()
    play_old("provider", "site_backup", site_backup_file=str(KEPT / "isolation.db")).succeeded()
    play("provider", "firmware_build", firmware_build_cache=str(caches.BUILD)).succeeded()
    play("provider", "site_deploy").succeeded()
    play("provider", "baseline_publish").succeeded()
    assert_members_run_on()
    assert_cut_off()


def test_a_tenant_on_the_last_release_can_give_up_its_nodes_and_keeps_its_disks():
    left.run("release", env=OLD, abandon="left").failed("upgrade bolted.metal")
    assert observe.states()["node2"] == "rejected" and not cutoff.is_on("node2")
    assert "left-1" in observe.disks("physics")
    recover()
    assert observe.states()["node2"] == "free"


def test_a_tenant_on_the_last_release_is_told_to_upgrade_before_anything_changes():
    before = stored("physics"), observe.states(), observe.disks("physics")
    told = "upgrade bolted.metal"
    for action, more in [
        ("create", {"parked": []}),
        ("status", {}),
        ("reboot", {}),
        ("snapshot", {"snapshot": "monday", "snapshot_action": "delete"}),
        ("release", {"delete_disks": "research"}),
    ]:
        research.run(action, env=OLD, **more).failed(told)
    Enclave("physics", "new", "node2").run("create", env=OLD).failed(told)
    play_old("physics", "image_import", image_import_name="new", image_import_file=str(IMAGE)).failed(told)
    play_old("physics", "image_delete", image_delete_name="own").failed(told)
    research.run("renew", env=OLD).succeeded()
    assert (stored("physics"), observe.states(), observe.disks("physics")) == before


def test_a_tenant_on_the_last_release_works_on_with_a_gateway_of_its_own():
    other = Enclave("clinic", "other", "node2", disk_size="1G")
    other.run("create", env=OLD).succeeded()
    assert other.member().check_output("hostname") == "other-1"
    other.run("release", env=OLD, delete_disks="other").succeeded()
    recover()
    assert observe.states()["node2"] == "free"


def test_a_tenant_that_has_upgraded_all_but_its_gateway_is_told_to_deploy_that():
    ward.run("create").failed("has an earlier release of bolted.metal: run firmware_build and gateway_deploy")
    assert ward.record["format"] == 1


def test_members_run_on_while_the_tenants_upgrade_and_the_revoked_one_stays_revoked():
    research.run("create").succeeded()
    play("clinic", "firmware_build", firmware_build_cache=str(caches.BUILD)).succeeded()
    play("clinic", "gateway_deploy").succeeded()
    ward.run("create").failed("ward-2 on node4 is revoked")
    assert (research.placed, research.status["parked"]) == ({"research-1": ("node1", "trusted")}, ["research-2"])
    assert ward.placed == {"ward-1": ("node3", "trusted"), "ward-2": ("node4", "revoked")}
    cutoff.await_quotes(ward, 1)
    assert_members_run_on()
    assert_cut_off()


def test_an_abandonment_that_the_last_release_began_is_finished_after_the_upgrade():
    assert left.run("release", abandon="left").succeeded().changed
    assert observe.targets("physics") == ["research-1"]
    assert "left-1" in observe.disks("physics")
    left.delete()
    assert "left-1" not in observe.disks("physics")


def test_members_run_on_when_the_last_release_is_deployed_over_an_upgraded_gateway():
    play_old("clinic", "gateway_deploy").failed("The warden did not start")
    state = json.loads(observe.gateway("clinic").file("/var/lib/bolted-warden/state.json").content)
    assert state["format"] == 2 and "ward" in state["enclaves"]
    play("clinic", "gateway_deploy").succeeded()
    cutoff.await_quotes(ward, 1)  # Until then it is stale, as nothing watched it for minutes.
    ward.run("create").failed("ward-2 on node4 is revoked")
    assert ward.placed == {"ward-1": ("node3", "trusted"), "ward-2": ("node4", "revoked")}
    assert_members_run_on()
    assert_cut_off()


@each_enclave
@pytest.mark.parametrize("number", [1, 2])
def test_each_snapshot_of_a_disk_opens(one, number, tmp_path):
    member, disk = f"{one.name}-{number}", tmp_path / "disk.img"
    one.run("snapshot", snapshot="monday", members=member, snapshot_file=str(disk)).succeeded()
    read = ["/sbin/debugfs", "-R", "cat /root/note", f"{disk}?offset={1 << 20}"]
    assert subprocess.run(read, capture_output=True, text=True, check=True).stdout == f"{member} monday\n"
    disk.unlink()


@each_enclave
def test_each_bundle_verifies_against_what_the_provider_had_published(one):
    bundles = [json.loads(path.read_text()) for path in (one.folder / "evidence").glob("*.json")]
    assert len(bundles) >= 3 and {bundle["format"] for bundle in bundles} == {1}
    result, report = auditor.verify(one, one.folder / "evidence", KEPT)
    assert result.code == 0, report
    assert ("revocation" if one is ward else "release") in report.lower()


@each_enclave
def test_each_member_comes_back_and_reboots(one):
    """The revoked one can come back only from a snapshot."""
    one.variables.pop("enclave_parked", None)
    one.run("create", **({"replace": "ward-2:monday"} if one is ward else {})).succeeded()
    before = [boot_id(one, number) for number in (1, 2)]
    count = Ledger(one).acknowledged()
    one.run("reboot").succeeded()
    assert not {*before} & {boot_id(one, number) for number in (1, 2)}
    Ledger(one).assert_holds(count)
    assert notes(one, 1) == [f"{one.name}-1 tuesday", "tuesday", "tuesday"]
    assert notes(one, 2) == [f"{one.name}-2 {'monday' if one is ward else 'tuesday'}", "tuesday", "tuesday"]
    one.run("release").succeeded()


@each_enclave
def test_each_member_moves_and_a_share_goes_back_to_its_snapshot(one):
    one.run("snapshot", snapshot="monday", snapshot_action="restore", snapshot_shares=SHARES[0]["name"]).succeeded()
    others = ["node3", "node4"] if one is research else ["node1", "node2"]
    one.variables["enclave_placement"] = others
    one.run("create").succeeded()
    assert sorted(one.placed.values()) == [(node, "trusted") for node in others]
    assert notes(one, 1) == [f"{one.name}-1 tuesday", "monday", "tuesday"]
    assert notes(one, 2) == [f"{one.name}-2 {'monday' if one is ward else 'tuesday'}", "monday", "tuesday"]
    one.delete()
    assert observe.disks(one.project) == []
    observe.assert_only(project=one.project)


def test_the_site_is_then_as_good_as_a_new_one():
    play("provider", "node_enrol", node_enrol_nodes=list(filter(plan.is_light, plan.nodes()))).succeeded()
    play("provider", "baseline_publish").succeeded()
    eventually(lambda: set(observe.states().values()) == {"free"})
    play("provider", "site_audit").succeeded()
    assert play("provider", "site_deploy").succeeded().changed == 0
