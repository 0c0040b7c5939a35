"""Groups of like members. An enclave that names none is one group, whose name is empty."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ... import values
from ...airlock import hardware
from ...client import federation
from ...errors import BoltedError
from . import cmdline

MAX_NODES = 1000
MAX_GROUPS = 32
MAX_DISK = 64 << 40
DEFAULT_DISK = 20 << 30
# A group has the enclave's value for each that it leaves out.
SETTINGS = ("image", "select", "placement", "disk_size", "kernel_arguments")


@dataclass(frozen=True)
class Group:
    name: str
    nodes: int
    image: str
    select: dict[str, Any]
    placement: list[str]
    disk_size: str | None
    kernel_arguments: str
    host: str = ""  # If it is set, this is one guest of that member, and is named as the guest is.

    @property
    def disk_bytes(self) -> int:
        return values.size(self.disk_size, self.variable("disk_size")) if self.disk_size else DEFAULT_DISK

    def variable(self, key: str) -> str:
        return f"guest_{key}" if self.host else _variable(self.name, key)

    def members(self, enclave: str) -> list[str]:
        if self.host:
            return [self.name]
        prefix = f"{enclave}-{self.name}" if self.name else enclave
        return [f"{prefix}-{number}" for number in range(1, self.nodes + 1)]


def _variable(group: str, key: str) -> str:
    return f"enclave_groups.{group}.{key}" if group else f"enclave_{key}"


def disk_size(value: object, what: str) -> str:
    if (size := values.size(value, what)) > MAX_DISK:
        raise BoltedError(f"{what} is over the limit of {MAX_DISK >> 40}T")
    return f"{size >> 20}M"


def settings(given: Mapping[str, Any], group: str, sealed: bool) -> dict[str, Any]:
    """Normalise those of SETTINGS that are given. Parsing the result again changes nothing."""
    readers: dict[str, Callable[[object, str], object]] = {
        "image": values.image,
        "select": hardware.selector,
        "placement": federation.parse,
        "disk_size": disk_size,
        "kernel_arguments": lambda value, what: cmdline.parse(value, what, sealed),
    }
    return {
        key: readers[key](given[key], _variable(group, key)) for key in SETTINGS if given.get(key) not in (None, "")
    }


def parse(value: object, sealed: bool) -> dict[str, dict[str, Any]]:
    """Read enclave_groups, which is a mapping by name or a list of entries that each have a name."""
    what = "enclave_groups"
    if isinstance(value, Mapping):
        pairs = [(name, one if isinstance(one, Mapping) else {"nodes": one}) for name, one in value.items()]
    else:
        entries = [
            values.fields(one, f"an entry of {what}", ("name", "nodes"), SETTINGS) for one in values.items(value)
        ]
        pairs = [(one.pop("name"), one) for one in entries]
    if len(pairs) > MAX_GROUPS:
        raise BoltedError(f"{what} has more than {MAX_GROUPS} groups")
    found: dict[str, dict[str, Any]] = {}
    for given, one in pairs:
        name = values.name(given, f"a group in {what}", 16)
        if name in found or re.search(r"-\d+$", name):
            raise BoltedError(f"{what} has {name} twice, or it ends like a member's name: choose another")
        entry = values.fields(one, f"{what}.{name}", ["nodes"], SETTINGS)
        found[name] = {"nodes": values.number(entry["nodes"], _variable(name, "nodes"), 0, MAX_NODES)}
        found[name] |= settings(entry, name, sealed)
    return found
