"""BIOS settings over Redfish."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from .bmc import Fault
from .redfish_http import Http, Json, Rejection, link, members, message_id

# Where BMCs that do not say so keep the settings for the next boot: Dell's and HPE's, AMI's, and Lenovo's.
PENDING = ("Settings", "SD", "Pending")
READ_ONLY = ("PropertyNotWritable", "SYS409", "SYS410")  # the standard's message, and Dell's


def pending(get: Callable[[str], Json], path: str, bios: Json) -> tuple[str, dict[str, Any]]:
    """Return where changes are written, and those that are waiting for the next boot."""
    advertised = link(bios, "@Redfish.Settings", "SettingsObject")
    for place in [advertised] if advertised else [f"{path.rstrip('/')}/{name}" for name in PENDING]:
        with suppress(Rejection):
            waiting, now = get(place).get("Attributes") or {}, bios.get("Attributes") or {}
            return place, {name: value for name, value in waiting.items() if now.get(name) != value}
    return advertised or path, {}


def _read_only(http: Http, root: Json) -> set[str]:
    """Not every BMC has a registry of its settings, and some serve it compressed."""
    with suppress(Fault, KeyError, TypeError, IndexError):
        for path in members(http.get, link(root, "Registries")):
            if "biosattributeregistry" in path.lower():
                places = sorted(http.get(path)["Location"], key=lambda one: one.get("Language") != "en")
                listed = http.get(places[0]["Uri"])["RegistryEntries"]["Attributes"]
                return {one["AttributeName"] for one in listed if one.get("ReadOnly") or one.get("Immutable")}
    return set()


def _refused_as_read_only(rejection: Rejection, names: Collection[str]) -> set[str]:
    named = (
        str(one).rpartition("/")[2]
        for message in rejection.messages
        if message_id(message) in READ_ONLY
        for one in (*(message.get("MessageArgs") or ()), *(message.get("RelatedProperties") or ()))
    )
    return {name for name in named if name in names}


def write(http: Http, root: Json, path: str, attributes: dict[str, Any]) -> list[str]:
    """Return the settings that are read-only."""
    bios = http.get(path)
    place, waiting = pending(http.get, path, bios)
    read_only, next_boot = _read_only(http, root) & attributes.keys(), (bios.get("Attributes") or {}) | waiting
    # iDRAC applies nothing unless it is told when, and BMCs that list no times refuse to be told.
    is_timed = "OnReset" in ((bios.get("@Redfish.Settings") or {}).get("SupportedApplyTimes") or ())
    when = {"@Redfish.SettingsApplyTime": {"ApplyTime": "OnReset"}} if is_timed else {}
    while due := {
        name: one for name, one in attributes.items() if name not in read_only and next_boot.get(name) != one
    }:
        try:
            http.patch(place, {"Attributes": due, **when})
            break
        except Rejection as rejection:
            if not (refused := _refused_as_read_only(rejection, due)):
                raise
            read_only |= refused
            next_boot |= pending(http.get, path, bios)[1]  # A BMC may have taken the others.
    return sorted(read_only)
