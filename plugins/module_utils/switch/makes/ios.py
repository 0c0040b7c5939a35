"""Cisco IOS."""

import re
from collections.abc import Mapping
from contextlib import suppress

from ..cli import CliMake
from ..dialect import network_cli
from ..model import STANDARD_MTU, Observed, Port, Rejected, Transport, Vlans, Wanted, expand


class Ios(CliMake):
    name = "ios"
    channel_prefix = "Port-channel"
    kinds = (
        "GigabitEthernet", "TenGigabitEthernet", "TwoGigabitEthernet", "TwentyFiveGigE", "FastEthernet",
        "FiveGigabitEthernet", "FiftyGigE", "FortyGigabitEthernet", "FourHundredGigE", "HundredGigE", "Ethernet",
        "AppGigabitEthernet", channel_prefix,
    )  # fmt: skip
    reserved = frozenset(range(1002, 1006))
    collections = ("cisco.ios", "ansible.netcommon", "ansible.utils")
    variables = network_cli("cisco.ios.ios", enable=True)
    sections = "^(interface|vlan|template|monitor|l2vpn)"
    range_heading = "interface range"
    guards = ("switchport nonegotiate", "spanning-tree bpduguard enable")
    before_trunk = ("switchport trunk encapsulation dot1q",)
    access_edge, trunk_edge = "spanning-tree portfast", "spanning-tree portfast trunk"
    fallback = ("no port-channel standalone-disable",)
    profile_heading, profile_line = r"template (\S+)", r"source template (\S+)"

    def blank(self, show: Transport, wanted: Wanted) -> Port:
        sizes = []
        if wanted.mtu > STANDARD_MTU:
            with suppress(Rejected):  # not every model has one
                sizes = re.findall(r"(?:Jumbo|Global Ethernet) MTU (?:size )?is (\d+)", show("show system mtu"))
        return Port("dynamic", mtu=max(map(int, sizes), default=STANDARD_MTU))

    def ask_more(self, show: Transport, observed: Observed, wanted: Wanted, stanzas: Mapping[str, list[str]]) -> None:
        others = [port for name, port in observed.ports.items() if name not in wanted.ports and not port.shut]
        if any(port.mode == "dynamic" for port in others):
            observed.negotiated = self.operational_trunks(show("show interfaces switchport"))

    def operational_trunks(self, text: str) -> dict[str, Vlans]:
        """Read `show interfaces switchport`, where a long list wraps."""
        trunks = {}
        for block in re.split(r"(?m)^Name: ", text)[1:]:
            if re.search(r"(?m)^Operational Mode: trunk", block):
                allowed = re.search(r"(?m)^Trunking VLANs Enabled: (\S+(?:\s*\n +[\d,-]+)*)", block)
                trunks[self.full_name(block.split()[0])] = expand("".join(allowed[1].split()) if allowed else "all")
        return trunks

    def span(self, runs: list[tuple[str, int, int]]) -> str:
        return " , ".join(f"{stem}{first}" + f" - {last}" * (last > first) for stem, first, last in runs)
