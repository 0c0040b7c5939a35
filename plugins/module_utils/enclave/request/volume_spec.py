"""enclave_volumes: normalised, then checked."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from ... import values
from ...errors import BoltedError
from . import share_spec
from .groups import MAX_DISK

WHAT = "enclave_volumes"
MAX_VOLUMES = 999
MAX_ON_A_MEMBER = 16
MAX_NAME = 24
MIN_SIZE = 64 << 20


def parse(value: object, members: Collection[str], taken: Collection[str]) -> list[dict[str, Any]]:
    """`taken` are the paths on which every member mounts something else. Parsing the result again changes nothing."""
    if len(entries := values.items(value)) > MAX_VOLUMES:
        raise BoltedError(f"{WHAT} has more than {MAX_VOLUMES} entries")
    found = [_volume(entry, members) for entry in entries]
    for name, count in Counter(one["name"] for one in found).items():
        if count > 1:
            raise BoltedError(f"{WHAT} has {name} twice, and a volume has one member at a time: give each its own name")
    for member, count in Counter(one["member"] for one in found if one["member"]).items():
        if count > MAX_ON_A_MEMBER:
            raise BoltedError(f"{WHAT} gives {member} more than {MAX_ON_A_MEMBER} volumes")
    for (member, path), count in Counter((one["member"], one["path"]) for one in found if one["member"]).items():
        if path and (count > 1 or path in taken):
            raise BoltedError(f"{member} would mount two things on {path}: give a volume in {WHAT} another path")
    return found


def size(value: object, what: str) -> str:
    if not MIN_SIZE <= (found := values.size(value, what)) <= MAX_DISK:
        raise BoltedError(f"{what} must be from {MIN_SIZE >> 20}M to {MAX_DISK >> 40}T")
    return f"{found >> 20}M"


def _volume(item: object, members: Collection[str]) -> dict[str, Any]:
    entry = values.fields(item, f"an entry of {WHAT}", ("name", "size"), ("member", "path"))
    name = values.name(entry["name"], f"a volume in {WHAT}", MAX_NAME)
    member, path = entry.get("member"), entry.get("path")
    return {
        "name": name,
        "size": size(entry["size"], f"the size of volume {name}"),
        "member": values.choice(member, f"the member of volume {name}", members) if member else None,
        "path": share_spec.mount_path(path, f"volume {name}") if path else None,
    }
