"""The bundles of one enclave's life on light nodes, in an auditor's hands. The watch scenario checks a revocation's."""

import base64
import json
import shutil

import pytest
from harness import auditor, observe, secrets
from harness.tenants import Enclave, play, recover

from emulator import faults

audited = Enclave("physics", "audited", "light1", "light2", nodes=1)
EVIDENCE = audited.folder / "evidence"
CHANGE = (
    'event 1, text "light node firmware", logged as firmware version changed to text '
    '"light node firmware with an implant"'
)


@pytest.fixture(scope="module")
def its_secrets():
    """light1 is refused, and light2 is admitted and released. The enclave is then deleted."""
    shutil.rmtree(EVIDENCE, ignore_errors=True)
    faults.inject("light1", "firmware")
    try:
        audited.run("create").succeeded()
        return secrets.of_enclave(audited.record)
    finally:
        audited.delete()
        recover("light1")


def test_each_step_leaves_a_bundle_that_verifies_offline(its_secrets, tmp_path):
    bundles = [json.loads(path.read_text()) for path in EVIDENCE.glob("*.json")]
    assert sorted((one["kind"], one["node"]) for one in bundles) == [
        ("admission", "light2"), ("refusal", "light1"), ("release", "light2"),
    ]  # fmt: skip
    result, report = auditor.verify(audited, EVIDENCE, tmp_path)
    assert "3 of 3 bundles verified" in result.succeeded().text
    assert "The evidence does not meet your policy: PCR 0 (firmware code)" in report and CHANGE in report
    assert report.count("Proved:") == report.count("Rests on the controller's word:") == 3


def test_no_bundle_holds_a_secret(its_secrets):
    places = {path.name: path.read_text() for path in EVIDENCE.rglob("*") if path.is_file()}
    assert len(places) == 4 and secrets.leaks(its_secrets | secrets.of_site(), places) == []


def test_a_changed_bundle_fails(its_secrets, tmp_path):
    (path,) = EVIDENCE.glob("*-admission-*.json")
    bundle = json.loads(path.read_text())
    log = base64.b64decode(bundle["attestation"]["eventlog"])
    bundle["attestation"]["eventlog"] = base64.b64encode(log.replace(b"light node", b"other node")).decode()
    (tmp_path / "changed.json").write_text(json.dumps(bundle))
    result, report = auditor.verify(audited, tmp_path / "changed.json", tmp_path)
    result.failed("changed after it was signed")
    assert "NOT VERIFIED" in report and "Proved" not in report


def test_a_new_baseline_is_explained_before_anyone_accepts_it(enclave):
    provider = observe.service("provider")
    old = provider.get("nodes/light1/enrolment").json()
    play("clinic", "node_accept", node_accept_nodes="light1").succeeded()
    try:
        faults.inject("light1", "firmware")  # here it stands for the vendor's new release
        assert "name it in node_enrol_nodes" in play("provider", "node_enrol").succeeded().text
        assert "No new baseline" in play("provider", "baseline_publish", baseline_publish_preview=True).succeeded().text
        assert "No node" not in play("provider", "node_enrol", node_enrol_nodes="light1").succeeded().text
        shown = play("provider", "baseline_publish", baseline_publish_preview=True).succeeded()
        assert CHANGE in shown.text and "No new baseline" not in shown.text
        assert provider.get("nodes/light1/enrolment").json()["baselines"] == old["baselines"]

        play("provider", "baseline_publish").succeeded()
        shown = play("clinic", "node_accept", node_accept_nodes="light1", node_accept_preview=True).succeeded()
        assert CHANGE in shown.text and shown.changed == 0
    finally:
        provider.put("nodes/light1/enrolment", json=old).raise_for_status()
