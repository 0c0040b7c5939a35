"""enclave_require_memory_encryption, from the tenant's file to the member's kernel."""

import base64
import json
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock import gate
from ansible_collections.bolted.metal.plugins.module_utils.airlock.airlocks import Airlocks
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Stage, Visit
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import placement, spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.changes import check_change
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import admission, payload
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.evidence.outcome import Outcome
from support.node import LINUXBOOT, Node, handoff, honest_boot, policy, sha256

OWN_KERNEL = {"image": None, "launch": {"kernel": "/boot/vmlinuz"}}


def asked(required=True, **more):
    given = {"name": "research", "image": "debian", "nodes": 1, "subnet": "10.20.0.0/24"}
    return spec.parse(given | ({} if required is None else {"require_memory_encryption": required}) | more)


def published(answer):
    baseline = policy().baselines[0].document()
    return SimpleNamespace(
        state="free", ek=base64.b64encode(b"ek").decode(), baselines=[baseline], labels={}, macs=["a"], bonded=False,
        by_name_only=False, waiting="", mine=False, hardware={"memory_encryption": answer} if answer else {},
    )  # fmt: skip


@pytest.fixture
def at_the_gate(monkeypatch, tmp_path):
    """The provider always says that the node has TME."""
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    monkeypatch.setattr(gate.Firmware, "of", lambda site: SimpleNamespace(linuxboot=LINUXBOOT))

    def judge(wanted, answer, boot=()):
        enclave, visit, refusals = Enclave(wanted), Visit("node1", "attested", stage=Stage.ANSWERING), {}
        service = SimpleNamespace(nodes=lambda: {"node1": published("tme")}, logs=lambda node: [])
        airlocks = Airlocks(SimpleNamespace(service=service, say=print), "r", enclave.signing_key, {"node1": visit})
        measured = [handoff(b"claim", airlocks.claim(visit)), handoff(b"memory", answer.encode())]
        monkeypatch.setattr(gate, "collect", lambda *_: Node(honest_boot() | {15: measured} | dict(boot)).evidence())
        admission.judge(SimpleNamespace(airlocks=airlocks, enclave=enclave, consent=None, turn_away=refusals.update))
        return enclave, visit, refusals.get("node1")

    return judge


def test_it_needs_attestation_and_no_profile_turns_it_on():
    with pytest.raises(BoltedError, match="enclave_require_memory_encryption needs attestation"):
        asked(profile="open")
    assert asked(" Yes").require_memory_encryption and not asked(None, profile="sealed").require_memory_encryption


def test_it_cannot_be_taken_away_or_added_while_members_run():
    with pytest.raises(BoltedError, match="was made with enclave_require_memory_encryption, and cannot do without"):
        check_change(Enclave(asked()), asked(False))
    old = Enclave(asked(False))
    old.add_members()
    check_change(old, asked())
    old.members["research-1"].node = "node1"
    with pytest.raises(BoltedError, match="is running without enclave_require_memory_encryption: release it"):
        check_change(old, asked())


@pytest.mark.parametrize(
    ("wanted", "taken"),
    [(asked(False), "abcdef"), (asked(), "def"), (asked(**OWN_KERNEL), "ef")],
)
def test_nodes_are_selected_by_it(wanted, taken):
    nodes = dict(zip("abcdef", map(published, (None, "none", ["tme"], "sme", "tsme", "tme")), strict=True))
    (group,) = wanted.all_groups()
    assert "".join(name for name, why in placement.Pool(wanted, nodes)._obstacles(group).items() if not why) == taken


@pytest.mark.parametrize(("required", "taken"), [(None, "bc"), (False, "abc"), (True, "c")])
def test_a_sealed_enclave_that_does_not_say_takes_linuxboot_in_flash_instead(required, taken):
    nodes, wanted = (
        dict(zip("abc", map(published, ("none", "none", "tme")), strict=True)),
        asked(required, profile="sealed"),
    )
    nodes["b"].hardware["from_flash"] = True
    obstacles = placement.Pool(wanted, nodes)._obstacles(wanted.group(""))
    assert "".join(name for name, why in obstacles.items() if not why) == taken


def test_a_sealed_enclave_with_disks_cannot_waive_it_later():
    old = Enclave(asked(None, profile="sealed"))
    old.add_members()
    check_change(old, asked(False, profile="sealed"))
    old.members["research-1"].note_disk(0)
    with pytest.raises(BoltedError, match="was made for nodes whose memory a reset does not reveal"):
        check_change(old, asked(False, profile="sealed"))


@pytest.mark.parametrize(
    ("wanted", "answer", "why"),
    [(asked(), "none", "it has no memory encryption on"), (asked(**OWN_KERNEL), "sme", "it has only AMD SME")],
)
def test_the_quote_decides_and_an_honest_node_is_handed_back(at_the_gate, wanted, answer, why):
    _, visit, refusal = at_the_gate(wanted, answer)
    assert (refusal.outcome, visit.stage, visit.transport_key) == (Outcome.POLICY, Stage.ANSWERING, "")
    assert refusal.detail.startswith(f"by its own quote, {why}")


def test_bad_evidence_still_fails(at_the_gate):
    assert at_the_gate(asked(), "none", {0: [sha256(b"implant")]})[2].outcome is Outcome.FAILED


@pytest.mark.parametrize(
    ("required", "answer", "sme"),
    [(True, "sme", True), (True, "tsme", False), (True, "tme", False), (False, "sme", False), (False, "none", False)],
)
def test_a_kernel_is_held_to_sme_only_where_nothing_else_encrypts(at_the_gate, monkeypatch, required, answer, sme):
    enclave, visit, refusal = at_the_gate(asked(required, kernel_arguments="mem_encrypt=off"), answer)
    assert (refusal, visit.stage) == (None, Stage.JUDGED)
    enclave.add_members()
    member = enclave.members["research-1"]
    enclave.authority = {"certificate": ""}
    monkeypatch.setattr(payload, "_system", lambda *_: {})
    parts = payload.Parts([{}], "", {}, {"tls_key": ""}, {"certificates": {member.name: ""}, "bulletin": ""})
    body = json.loads(base64.b64decode(json.loads(payload.build(enclave, member, visit, parts))["body"]))
    assert json.loads(base64.b64decode(body["files"]["bolted/member.json"]))["sme"] is sme
    assert body["cmdline"].endswith("mem_encrypt=off" + " mem_encrypt=on memtest=1 init_on_free=1" * sme)
