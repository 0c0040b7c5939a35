"""The variables of the role `guest`: normalised, then checked."""

from collections.abc import Mapping
from typing import Any

from ... import values
from ...errors import BoltedError
from . import cmdline, groups

MAX_NAME = 16
MAX_FULL_NAME = 56  # which leaves room in its disk's name
MIN_MEMORY = 512 << 20  # in which LinuxBoot holds the next kernel


def names(member: str, given: Mapping[str, Any]) -> tuple[str, str]:
    """Return the guest's name on its member, and its name in the enclave."""
    name = values.name(given.get("name"), "guest_name", MAX_NAME)
    if len(full := f"{member}-{name}") > MAX_FULL_NAME:
        raise BoltedError(f"{full} is longer than {MAX_FULL_NAME} characters: choose a shorter guest_name")
    return name, full


def parse(member: str, given: Mapping[str, Any], image: str, sealed: bool) -> dict[str, Any]:
    """`image` is the default."""

    def said(key: str, default: object) -> object:
        return default if given.get(key) in (None, "") else given[key]

    if (memory := values.size(said("memory", "2G"), "guest_memory")) < MIN_MEMORY:
        raise BoltedError(f"guest_memory must be at least {MIN_MEMORY >> 20}M")
    return {
        "host": member,
        "name": names(member, given)[0],
        "image": values.image(said("image", image), "guest_image"),
        "memory": memory >> 20,
        "cpus": values.number(said("cpus", 1), "guest_cpus", 1, 255),
        "disk_size": groups.disk_size(said("disk_size", f"{groups.DEFAULT_DISK >> 30}G"), "guest_disk_size"),
        "kernel_arguments": cmdline.parse(said("kernel_arguments", ""), "guest_kernel_arguments", sealed),
    }
