"""One login's command line. Whatever it does not know, it rejects."""

import re

from . import printing
from .device import ALL, Device, Interface

FLAGS = {
    "ios": r"switchport nonegotiate|switchport trunk encapsulation dot1q|spanning-tree portfast( trunk)?",
    "eos": r"spanning-tree portfast|port-channel lacp fallback (individual|timeout \d+)|switchport trunk group \w+",
}
COMMON_FLAGS = r"|spanning-tree bpdu(guard|filter) enable|description .+"


class Invalid(Exception):
    """Its text, if any, is printed in place of the usual complaint."""


def _vlans(text: str) -> frozenset[int]:
    if not re.fullmatch(r"\d+(-\d+)?(,\d+(-\d+)?)*", text):
        raise Invalid
    ends = [list(map(int, part.split("-"))) for part in text.split(",")]
    if not all(end in ALL for pair in ends for end in pair):
        raise Invalid
    return frozenset(vlan for pair in ends for vlan in range(pair[0], pair[-1] + 1))


def _vlan(text: str) -> int:
    if not text.isdigit():
        raise Invalid
    return min(_vlans(text))


class Shell:
    def __init__(self, device: Device, enabled: bool = True) -> None:
        self.device, self.enabled = device, enabled
        self.mode = ""  # config, config-if or config-vlan
        self._interface, self._vlans = "", frozenset[int]()

    @property
    def prompt(self) -> str:
        return self.device.hostname + (f"({self.mode})#" if self.mode else "#" if self.enabled else ">")

    def run(self, line: str) -> str:
        try:
            return (self._configure(line.split()) if self.mode else self._execute(line)) or ""
        except Invalid as error:
            usual = f"{'^':>{len(self.prompt) + 1}}\n% Invalid input detected at '^' marker.\n"
            return str(error) or (usual if self.device.ios else "% Invalid input")

    def _execute(self, line: str) -> str | None:
        device = self.device
        command, _, section = line.partition(" | section ")
        match command.split():
            case [] | ["terminal", "length" | "width", _]:
                return None
            case ["show", "privilege"]:
                return f"Current privilege level is {15 if self.enabled else 1}"
            case _ if not self.enabled:
                raise Invalid
            case ["show", "running-config" | "startup-config" as which]:
                return printing.config(device, getattr(device, which.removesuffix("-config")), section)
            case ["show", "vlan"]:
                return printing.vlans(device)
            case ["show", "interfaces", "switchport"] if device.ios:
                return printing.switchports(device)
            case ["show", "system", "mtu"] if device.ios:
                return "Global Ethernet MTU is 1500 bytes."
            case ["write", "memory"]:
                device.save()
                return "Building configuration...\n[OK]" if device.ios else "Copy completed successfully."
            case ["disable"]:
                self.enabled = False
            case ["configure", "terminal"] | ["configure"]:
                self.mode = "config"
                return "Enter configuration commands, one per line.  End with CNTL/Z." if device.ios else None
            case _:
                raise Invalid
        return None

    def _configure(self, words: list[str]) -> str | None:
        device, running = self.device, self.device.running
        match words:
            case []:
                pass
            case ["end"]:
                self.mode = ""
            case ["exit"]:
                self.mode = "config" if self.mode != "config" else ""
            case ["interface", name]:
                if name not in running.interfaces and not re.fullmatch(device.channel(0)[:-1] + r"\d+", name):
                    raise Invalid
                running.interfaces.setdefault(name, device.blank())
                self.mode, self._interface = "config-if", name
            case ["vlan", vlans]:
                self.mode, self._vlans = "config-vlan", _vlans(vlans)
                running.vlans = dict.fromkeys(self._vlans, "active") | running.vlans
            case ["no", "vlan", vlans]:
                self.mode = "config"
                running.vlans = {one: state for one, state in running.vlans.items() if one not in _vlans(vlans) - {1}}
            case ["state", "active" | "suspend" as state] if self.mode == "config-vlan":
                running.vlans |= dict.fromkeys(self._vlans, "active" if state == "active" else "suspended")
            case _ if self.mode == "config-if":
                said = self._set(running.interfaces[self._interface], words)
                if device.ios and words[0] != "description" and "port-channel" not in words:
                    for member in device.members(self._interface):  # IOS passes a channel's settings down
                        self._set(member, words)
                return said
            case _:
                raise Invalid
        return None

    def _set(self, one: Interface, words: list[str]) -> str | None:
        device, line = self.device, " ".join(words)
        match words:
            case ["shutdown"] | ["no", "shutdown"]:
                one.shutdown = len(words) == 1
            case ["switchport"]:
                pass
            case ["switchport", "mode", "trunk"] if (
                device.ios and "switchport trunk encapsulation dot1q" not in one.flags
            ):
                raise Invalid(
                    'Command rejected: An interface whose trunk encapsulation is "Auto" can not be configured to '
                    '"trunk" mode.'
                )
            case ["switchport", "nonegotiate"] if one.mode.startswith("dynamic"):
                raise Invalid("Command rejected: Conflict between 'nonegotiate' and 'dynamic' status.")
            case ["switchport", "mode", "access" | "trunk" as mode]:
                one.mode = mode
            case ["switchport", "access", "vlan", vlan]:
                one.access = _vlan(vlan)
                if one.access not in device.running.vlans:
                    device.running.vlans[one.access] = "active"
                    return f"% Access VLAN does not exist. Creating vlan {vlan}"
            case ["no", "switchport", "access", "vlan"]:
                one.access = 1
            case ["switchport", "trunk", "native", "vlan", vlan]:
                one.native = _vlan(vlan)
            case ["switchport", "trunk", "allowed", "vlan", "all"] | ["no", "switchport", "trunk", "allowed", "vlan"]:
                one.allowed = ALL
            case ["switchport", "trunk", "allowed", "vlan", "none"]:
                one.allowed = frozenset()
            case ["switchport", "trunk", "allowed", "vlan", "add" | "remove" as how, vlans]:
                one.allowed = one.allowed | _vlans(vlans) if how == "add" else one.allowed - _vlans(vlans)
            case ["switchport", "trunk", "allowed", "vlan", vlans]:
                one.allowed = _vlans(vlans)
            case ["switchport", "voice", "vlan", vlan] if device.ios:
                one.voice = _vlan(vlan)
            case ["no", "switchport", "voice", "vlan", *_] if device.ios:
                one.voice = None
            case ["channel-group", number, "mode", "active"] if not self._interface.startswith("Port"):
                one.channel = _vlan(number)
                device.running.interfaces.setdefault(device.channel(one.channel), device.blank())
            case ["no", "channel-group"]:
                one.channel = None
            case ["mtu", size] | ["l2", "mtu", size] if size.isdigit() and device.ios == (words[0] == "mtu"):
                one.mtu = int(size)
            case ["no", "l2", "mtu"] if not device.ios:
                one.mtu = None
            case ["no", "port-channel", "standalone-disable"] if device.ios and self._interface.startswith("Port"):
                one.flags.add(line)
            case _ if re.fullmatch(FLAGS[device.make] + COMMON_FLAGS, line.removeprefix("no ")):
                if line.startswith("spanning-tree portfast"):
                    one.flags -= {"spanning-tree portfast", "spanning-tree portfast trunk"}
                one.flags = one.flags - {line[3:]} if line.startswith("no ") else one.flags | {line}
            case _:
                raise Invalid
        return None
