"""format-1.tar.xz holds what a lab stored for one sealed enclave with shares. Every release must open it whole.

Its keys opened nothing but that lab, and its allowlist is cut short. tests/volume has encrypted disks.
"""

import json
from types import SimpleNamespace

import pytest
from ansible.inventory.data import InventoryData

from ansible_collections.bolted.metal.plugins.inventory.enclave import InventoryModule
from ansible_collections.bolted.metal.plugins.module_utils import files, pages
from ansible_collections.bolted.metal.plugins.module_utils.airlock import tenant_trust
from ansible_collections.bolted.metal.plugins.module_utils.client.home import site_config
from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import disks
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import declaration, record
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import enclave_folder
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.member import Member
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.evidence import references, report
from ansible_collections.bolted.metal.plugins.module_utils.judge.runtime import Allowlist
from support.samples import lost, rows_before_and_after, unpack
from warden import changes
from warden.model import Enclave, State
from warden.state_store import StateStore


@pytest.fixture(autouse=True)
def sample(tmp_path, monkeypatch):
    unpack("format-1.tar.xz", tmp_path)
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path / "home"))
    return tmp_path


def test_an_enclaves_record_is_saved_again_with_nothing_lost():
    path = enclave_folder("ward") / "enclave.json"
    old = json.loads(path.read_text())
    enclave = record.load("ward")
    path.unlink()
    record.save(enclave)
    assert lost(old, json.loads(path.read_text())) == ["/format"]
    assert disks.stack(enclave.members["ward-1"].volume, 0)["key"] == old["members"]["ward-1"]["volume"]["key"]


@pytest.mark.parametrize("name", ["state.json", "state-after-a-revocation.json"])
def test_a_gateways_state_is_saved_again_with_nothing_lost(sample, name):
    text = (sample / "gateway" / name).read_text()
    state = StateStore(SimpleNamespace(state=sample / "gateway" / name, run=sample)).stored
    assert lost(json.loads(text), json.loads(state.model_dump_json())) == ["/format"]
    assert list(state.in_force().enclaves["ward"].trusted()) == ["ward-1"] * (name == "state.json")


def test_the_record_still_declares_what_its_gateway_has(sample):
    state = State.model_validate_json((sample / "gateway/state.json").read_text())
    enclave, old = record.load("ward"), state.enclaves["ward"]
    declared = Enclave.model_validate(declaration.of_enclave(enclave))
    assert declared.model_copy(update={"revision": old.revision}) == old
    changes.check_keys(state, "ward", declared, enclave.observed.gateway_revisions)


def test_a_tenants_own_records(sample):
    site = site_config(None)
    assert (site.name, site.own_gateway, site.gateway_address) == ("lab", True, "172.30.14.2")
    assert tenant_trust.firmware(site) == files.read_document(sample / "firmware.json")
    assert tenant_trust.image(site, "debian")["sha256"] == record.load("ward").members["ward-1"].boot["sha256"]
    assert sorted(tenant_trust.Consent(site).nodes) == ["light1", "node1"]
    assert len(Allowlist.parse(files.read_document(enclave_folder("ward") / "allowlist.json")).digests) == 20


def test_an_image_in_ceph_makes_a_disk_unless_a_later_release_imported_it(sample):
    stored, spec = json.loads((sample / "ceph/bolted.boot").read_text()), Spec("research", "debian", 1)
    site = SimpleNamespace(warden=SimpleNamespace(images=lambda: {"debian": stored}))
    root = disks.layouts(Member("a", "", "", boot=disks.image(site, spec, spec.group(""))))[0]["root"]
    assert root == {"path": "/", "partition": 1, "start": 2048, "sectors": 0, "filesystem": "ext4"}
    stored["format"] = 99
    with pytest.raises(BoltedError, match=r"image debian has format 99, .* upgrade bolted\.metal"):
        disks.image(site, spec, spec.group(""))


def test_a_status_gives_an_inventory_and_a_page():
    plugin = InventoryModule()
    plugin.inventory = InventoryData()
    plugin._add("ward")
    assert plugin.inventory.get_groups_dict()["trusted"] == ["ward-1"]
    assert "ward-1" in pages.status(files.read_document(enclave_folder("ward") / "status.json"))


def test_evidence_verifies(sample):
    folder = enclave_folder("ward") / "evidence"
    trusted = references.References.read(
        str(sample / "home/own/lab/accepted.json"), str(sample / "firmware.json"), str(folder / "signers.pub")
    )
    found = report.verify(folder, trusted, None)["bundles"]
    assert [(one["kind"], one["problem"]) for one in found] == [("admission", ""), ("revocation", "")]


def test_the_isolation_service_keeps_every_row(sample):
    tables = ("nodes", "vlans", "leases", "log", "ports", "carried")
    before, after = rows_before_and_after(sample / "isolation", tables)
    assert after == before and all(before)
