"""Cisco NX-OS."""

import re
from collections.abc import Mapping

from ..cli import CliMake
from ..dialect import network_cli
from ..model import Observed, Port, Transport, Wanted

JUMBO = 9216


class Nxos(CliMake):
    name = "nxos"
    channel_prefix = "port-channel"
    kinds = ("Ethernet", channel_prefix)
    reserved = frozenset(range(3968, 4095))
    pair_line = "vpc"
    collections = ("cisco.nxos", "ansible.netcommon", "ansible.utils")
    variables = network_cli("cisco.nxos.nxos", enable=False)
    refusal = r"(?m)^(% ?(Invalid|Incomplete|Ambiguous|Error|Permission)|ERROR:|Syntax error|[Cc]ommand failed).*"
    sections = '"^(interface|vlan|port-profile|monitor|vpc)"'
    save = "copy running-config startup-config"
    access_edge, trunk_edge = "spanning-tree port type edge", "spanning-tree port type edge trunk"
    fallback = ("no lacp suspend-individual",)
    raise_mtu = f"mtu {JUMBO}"  # A switched port of most models takes no size but this and 1500.
    join = "channel-group {} force mode active"
    links_keep_guards = False
    profile_heading, profile_line = r"port-profile (?:type \S+ )?(\S+)", r"inherit port-profile (\S+)"

    def blank(self, show: Transport, wanted: Wanted) -> Port:
        """Whether a port is switched, and whether it is shut, is printed only where it differs from these."""
        said = show('show running-config all | include "system default switchport"')
        lines = {line.strip() for line in said.splitlines()}
        mode = "routed" if "no system default switchport" in lines else "access"
        return Port(mode, shut="system default switchport shutdown" in lines)

    def ask_more(self, show: Transport, observed: Observed, wanted: Wanted, stanzas: Mapping[str, list[str]]) -> None:
        observed.domain = "".join(heading.split()[2] for heading in stanzas if heading.startswith("vpc domain "))
        for name, port in observed.ports.items():
            if "vpc peer-link" in port.lines:
                observed.peer_link, port.mtu = name, JUMBO  # which cannot be set there
        if observed.peer_link and wanted.peer_link:
            observed.alone = bool(re.search(r"(?m)^Peer status *: *peer link is down", show("show vpc")))
