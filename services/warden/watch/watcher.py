"""Has the verifier watch each launched member, and finds those that it has condemned."""

import base64
import hashlib
import json
import time
from dataclasses import dataclass
from typing import Any

from ..keylime import Keylime
from ..model import Member, State, Watch
from .spool import ANSWER_SECONDS, Spool

AGENT_PORT = 9004
IMA_PCR = 10
INVALID_QUOTE = 9
SLACK_SECONDS = 10
# Keylime replays the list against the quote. Which entries are allowed is the judge's to say.
REPLAY_ONLY = {
    "meta": {"version": 1, "generator": 0}, "release": 0, "digests": {}, "excludes": [".*"], "keyrings": {},
    "ima": {"ignored_keyrings": [], "log_hash_alg": "sha1", "dm_policy": None}, "ima-buf": {}, "verification-keys": "",
}  # fmt: skip


@dataclass(frozen=True)
class Watched:
    enclave: str
    name: str
    serial: str
    member: Member
    watch: Watch

    @property
    def agent_id(self) -> str:
        """Another policy makes another agent, whose list is judged from its start."""
        policy = f"{self.watch.allowlist} {self.watch.enforce} {self.watch.interval}"
        return f"{self.serial}-{hashlib.sha256(policy.encode()).hexdigest()[:16]}"

    def record(self) -> dict[str, Any]:
        launch = self.member.launch
        assert launch
        pcrs: dict[str, list[str]] = {str(pcr): [value] for pcr, value in launch.pcrs.items()} | {str(IMA_PCR): []}
        order = {"serial": self.serial, **self.watch.model_dump(), **launch.model_dump(exclude={"ak"})}
        return {
            "cloudagent_ip": str(self.member.address), "cloudagent_port": AGENT_PORT, "supported_version": "2.1",
            "v": None, "ak_tpm": launch.ak, "mtls_cert": "disabled", "metadata": json.dumps({"watch": order}),
            "tpm_policy": json.dumps({"mask": hex(sum(1 << int(pcr) for pcr in pcrs)), **pcrs}),
            "accept_tpm_hash_algs": ["sha256"], "accept_tpm_encryption_algs": ["ecc"],
            "accept_tpm_signing_algs": ["ecdsa"],
            "runtime_policy": base64.b64encode(json.dumps(REPLAY_ONLY).encode()).decode(),
            "mb_policy": None, "mb_policy_name": "", "ima_sign_verification_keys": "", "revocation_key": "",
        }  # fmt: skip


def watched(state: State) -> list[Watched]:
    return [
        Watched(key, name, identity.serial, member, enclave.watch)
        for key, enclave in state.enclaves.items()
        for name, (member, identity) in enclave.trusted().items()
        if enclave.watch and member.launch
    ]


class Watcher:
    def __init__(self, spool: Spool, keylime: Keylime) -> None:
        self._spool, self._keylime = spool, keylime
        self._added: dict[str, float] = {}  # by agent
        self._unwritten: dict[str, str] = {}  # failures that only Keylime's own record has

    def _idle(self, one: Watched, since: float = 0) -> bool:
        quiet = time.monotonic() - max(since, self._spool.last(one.serial, "asked"))
        return quiet > one.watch.interval + ANSWER_SECONDS + SLACK_SECONDS

    def enlist(self, members: list[Watched]) -> None:
        """Give the verifier the agents that it lacks, and start again with any that it has stopped asking."""
        self._added = {one.agent_id: self._added[one.agent_id] for one in members if one.agent_id in self._added}
        for one in members:
            if not self._spool.last(one.serial, "watched"):
                self._spool.touch(one.serial, "watched")
        for one in members:
            if one.agent_id not in self._added:
                if self._keylime.agents("verifier", "POST", one.agent_id, one.record())[0] in (200, 409):
                    self._added[one.agent_id] = time.monotonic()
            elif self._idle(one, self._added[one.agent_id]):
                record = self._keylime.agents("verifier", "GET", one.agent_id)[1]
                if record.get("operational_state") == INVALID_QUOTE:
                    self._unwritten[one.agent_id] = str(record["last_event_id"])
                else:
                    self._keylime.agents("verifier", "PUT", f"{one.agent_id}/stop")
                    self._keylime.agents("verifier", "DELETE", one.agent_id)
                    del self._added[one.agent_id]

    def condemned(self, state: State) -> list[tuple[Watched, dict[str, Any]]]:
        """Return the members whose evidence was bad, each with its verdict."""
        failed = self._spool.condemned() | self._unwritten.keys()
        return [(one, self._verdict(one)) for one in watched(state) if one.agent_id in failed] if failed else []

    def _verdict(self, one: Watched) -> dict[str, Any]:
        event = self._unwritten.pop(one.agent_id, "")
        trust = "unreachable" if event.endswith("bolted_unreachable") else "revoked"
        return self._spool.verdict(one.agent_id) or {"trust": trust, "reason": f"Keylime: {event}", "time": time.time()}

    def blind(self, one: Watched) -> str:
        """Return why the gateway cannot tell how a member is, or an empty string."""
        if not self._spool.allowlist(one.watch.allowlist).exists():
            return "the gateway lacks the enclave's allowlist: run enclave_create"
        return "Keylime's verifier has stopped asking" if self._idle(one) else ""
