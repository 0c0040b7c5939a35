"""An enclave that Ann and Bob share through Ceph, and what a provider can do to its record there."""

import gzip
import json
import shutil
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.enclave.team import admin_key
from ansible_collections.bolted.metal.plugins.module_utils.enclave.team.roster import Roster
from lifecycle import observe
from lifecycle.tenants import Enclave, failed, succeeded
from simulation import layout
from simulation.controller import public_keys
from simulation.simulation import Fault

TEAM = public_keys("ann", "bob")


@pytest.fixture
def ann(site):
    made = Enclave(site, "crew", "n1", "n2", "n3", nodes=1, encrypt_disk=True, watch=True, admins=TEAM)
    succeeded(made.run("create", secrets={"token": "a marker"}))
    return made


@pytest.fixture
def bob(site):
    """He gives no more than the name and the admins."""
    made = Enclave(site, "crew", person="bob")
    made.variables = {"enclave_name": "crew", "enclave_admins": TEAM}
    return made


def objects(site):
    return site.site.ceph.pools[layout.pool("physics")].objects


def in_ceph(site):
    return repr({name: vars(one) for name, one in objects(site).items()})


def test_a_colleague_runs_every_playbook_from_an_empty_home(site, ann, bob):
    succeeded(bob.run("status"))
    succeeded(bob.run("create", nodes=2))
    assert ann.system(2).held["secrets"] == ann.system(1).held["secrets"] != {}
    succeeded(ann.run("reboot"))
    succeeded(bob.run("snapshot", snapshot="monday"))
    succeeded(bob.run("renew"))
    succeeded(ann.run("release"))
    succeeded(bob.run("create"))
    assert observe.exports(site) == ["crew-1", "crew-2"]
    succeeded(bob.run("release", delete_disks="crew"))
    assert observe.images(site) == {} and "crew" not in in_ceph(site)
    assert "a colleague has deleted it" in ann.run("status").said


def test_ceph_and_the_gateway_have_no_secret_of_the_record(site, ann):
    seen = in_ceph(site) + "".join(map(Path.read_text, site.site.folder.glob("*/state.json")))
    assert "age-encryption.org" in seen and ann.record["members"]["crew-1"]["address"] in seen
    record = ann.record
    for secret in (record["secrets"]["token"], record["members"]["crew-1"]["volume"]["key"], "a marker"):
        assert secret not in seen


@pytest.mark.parametrize("order", range(3))
def test_two_runs_at_once_take_turns(site, ann, bob, order):
    grow, reboot = bob.variables | {"enclave_nodes": 3}, ann.variables
    runs = site.together(("bob", "enclave_create", grow), ("ann", "enclave_reboot", reboot), order=order)
    assert ["waiting for a run by" in succeeded(run).said for run in runs].count(True) == 1
    succeeded(ann.run("status"))
    assert len(ann.placed) == 3


def test_a_dead_runs_turn_expires_and_a_colleague_finishes_its_work(site, ann, bob):
    assert ann.run("create", Fault("kill controller", "hear agent launch"), nodes=2).struck
    shutil.rmtree(ann.folder)
    assert "waiting for a run by" in succeeded(bob.run("create")).said
    assert len(bob.placed) == 2
    assert observe.exports(site) == ["crew-1", "crew-2"]


def test_a_run_that_dies_as_it_gives_its_turn_back_does_not_keep_the_next_one_waiting(site, ann):
    assert ann.run("create", Fault("kill controller", "ask warden turn_end")).struck
    assert "waiting for a run by" not in succeeded(ann.run("create")).said


def test_a_lost_laptop_loses_nothing_and_its_admin_knows_the_record_again_by_name_alone(site, ann):
    system = ann.system(1)
    for folder in ("enclaves", "teams"):
        shutil.rmtree(site.site.people["ann"].home / folder)
    assert not succeeded(site.run("ann", "enclave_create", enclave_name="crew")).changed
    assert ann.system(1) is system


def test_a_first_record_is_believed_only_on_the_word_of_a_known_key(site, ann, bob):
    failed(site.run("bob", "enclave_status", enclave_name="crew"), "cannot tell its record from one that the provider")
    failed(bob.run("status", admins=public_keys("bob", "cat")), "cannot tell its record")
    assert bob.record is None
    succeeded(bob.run("status"))


def test_an_older_record_is_refused_by_whoever_has_seen_a_newer_and_can_be_put_right(site, ann, bob):
    old = deepcopy(objects(site))
    succeeded(bob.run("create", nodes=2))
    objects(site).update({name: one for name, one in old.items() if name.startswith("bolted.record")})
    failed(bob.run("create"), "is older than one that this controller has seen")
    failed(bob.run("status"), "is older than one")
    failed(ann.run("create"), "is stale")
    failed(ann.run("create", republish="crew"), "is stale")
    succeeded(bob.run("create", republish="crew"))
    succeeded(ann.run("status"))
    assert len(ann.placed) == 2


def key_of(site, person):
    with patch.object(admin_key, "path", lambda: site.site.people[person].home / "id_ed25519"):
        return admin_key.AdminKey()


def forge(site, forgery):
    """Even a provider that knew the record's text, as a removed admin does, has no admin's key."""
    stored, stranger = objects(site)["bolted.records"].omap, key_of(site, "provider")
    (name,) = (name for name in stored if name.startswith("record/"))
    signed = json.loads(gzip.decompress(key_of(site, "ann").decrypt(stored[name])))
    text = json.loads(signed["text"])
    text["number"] += 1
    text["record"]["secrets"]["evil"] = ""
    roster = Roster(**text["roster"]) if forgery == "more admins" else Roster()
    if "admins" in forgery:
        roster.update(text["enclave"], [*TEAM, stranger.public], stranger)
        text["roster"] = asdict(roster)
    signed["text"] = json.dumps(text)
    if forgery != "text":
        signed |= {"signer": stranger.public, "signature": stranger.sign("record", signed["text"])}
    stored[name] = admin_key.encrypt(gzip.compress(json.dumps(signed).encode()), TEAM) + b"!" * (forgery == "bytes")


@pytest.mark.parametrize("forgery", ["signer", "admins", "more admins", "text", "bytes"])
def test_a_record_that_no_admin_has_signed_is_refused(site, ann, forgery):
    forge(site, forgery)
    why = {"admins": "has other admins than its own have chosen", "bytes": "does not open with your key"}
    failed(ann.run("create"), why.get(forgery, "is not signed by one of its admins"))
    assert "evil" not in json.dumps(ann.record)
    succeeded(ann.run("create", republish="crew"))


def test_an_enclave_stays_in_its_folder_until_its_first_create_with_admins(site, bob):
    ann = Enclave(site, "crew", "n1", encrypt_disk=True)
    succeeded(ann.run("create"))
    system = ann.system(1)
    assert "age-encryption.org" not in in_ceph(site)
    assert not bob.run("status").ok
    failed(ann.run("create", admins=public_keys("bob")), "enclave_admins lacks your own key")
    succeeded(ann.run("create", admins=TEAM))
    succeeded(bob.run("status"))
    assert not succeeded(ann.run("create")).changed and ann.system(1) is system


def test_removing_an_admin_changes_the_keys_that_can_be_changed_and_lists_the_rest(site, ann, bob):
    succeeded(bob.run("status"))
    system, old = ann.system(1), ann.system(1).held["authorized_keys"]
    said = succeeded(ann.run("create", admins=public_keys("ann"))).said
    assert not {*old} & {*system.held["authorized_keys"]}
    assert all(f"they still have the {what}" in said for what in ("secrets token", "disk keys of crew-1", "host keys"))
    failed(bob.run("release"), "does not open with your key")
    succeeded(ann.run("reboot", admins=None))
    assert ann.system(1).member["host_key"] != system.member["host_key"]


def test_a_team_releases_and_deletes_though_its_quota_is_full(site, ann, bob):
    site.fail("quota physics")
    succeeded(bob.run("release", delete_disks="crew"))
    assert observe.images(site) == {}


def test_abandoning_an_enclave_that_does_not_exist_gives_the_turn_back(site, bob):
    succeeded(bob.run("release", abandon="crew"))
    assert objects(site) == {}


@pytest.mark.parametrize("what", ["kill warden", "gateway physics", "ceph"])
@pytest.mark.parametrize("nth", [1, 2, 3])
def test_a_turn_on_no_enclave_is_gone_after_the_next_run_wherever_a_fault_struck(site, bob, what, nth):
    assert not bob.run("snapshot", Fault(what, "ceph", nth)).ok
    for part in sorted(site.failed):
        site.mend(part)
    site.wait(30)
    failed(site.run("bob", "enclave_snapshot", enclave_name="crew"), "there is no enclave crew")
    assert objects(site) == {}


def test_a_turn_that_could_not_be_given_back_does_not_keep_the_next_run_waiting(site, ann):
    assert ann.run("create", Fault("ceph", "ask warden turn_end")).struck
    site.mend("ceph")
    assert "waiting for a run by" not in succeeded(ann.run("create")).said


@pytest.mark.parametrize("call", ["turn_take", "record_delete", "turn_end", "memo_delete"])
def test_a_lost_teams_record_goes_with_its_last_disk_though_that_run_is_interrupted(site, call):
    crew = Enclave(site, "crew", "n1", admins=public_keys("ann"))
    succeeded(crew.run("create"))
    succeeded(crew.run("release"))
    shutil.rmtree(crew.folder)
    succeeded(site.run("bob", "enclave_release", enclave_name="crew", enclave_abandon="crew"))
    (disk,) = observe.images(site)
    site.witness.disks.name_for_deletion(disk[-8:])
    assert site.run(
        "bob", "disk_delete", Fault("kill controller", f"ask warden {call}"), disk_delete_names=[disk]
    ).struck
    assert not succeeded(site.run("bob", "disk_delete", disk_delete_names=[disk[:-1]])).changed
    assert succeeded(site.run("bob", "disk_delete", disk_delete_names=[disk])).changed
    assert objects(site) == {}
