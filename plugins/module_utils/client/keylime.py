"""The project's Keylime servers, reached through the warden."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import BoltedError, printable
from ..judge.reader import BadEvidence
from .agent import KEYLIME, PORT, NoAnswer, encode
from .gateway import RESTART_SECONDS, GatewayDown
from .warden import Warden

GET_QUOTE, PROVIDE_V, FAILED, INVALID_QUOTE = 3, 5, 7, 9
VERDICT_SECONDS = 60


class Keylime:
    def __init__(self, warden: Warden) -> None:
        self._warden = warden

    def _call(self, server: str, method: str, agent_id: str, body: object = None) -> dict[str, Any] | None:
        """Return Keylime's results, or None if there is no such agent. A server that is restarting is waited for."""
        deadline = time.monotonic() + RESTART_SECONDS
        while True:
            try:
                status, results = self._warden.keylime(server, method, agent_id, body)
                break
            except BoltedError as error:
                if isinstance(error, GatewayDown) or time.monotonic() > deadline:
                    raise
                time.sleep(0.5)
        if status == 404:
            return None
        if status not in (200, 202, 409):  # 409: a repeat of a POST whose answer was lost
            raise BoltedError(
                f"Keylime's {server} answered {status}: see 'journalctl -u bolted-{server}' on the gateway"
            )
        return dict(results)

    def registered(self) -> set[str]:
        """The ids of all agents, in one request however many there are."""
        return set((self._call("registrar", "GET", "") or {}).get("uuids", []))

    def registration(self, agent_id: str) -> dict[str, Any] | None:
        return self._call("registrar", "GET", agent_id)

    def verify(
        self,
        agent_id: str,
        address: str,
        ak: str,
        pcrs: Mapping[int, str],
        half: bytes,
        pause: Callable[[float], None] | None = None,
    ) -> None:
        """Have the verifier attest a node and send it `half` of the key. Return only on a pass for that very half."""
        run = hashlib.sha256(half).hexdigest()[:32]
        policy = {"mask": hex(sum(1 << pcr for pcr in pcrs)), **{str(pcr): [value] for pcr, value in pcrs.items()}}
        self._call("verifier", "POST", agent_id, {
            "cloudagent_ip": address, "cloudagent_port": PORT, "supported_version": KEYLIME.removeprefix("/v"),
            "v": encode(half), "ak_tpm": ak, "mtls_cert": "disabled",
            "tpm_policy": json.dumps(policy), "metadata": json.dumps({"run": run}),
            "accept_tpm_hash_algs": ["sha256"], "accept_tpm_encryption_algs": ["ecc"],
            "accept_tpm_signing_algs": ["ecdsa"],
            "runtime_policy": "", "mb_policy": None, "mb_policy_name": "",
            "ima_sign_verification_keys": "", "revocation_key": "",
        })  # fmt: skip
        deadline = time.monotonic() + VERDICT_SECONDS
        while not passed(self._call("verifier", "GET", agent_id) or {}, run):
            if time.monotonic() > deadline:
                raise NoAnswer(f"Keylime's verifier got no quote from it in {VERDICT_SECONDS} s")
            (pause or time.sleep)(0.1)


def passed(record: Mapping[str, Any], run: str) -> bool:
    """Read a verifier's record. Its attestation_status is ignored: that says PASS for an agent that never answered."""
    if not record or json.loads(record["meta_data"]).get("run") != run:
        return False
    state, event = record["operational_state"], record["last_event_id"]
    if state == FAILED and "not_reachable" in str(event):
        raise NoAnswer("Keylime's verifier cannot reach its agent")
    if event or state in (FAILED, INVALID_QUOTE):
        raise BadEvidence(f"Keylime refused it: {printable(event)}")
    return state in (GET_QUOTE, PROVIDE_V) and record["attestation_count"] >= 1
