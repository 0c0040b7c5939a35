"""One thing that a preflight has to say of a server."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Finding:
    text: str
    bios: dict[str, Any] = field(default_factory=dict)  # the settings that would put it right
    other: dict[str, bool] = field(default_factory=dict)  # likewise, of `ipmi` and `secure_boot`
    is_fault: bool = True


def remark(text: str) -> Finding:
    return Finding(text, is_fault=False)


def setting(purpose: str, bios: dict[str, Any], wanted: dict[str, Any]) -> Finding:
    steps = ", ".join(f"{name} from {bios.get(name)} to {value}" for name, value in wanted.items())
    return Finding(f"for {purpose}, set {steps}", wanted)
