"""A bundle that was changed fails: by its signature, or by its quote if the controller signed it again."""

import base64
import json
import string
from dataclasses import asdict, replace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import keys
from ansible_collections.bolted.metal.plugins.module_utils.evidence import audit, encoding
from support.node import LINUXBOOT, Node, sha256

KINDS = ("admission", "refusal", "release", "revocation")


def made(controller, kind):
    path = controller.refusal(boot={0: [sha256(b"implant")]}) if kind == "refusal" else getattr(controller, kind)()
    assert controller.check(path).problem == ""
    return path


def places(value, path=()):
    """The path to every value in a document."""
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def put(path, change):
    def edit(document):
        for key in path[:-1]:
            document = document[key]
        document[path[-1]] = change(document[path[-1]])

    return edit


def in_base64(change):
    return lambda text: base64.b64encode(change(base64.b64decode(text))).decode()


def flipped(at):
    return in_base64(lambda data: data[:at] + bytes([data[at] ^ 1]) + data[at:][1:])


def test_any_changed_bit_fails(controller):
    data, references = made(controller, "revocation").read_bytes(), controller.references()
    for at in (*range(0, len(data) - 200, 7), *range(len(data) - 200, len(data))):
        assert audit.check(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], references).problem, at


@pytest.mark.parametrize("kind", KINDS)
def test_the_signature_covers_every_field(controller, kind):
    data, references = made(controller, kind).read_bytes(), controller.references()
    for path in places(json.loads(data)):
        document = json.loads(data)
        put(path, lambda old: "AAAA")(document)
        found = audit.check(json.dumps(document).encode(), references)
        assert (found.bundle, found.proved) == (None, []) and found.problem, path


def test_spacing_is_free_but_nothing_can_be_added(controller):
    data = made(controller, "admission").read_bytes()
    document = json.loads(data)
    assert controller.check(json.dumps(document, sort_keys=True).encode() + b"\r\n  ").problem == ""
    assert "signature does not match" in controller.check(json.dumps(document | {"note": "x"}).encode()).problem
    assert "a key twice" in controller.check(b'{"node": "node9",' + data[1:]).problem
    letters, signature = string.ascii_uppercase + string.ascii_lowercase, document["signature"]
    document["signature"] = signature[:-3] + letters[letters.index(signature[-3]) + 1] + "=="  # a spare bit
    assert "signature does not match" in controller.check(json.dumps(document).encode()).problem


def test_only_the_key_that_claimed_the_node_can_sign(controller):
    other = keys.generate()
    data = controller.signed_again(made(controller, "admission"), lambda document: None, other)
    assert "not signed with a key in evidence_verify_signer" in controller.check(data).problem
    assert "not claimed by the key that signed" in controller.check(data, signer=keys.public_ssh(other)).problem


@pytest.mark.parametrize("kind", ["admission", "release", "revocation"])
def test_a_measured_part_cannot_be_changed_even_by_the_controller(controller, kind):
    path = made(controller, kind)
    for field, change in (
        ("ek", flipped(0)),
        ("ak", flipped(-1)),
        ("ak", lambda old: base64.b64encode(Node().ak()).decode()),
        ("quote", flipped(40)),
        ("nonce", str.upper),
        ("claim", lambda old: old.replace("node1-", "node2-")),
        ("response", flipped(0)),
        ("transport_key", flipped(0)),
        ("eventlog", in_base64(lambda log: log.replace(sha256(b"image"), sha256(b"other")))),
        ("eventlog", in_base64(lambda log: log.replace(sha256(b"firmware 2"), sha256(b"other")))),
        ("eventlog", in_base64(lambda log: log[:-50])),
        ("pcrs", lambda old: old | {"0": "a" * 64}),
        ("passed", lambda old: False),
    ):
        assert controller.check(controller.signed_again(path, put(("attestation", field), change))).problem, field


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ("refusal", {"kind": "admission", "outcome": ""}, "does not meet your keys and policy: PCR 0"),
        ("admission", {"kind": "release"}, "claimed in mode attested, and this kind needs inspect"),
        ("release", {"kind": "admission"}, "claimed in mode inspect, and this kind needs attested"),
        ("admission", {"attestation": None}, "holds no attestation"),
        ("admission", {"kind": "blessing"}, "its kind or its time"),
        ("admission", {"time": 10**30}, "its kind or its time"),
        ("admission", {"node": "node2"}, "has no node node2 of site lab"),
        ("admission", {"site": "east"}, "has no node node1 of site east"),
    ],
)
def test_a_bundle_cannot_pass_for_another(controller, kind, changes, message):
    assert (
        message
        in controller.check(controller.signed_again(made(controller, kind), lambda d: d.update(changes))).problem
    )


def test_an_honest_node_cannot_be_said_to_have_failed_the_gate(controller):
    def slander(document):
        document.update(kind="refusal", outcome="failed attestation")
        document["attestation"]["passed"] = False

    assert (
        "but its evidence meets" in controller.check(controller.signed_again(controller.admission(), slander)).problem
    )


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("findings", lambda old: [f"/bin/ls (sha256 {'a' * 64})"], "does not show that the member ran /bin/ls"),
        ("findings", lambda old: [f"/tmp/later (sha256 {sha256(b'/tmp/later').hex()})"], "ran /tmp/later"),
        ("ima_list", in_base64(lambda old: old.replace(b"/bin/sh", b"/bin/ls")), "ran /tmp/miner"),
        ("ima_before", lambda old: "0" * 64, "ran /tmp/miner"),
        ("ima_before", lambda old: "x", "no starting value"),
        ("quote", flipped(40), "cannot show what the member ran"),
        ("nonce", str.upper, "may be a replay"),
        ("handoff", lambda old: "0" * 64, "PCR 15 changed"),
        ("ak", lambda old: base64.b64encode(Node().ak()).decode(), "another attestation key"),
    ],
)
def test_a_member_cannot_be_said_to_have_run_what_it_did_not(controller, field, change, message):
    data = controller.signed_again(made(controller, "revocation"), put(("watch", field), change))
    assert message in controller.check(data).problem


def test_a_revocation_is_of_the_boot_that_was_admitted(controller):
    assert "of another boot" in controller.check(controller.revocation(resets=1)).problem


def test_the_auditors_keys_and_policy_decide(controller):
    path, node = made(controller, "admission"), controller.published
    for change, message in (
        ({"nodes": {"node1": node | {"ek": "AAAA"}}}, "is not the one that the controller used"),
        ({"nodes": {"node1": node | {"ek": "not base64"}}}, "is not base64"),
        ({"nodes": {"node1": node | {"baselines": [controller.baseline | {"1": "a" * 64}]}}}, "PCR 1 (firmware"),
        ({"nodes": {"node1": node | {"baselines": []}}}, "the policy is incomplete: it has no baseline"),
        ({"linuxboot": asdict(replace(LINUXBOOT, initrd="a" * 64))}, "another initrd"),
    ):
        controller.supply(**change)
        found = controller.check(path)
        assert message in found.problem and found.proved == []


def test_a_refusal_is_not_verified_by_a_key_that_would_refuse_any_node(controller):
    path = made(controller, "refusal")
    controller.supply(nodes={"node1": controller.published | {"ek": "AAAA"}})
    assert "is not the one that the controller used" in controller.check(path).problem


def test_a_signed_bundle_of_any_shape_gets_an_answer(controller):
    path, references = made(controller, "revocation"), controller.references()
    for place in places(json.loads(path.read_bytes())):
        for odd in (None, -1, "", "\ud800\x1b", [[]], {}) if place[0] not in ("signer", "signature") else ():
            found = audit.check(controller.signed_again(path, put(place, lambda old, odd=odd: odd)), references)
            assert found.problem.isprintable() and bool(found.problem) != bool(found.proved), place


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "empty, cut short, padded or not JSON"),
        (lambda data: data[:-3], "empty, cut short, padded or not JSON"),
        (lambda data: data + bytes(512), "empty, cut short, padded or not JSON"),
        (lambda data: data * 2, "empty, cut short, padded or not JSON"),
        (lambda data: b"[" * 40_000, "empty, cut short, padded or not JSON"),
        (lambda data: b"9" * 10**6, "empty, cut short, padded or not JSON"),
        (lambda data: data.ljust(encoding.MAX_SIZE + 1), "larger than 32 MiB"),
        (lambda data: b"[" + b"{}," * 10**6 + b"0]", "more parts than any bundle"),
        (lambda data: b"[]", "does not say its format"),
        (lambda data: data.replace(b'"format": 2', b'"format": 3'), "has format 3, and this release reads up to 2"),
    ],
)
def test_what_is_no_bundle_is_refused_with_the_cause(controller, change, message):
    assert message in controller.check(change(controller.admission().read_bytes())).problem
