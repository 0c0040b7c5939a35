"""Turns what BMCs say into a table, with what to change on each server."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..errors import printable
from . import makes, network_boot
from .findings import Finding, remark, setting
from .makes import Need

Survey = Mapping[str, Any]
UNKNOWN = "not reported"
PARTS = {
    "bios": "BIOS settings", "secure_boot": "Secure Boot setting", "ipmi": "IPMI setting",
    "boot_options": "boot options", "interfaces": "NICs",
}  # fmt: skip
SPELLINGS = {False: True, "Disable": "Enable"}


def _names(need: Need, bios: Mapping[str, Any]) -> list[str]:
    """AMI's BIOSes put a number after a setting's name, which changes from one version to the next."""
    if need.only_if and bios.get(need.only_if[0]) not in need.only_if[1:]:
        return []
    found = sorted(name for name in bios if re.fullmatch(rf"{need.setting}([_#][0-9A-F]{{4}})?", name, re.IGNORECASE))
    return found[-1:] if need.only_last else found


def _needs(found: Survey) -> list[Need]:
    wants = found["wants"]
    purposes = [
        makes.TPM,
        makes.BOOT_MODE,
        network_boot.PURPOSES[wants["boot"]],
        makes.CONSOLE if wants["console"] else "",
    ]
    return [need for need in makes.NEEDS.get(makes.make_of(found["model"]), ()) if need.purpose in purposes]


def _wrong(needs: list[Need], bios: dict[str, Any]) -> Iterator[tuple[Need, Finding]]:
    for need in needs:
        good = (need.value, *need.also, *(SPELLINGS.values() if need.value == makes.ON else ()))
        for name in (name for name in _names(need, bios) if bios[name] not in good):
            if need.by_hand:
                yield need, Finding(f"{name} is {bios[name]}: {need.by_hand}")
            else:
                value = SPELLINGS.get(bios[name], need.value) if need.value == makes.ON else need.value
                yield need, setting(need.purpose, bios, {name: value})


def _by_the_standard(found: Survey, known: Collection[str]) -> Iterator[Finding]:
    """`known` has the purposes that the make's own settings account for."""
    if found["boot_mode"] not in (None, "UEFI") and makes.BOOT_MODE not in known:
        yield Finding("set the boot mode to UEFI")
    if (tpm := found["tpm"]) and tpm.startswith("TPM1"):
        yield Finding("fit a TPM 2.0, or switch this one to 2.0")
    elif tpm and tpm != "TPM2_0, Enabled" and not (makes.TPM in known and found["pending"]):
        yield Finding("enable the TPM" if tpm.startswith("TPM2_0") else "fit a TPM 2.0, or enable it")
    if makes.TPM not in known:
        yield remark(
            f"check by hand that it has {'' if tpm else 'UEFI and a TPM 2.0 on, with '}the TPM's SHA-256 bank on"
        )


def check(found: Survey, is_signed: bool) -> list[Finding]:
    """`is_signed` says whether the firmware is signed for Secure Boot."""
    if "error" in found:
        return [Finding(found["error"])]
    needs, bios, wants = _needs(found), found["bios"] | found["pending"], found["wants"]
    findings = [finding for _, finding in _wrong(needs, bios)]
    findings += _by_the_standard(found, {need.purpose for need in needs if _names(need, bios)})
    # A server lists its boot options only for a protocol that was on at its last boot.
    if not any(need.purpose in network_boot.PURPOSES.values() for need, _ in _wrong(needs, found["bios"])):
        findings += network_boot.check(makes.make_of(found["model"]), found, bios)
    if found["secure_boot"] and not is_signed:
        text = "Secure Boot is on, and the firmware is not signed: sign it, or set SecureBootEnable to false"
        findings.append(Finding(text, other={"secure_boot": False}))
    if found["ipmi"] is False and wants["console"]:
        findings.append(Finding("for the console, set IPMI.ProtocolEnabled to true", other={"ipmi": True}))
    elif found["ipmi"] is False:
        findings.append(remark("IPMI.ProtocolEnabled is false, so bmc.console could not record its console"))
    if accounts := found["unknown_accounts"]:
        findings.append(
            Finding(f"remove these BMC accounts, or list them in bmc.known_accounts: {', '.join(accounts)}")
        )
    if found["pending"]:
        findings.append(remark(f"its next boot changes {', '.join(list(found['pending'])[:20])}"))
    findings += [
        remark(f"its {PARTS[part]} could not be checked, since {why}") for part, why in found["unread"].items()
    ]
    return findings + ([Finding(found["unchanged"])] if found.get("unchanged") else [])


def changes(findings: list[Finding]) -> dict[str, Any]:
    """Return what a BMC can put right."""
    bios = {name: value for one in findings for name, value in one.bios.items()}
    return {name: value for one in findings for name, value in one.other.items()} | ({"bios": bios} if bios else {})


def rows(survey: Mapping[str, Survey], findings: Mapping[str, list[Finding]]) -> list[list[str]]:
    table = [["NODE", "MODEL", "FIRMWARE", "BOOT MODE", "TPM", "TO CHANGE"]]
    for node, found in survey.items():
        facts = [printable(found.get(key) or UNKNOWN) for key in ("model", "firmware", "boot_mode", "tpm")]
        faults = sum(one.is_fault for one in findings[node])
        table.append([node, *facts, f"{faults}, listed below" if faults else "nothing"])
    return table


def lines(findings: Mapping[str, list[Finding]]) -> list[str]:
    return [
        printable(f"{node}: {'' if one.is_fault else 'note: '}{one.text}", 1000)
        for node, found in findings.items()
        for one in found
    ]
