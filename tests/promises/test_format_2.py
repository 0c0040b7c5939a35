"""format-2.tar.xz holds what the simulated site stored for a team's enclave. Every release must open it whole.

The enclave has a volume, a container, a user, a guest, a revoked guest, a parked member and one that is being rescued.
Its keys opened nothing but that site. tests/warden/test_stored_memo.py opens its memo.
"""

import json
import re
import shutil
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import stamps
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import declaration, record, stored_form
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import enclave_folder
from ansible_collections.bolted.metal.plugins.module_utils.enclave.team import shared_record
from ansible_collections.bolted.metal.plugins.module_utils.enclave.watch import allowlist
from ansible_collections.bolted.metal.plugins.module_utils.evidence import references, report
from support.samples import lost, rows_before_and_after, unpack
from warden.model import Enclave
from warden.state_store import StateStore


@pytest.fixture(autouse=True)
def sample(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("BOLTED_ADMIN_KEY", str(tmp_path / "home/id_ed25519"))
    return unpack("format-2.tar.xz", tmp_path)


def gateway_state(sample):
    return StateStore(SimpleNamespace(state=sample / "gateway/state.json", run=sample)).stored


def test_an_enclaves_record_is_read_with_nothing_lost():
    old, enclave = json.loads((enclave_folder("crew") / "enclave.json").read_text()), record.load("crew")
    assert old.pop("format") == 2 and lost(old, json.loads(stored_form.comparable(enclave))) == []
    assert all(old[key] for key in ("volumes", "containers", "lines", "guest_secrets"))
    assert enclave.members["crew-2"].rescue and enclave.members["crew-1-bad"].revoked
    assert stamps.known(enclave.folder)[enclave.volumes["data"].disk] and allowlist.digests_in_force(enclave)


def test_a_gateways_state_is_read_with_nothing_lost_and_is_what_the_record_declares(sample):
    old, state = json.loads((sample / "gateway/state.json").read_text()), gateway_state(sample)
    assert old["format"] == 2 and lost(old, json.loads(state.model_dump_json())) == []
    assert "crew-1-bad" not in state.in_force().enclaves["crew"].trusted()
    declared = Enclave.model_validate(declaration.of_enclave(record.load("crew")))
    assert declared.model_copy(update={"revision": state.enclaves["crew"].revision}) == state.enclaves["crew"]


@pytest.mark.parametrize("has_met_it", [True, False])
def test_a_teams_record_in_ceph_gives_an_admin_the_enclave(sample, has_met_it):
    before, entries = record.load("crew"), json.loads((sample / "ceph/bolted.records.json").read_text())
    shutil.rmtree(before.folder)
    if not has_met_it:
        shutil.rmtree(sample / "home/teams")
    warden = SimpleNamespace(
        records=lambda: {before.ceph_name: 1},
        record_read=lambda key, part: entries[f"{part}/{key}/"],
        describe=lambda: {"enclaves": {}},
    )
    shared_record.fetch(SimpleNamespace(warden=warden, config=SimpleNamespace(own_gateway=False)), "crew", ())
    assert stored_form.revision(record.load("crew")) == stored_form.revision(before)
    assert allowlist.digests_in_force(before)


def test_evidence_verifies(sample):
    folder, published = enclave_folder("crew") / "evidence", str(sample / "baselines.json")
    trusted = references.References.read(published, published, str(folder / "signers.pub"))
    found = report.verify(folder, trusted, None)["bundles"]
    assert [one["problem"] for one in found] == [""] * 8
    assert {one["kind"] for one in found} == {"admission", "revocation", "release"}


def test_the_isolation_service_keeps_every_row(sample):
    script = (sample / "isolation/isolation.sql").read_text()
    before, after = rows_before_and_after(sample / "isolation", re.findall(r"CREATE TABLE (\w+)", script))
    assert "user_version = 2" in script and after == before and any(before)
