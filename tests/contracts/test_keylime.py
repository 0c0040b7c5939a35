"""What the warden and the controller rely on in Keylime's registrar, and in its verifier with Bolted's module."""

import json

import pytest

from warden.watch.watcher import REPLAY_ONLY

from .boots import AGENT_PORT, WATCH_PORT, Boot, digest, encode

GET_QUOTE, PROVIDE_V, FAILED, TERMINATED, INVALID_QUOTE, TENANT_FAILED = 3, 5, 7, 8, 9, 10
SERIAL = "1234"


class Record:
    """An agent's record in the verifier."""

    def __init__(self, boot, port, pcrs, metadata, **more):
        self.node, self.id = boot.node, boot.agent_id
        policy = {"mask": hex(sum(1 << pcr for pcr in pcrs)), **{str(pcr): values for pcr, values in pcrs.items()}}
        self.body = {
            "cloudagent_ip": boot.address, "cloudagent_port": port, "supported_version": "2.1", "v": None,
            "ak_tpm": boot.registration["aik_tpm"], "mtls_cert": "disabled",
            "tpm_policy": json.dumps(policy), "metadata": json.dumps(metadata),
            "accept_tpm_hash_algs": ["sha256"], "accept_tpm_encryption_algs": ["ecc"],
            "accept_tpm_signing_algs": ["ecdsa"], "runtime_policy": "", "mb_policy": None, "mb_policy_name": "",
            "ima_sign_verification_keys": "", "revocation_key": "",
        } | more  # fmt: skip

    def call(self, method, action="", body=None):
        return self.node.keylime("verifier", method, self.id + action, body)[0]

    def add(self, **changes):
        return self.call("POST", body=self.body | changes)

    def __getitem__(self, key):
        status, results = self.node.keylime("verifier", "GET", self.id)
        assert status == 200
        return results[key]

    def await_quotes(self, count):
        """Wait for so many more good quotes."""
        goal = self["attestation_count"] + count
        self.node.wait_until(lambda: self["attestation_count"] >= goal)

    def await_failure(self):
        self.node.wait_until(lambda: self["last_event_id"])
        return self["operational_state"], self["last_event_id"]


@pytest.fixture
def boot(node):
    return Boot(node)


def at_the_gate(boot, pcr0=None):
    return Record(boot, AGENT_PORT, {0: [pcr0 or boot.quote(0).pcrs[0]]}, {"run": "this"}, v=encode(boot.v))


@pytest.fixture
def watched(node, boot):
    """The record of a member that is watched and has been heard. All that it has run so far is allowed."""
    boot.launch(watched=True)
    _boot_aggregate, *lines = boot.ask("/bolted/v1/measurements", port=WATCH_PORT)["list"].splitlines()
    digests = [digest(b""), *(line.split()[3].removeprefix("sha256:") for line in lines)]
    allowlist = json.dumps({"digests": digests, "files": {}})
    node.spool.allowlist(digest(allowlist.encode())).write_text(allowlist)
    quote = boot.quote(0, 15, port=WATCH_PORT)
    pcrs = {pcr: quote.pcrs[pcr] for pcr in (0, 15)}
    order = {"serial": SERIAL, "allowlist": digest(allowlist.encode()), "enforce": True, "interval": 0.5, "also": []}
    metadata = {"watch": order | {"pcrs": pcrs, "resets": quote.resets}}
    policy = {pcr: [one] for pcr, one in pcrs.items()} | {10: []}
    record = Record(boot, WATCH_PORT, policy, metadata, runtime_policy=encode(json.dumps(REPLAY_ONLY).encode()))
    assert record.add() == 200
    record.await_quotes(2)
    return record


def test_the_registrar_keeps_an_agent_until_it_is_deleted(node, boot):
    node.power_off()
    assert node.keylime("registrar", "GET", "") == (200, {"uuids": [boot.agent_id]})
    statuses = [node.keylime("registrar", method, boot.agent_id)[0] for method in ("GET", "DELETE", "GET", "DELETE")]
    assert statuses == [200, 200, 404, 404]
    assert node.keylime("registrar", "GET", "") == (200, {"uuids": []})


class TestGate:
    def test_the_verifier_sends_its_half_after_a_good_quote(self, node, boot):
        record = at_the_gate(boot)
        boot.ask("/v2.1/keys/ukey", boot.payload())
        assert (record.add(), record.add(metadata="{}")) == (200, 409)
        node.wait_until(lambda: boot.state() == ("staged", ""))
        assert record["operational_state"] in (GET_QUOTE, PROVIDE_V)
        assert (record["last_event_id"], json.loads(record["meta_data"])) == (None, {"run": "this"})
        assert record["attestation_count"] >= 1
        assert node.keylime("verifier", "GET", "") == (200, {"uuids": [[boot.agent_id]]})

    def test_a_wrong_pcr_fails_the_agent_and_keeps_the_half_back(self, boot):
        record = at_the_gate(boot, digest(b"other firmware"))
        boot.ask("/v2.1/keys/ukey", boot.payload())
        record.add()
        assert record.await_failure() == (INVALID_QUOTE, "pcr_validation.invalid_pcr_0")
        assert (record["attestation_count"], boot.state()) == (0, ("waiting", ""))
        assert (record.call("DELETE"), record.call("GET")) == (200, 404)

    def test_an_agent_that_does_not_answer_fails_as_not_reachable(self, boot):
        record = at_the_gate(boot)
        record.add(cloudagent_port=WATCH_PORT)
        assert record.await_failure() == (FAILED, "internal.verifier.not_reachable")

    def test_an_unknown_agent_is_not_found(self, boot):
        record = at_the_gate(boot)
        assert [record.call("GET"), record.call("DELETE"), record.call("PUT", "/stop")] == [404, 404, 400]


class TestWatch:
    def test_an_unlisted_program_leaves_a_verdict_and_a_failed_record_that_a_restart_keeps(self, node, watched):
        assert node.spool.last(SERIAL, "heard")
        node.run_intruder()
        failure = INVALID_QUOTE, "qoute_validation.bolted_revoked"  # as Keylime spells it
        assert watched.await_failure() == failure
        verdict, count = node.spool.verdict(watched.id), watched["attestation_count"]
        assert (verdict["trust"], [one["file"] for one in verdict["findings"]]) == ("revoked", ["/tmp/intruder"])
        node.restart_verifier()
        node.sleep(2)
        assert (watched.await_failure(), watched["attestation_count"]) == (failure, count)

    def test_a_restart_takes_the_watch_up_again(self, node, watched):
        node.restart_verifier()
        watched.await_quotes(2)
        node.run_intruder()
        assert watched.await_failure()[0] == INVALID_QUOTE

    def test_a_path_that_is_not_text_passes_and_the_list_goes_on_after_it(self, node, watched):
        node.run_allowed("/tmp/caf\udce9")
        watched.await_quotes(3)
        node.run_intruder()
        assert watched.await_failure()[0] == INVALID_QUOTE
        assert [one["file"] for one in node.spool.verdict(watched.id)["findings"]] == ["/tmp/intruder"]

    def test_a_new_record_reads_a_long_list_in_pages(self, node, boot, watched):
        watched.call("PUT", "/stop")
        watched.call("DELETE")
        node.run_allowed("/tmp/" + "long" * 900, 1500)
        node.wait_until(lambda: not boot.ask("/bolted/v1/measurements?first=1490", port=WATCH_PORT)["more"])
        assert boot.ask("/bolted/v1/measurements", port=WATCH_PORT)["more"]
        assert watched.add() == 200
        watched.await_quotes(2)
        assert 0 < node.spool.last(SERIAL, "paging") < node.spool.last(SERIAL, "heard")
        node.run_intruder()
        assert watched.await_failure()[0] == INVALID_QUOTE
        assert [one["file"] for one in node.spool.verdict(watched.id)["findings"]] == ["/tmp/intruder"]

    def test_silence_is_no_failure(self, node, watched):
        node.power_off()
        node.sleep(1)
        count = watched["attestation_count"]
        node.sleep(8)  # for more tries than Keylime alone would make
        assert (watched["operational_state"], watched["last_event_id"]) == (GET_QUOTE, None)
        assert watched["attestation_count"] == count

    def test_a_deletion_is_done_by_the_next_quote(self, node, watched):
        assert watched.call("DELETE") in (200, 202)
        node.wait_until(lambda: watched.call("GET") == 404)

    def test_a_deletion_that_a_restart_overtakes_is_done_only_after_a_stop(self, node, watched):
        node.hang()
        assert (watched.call("DELETE"), watched["operational_state"]) == (202, TERMINATED)
        node.restart_verifier()
        node.sleep(2)
        assert (watched["operational_state"], watched.call("DELETE"), watched.add()) == (TERMINATED, 202, 409)
        assert (watched.call("PUT", "/stop"), watched["operational_state"]) == (200, TENANT_FAILED)
        assert (watched.call("DELETE"), watched.call("GET")) == (200, 404)

    def test_with_no_room_to_store_it_a_verdict_is_lost_and_the_watch_stops_until_a_restart(self, node, watched):
        with node.full_disk():
            node.run_intruder()
            node.sleep(3)
        count = watched["attestation_count"]
        node.sleep(3)
        assert (watched["operational_state"], watched["last_event_id"]) == (GET_QUOTE, None)
        assert (watched["attestation_count"], node.spool.verdict(watched.id)) == (count, {})
        node.restart_verifier()
        assert watched.await_failure()[0] == INVALID_QUOTE

    def test_with_no_room_nothing_changes_even_where_the_answer_says_so(self, node, watched):
        node.hang()
        with node.full_disk():
            added = node.keylime("verifier", "POST", "another", watched.body)[0]
            assert (added, watched.call("PUT", "/stop"), watched.call("DELETE")) == (400, 500, 202)
            assert node.keylime("verifier", "GET", "") == (200, {"uuids": [[watched.id]]})
        assert watched["operational_state"] == GET_QUOTE
