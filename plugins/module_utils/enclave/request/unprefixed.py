"""Finds a protection that was asked for without its prefix, and so would not be given."""

from collections.abc import Collection, Mapping

from ... import values
from ...errors import BoltedError
from .spec import FLAGS

NAMES = ("profile", "policy", *FLAGS)


def _asks_for_it(name: str, value: object) -> bool:
    """A playbook may have variables of its own with these names."""
    if name == "policy":
        return isinstance(value, Mapping) and "baselines" in value
    return str(value).strip().lower() in (("sealed",) if name == "profile" else values.YES)


def check(bare: Mapping[str, object], ours: Collection[str]) -> None:
    """`bare` has those of NAMES that the playbook sets, and `ours` the names of its enclave_ variables."""
    for name, value in bare.items():
        if f"enclave_{name}" not in ours and _asks_for_it(name, value):
            raise BoltedError(
                f"{name} is set, and does nothing: did you mean enclave_{name}? "
                f"If it is your own, set enclave_{name} too"
            )
