"""Switches memory encryption on in a node's BIOS. Only the boot that follows shows whether that worked."""

from collections.abc import Mapping
from typing import Any

from .. import values
from ..airlock.visit import Refusal
from ..client.site import Site
from ..errors import BoltedError, printable
from ..evidence.outcome import Outcome

WHAT = "node_enrol_memory_encryption"
ENABLE = {"Disabled": "Enabled", "Disable": "Enable"}
# Redfish leaves the names to each vendor. With each, the values that must change, and to what.
SETTINGS = {
    "MemoryEncryption": {"Disabled": "SingleKey"},  # Dell, Intel
    "TransparentSme": ENABLE,  # Dell, AMD
    "TransparentSecureMemoryEncryption": ENABLE,  # HPE, AMD
    "Processors_TotalMemoryEncryption": ENABLE,  # Lenovo, Intel
    "Processors_TotalMemoryEncryptionTMEBypass": {"Enabled": "Disabled", "Auto": "Disabled"},
    "Memory_TSME": ENABLE,  # Lenovo, AMD
}

Wanted = bool | Mapping[str, Any]


def parse(value: object) -> Wanted:
    """True for the settings that we know, or the provider's own."""
    if not isinstance(value, Mapping):
        return value not in (None, "") and values.flag(value, WHAT)
    if not value or not all(isinstance(one, (str, int)) for one in value.values()):
        raise BoltedError(f"{WHAT} must be true, or BIOS settings with their values, such as {{TSME: Enabled}}")
    return {str(name): one for name, one in value.items()}


def changes(bios: Mapping[str, Any], wanted: Wanted) -> dict[str, Any]:
    if not bios:
        raise BoltedError(f"its BMC shows no BIOS settings: use the BIOS's own setup, and enrol it without {WHAT}")
    if isinstance(wanted, Mapping):
        for name in sorted(wanted.keys() - bios.keys()):
            raise BoltedError(printable(f"its BIOS has no setting {name}: {values.suggest(name, bios)}", 600))
        return {name: value for name, value in wanted.items() if bios[name] != value}
    known = {name: str(bios[name]) for name in SETTINGS if name in bios}
    if not known:
        raise BoltedError(f"its BIOS has no setting for that which Bolted knows: name the settings in {WHAT}")
    return {name: SETTINGS[name][now] for name, now in known.items() if now in SETTINGS[name]}


def switch_on(site: Site, node: str, wanted: Wanted) -> None:
    """For a node that is off, in one of the provider's airlocks."""
    try:
        bmc = site.service.call("GET", f"nodes/{node}/bmc")
        if why := bmc["unread"].get("bios"):
            raise BoltedError(f"its BIOS settings cannot be read, since {printable(why, 600)}")
        if settings := changes(bmc["bios"], wanted):
            site.say(f"{node}: setting {', '.join(f'{name} to {value}' for name, value in settings.items())}")
            if read_only := site.service.call("PUT", f"nodes/{node}/bios", settings)["read_only"]:
                raise BoltedError(f"its BMC says that {printable(', '.join(read_only))} cannot be changed")
    except BoltedError as error:
        raise Refusal(Outcome.UNENCRYPTED, str(error)) from None


def still_off() -> Refusal:
    return Refusal(
        Outcome.UNENCRYPTED,
        "its BIOS was told to, but its firmware measured none. It is enrolled as it is, and its console says why",
    )
