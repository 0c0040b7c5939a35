"""Trust rules 3 and 4, check by check."""

import hashlib
import hmac
from dataclasses import dataclass, field

from . import eventlog, explain, memory, tpm
from .components import describe
from .policy import APPLICATION_PCR, HANDOFF_PCR, KERNEL_PCR, QUOTED_PCRS, TRANSPORT_PCR, LinuxBoot, Policy
from .reader import BadEvidence

# What UEFI puts in PCR 4 besides applications. They are known by digest, since an event's type can be forged.
BOOT_MANAGER_EVENTS = frozenset(
    hashlib.sha256(data).digest()
    for data in (
        bytes(4),
        b"\xff" * 4,  # the separator's other form
        b"Calling EFI Application from Boot Option",
        b"Returning from EFI Application from Boot Option",
    )
)


@dataclass(frozen=True)
class Evidence:
    # From the node
    ek: bytes
    ak: bytes
    activated: bytes
    quote: str
    transport_key: str
    eventlog: bytes
    # From the controller, fresh for this attestation
    secret: bytes
    nonce: bytes


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str = ""
    pcrs: dict[int, str] = field(default_factory=dict)
    resets: int = 0
    memory_encryption: str = memory.NONE
    from_flash: bool = False  # it ran the image that is built for a board's flash


def judge(evidence: Evidence, policy: Policy) -> Verdict:
    try:
        _same_tpm(evidence, policy)
        quote = checked_quote(evidence)
        pcrs = quote.pcrs
        _baseline(pcrs, evidence.eventlog, policy)
        events = eventlog.parse(evidence.eventlog)
        image = _only_linuxboot_ran(pcrs, events, policy)
        _real_cmdline_and_initrd(pcrs, eventlog.measured(events).get(KERNEL_PCR, []), image)
        encryption = _claimed_and_not_launched(pcrs, policy)
    except BadEvidence as error:
        return Verdict(False, str(error))
    return Verdict(True, "", pcrs, quote.resets, encryption, from_flash=image == policy.linuxboot.flash)


def _same_tpm(evidence: Evidence, policy: Policy) -> None:
    if evidence.ek != policy.ek:
        raise BadEvidence("its TPM is not the one that was enrolled: the endorsement key differs")
    if not evidence.secret or not hmac.compare_digest(evidence.activated, evidence.secret):
        raise BadEvidence("its attestation key is not in the enrolled TPM: credential activation failed")


def checked_quote(evidence: Evidence) -> tpm.Quote:
    """A quote that is signed by a restricted key, fresh, complete, and bound to the transport key."""
    quote = tpm.verify_quote(evidence.quote, tpm.attestation_key(evidence.ak))
    if not evidence.nonce or quote.nonce != evidence.nonce:
        raise BadEvidence("the quote is not over this run's nonce, so it may be a replay")
    if set(quote.pcrs) != QUOTED_PCRS:
        raise BadEvidence(f"the quote covers PCRs {sorted(quote.pcrs)}, not {sorted(QUOTED_PCRS)}")
    if quote.pcrs[TRANSPORT_PCR] != eventlog.extend([hashlib.sha256(evidence.transport_key.encode()).digest()]):
        raise BadEvidence(f"PCR {TRANSPORT_PCR} does not bind the transport key")
    return quote


def _baseline(pcrs: dict[int, str], log: bytes, policy: Policy) -> None:
    if wanted := explain.differing(pcrs, policy.baselines):
        pcr, what = explain.first_difference(pcrs, log, wanted, explain.Logs(policy.logs), "the node's baseline")
        raise BadEvidence(f"{what}. {explain.ADVICE[pcr]}")


def _only_linuxboot_ran(pcrs: dict[int, str], events: list[eventlog.Event], policy: Policy) -> LinuxBoot:
    """Which of the policy's images it was."""
    if "sha256" not in eventlog.banks(events):
        raise BadEvidence("the event log has no SHA-256 digests: choose the TCG 2 log format in the BIOS settings")
    logged = [one for one in events if one.pcr == APPLICATION_PCR and one.extends and "sha256" in one.digests]
    if eventlog.extend(one.digests["sha256"] for one in logged) != pcrs[APPLICATION_PCR]:
        raise BadEvidence(f"the event log does not account for PCR {APPLICATION_PCR}")
    ran = [(number, one) for number, one in enumerate(logged, 1) if one.digests["sha256"] not in BOOT_MANAGER_EVENTS]
    first = [one.digests["sha256"].hex() for _, one in ran[:1]]
    image = next((one for one in policy.linuxboot.images() if one.applications[0] in first), policy.linuxboot)
    # The kernel's event may be missing, since the image covers the kernel: under Secure Boot, systemd's stub loads it
    # unmeasured. And a NIC's option ROM may load the image once to look at it, and again to start it.
    others = (
        f"event {number}, {describe(one)}"
        for place, (number, one) in enumerate(ran)
        if one.digests["sha256"].hex() not in (image.applications if place else image.applications[:1])
    )
    if what := next(others, "") if ran else "a part of the image is missing":
        raise BadEvidence(
            f"PCR {APPLICATION_PCR} shows a boot application other than the expected LinuxBoot image: {what}. "
            "The provider must make it boot that image before anything else (node_recover puts back boot entries)"
        )
    return image


def _real_cmdline_and_initrd(pcrs: dict[int, str], logged: list[bytes], image: LinuxBoot) -> None:
    expected = image.kernel_events()
    if pcrs[KERNEL_PCR] != eventlog.extend(expected):  # the log only helps to say which
        part = "initrd" if logged[:1] == expected[:1] else "command line"
        raise BadEvidence(
            f"PCR {KERNEL_PCR} shows that LinuxBoot ran with another {part}. "
            "The provider must remove whatever passes it one, such as a boot entry's options or iPXE"
        )


def _claimed_and_not_launched(pcrs: dict[int, str], policy: Policy) -> str:
    """Return the one thing that may follow the claim: the answer on memory encryption."""
    if not (encryption := memory.measured(pcrs[HANDOFF_PCR], policy.handoff())):
        raise BadEvidence(f"PCR {HANDOFF_PCR} (hand-off) shows another claim, or that a system was already launched")
    return encryption
