"""What each kind of bundle proves, and what it only states."""

import base64
import json
from dataclasses import asdict, replace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.airlock.erasure import Erasure
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Refusal, Visit
from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import evidence_bundles
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.evidence import audit, parts
from ansible_collections.bolted.metal.plugins.module_utils.evidence.outcome import Outcome
from ansible_collections.bolted.metal.plugins.module_utils.evidence.tenant_policy import TenantPolicy
from ansible_collections.bolted.metal.plugins.module_utils.judge import eventlog
from support.node import LINUXBOOT, honest_boot, sha256

IMPLANT = {0: [sha256(b"implant")]}
SHARED = dict.fromkeys("0237", "a" * 64)


def verified(found):
    assert found.problem == ""
    return " ".join(found.proved), " ".join(found.stated)


def test_an_admission(controller):
    proved, stated = verified(controller.check(controller.admission()))
    assert "match one of your baselines" in proved and "had launched nothing" in proved
    assert audit.ACTIVATION in stated and audit.FRESHNESS in stated and "Keylime passed the node" in stated


def test_a_release(controller):
    proved, stated = verified(controller.check(controller.release()))
    assert "mode that launches nothing" in proved and "the local disk SSD S1 of 1024G was erased by zeros" in stated
    assert list(controller.folder.glob(".gate/*")) == []


@pytest.mark.parametrize("kind", ["refusal", "release"])
def test_altered_firmware_is_proved_and_explained_again(controller, kind):
    found = controller.check(getattr(controller, kind)(boot=IMPLANT))
    proved, _ = verified(found)
    assert "in PCR 0, event 1, " in found.bundle.reason and found.bundle.reason in proved
    assert "match one of your baselines" not in proved and "zeroes memory" not in proved


@pytest.mark.parametrize(
    "fault", [{"ek": b"another"}, {"activated": b"guess"}, {"quote": "r" * 10**6}, {"nonce": b"another"}]
)
def test_a_refusal_that_anyone_could_have_made_up_proves_nothing_of_the_node(controller, fault):
    found = controller.check(controller.refusal(**fault))
    assert "anyone could have made it" in verified(found)[1] and len(found.proved) == 1


@pytest.mark.parametrize("log", [b"", b"\1" * (eventlog.MAX_SIZE + 1000)], ids=["empty", "oversized"])
def test_a_node_with_a_bad_log_still_leaves_a_bundle_that_can_be_read(controller, log):
    found = controller.check(controller.refusal(eventlog=log))
    assert found.bundle.reason.startswith("the event log is ") and found.bundle.reason in verified(found)[0]


def test_a_silent_node_is_not_given_the_evidence_of_an_earlier_boot(controller):
    controller.admission()
    controller.enclave.run.visits["node1"] = Visit("node1", "attested")
    evidence_bundles.refused(controller.site, controller.enclave, {"node1": Refusal(Outcome.SILENT, "no word")})
    found = controller.check(controller.only("refusal"))
    assert "gave no evidence" in verified(found)[1] and found.bundle.attestation is None


def test_a_refusal_after_the_gate_is_only_stated(controller):
    controller.attest()
    evidence_bundles.refused(
        controller.site, controller.enclave, {"node1": Refusal(Outcome.FAILED, "Keylime refused it")}
    )
    assert "The whole of the reason" in verified(controller.check(controller.only("refusal")))[1]


@pytest.mark.parametrize(
    ("baseline", "linuxboot", "said"),
    [
        ({"2": "a" * 64}, LINUXBOOT, "PCR 2 (option ROMs and drivers) differs from your baseline"),
        ({}, replace(LINUXBOOT, cmdline="mine"), "another LinuxBoot image ran"),
    ],
)
def test_a_refusal_by_the_tenants_own_policy(controller, tmp_path, baseline, linuxboot, said):
    mine = {"baselines": [{pcr: controller.baseline[pcr] for pcr in SHARED} | baseline], "linuxboot": asdict(linuxboot)}
    path = controller.refusal(tenant_policy=TenantPolicy.parse(mine))
    found = controller.check(path)
    assert found.bundle.outcome == "your policy is wrong" and said in found.bundle.reason
    assert "meets your policy" in verified(found)[1]
    files.write_document(tmp_path / "policy.json", mine)
    assert "does not meet your policy" in verified(controller.check(path, policy=tmp_path / "policy.json"))[0]


def test_a_refusal_needs_no_logs_from_the_provider(controller):
    def down(node):
        raise BoltedError("the service is down")

    controller.site.service.logs = down
    assert "the baseline's events are not on record" in controller.attest(boot=IMPLANT)["node1"].detail


def test_an_open_enclaves_admission_shows_no_policy_met(controller):
    evidence_bundles.admitted(controller.site, controller.enclave, Visit("node1", "open", "research-1"))
    assert "holds no attestation" in controller.check(controller.only("admission")).problem


def test_a_revocation_proves_what_ran(controller):
    proved, stated = verified(controller.check(controller.revocation()))
    assert f"Its kernel measured /tmp/miner (sha256 {sha256(b'/tmp/miner').hex()})" in proved
    assert "allowlist" in stated and "allowlist" not in proved


def test_a_revocation_for_a_bad_quote_is_only_stated(controller):
    proved, stated = verified(controller.check(controller.revocation(boot={9: []})))
    assert "PCR 9 changed after the launch" in stated and "later quote" not in proved


def test_a_list_that_is_too_long_is_left_out(controller, monkeypatch):
    monkeypatch.setattr(parts, "MAX_IMA_LIST", 100)
    proved, stated = verified(controller.check(controller.revocation()))
    assert "no measurement that shows it" in stated and "miner" not in proved


def test_a_revocation_is_written_once_inside_the_folder_whatever_the_gateway_calls_it(controller):
    cut = controller.condemn() | {"node": "/../../x"}
    path = evidence_bundles.revoked(controller.site, controller.enclave, "../../y", cut)
    del controller.answers["evidence"]
    assert evidence_bundles.revoked(controller.site, controller.enclave, "../../y", cut) == path
    assert path.resolve().parent == controller.folder


def test_a_revocation_with_no_verdict_on_the_gateway(controller):
    cut, controller.answers["evidence"] = controller.condemn(), {}
    path = evidence_bundles.revoked(controller.site, controller.enclave, "1", cut)
    assert "kept no evidence" in verified(controller.check(path))[1]


def test_no_secret_is_in_any_file(controller):
    enclave, visits = controller.enclave, []
    for make in (controller.admission, controller.release, controller.revocation):
        make()
        visits.append(controller.visit)
    secrets = [controller.secret, *(bytes.fromhex(half) for one in visits for half in (one.u, one.v))]
    secrets += [key.splitlines()[4].encode() for key in (enclave.signing_key, enclave.login_key)]
    paths = [path for path in controller.folder.rglob("*") if path.is_file()]
    assert len(paths) == 5
    for path in paths:
        for secret in secrets:
            assert not any(
                form in path.read_bytes() for form in (secret, secret.hex().encode(), base64.b64encode(secret))
            )


def test_a_later_enclave_of_the_same_name_adds_its_key(controller):
    old = controller.admission()
    evidence_bundles.released(
        controller.site, type(controller.enclave)(controller.enclave.spec), Visit("node1", "open"), None, Erasure()
    )
    signers = controller.folder / "signers.pub"
    assert len(signers.read_text().splitlines()) == 2
    assert controller.check(old, signer=signers).problem == ""
    assert json.loads(old.read_bytes())["format"] == 2


def test_an_auditor_needs_a_baseline_that_names_the_boards_own_application(controller):
    own = sha256(b"the board's own")
    controller.baseline["applications"] = [own.hex()]
    controller.supply()
    assert controller.attest(boot={4: [own, *honest_boot()[4]]}) == {}
    evidence_bundles.admitted(controller.site, controller.enclave, controller.visit)
    assert own.hex() in verified(controller.check(controller.only("admission")))[0]
    del controller.baseline["applications"]
    controller.supply()
    assert own.hex() in controller.check(controller.only("admission")).problem
