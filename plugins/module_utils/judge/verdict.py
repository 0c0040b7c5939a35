"""Trust rules 3 and 4, check by check."""

import hashlib
import hmac
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import takewhile

from . import applications, binding, eventlog, explain, memory, settings, tpm
from .policy import (
    APPLICATION_PCR,
    HANDOFF_PCR,
    KERNEL_PCR,
    QUOTED_PCRS,
    SETTINGS_PCR,
    TRANSPORT_PCR,
    Baseline,
    LinuxBoot,
    Policy,
)
from .reader import BadEvidence

BASELINE = "the node's baseline"
SETTINGS_DIFFER = explain.opening([SETTINGS_PCR], BASELINE)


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
    # From a guest's member
    bound: binding.Binding | None = None


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str = ""
    pcrs: dict[int, str] = field(default_factory=dict)
    resets: int = 0
    memory_encryption: str = memory.NONE
    from_flash: bool = False  # it ran the image that is built for a board's flash
    applications: tuple[str, ...] = ()  # the digests of the board's own that ran first
    settings_vary: bool = False  # PCR 1 is not the baseline's, and its events differ only as they may


def judge(evidence: Evidence, policy: Policy) -> Verdict:
    try:
        _same_tpm(evidence, policy)
        quote = checked_quote(evidence)
        pcrs = quote.pcrs
        matched = [] if policy.host else _baselines(pcrs, evidence.eventlog, policy)
        events = eventlog.parse(evidence.eventlog)
        allowed = {digest for baseline in matched for digest in baseline.applications}
        own, image = _only_linuxboot_ran(applications.started(pcrs[APPLICATION_PCR], events), allowed, policy)
        _real_cmdline_and_initrd(pcrs, eventlog.measured(events).get(KERNEL_PCR, []), image)
        encryption = _claimed_and_not_launched(pcrs, policy)
    except BadEvidence as error:
        return Verdict(False, str(error))
    is_inexact = bool(matched) and all(one.differences(pcrs) for one in matched)
    return Verdict(True, "", pcrs, quote.resets, encryption, image == policy.linuxboot.flash, own, is_inexact)


def _same_tpm(evidence: Evidence, policy: Policy) -> None:
    if policy.host:
        binding.check(evidence.bound, policy.host, evidence.ek, evidence.ak, evidence.nonce)
    elif evidence.ek != policy.ek:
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


def _baselines(pcrs: dict[int, str], log: bytes, policy: Policy) -> list[Baseline]:
    """Return those that the node matches."""
    if exact := [one for one in policy.baselines if not one.differences(pcrs)]:
        return exact
    logs, objections = explain.Logs(policy.logs), []
    if new := explain.Logs([log]).history(SETTINGS_PCR, pcrs[SETTINGS_PCR]):
        for one in policy.baselines:
            old = logs.history(SETTINGS_PCR, one.pcrs[SETTINGS_PCR])
            if old and one.differences(pcrs).keys() == {SETTINGS_PCR}:
                objections.append((one, settings.objection(old, new, one.varies)))
    if near := [one for one, why in objections if not why]:
        return near
    if objections:
        pcr, what = SETTINGS_PCR, f"{SETTINGS_DIFFER}: in PCR {SETTINGS_PCR}, {objections[0][1]}"
    else:
        pcr, what = explain.first_difference(pcrs, log, explain.differing(pcrs, policy.baselines), logs, BASELINE)
    raise BadEvidence(f"{what}. {explain.ADVICE[pcr]}")


def _only_linuxboot_ran(
    started: list[applications.Application], allowed: Collection[str], policy: Policy
) -> tuple[tuple[str, ...], LinuxBoot]:
    """Return the board's own applications that ran first, and which of the policy's images followed them."""
    own = tuple(takewhile(allowed.__contains__, (one.digest for one in started)))
    ran = started[len(own) :]
    first = [one.digest for one in ran[:1]]
    image = next((one for one in policy.linuxboot.images() if one.applications[0] in first), policy.linuxboot)
    # The kernel's event may be missing, since the image covers the kernel: under Secure Boot, systemd's stub loads it
    # unmeasured. And a NIC's option ROM may load the image once to look at it, and again to start it.
    others = (
        f"{one}, with the digest {one.digest}"
        for place, one in enumerate(ran)
        if one.digest not in (image.applications if place else image.applications[:1])
    )
    if what := next(others, "") if ran else "a part of the image is missing":
        raise BadEvidence(
            f"PCR {APPLICATION_PCR} shows a boot application other than the expected LinuxBoot image: {what}. "
            "The provider must make it boot that image before anything else (node_recover puts back boot entries)"
        )
    return own, image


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
