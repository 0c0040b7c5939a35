"""Says whether a built firmware is older than what this collection would build."""

import re
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

from .. import files
from ..errors import printable
from . import inputs

SOURCE = inputs.LIBRARY.parents[1] / "firmware"
MAX_NAMED = 6
PROVIDERS_FIX = "run firmware_build and site_deploy"


def _is_before(one: str, other: str) -> bool:
    """Order two versions as dpkg does. A package's file name has no epoch."""

    def runs(part: str) -> list[int]:
        found = []
        for letters, number in re.findall(r"(\D*)(\d{0,18})", part):
            found += [-1 if letter == "~" else ord(letter) + 256 * (not letter.isalpha()) for letter in letters]
            found += [0, int(number or 0)]
        return found

    ours, theirs = (
        (upstream, revision) if dash else (revision, "")
        for upstream, dash, revision in (version.rpartition("-") for version in (one, other))
    )
    pairs = (pair for parts in zip(ours, theirs, strict=True) for pair in zip_longest(*map(runs, parts), fillvalue=0))
    return next((left < right for left, right in pairs if left != right), False)


def versions(pins: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """The kernel's package has its version in its name, so it is called linux here."""
    parts = (PurePosixPath(pin["file"]).name.split("_") for pin in pins.values())
    return {re.sub(r"^linux-image-.*", "linux", one[0]): one[1] for one in parts if len(one) == 3}


def older(manifest: Mapping[str, Any]) -> str:
    """Return the packages that are older, or an empty string."""
    pinned = files.read_document(SOURCE / "inputs.json")
    ours = versions({name: pin for group in ("go", "boot", "early", "nics") for name, pin in pinned[group].items()})
    theirs = versions(manifest.get("inputs", {}).get("debian", {}))
    found = [
        f"{name} {theirs[name]}, not {one}"
        for name, one in ours.items()
        if name in theirs and _is_before(theirs[name], one)
    ]
    more = [f"and {len(found) - MAX_NAMED} more"] if len(found) > MAX_NAMED else []
    return printable("; ".join(found[:MAX_NAMED] + more), 600)


def warning(manifest: Mapping[str, Any], gateway: str, fix: str) -> list[str]:
    if not (packages := older(manifest)):
        return []
    return [f"{gateway} serves firmware that is older than this collection's ({packages}): {fix}"]
