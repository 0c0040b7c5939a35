"""What the controller stores, how it locks it, and what it signs."""

import json
import os
import subprocess
import time
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ansible_collections.bolted.metal.plugins.module_utils.airlock import messages
from ansible_collections.bolted.metal.plugins.module_utils.airlock.airlocks import Airlocks
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Visit
from ansible_collections.bolted.metal.plugins.module_utils.client import keylime
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import lock, record
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.run import Run
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.judge.reader import BadEvidence
from support import CHECKOUT
from support.node import policy


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path / "home"))


@pytest.fixture
def stored():
    enclave = Enclave(
        Spec("research", "debian", 2, subnet="10.1.0.0/24"), run=Run(visits={"n": Visit("n", "attested")})
    )
    enclave.add_members()
    record.save(enclave)
    return enclave


def test_an_enclave_is_stored_whole_for_its_owner_alone(stored):
    assert record.load("research") == stored
    assert [path.stat().st_mode & 0o777 for path in (stored.folder, stored.folder / "enclave.json")] == [0o700, 0o600]
    first, second = stored.members.values()
    assert (first.address, second.address) == ("10.1.0.2", "10.1.0.3")
    assert first.host_key != second.host_key


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"format": 2', '"format": 3'), "has format 3, and this release reads 2"),
        (lambda text: text.replace('"format": 2', '"format": null'), "does not say its format"),
        (lambda text: text[:-200], "cannot be parsed at line"),
        (lambda text: text.replace('"members"', '"others"'), "is damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_never_taken_for_none(stored, damage, message):
    path = stored.folder / "enclave.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(BoltedError, match=message) as error:
        record.find("research")
    assert "PRIVATE" not in str(error.value)


def test_the_lock_lasts_until_release_or_until_its_playbook_is_killed(monkeypatch):
    monkeypatch.setattr(lock, "WAIT_SECONDS", 1)
    with subprocess.Popen(["sleep", "60"]) as playbook:
        lock.acquire("research", playbook.pid)
        with pytest.raises(BoltedError, match=rf"another run \(process {playbook.pid}\)"):
            lock.acquire("research", os.getpid())
        playbook.kill()
    monkeypatch.setattr(lock, "WAIT_SECONDS", 30)
    for _ in range(2):
        with lock.held("research", os.getpid()):
            assert lock.held_by("research", os.getpid())


PASS = {"meta_data": '{"run": "now"}', "operational_state": 3, "attestation_count": 1, "last_event_id": None}


@pytest.mark.parametrize(
    "change", [{"attestation_count": 0}, {"operational_state": 4}, {"meta_data": '{"run": "old"}'}]
)
def test_keylimes_pass_is_not_believed_without_a_quote_in_this_run(change):
    assert keylime.passed(PASS, "now")
    assert not keylime.passed(PASS | {"attestation_status": "PASS"} | change, "now")


def test_keylimes_refusal_and_its_silence_differ():
    with pytest.raises(BadEvidence, match="invalid_pcr_0"):
        keylime.passed(PASS | {"last_event_id": "pcr_validation.invalid_pcr_0"}, "now")
    with pytest.raises(keylime.NoAnswer):
        keylime.passed(PASS | {"operational_state": 7, "last_event_id": "internal.verifier.not_reachable"}, "now")


def test_the_vectors_that_the_agents_tests_share(monkeypatch):
    vectors = json.loads((CHECKOUT / "firmware/agent/testdata/vectors.json").read_text())
    form = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    key = Ed25519PrivateKey.from_private_bytes(bytes(32)).private_bytes(*form).decode()
    visit = Visit("node", "open", agent_id="node-1", transport_key="pem")
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)

    claim = Airlocks(None, "research", key, {}).claim(visit)
    assert claim.decode() == vectors["claim"]
    assert replace(policy(), claim=claim).handoff() == vectors["handoff"]
    assert messages.signed(key, "launch", visit, payload="digest", nonce="nonce") == vectors["launch"]
