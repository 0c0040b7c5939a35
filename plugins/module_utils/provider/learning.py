"""Makes a baseline of a node's boots at enrolment. Only what is plainly the board's own is learnt unasked."""

import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..airlock.visit import Refusal
from ..evidence.outcome import Outcome
from ..judge import Evidence, LinuxBoot, Policy, Verdict, applications, device_path, eventlog, explain, judge, settings
from ..judge.applications import Application
from ..judge.components import IMAGES, describe
from ..judge.policy import APPLICATION_PCR, BASELINE_PCRS, MAX_APPLICATIONS, MAX_VARYING, SETTINGS_PCR, Baseline
from ..judge.reader import BadEvidence
from ..judge.verdict import checked_quote

DRIVERS_PCR = 2
# Where anybody who had the server before could have left a program.
MEDIA = (device_path.PARTITION, device_path.CD, device_path.MAC, device_path.URL)
# EDK II's shell and setup program are in the board's flash, but obey whoever has the console.
INTERACTIVE = ("7c04a583-9e3e-4f1c-ad65-e05268d0b4d1", "462caa21-7614-4503-836e-8ab6f4662331")


@dataclass(frozen=True)
class Boot:
    """One boot that passed the judge against its own measurements."""

    evidence: Evidence
    policy: Policy
    verdict: Verdict
    applications: list[Application]  # that ran before LinuxBoot

    @property
    def baseline(self) -> Baseline:
        return self.policy.baselines[0]


def _is_from_outside(event: eventlog.Event) -> bool:
    with suppress(BadEvidence):
        return any(
            kind in MEDIA
            or (kind == device_path.FIRMWARE_FILE and data in (uuid.UUID(one).bytes_le for one in INTERACTIVE))
            for kind, data in device_path.of_image(event.data)
        )
    return False


def _strangers(events: list[eventlog.Event], ahead: list[Application], has_sysprep: bool) -> Iterator[eventlog.Event]:
    """Yield the programs that a boot option, a disk or the network may have supplied."""
    yield from (one.event for one in ahead if has_sysprep or not one.is_early or _is_from_outside(one.event))
    drivers = (one for one in events if one.pcr == DRIVERS_PCR and one.type in IMAGES and "sha256" in one.digests)
    yield from filter(_is_from_outside, drivers)


def examine(evidence: Evidence, linuxboot: LinuxBoot, claim: bytes, named: Collection[str], has_sysprep: bool) -> Boot:
    """The PCRs are taken on trust, and all else is judged as it will be for tenants.

    `named` has the digests that the provider vouches for. A SysPrep entry runs a program before any boot option.
    """
    pcrs, events = checked_quote(evidence).pcrs, eventlog.parse(evidence.eventlog)
    started, ours = (
        applications.started(pcrs[APPLICATION_PCR], events),
        [one.applications[0] for one in linuxboot.images()],
    )
    ahead = started[: next((at for at, one in enumerate(started) if one.digest in ours), 0)]
    for event in _strangers(events, ahead, has_sysprep):
        if (digest := event.digests["sha256"].hex()) not in named:
            raise Refusal(
                Outcome.UNSAFE,
                f"before LinuxBoot it ran {describe(event)}, which may be a boot loader or a leftover system. Remove "
                f"it or its boot entry. If you know it to be the board's own, add {digest} to node_enrol_applications",
            )
    own = tuple(sorted({one.digest for one in ahead}))
    policy = Policy(evidence.ek, (Baseline({pcr: pcrs[pcr] for pcr in BASELINE_PCRS}, own),), linuxboot, claim)
    if not (verdict := judge(evidence, policy)).passed:
        raise Refusal(Outcome.FAILED, verdict.reason)
    return Boot(evidence, policy, verdict, ahead)


def differences(earlier: Boot, later: Boot) -> list[str]:
    logs = explain.Logs([earlier.evidence.eventlog, later.evidence.eventlog])
    return [line.removeprefix("new ") for line in explain.comparison([earlier.baseline], later.baseline, logs)]


def conclude(boots: Sequence[Boot], named: Collection[str]) -> tuple[Baseline, bytes]:
    """Return the last boot's baseline with its log, allowing for what varied since the boot before."""
    *_, earlier, last = boots
    seen = {one.digest: one.event for boot in boots for one in boot.applications}
    drivers = {one.hex() for one in eventlog.measured(eventlog.parse(last.evidence.eventlog)).get(DRIVERS_PCR, [])}
    log = explain.excerpt(last.evidence.eventlog, seen.values())
    new, old = (
        explain.Logs([one.evidence.eventlog]).history(SETTINGS_PCR, one.baseline.pcrs[SETTINGS_PCR])
        for one in (last, earlier)
    )
    own = tuple(sorted({*seen, *named} - drivers))
    baseline = Baseline(last.baseline.pcrs, own, settings.varying(new, old)[:MAX_VARYING] if new and old else ())
    if len(own) > MAX_APPLICATIONS:
        raise Refusal(Outcome.UNSAFE, f"it runs more than {MAX_APPLICATIONS} applications before LinuxBoot")
    if not judge(earlier.evidence, replace(earlier.policy, baselines=(baseline,), logs=(log,))).passed:
        raise Refusal(
            Outcome.UNSAFE,
            "it measures differently at each boot, so no baseline can fit it: "
            f"{'; '.join(differences(earlier, last)[:3])}. Turn off what causes that, or update its firmware",
        )
    return baseline, log
