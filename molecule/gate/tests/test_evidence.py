"""The bundles of one enclave's life on light nodes, in an auditor's hands. The watch scenario checks a revocation's."""

import base64
import json
import shutil

import pytest
from harness import auditor, secrets
from harness.measured import ALTERED_LIGHT_FIRMWARE
from harness.tenants import Enclave, recover

from emulator import faults

audited = Enclave("physics", "audited", "light1", "light2", nodes=1)
EVIDENCE = audited.folder / "evidence"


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
    assert "The evidence does not meet your policy: PCR 0 (firmware code)" in report
    assert ALTERED_LIGHT_FIRMWARE in report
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
