"""Reads what IOS and EOS print."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from . import names
from .model import EVERY_VLAN, Observed, Port, Vlans, expand

# Lines that give a port VLANs behind the usual settings' back, or that defeat its BPDU guard.
STRAY = re.compile(
    r"switchport (voice vlan|phone vlan|trunk group|vlan mapping|vlan translation|private-vlan|trunk native vlan tag)"
    r"|source template|spanning-tree bpdufilter enable"
)


@dataclass(frozen=True)
class Dialect:
    """All that differs between the makes."""

    name: str
    channel_prefix: str
    default_mode: str
    default_mtu: int
    guards: tuple[str, ...]  # a tenant's port must have these
    # The next two are sent and not checked: some models refuse them, and none bears on isolation.
    helpful: dict[str, tuple[str, ...]]  # by mode
    fallback: tuple[str, ...]  # so that a port channel passes frames for a node that speaks no LACP yet
    raise_mtu: tuple[str, ...]


IOS = Dialect(
    name="ios",
    channel_prefix="Port-channel",
    default_mode="dynamic",
    default_mtu=1500,
    guards=("switchport nonegotiate", "spanning-tree bpduguard enable"),
    helpful={
        "access": ("spanning-tree portfast",),
        "trunk": ("switchport trunk encapsulation dot1q", "spanning-tree portfast trunk"),
    },
    fallback=("no port-channel standalone-disable",),
    raise_mtu=("mtu {}",),
)
EOS = Dialect(
    name="eos",
    channel_prefix="Port-Channel",
    default_mode="access",
    default_mtu=9214,
    guards=("spanning-tree bpduguard enable",),
    fallback=("port-channel lacp fallback individual", "port-channel lacp fallback timeout 5"),
    helpful=dict.fromkeys(("access", "trunk"), ("spanning-tree portfast",)),
    raise_mtu=("no l2 mtu",),
)
DIALECTS = {dialect.name: dialect for dialect in (IOS, EOS)}


def stanzas(config: str) -> Iterator[tuple[str, list[str]]]:
    """Each heading with the lines indented below it. A banner's text is not configuration."""
    text = re.sub(r"(?ms)^banner \S+\n.*?^EOF$|^banner \S+ \^C.*?\^C", "", config.replace("\r", ""))
    for match in re.finditer(r"(?m)^(\w.*)((?:\n +.*)*)", text):
        yield match[1].strip(), [" ".join(line.split()) for line in match[2].splitlines()[1:]]


def parse(config: str, dialect: Dialect, default_mtu: int | None = None) -> Observed:
    found, groups = list(stanzas(config)), defaultdict[str, Vlans](frozenset)
    for heading, lines in found:
        if vlans := re.fullmatch(r"vlan ([\d,-]+)", heading):
            for group in (line.split()[2] for line in lines if line.startswith("trunk group ")):
                groups[group] |= expand(vlans[1])
    observed = Observed({})
    for heading, lines in found:
        if routed := re.fullmatch(r"interface Vlan(\d+)", heading):
            observed.routed |= {int(routed[1])}
        elif heading.startswith("interface "):
            name = heading.split()[1]
            port = observed.ports[name] = Port(dialect.default_mode, mtu=default_mtu or dialect.default_mtu)
            for line in lines:
                _read_line(port, line, dialect, groups)
            port.printed = "\n ".join([heading, *(line for line in lines if not line.startswith("description"))])
            port.lacks = [line for line in dialect.guards if line not in lines]
            if "no switchport" in lines or not names.is_switched(name):
                port.mode = "routed"
    return observed


def _read_line(port: Port, line: str, dialect: Dialect, groups: dict[str, Vlans]) -> None:
    if STRAY.match(line):
        port.strays.append(line)
    match line.split():
        case ["shutdown"]:
            port.shut = True
        case ["switchport", "mode", mode, *more]:
            port.mode = mode if mode == "dynamic" else " ".join([mode, *more])
        case ["switchport", "access", "vlan", vlan] if vlan.isdigit():
            port.access = int(vlan)
        case ["switchport", "trunk", "native", "vlan", vlan] if vlan.isdigit():
            port.native = int(vlan)
        case ["switchport", "trunk", "allowed", "vlan", "add", vlans]:
            port.allowed |= expand(vlans)
        case ["switchport", "trunk", "allowed", "vlan", vlans]:
            port.allowed = expand(vlans)
        case ["switchport", "voice" | "phone", "vlan", vlan] if vlan.isdigit():
            port.extra |= {int(vlan)}
        case ["switchport", "trunk", "group", group]:
            port.extra |= groups[group]
        case ["channel-group", number, "mode", mode, *_]:
            port.channel = dialect.channel_prefix + number
            if mode != "active":
                port.strays.append("channel-group")
        case ["mtu", size] if dialect is IOS:
            port.mtu = int(size)
        case ["l2", "mtu", size]:
            port.mtu = int(size)


def vlan_table(text: str) -> tuple[Vlans, Vlans]:
    """From `show vlan`: the VLANs that exist, and those of them that pass nothing."""
    rows = re.findall(r"(?m)^(\d+)\*? +.*? (active|suspended|(?:act|sus)/\w+)(?= |\r?$)", text)
    return frozenset(int(row[0]) for row in rows), frozenset(int(row[0]) for row in rows if row[1] != "active")


def operational_trunks(text: str) -> dict[str, Vlans]:
    """From IOS's `show interfaces switchport`, where a long list wraps."""
    trunks = {}
    for block in re.split(r"(?m)^Name: ", text)[1:]:
        if re.search(r"(?m)^Operational Mode: trunk", block):
            allowed = re.search(r"(?m)^Trunking VLANs Enabled: (\S+(?:\s*\n +[\d,-]+)*)", block)
            trunks[names.canonical(block.split()[0], "ios")] = (
                expand("".join(allowed[1].split())) if allowed else EVERY_VLAN
            )
    return trunks


def system_mtu(text: str) -> int | None:
    """From IOS's `show system mtu`: what a port with no MTU of its own has."""
    return max(map(int, re.findall(r"(?:Jumbo|Global Ethernet) MTU (?:size )?is (\d+)", text)), default=None)
