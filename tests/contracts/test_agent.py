"""What the controller relies on in a node's agent, from its claim to its launch, and in a watched member's."""

import base64
import hmac
import json

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import keys
from ansible_collections.bolted.metal.plugins.module_utils.airlock import hardware
from ansible_collections.bolted.metal.plugins.module_utils.judge import runtime, tpm
from support.node import handoff, sha256, value

from .boots import AGENT_PORT, KERNEL, MEMBER_ADDRESS, MEMBER_PORT, WATCH_PORT, Boot, digest, encode

U, V, PROOF, LAUNCH = "/v2.1/keys/ukey", "/v2.1/keys/vkey", "/v2.1/keys/verify?challenge=prove", "/bolted/v1/launch"
QUOTE, ERASE = "/v2.1/quotes/integrity?nonce=fresh&mask=0x400", "/bolted/v1/erase"


class TestEvidence:
    def test_a_quote_has_the_nonce_the_claim_and_the_transport_key(self, node):
        boot = Boot(node)
        quote = boot.quote(0, 15)
        assert (quote.nonce, list(quote.pcrs)) == (b"fresh", [0, 15, 16])
        assert quote.pcrs[15] == value([handoff(b"claim", boot.claim), handoff(b"memory", b"none")]).hex()
        assert quote.pcrs[16] == value([sha256(boot.transport_key.encode())]).hex()
        assert boot.ask(QUOTE)["pubkey"] == boot.transport_key
        assert "pubkey" not in boot.ask(QUOTE + "&partial=1")
        for query in ("mask=1", "nonce=fresh", f"mask=1&nonce={'n' * 33}"):
            said = boot.refusal(f"/v2.1/quotes/integrity?{query}")
            assert said == "a quote needs a PCR mask and a nonce of 1 to 32 bytes"

    def test_only_a_credential_for_both_registered_keys_is_opened(self, node):
        boot, secret = Boot(node), b"s" * 32
        ek, ak = (base64.b64decode(boot.registration[key]) for key in ("ek_tpm", "aik_tpm"))
        right, wrong = ({"blob": encode(tpm.make_credential(ek, one, secret))} for one in (ak, ak + b"other"))
        assert boot.ask("/bolted/v1/activate", right) == {"secret": encode(secret)}
        assert boot.exchange("/bolted/v1/activate", wrong)[0] == 400

    def test_the_next_boot_has_the_same_tpm_keys_and_firmware_and_nothing_else(self, node):
        first = Boot(node)
        assert first.deliver() == ("staged", "")
        before = first.quote(0, 4, 15)
        node.power_off()
        assert not first.answers()
        second = Boot(node)
        after = second.quote(0, 4, 15)
        assert second.state() == ("waiting", "")
        assert all(second.registration[key] == first.registration[key] for key in ("ek_tpm", "aik_tpm"))
        assert [after.pcrs[pcr] == before.pcrs[pcr] for pcr in (0, 4, 15, 16)] == [True, True, False, False]
        assert after.resets == before.resets + 1

    def test_an_inspection_attests_and_takes_no_payload(self, node):
        boot = Boot(node, "inspect")
        assert boot.ask("/bolted/v1/status") == {"agent_id": boot.agent_id, "state": "waiting", "error": ""}
        assert boot.quote(0).nonce == b"fresh"
        assert boot.ask(V, boot.half(boot.v)) == {}
        assert [boot.exchange(U, boot.payload())[0], boot.exchange(LAUNCH, boot.launch_order())[0]] == [404, 404]

    @pytest.mark.parametrize("mode", ["inspect", "clean"])
    def test_a_boot_that_cannot_launch_takes_one_signed_order_to_erase_what_it_has_listed(self, node, mode):
        boot = Boot(node, mode)
        assert hardware.parse(boot.ask("/bolted/v1/hardware")["hardware"])["disks"] == []
        forged = boot.signed("erase", keys.generate(), disks=[], seconds=0)
        assert boot.refusal(ERASE, forged) == "the order to erase is refused: it is not signed by the claimed key"
        unknown = boot.signed("erase", disks=["sda"], seconds=0)
        assert boot.refusal(ERASE, unknown) == 'its survey has no disk "sda", so none is erased'
        order = boot.signed("erase", disks=[], seconds=0)
        assert (boot.ask(ERASE, order), boot.ask(ERASE)) == ({}, {"disks": {}})
        assert boot.refusal(ERASE, order) == "this boot has had its order to erase"
        assert [boot.exchange(QUOTE)[0], boot.exchange(U, boot.payload())[0]] == [404 if mode == "clean" else 200, 404]

    def test_an_open_boot_gives_no_quote_and_does_not_register(self, node):
        boot = Boot(node, "open")
        assert boot.deliver() == ("staged", "")
        assert boot.exchange(QUOTE) == (404, b"404 page not found\n")
        assert node.keylime("registrar", "GET", boot.agent_id)[0] == 404


class TestPayload:
    @pytest.fixture
    def boot(self, node):
        return Boot(node, "open")

    def test_it_is_opened_and_the_key_is_proved_only_with_both_right_halves(self, boot):
        boot.ask(U, boot.payload())
        boot.ask(V, boot.half(bytes(32)))
        assert boot.state() == ("waiting", "")
        assert boot.refusal(PROOF) == "this needs a challenge, and both halves of the key"
        boot.ask(V, boot.half(boot.v))
        assert boot.state() == ("staged", "")
        boot.address = MEMBER_ADDRESS
        assert boot.ask(PROOF) == {"hmac": hmac.new(boot.key, b"prove", "sha384").hexdigest()}

    def test_a_boot_takes_one_payload_and_any_number_of_the_verifiers_halves(self, boot):
        boot.deliver()
        assert boot.refusal(U, boot.payload()) == "this boot has had its payload"
        assert boot.ask(V, boot.half(bytes(32))) == {}
        assert boot.state() == ("staged", "")

    def test_a_wrong_signature_ends_the_boot(self, boot):
        failed = "failed", "the payload is refused: it is not signed by the claimed key"
        assert boot.deliver(signer=keys.generate()) == failed
        assert boot.refusal(U, boot.payload()) == "this boot has had its payload"
        assert boot.refusal(LAUNCH, boot.launch_order()) == "nothing can be launched in state failed"

    def test_one_for_another_boot_is_refused(self, boot):
        failed = "failed", "the payload is refused: it was made for another boot"
        assert boot.deliver(transport_key=digest(b"another")) == failed

    def test_a_missing_boot_file_ends_the_boot(self, node, boot):
        del node.files[f"files/{digest(KERNEL)}"]
        assert boot.deliver() == ("failed", f"/v1/files/{digest(KERNEL)}: not found")

    def test_an_altered_boot_file_ends_the_boot(self, node, boot):
        node.files[f"files/{digest(KERNEL)}"] = KERNEL.upper()
        assert boot.deliver() == ("failed", f"the gateway's copy of {digest(KERNEL)} has another digest")


class TestLaunch:
    def test_a_wrong_launch_is_refused_and_the_right_one_still_works(self, node):
        boot = Boot(node, "open")
        boot.payload()
        assert boot.refusal(LAUNCH, boot.launch_order()) == "nothing can be launched in state waiting"
        boot.deliver()
        for change, why in (
            ({"signer": keys.generate()}, "it is not signed by the claimed key"),
            ({"transport_key": digest(b"another")}, "it was made for another boot"),
            ({"payload": digest(b"another")}, "it needs a nonce and the digest of this boot's payload"),
        ):
            assert boot.refusal(LAUNCH, boot.launch_order(**change)) == f"the launch is refused: {why}"
        boot.address = MEMBER_ADDRESS
        assert not boot.answers(MEMBER_PORT)
        assert boot.ask(LAUNCH, boot.launch_order()) == {}
        node.wait_until(node.serves_ssh)
        assert [boot.answers(port) for port in (AGENT_PORT, MEMBER_PORT, WATCH_PORT)] == [False, True, False]

    def test_a_watched_member_quotes_the_launch_and_lists_what_has_run(self, node):
        boot = Boot(node)
        before = boot.quote(0, 15)
        boot.launch(watched=True)
        known = boot.ask("/bolted/v1/measurements", port=WATCH_PORT)["list"].splitlines()
        node.run_intruder()
        after = boot.quote(0, 10, 15, port=WATCH_PORT)
        assert runtime.launched(before.pcrs, json.dumps(boot.order).encode()).items() <= after.pcrs.items()
        assert (after.resets, known[0].split()[-1]) == (before.resets, "boot_aggregate")

        def listed(first):
            answer = boot.ask(f"{QUOTE}&ima_ml_entry={first}", port=WATCH_PORT)
            return answer["ima_measurement_list_entry"], answer["ima_measurement_list"].splitlines()

        first, (added,) = listed(len(known))
        assert (first, added.split()[-1]) == (len(known), "/tmp/intruder")
        assert (listed(first + 1), listed(first + 2)) == ((first + 1, []), (0, [*known, added]))
        assert after.pcrs[10] == value(sha256(runtime.template_data(line)) for line in [*known, added]).hex()
