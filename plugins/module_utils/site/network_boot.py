"""Checks that a server can boot from the NIC that is cabled. Each make has its own way to choose a NIC for that."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from .findings import Finding, remark, setting
from .makes import HTTP, PXE

Survey = Mapping[str, Any]
PURPOSES = {"pxe": PXE, "http": HTTP}
TARGETS = {"pxe": "Pxe", "http": "UefiHttp"}
MAC = re.compile(r"(?<![0-9a-f])(?:[0-9a-f]{2}[:-]?){5}[0-9a-f]{2}(?![0-9a-f])", re.IGNORECASE)
MOST_PORTS = 8  # on one card


def _number(mac: str) -> int:
    return int(re.sub("[:-]", "", mac), 16)


def _options(found: Survey) -> list[tuple[int, str]]:
    """Return the boot options that name a NIC, each with its MAC as a number."""
    return [(_number(mac[0]), text) for text in found["boot_options"] if (mac := MAC.search(text))]


def _offers(text: str, boot: str) -> bool:
    return bool(re.search(r"IPv?4", text)) and ("HTTP" in text or "/Uri(" in text) == (boot == "http")


def _dell(found: Survey, bios: dict[str, Any]) -> list[Finding]:
    """The BIOS has a few numbered devices for each protocol, each of which names a NIC."""
    mac, boot = found["wants"]["mac"], found["wants"]["boot"]
    devices = [name.removesuffix("EnDis") for name in bios if re.fullmatch(rf"{boot.title()}Dev\d+EnDis", name)]
    if not (devices and (nic := found["interfaces"].get(mac))):
        return [remark(f"check by hand that {mac} can boot by {boot.upper()}, since its BMC does not show that")]
    # The device that names this NIC already, or else one that is not in use.
    device = min(
        devices,
        key=lambda one: (
            bios.get(f"{one}Interface") != nic,
            (bios[f"{one}EnDis"] == "Enabled") != (bios.get(f"{one}Interface") == nic),
            len(one),
            one,
        ),
    )
    needed = {
        "EnDis": "Enabled",
        "Interface": nic,
        "Protocol": "IPv4",
        "VlanEnDis": "Disabled",
        "Uri": "",
        "DhcpEnDis": "Enabled",
    }
    wanted = {device + part: value for part, value in needed.items() if bios.get(device + part, value) != value}
    return [setting(f"{PURPOSES[boot]} on {mac}", bios, wanted)] if wanted else []


def _hpe_port(found: Survey, bios: dict[str, Any]) -> str:
    """Only a port that may boot has a boot option. The ports of one card have MACs in a row."""
    for mac, text in _options(found):
        step = _number(found["wants"]["mac"]) - mac
        if abs(step) < MOST_PORTS and (place := re.search(r"(?:Slot (\d+)|Embedded LOM \d+) Port (\d+)", text)):
            name = f"{f'Slot{place[1]}' if place[1] else ''}NicBoot{int(place[2]) + step}"
            if name in bios:
                return name
    return ""


def _by_options(found: Survey, bios: dict[str, Any], hint: str = "", names: str = "$^") -> list[Finding]:
    """`names` matches the settings that could be keeping the NIC from booting."""
    mac, boot, options = found["wants"]["mac"], found["wants"]["boot"], _options(found)
    if any(number == _number(mac) and _offers(text, boot) for number, text in options):
        return []
    if not options or "boot_options" in found["unread"]:
        return [remark(f"check by hand that {mac} can boot by {boot.upper()}, since its BMC does not show that")]
    off = [name for name, value in bios.items() if re.fullmatch(names, name) and value == "Disabled"]
    advice = f"set {hint}, which is among {', '.join(off[:16])}" if off else "enable network boot on that NIC"
    return [Finding(f"it has no boot option for {PURPOSES[boot]} over IPv4 on {mac}: check that mac, or {advice}")]


def _hpe(found: Survey, bios: dict[str, Any]) -> list[Finding]:
    findings = _by_options(found, bios, "that port's setting to NetworkBoot", r"(Slot\d+)?NicBoot\d+")
    if findings and (port := _hpe_port(found, bios)) and found["bios"][port] != "NetworkBoot":
        wanted = {} if bios[port] == "NetworkBoot" else {port: "NetworkBoot"}
        return (
            [setting(f"{PURPOSES[found['wants']['boot']]} on {found['wants']['mac']}", bios, wanted)] if wanted else []
        )
    return findings


def _supermicro(found: Survey, bios: dict[str, Any]) -> list[Finding]:
    return _by_options(found, bios, "its option ROM to EFI", r".*(OPROM|OptionROM).*")


CHECKS: dict[str, Callable[[Survey, dict[str, Any]], list[Finding]]] = {
    "Dell": _dell,
    "HPE": _hpe,
    "Supermicro": _supermicro,
}


def check(make: str, found: Survey, bios: dict[str, Any]) -> list[Finding]:
    """`bios` has the settings as they will be at the next boot."""
    boot = found["wants"]["boot"]
    if found["boot_targets"] and TARGETS[boot] not in found["boot_targets"]:
        other = next(one for one in TARGETS if one != boot)
        return [Finding(f"its BMC does not offer the boot target {TARGETS[boot]}: give the node 'boot: {other}'")]
    return CHECKS.get(make, _by_options)(found, bios)
