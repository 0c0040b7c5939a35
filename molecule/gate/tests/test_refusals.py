"""Trust rules 3, 4 and 7: what the gate turns away, and what becomes of it."""

import json
from contextlib import ExitStack

import pytest
from harness import observe
from harness.tenants import at_the_gate, impatient, play, recover

from ansible_collections.bolted.metal.plugins.module_utils.client import keylime, site
from emulator import faults
from emulator.paths import FIRMWARE

LIGHT = ("light1", "light2", "light3", "light4")
OUTCOMES = {
    "tpm": ("rejected", "failed attestation: its TPM is not the one that was enrolled"),
    "unrestricted": ("rejected", "failed attestation: the attestation key is not restricted"),
    "replay": ("rejected", "failed attestation: the quote is not over this run's nonce"),
    "relabel": ("rejected", "failed attestation: the quote signs PCRs [5, 6, 8, 10, 11, 12, 13, 14, 23]"),
    "cmdline": ("rejected", "failed attestation: PCR 9 shows that LinuxBoot ran with another command line"),
    "mute": ("free", "never answered: its agent does not take connections"),
    "hang": ("free", "never answered: its agent hung"),
    "dead": ("free", "never answered: no word from its firmware 15 s after power-on"),
}


@pytest.mark.parametrize("kinds", [list(OUTCOMES)[:4], list(OUTCOMES)[4:]], ids="-".join)
def test_a_faulty_node_is_refused_and_sent_no_key(enclave, kinds):
    doomed, fault_of = enclave("physics", "doomed", *LIGHT), dict(zip(LIGHT, kinds, strict=True))
    for node, kind in fault_of.items():
        faults.inject(node, kind)
    with ExitStack() as stack, impatient("physics", 15):
        wires = [stack.enter_context(observe.captured(node)) for node in LIGHT]
        result = doomed.run("create")
        assert doomed.placed == {}
        sent = b"".join(wire() for wire in wires)
    result.failed("doomed has 0 members of the 4 asked for")
    assert b"/bolted/v1/activate" in sent and b"/keys/" not in sent

    refused, states = {one["node"]: one for one in doomed.status["refused"]}, observe.states()
    for node, kind in fault_of.items():
        state, reason = OUTCOMES[kind]
        assert refused[node]["reason"].startswith(reason), kind
        assert refused[node]["state"] == states[node] == state, kind
    assert observe.disks("physics") == []
    observe.assert_only(doomed)


def test_keylime_alone_would_say_pass_for_an_agent_that_never_answers(enclave):
    waiting = enclave("physics", "waiting", "light1")
    with at_the_gate(waiting), site.connect(None, print) as lab:
        visit = waiting.record["visits"]["light1"]

        def ask(method, body=None):
            return lab.warden.keylime(server="verifier", method=method, agent_id=visit["agent_id"], body=body)

        honest = ask("GET")[1]
        run = json.loads(honest["meta_data"])["run"]
        assert keylime.passed(honest, run) and not keylime.passed(honest, "an earlier run")

        faults.inject("light1", "power-cut")
        ask("DELETE")
        observe.eventually(lambda: ask("GET")[0] == 404)
        pcrs = {int(pcr): value for pcr, value in visit["pcrs"].items() if pcr != "16"}
        with pytest.MonkeyPatch.context() as patch, pytest.raises(keylime.NoAnswer):
            patch.setattr(keylime, "VERDICT_SECONDS", 1)
            lab.keylime.verify(visit["agent_id"], visit["address"], visit["ak"], pcrs, bytes(32))
        assert ask("GET")[1]["attestation_status"] == "PASS"


def test_a_refused_node_is_replaced_and_recovered_only_once_it_is_mended(enclave):
    single = enclave("physics", "single", "light1", "light2", nodes=1)
    faults.inject("light1", "firmware")
    single.run("create").succeeded()
    assert single.placed == {"single-1": ("light2", "trusted")}
    (refused,) = single.status["refused"]
    assert refused.pop("reason").startswith(
        "failed attestation: PCR 0 (firmware code) differs from the node's baseline"
    )
    assert refused == {"site": "lab", "node": "light1", "state": "rejected"}

    play("physics", "node_recover").failed("needs the provider's bundle")
    play("provider", "node_recover").failed("light1 failed attestation: PCR 0")
    assert observe.states()["light1"] == "rejected"
    recover("light1")
    assert observe.states()["light1"] == "free"


def test_past_the_cap_a_refused_node_is_handed_back(enclave):
    capped = enclave("physics", "capped", "light1", "light2")
    for node in ("light1", "light2"):
        faults.inject(node, "firmware")
    with observe.site_setting(lambda site: site["projects"]["physics"].update(max_rejections=1)):
        capped.run("create").failed("at its cap of 1 rejected nodes")
    assert sorted(observe.states()[node] for node in ("light1", "light2")) == ["free", "rejected"]


def test_a_node_that_fits_only_the_providers_baseline_is_handed_back(enclave):
    old = observe.service("provider").get("nodes/light1/enrolment").json()
    policy = {
        "baselines": [{pcr: value for pcr, value in old["baselines"][0].items() if pcr != "1"}],
        "linuxboot": json.loads((FIRMWARE / "firmware.json").read_text())["linuxboot"],
    }
    strict = enclave("physics", "strict", "light1", policy=policy)
    try:
        faults.inject("light1", "firmware")  # here it stands for the vendor's new release
        play("provider", "node_enrol", node_enrol_nodes="light1").succeeded()
        assert observe.service("physics").get("nodes").json()["light1"]["baselines"] == old["baselines"]
        assert "new PCR 0" in play("provider", "baseline_publish", baseline_publish_keep_old=True).succeeded().output
        strict.run("create").failed("your policy is wrong: the node fits the provider's baseline")
        assert observe.states()["light1"] == "free"

        faults.inject("light1", "none")
        strict.run("create").succeeded()
        strict.run("create", policy=None).failed("cannot do without one")
    finally:
        observe.service("provider").put("nodes/light1/enrolment", json=old).raise_for_status()
