"""A port's one full name, from any that a switch or a person gives it."""

import re

from .model import SwitchError

# Where an abbreviation fits several, the first wins, as in the switch's own output: Tw is TwoGigabitEthernet.
KINDS = {
    "ios": (
        "GigabitEthernet", "TenGigabitEthernet", "TwoGigabitEthernet", "TwentyFiveGigE", "FastEthernet",
        "FiveGigabitEthernet", "FiftyGigE", "FortyGigabitEthernet", "FourHundredGigE", "HundredGigE", "Ethernet",
        "AppGigabitEthernet", "Port-channel",
    ),
    "eos": ("Ethernet", "Port-Channel"),
}  # fmt: skip


def canonical(name: str, make: str) -> str:
    if make not in KINDS:
        if re.fullmatch(r"\w[\w.:-]{0,14}", name, re.ASCII):
            return name
    elif match := re.fullmatch(r"([A-Za-z-]{2,}) ?([0-9]+(?:/[0-9]+){0,3})", name):
        for kind in KINDS[make]:
            if kind.lower().startswith(match[1].lower()):
                return kind + "/".join(str(int(number)) for number in match[2].split("/"))
    raise SwitchError(f"{name[:80]!r} is not a port's name on {make}")


def is_switched(name: str) -> bool:
    """False for loopbacks, management ports, subinterfaces and the like."""
    return re.sub(r"[0-9/]+$", "", name) in (*KINDS["ios"], *KINDS["eos"])
