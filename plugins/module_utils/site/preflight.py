"""Turns what BMCs say into a table, with what to change on each server."""

from collections.abc import Mapping
from typing import Any

from ..errors import printable

UNKNOWN = "not reported"


def advice(found: Mapping[str, Any]) -> list[str]:
    if "error" in found:
        return [f"{found['error']}: check its bmc in the inventory"]
    changes, tpm = [], found["tpm"]
    if found["boot_mode"] not in (None, "UEFI"):
        changes.append("set the boot mode to UEFI")
    if tpm and not tpm.startswith("TPM2_0"):
        changes.append("fit a TPM 2.0, or switch this one to 2.0")
    elif tpm and not tpm.endswith("Enabled"):
        changes.append("enable the TPM")
    if accounts := found["unknown_accounts"]:
        changes.append(f"remove these BMC accounts, or list them in bmc.known_accounts: {', '.join(accounts)}")
    return changes


def rows(survey: Mapping[str, Mapping[str, Any]]) -> list[list[str]]:
    table = [["NODE", "MODEL", "FIRMWARE", "BOOT MODE", "TPM", "TO CHANGE"]]
    for node, found in survey.items():
        facts = [found.get(key) or UNKNOWN for key in ("model", "firmware", "boot_mode", "tpm")]
        by_hand = "check by hand that it has UEFI and a TPM 2.0 on" if UNKNOWN in facts[2:] else "nothing"
        table.append([node, *map(printable, [*facts, "; ".join(advice(found)) or by_hand])])
    return table
