"""The record's stored names are a format."""

import dataclasses
import json
import tarfile

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock.site_link import Loan
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Visit
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import record, stored_form
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.data_volume import DataVolume
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave, enclave_folder
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.member import EarlierDisk, Member, Rescue
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.run import Run
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.share import Share
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.volume import LAST_STAMP, Volume
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support import CHECKOUT

SAMPLE_REVISION = "98352b63cf9bbe59d16e52e1b20864513db78c5a09334442e18a964ee4363c2c"
ADDED_IN_FORMAT_2 = {
    "containers", "images_given", "guests", "guest_secrets", "lines", "host",
    "generation", "turn", "deleting", "revoked_serials", "restoring", "boots", "stamps", "checksummed", "clean_node",
    "earlier_keys", "early", "earlier_login_keys", "released", "volumes", "users", "admins", "rescue",
    "host_key_is_known", "open_volumes", "warm", "moved",
}  # fmt: skip


@pytest.fixture(autouse=True)
def path(tmp_path, monkeypatch):
    with tarfile.open(CHECKOUT / "tests/promises/format-1.tar.xz") as archive:
        archive.extractall(tmp_path)
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path / "home"))
    return enclave_folder("ward") / "enclave.json"


def make_busy(stored):
    """Give the sample all that it lacks: a visit, a loan, an earlier disk, a revocation and a run under way."""
    stored["visits"]["east.n"] = {
        "node": "east.n", "mode": "attested", "member": "ward-1", "group": "g", "stage": 6, "agent_id": "id",
        "mac": "mac", "vlan": 7, "address": "address", "deadline": 1.5, "ek": "ek", "ak": "ak", "transport_key": "pem",
        "pcrs": {"0": "00"}, "resets": 2, "memory_encryption": "tme", "files": ["f"], "payload": "p",
        "times": {"wanted": 1.0}, "u": "0a", "v": "0b",
    }  # fmt: skip
    stored["loans"]["east"] = {"near": {"key": "near"}, "far": {"key": "far"}, "terms": {"vlan": 9}}
    stored["members"]["ward-1"] |= {
        "set_aside": [{"disk": "old", "volume": {"size": 1, "key": "k", "formatted": True}, "snapshots": {"s": {}}}],
        "retired": {"serial": 1}, "cut_off": "cut", "revoked": {"id": "cut"}, "has_held": ["token"],
        "handouts": "handed", "mounts": "mounted", "reason": "why",
    }  # fmt: skip
    stored["run"] |= {"dead": ["d"], "left": ["l"], "down": {"east": "off"}, "deleting": ["s"], "telling": ["cut"]}
    return stored | {"untold": [{"id": "cut"}], "stranded": {"n2": "ward-1"}}


def rewrite(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text())), indent=1) + "\n")


def without(stored, added):
    if isinstance(stored, dict):
        return {key: without(one, added) for key, one in stored.items() if key not in added}
    return [without(one, added) for one in stored] if isinstance(stored, list) else stored


@pytest.mark.parametrize("change", [dict, make_busy])
def test_a_record_of_format_1_is_saved_again_with_only_additions_and_then_stays_as_it_is(path, change):
    rewrite(path, change)
    before, enclave = json.loads(path.read_bytes()), record.load("ward")
    record.save(enclave)
    after = json.loads(path.read_bytes())
    assert (before.pop("format"), after.pop("format"), after.pop("made")) == (1, 2, 0)
    assert (after.pop("boots"), after.pop("run")["deleting"]) == (before.pop("boots"), before.pop("run")["deleting"])
    assert without(after, ADDED_IN_FORMAT_2) == before
    assert not record.save(record.load("ward"))
    assert stored_form.revision(record.load("ward")) == stored_form.revision(enclave)


def test_a_volume_of_format_1_may_have_any_stamp_and_its_snapshots_have_none():
    member = record.load("ward").members["ward-1"]
    assert member.volume.stamps == [[0, LAST_STAMP]]
    member.snapshots["monday"] = {"kernel": member.boot["kernel"]["sha256"], "size": member.size}
    member.begin_restore("monday")
    member.end_restore()
    assert (member.volume.stamps, member.volume.formatted) == ([[0, 0]], True)


def test_a_stored_value_reaches_the_field_with_its_meaning(path):
    rewrite(path, make_busy)
    enclave = record.load("ward")
    member, run, loan = enclave.members["ward-1"], enclave.run, enclave.loans["east"]
    seen = member.observed
    assert (seen.secrets_digest, seen.mounts_digest, seen.secrets_held) == ("handed", "mounted", ["token"])
    assert (seen.last_cut_off, seen.revocation, seen.reason) == ("cut", {"id": "cut"}, "why")
    assert seen.expected_boot.keys() == {"ak", "pcrs", "resets", "also"}
    assert member.retired_serials == {"serial": 1}
    assert member.earlier_disks == [EarlierDisk("old", Volume(1, "k", formatted=True), {"s": {}})]
    assert (run.tried_nodes, run.dead_nodes, run.vacated_nodes) == (["node1"], ["d"], ["l"])
    assert (run.sites_down, run.deleting_shares, run.reporting) == ({"east": "off"}, ["s"], ["cut"])
    assert run.visits["east.n"].member == "ward-1"
    assert (loan.home_keys, loan.lender_keys) == ({"key": "near"}, {"key": "far"})
    assert enclave.observed.unreported_revocations == [{"id": "cut"}]
    assert enclave.observed.gateway_revisions == [SAMPLE_REVISION]


def test_an_enclave_that_the_first_releases_timer_kept_up_is_still_wanted():
    assert record.is_wanted("ward")


def field_paths(kind):
    for field in dataclasses.fields(kind):
        if field.name == "observed":
            yield from (f"observed.{name}" for name in field_paths(field.type))
        else:
            yield field.name


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        (Enclave, {*stored_form.ENCLAVE.values(), "publish"} - {"run.visits"}),
        (Run, {*stored_form.RUN.values(), "visits"}),
        (Spec, stored_form.SPEC.values()),
        (Member, stored_form.MEMBER.values()),
        (Volume, stored_form.VOLUME.values()),
        (EarlierDisk, stored_form.EARLIER_DISK.values()),
        (Rescue, stored_form.RESCUE.values()),
        (DataVolume, stored_form.DATA_VOLUME.values()),
        (Share, stored_form.SHARE.values()),
        (Visit, stored_form.VISIT.values()),
        (Loan, stored_form.LOAN.values()),
    ],
)
def test_every_field_has_a_stored_name(kind, paths):
    assert sorted(field_paths(kind)) == sorted(paths)


@pytest.mark.parametrize("name", ['"stranded"', '"handouts"', '"formatted"', '"attempts"', '"watch_mode"'])
def test_a_name_that_this_release_does_not_know_is_never_dropped(path, name):
    path.write_text(path.read_text().replace(name, '"unknown"'))
    with pytest.raises(BoltedError, match="is damaged"):
        record.load("ward")


def test_a_runs_progress_changes_the_record_but_only_its_visits_change_the_revision():
    enclave = record.load("ward")
    before, revision = stored_form.comparable(enclave), stored_form.revision(enclave)
    assert stored_form.comparable(record.load("ward")) == before
    enclave.run.problems.append("a problem")
    assert stored_form.comparable(enclave) != before
    assert stored_form.revision(enclave) == revision
    enclave.run.visits["n"] = Visit("n", "attested")
    assert stored_form.revision(enclave) != revision


def test_a_new_run_takes_over_the_visits_and_nothing_else():
    enclave = record.load("ward")
    visits = enclave.run.visits
    enclave.begin_run(Run())
    assert enclave.run.visits is visits
    assert enclave.run.tried_nodes == []
