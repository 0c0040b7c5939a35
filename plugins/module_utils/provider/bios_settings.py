"""Puts a node's BIOS settings back as they were at its enrolment."""

from collections.abc import Mapping
from typing import Any

from ..airlock.visit import Refusal
from ..client.site import Site
from ..errors import BoltedError, printable
from ..evidence.outcome import Outcome
from .inspection import read_bmc


def put_back(site: Site, node: str, enrolled: Mapping[str, Any]) -> None:
    """Read-only settings tell of the hardware, such as its memory. The gate judges those."""
    bmc = read_bmc(site, node)
    if accounts := bmc["unknown_accounts"]:
        raise Refusal(
            Outcome.UNSAFE,
            f"its BMC has unknown accounts, {printable(', '.join(accounts))}: "
            "remove them, or list them in bmc.known_accounts",
        )
    if enrolled and (why := bmc["unread"].get("bios")):
        site.say(f"{node}: its BIOS settings are left as they are, since {printable(why, 600)}")
    now = bmc["bios"] | bmc["pending"]
    if changed := {key: old for key, old in enrolled.items() if old is not None and now.get(key, old) != old}:
        try:
            read_only = site.service.call("PUT", f"nodes/{node}/bios", changed)["read_only"]
        except BoltedError as error:
            raise Refusal(Outcome.TROUBLE, str(error)) from None
        if written := [key for key in changed if key not in read_only]:
            site.say(f"{node}: putting back the BIOS settings {printable(', '.join(written))}")
