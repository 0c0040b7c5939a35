"""A tenant's own policy, which narrows what the provider publishes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .. import files, values
from ..errors import BoltedError
from ..judge import Evidence, LinuxBoot, Policy, Verdict, explain, judge
from ..judge.policy import Baseline

# PCR 1 differs from node to node, so it stays as published.
SHARED_PCRS = (0, 2, 3, 7)


@dataclass(frozen=True)
class TenantPolicy:
    baselines: tuple[Baseline, ...]
    linuxboot: LinuxBoot

    @classmethod
    def parse(cls, value: object) -> "TenantPolicy":
        """From a mapping, or from the path of a file that holds one."""
        if not isinstance(value, Mapping):
            path = Path(str(value).strip()).expanduser()
            if not path.is_file():
                raise BoltedError(f"enclave_policy names {path}, which is not a file")
            value = files.read_document(path)
        try:
            found = values.fields(value, "enclave_policy", ("baselines", "linuxboot"), ["format"])
            return cls(
                tuple(
                    Baseline.parse(one, "a baseline of enclave_policy", SHARED_PCRS)
                    for one in values.items(found["baselines"])
                ),
                LinuxBoot.parse(found["linuxboot"], "linuxboot in enclave_policy"),
            )
        except BoltedError as error:
            raise BoltedError(f"the policy is incomplete: {error}") from None

    def accepts(self, published: Mapping[str, Any]) -> bool:
        """Say whether a node with this baseline of the provider's can pass."""
        pcrs = {pcr: published[str(pcr)] for pcr in SHARED_PCRS}
        return any(not one.differences(pcrs) for one in self.baselines)

    def _applications(self, pcrs: Mapping[int, str]) -> set[str]:
        return {digest for one in self.baselines if not one.differences(pcrs) for digest in one.applications}

    def covers(self, other: "TenantPolicy") -> bool:
        """Say whether this accepts all that the other does."""
        return {*other.linuxboot.images()} <= {*self.linuxboot.images()} and all(
            self.accepts(one.document()) and {*one.applications} <= self._applications(one.pcrs)
            for one in other.baselines
        )

    def objection(self, evidence: Evidence, policy: Policy, verdict: Verdict) -> str:
        """Return why a node that passed `policy` does not meet this one, or an empty string."""
        pcrs = verdict.pcrs
        if wanted := explain.differing(pcrs, self.baselines):
            logs = explain.Logs(policy.logs)
            return explain.first_difference(pcrs, evidence.eventlog, wanted, logs, "your baseline")[1]
        if others := sorted({*verdict.applications} - self._applications(pcrs)):
            ran = explain.Logs([evidence.eventlog]).application(others[0])
            return f"its board ran {ran} before LinuxBoot, and that is not among your baseline's applications"
        if not judge(evidence, replace(policy, linuxboot=self.linuxboot)).passed:
            return "another LinuxBoot image ran than the one that you name"
        return ""

    def document(self) -> dict[str, Any]:
        return {
            "baselines": [one.document() for one in self.baselines],
            "linuxboot": self.linuxboot.document(),
        }
