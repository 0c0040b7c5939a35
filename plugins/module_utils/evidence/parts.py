"""What a bundle says. docs/evidence.md describes each field."""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ..errors import printable
from ..judge import Evidence, Policy, eventlog, explain, tpm
from ..judge.binding import Binding, Host
from ..judge.policy import HANDOFF_PCR
from ..judge.reader import BadEvidence
from ..judge.verdict import checked_quote
from ..text import gibibytes

KINDS = ("admission", "refusal", "revocation", "release")
MAX_IMA_LIST = 6 << 20
MAX_KEY = 2 + 0xFFFF  # of a TPM2B


def shown(evidence: Evidence) -> tuple[dict[int, str], list[int]]:
    """The PCRs of a sound quote, and those of them that the log accounts for."""
    try:
        pcrs = checked_quote(evidence).pcrs
    except BadEvidence:
        return {}, []
    return pcrs, explain.Logs([evidence.eventlog]).account_for(pcrs)


@dataclass(frozen=True)
class Vouching:
    """What a guest's member said of it at the gate, and what the controller held that to."""

    quote: bytes
    firmware: str
    reboots: list[str]
    ak: bytes  # the member's
    handoff: str  # what the member's launch was to leave in that PCR
    is_firmware_allowed: bool

    @classmethod
    def of(cls, bound: Binding, host: Host) -> "Vouching":
        quote, is_allowed = bound.quote[: tpm.MAX_QUOTE + 1].encode(), bound.firmware in host.allowed
        return cls(quote, bound.firmware, bound.reboots, host.ak, host.pcrs[HANDOFF_PCR], is_allowed)

    def binding(self) -> Binding:
        return Binding(self.quote.decode(errors="replace"), self.firmware, self.reboots)


@dataclass(frozen=True)
class Attestation:
    """One challenge at the gate. Of the secret, and of the node's answer to it, only digests are kept."""

    passed: bool
    claim: str
    nonce: str
    expected_ek: bytes
    ek: bytes
    ak: bytes
    challenge: bytes
    response: bytes
    quote: bytes
    transport_key: bytes
    eventlog: bytes
    baseline_logs: list[bytes]
    pcrs: dict[str, str]
    logged: list[int]
    vouching: Vouching | None = None

    @classmethod
    def of(cls, evidence: Evidence, policy: Policy, passed: bool) -> "Attestation":
        """A part that is over its limit is cut to one byte more, which the judge refuses just the same."""
        pcrs, logged = shown(evidence)
        return cls(
            passed=passed,
            claim=policy.claim.decode(),
            nonce=evidence.nonce.decode(),
            expected_ek=policy.ek,
            ek=evidence.ek[: MAX_KEY + 1],
            ak=evidence.ak[: MAX_KEY + 1],
            challenge=hashlib.sha256(evidence.secret).digest(),
            response=hashlib.sha256(evidence.activated).digest(),
            quote=evidence.quote[: tpm.MAX_QUOTE + 1].encode(),
            transport_key=evidence.transport_key.encode(),
            eventlog=evidence.eventlog[: eventlog.MAX_SIZE + 1],
            baseline_logs=list(policy.logs),
            pcrs={str(pcr): value for pcr, value in pcrs.items()},
            logged=logged,
            vouching=Vouching.of(evidence.bound, policy.host) if evidence.bound and policy.host else None,
        )

    def evidence(self) -> Evidence:
        return Evidence(
            ek=self.ek,
            ak=self.ak,
            activated=self.response,
            quote=self.quote.decode(errors="replace"),
            transport_key=self.transport_key.decode(errors="replace"),
            eventlog=self.eventlog,
            secret=self.challenge,
            nonce=self.nonce.encode(errors="replace"),
            bound=self.vouching.binding() if self.vouching else None,
        )


@dataclass(frozen=True)
class Watch:
    """The answer for which the verifier condemned a running member."""

    ak: bytes
    nonce: str
    quote: bytes
    handoff: str  # what the launch was to leave in that PCR
    allowlist: str  # its digest
    ima_before: str
    ima_first: int
    ima_list: bytes  # empty if it was too long to keep
    findings: list[str]

    @classmethod
    def of(cls, verdict: Mapping[str, Any]) -> "Watch":
        """From the verdict as the warden hands it over."""
        seen = verdict["evidence"]
        answer, first = seen["answer"], seen["answer"]["ima_measurement_list_entry"]
        entries = str(answer.get("ima_measurement_list") or "").encode(errors="replace")
        return cls(
            ak=base64.b64decode(seen["ak"]),
            nonce=seen["nonce"],
            quote=str(answer.get("quote"))[: tpm.MAX_QUOTE + 1].encode(errors="replace"),
            handoff=seen["order"]["pcrs"][str(HANDOFF_PCR)],
            allowlist=seen["order"]["allowlist"],
            ima_before=seen["pcr10_before"],
            ima_first=first if type(first) is int and 0 <= first < 1 << 63 else 0,
            ima_list=entries if len(entries) <= MAX_IMA_LIST else b"",
            findings=[finding(one["file"], one["digest"]) for one in verdict["findings"]],
        )


def finding(file: str, digest: str) -> str:
    return f"{printable(file)} (sha256 {printable(digest, 64)})"


class Fate(StrEnum):
    ERASED = "erased"
    UNWRITTEN = "unwritten"
    KEPT = "kept"
    LEFT = "left"


FATES = {
    Fate.ERASED: "was erased by",
    Fate.UNWRITTEN: "was not erased, since the member showed that it wrote nothing there in the clear",
    Fate.KEPT: "was not erased, since the provider exempts it",
    Fate.LEFT: "is not erased:",
}


@dataclass(frozen=True)
class LocalDisk:
    """What became of one of a node's disks when a project left it."""

    model: str
    serial: str
    size: int
    fate: str
    detail: str = ""  # how it was erased, or why it was left

    def describe(self) -> str:
        said = next((words for fate, words in FATES.items() if fate == self.fate), self.fate)
        size = gibibytes(min(max(self.size, 0), 1 << 64))
        return " ".join(filter(None, ("the local disk", self.model, self.serial, f"of {size}", said, self.detail)))


@dataclass(frozen=True)
class Bundle:
    kind: str
    time: int
    site: str
    enclave: str
    profile: str
    node: str
    member: str = ""
    outcome: str = ""  # of a refusal, or of a release whose scrub was refused
    reason: str = ""
    boot_files: list[str] = field(default_factory=list)
    attestation: Attestation | None = None
    watch: Watch | None = None
    local_disks: list[LocalDisk] = field(default_factory=list)
    data_left: str = ""  # why a release left data on the node
    host_node: str = ""  # that of a guest's member
    host: Attestation | None = None  # from the admission of that member
