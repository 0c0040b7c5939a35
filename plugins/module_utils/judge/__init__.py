"""The one judge of attestation evidence. It is pure: no network, no files, no clock."""

from .policy import LinuxBoot, Policy
from .verdict import Evidence, Verdict, judge

__all__ = ["Evidence", "LinuxBoot", "Policy", "Verdict", "judge"]
