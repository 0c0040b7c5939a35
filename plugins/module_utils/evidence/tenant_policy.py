"""A tenant's own policy, which narrows what the provider publishes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .. import files, values
from ..errors import BoltedError
from ..judge import Evidence, LinuxBoot, Policy, explain, judge
from ..judge.policy import Baseline, parse_baseline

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
                    parse_baseline(one, "a baseline of enclave_policy", SHARED_PCRS)
                    for one in values.items(found["baselines"])
                ),
                LinuxBoot.parse(found["linuxboot"], "linuxboot in enclave_policy"),
            )
        except BoltedError as error:
            raise BoltedError(f"the policy is incomplete: {error}") from None

    def accepts(self, baseline: Mapping[Any, str]) -> bool:
        shared = {int(pcr): value for pcr, value in baseline.items() if int(pcr) in SHARED_PCRS}
        return shared in self.baselines

    def covers(self, other: "TenantPolicy") -> bool:
        """Say whether this accepts all that the other does."""
        return all(map(self.accepts, other.baselines)) and {*other.linuxboot.images()} <= {*self.linuxboot.images()}

    def objection(self, evidence: Evidence, policy: Policy, pcrs: Mapping[int, str]) -> str:
        """Why a node that passed `policy` with these PCRs does not meet this one, or ""."""
        if wanted := explain.differing(pcrs, self.baselines):
            logs = explain.Logs(policy.logs)
            return explain.first_difference(pcrs, evidence.eventlog, wanted, logs, "your baseline")[1]
        if not judge(evidence, replace(policy, linuxboot=self.linuxboot)).passed:
            return "another LinuxBoot image ran than the one that you name"
        return ""

    def document(self) -> dict[str, Any]:
        return {
            "baselines": [{str(pcr): value for pcr, value in one.items()} for one in self.baselines],
            "linuxboot": self.linuxboot.document(),
        }
