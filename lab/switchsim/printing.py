"""What the show commands print: ranges, continued lists, and no defaults."""

import re
import textwrap

from .device import ALL, Config, Device, Interface


def _list(vlans: frozenset[int]) -> str:
    starts = sorted(vlan for vlan in vlans if vlan - 1 not in vlans)
    ends = sorted(vlan for vlan in vlans if vlan + 1 not in vlans)
    parts = [str(a) if a == b else f"{a},{b}" if a + 1 == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True)]
    return ",".join(parts) or "none"


def _wrapped(text: str, width: int) -> list[str]:
    return [line.replace(" ", "") for line in textwrap.wrap(text.replace(",", ", "), width, break_on_hyphens=False)]


def _short(name: str) -> str:
    return name[:2] + re.sub(r"^\D+", "", name)


def _interface(device: Device, name: str, one: Interface) -> list[str]:
    blank, lines = device.blank(), sorted(flag for flag in one.flags if flag.startswith("description"))
    lines += ["shutdown"] * (one.shutdown and not device.ios)
    lines += [f"switchport access vlan {one.access}"] * (one.access != 1)
    lines += [f"switchport trunk native vlan {one.native}"] * (one.native != 1)
    if len(one.allowed) < len(ALL):
        parts = _wrapped(_list(one.allowed), 60 if device.ios else 10**6)
        lines += [f"switchport trunk allowed vlan {'add ' * bool(n)}{part.rstrip(',')}" for n, part in enumerate(parts)]
    lines += [f"switchport mode {one.mode}"] * (one.mode != blank.mode)
    lines += [f"switchport voice vlan {one.voice}"] * bool(one.voice)
    lines += [f"{'' if device.ios else 'l2 '}mtu {one.mtu}"] * bool(one.mtu)
    lines += ["shutdown"] * (one.shutdown and device.ios)
    lines += [f"channel-group {one.channel} mode active"] * bool(one.channel)
    lines += sorted(flag for flag in one.flags if not flag.startswith("description"))
    return [f"interface {name}", *((" " if device.ios else "   ") + line for line in lines)]


def config(device: Device, which: Config, section: str = "") -> str:
    stanzas = [[f"hostname {device.hostname}"], ["username lab privilege 1 secret 9 $9$not-for-the-service-to-read"]]
    stanzas += [[f"vlan {_list(frozenset(on))}"] for on in [set(which.vlans) - {1}] if on]
    stanzas += [[f"vlan {vlan}", " state suspend"] for vlan, state in which.vlans.items() if state != "active"]
    names = sorted(which.interfaces, key=lambda name: (not name.startswith("Port"), len(name), name))
    stanzas += [_interface(device, name, which.interfaces[name]) for name in names]
    if section:
        return "\n".join(line for lines in stanzas if re.search(section, lines[0]) for line in lines)
    opening = "Building configuration...\n\nCurrent configuration :" if device.ios else "! Command: show running-config"
    return "\n!\n".join([opening, *("\n".join(lines) for lines in stanzas), "end"])


def vlans(device: Device) -> str:
    width = 4 if device.ios else 5
    lines = [f"{'VLAN':{width}} {'Name':32} {'Status':9} Ports", f"{'-' * width} {'-' * 32} {'-' * 9} {'-' * 31}"]
    for vlan, state in sorted(device.running.vlans.items()):
        interfaces = device.running.interfaces.items()
        ports = [_short(name) for name, one in interfaces if one.mode != "trunk" and one.access == vlan]
        first, *more = textwrap.wrap(", ".join(ports), 40) or [""]
        lines += [f"{vlan:<{width}} {'default' if vlan == 1 else f'VLAN{vlan:04}':32} {state:9} {first}".rstrip(",")]
        lines += [" " * (width + 44) + line.rstrip(",") for line in more]
    if device.ios:
        legacy = enumerate(("fddi", "token-ring", "fddinet", "trnet"), 1002)
        lines += [f"{vlan} {name + '-default':32} act/unsup " for vlan, name in legacy]
        lines += ["", "VLAN Type  SAID       MTU   Parent RingNo BridgeNo Stp  BrdgMode Trans1 Trans2"]
        lines += [f"{vlan:<4} enet  {100000 + vlan}     1500  -      -      -" for vlan in sorted(device.running.vlans)]
    return "\n".join(lines)


def switchports(device: Device) -> str:
    blocks = []
    for name, one in device.running.interfaces.items():
        operational = "down" if one.shutdown else "trunk" if one.mode == "trunk" else "static access"
        allowed = "ALL" if one.allowed == ALL else "\n     ".join(_wrapped(_list(one.allowed).upper(), 56))
        blocks.append(
            f"Name: {_short(name)}\nSwitchport: Enabled\nAdministrative Mode: {one.mode}\n"
            f"Operational Mode: {operational}\nAccess Mode VLAN: {one.access}\n"
            f"Trunking Native Mode VLAN: {one.native}\nTrunking VLANs Enabled: {allowed}\n"
            "Pruning VLANs Enabled: 2-1001\n"
        )
    return "\n".join(blocks)
