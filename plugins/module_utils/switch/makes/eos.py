"""Arista EOS."""

import re
from collections.abc import Mapping

from ..cli import CliMake
from ..dialect import network_cli
from ..model import Observed, Port, Transport, Wanted


class Eos(CliMake):
    name = "eos"
    channel_prefix = "Port-Channel"
    kinds = ("Ethernet", channel_prefix)
    pair_line = "mlag"
    collections = ("arista.eos", "ansible.netcommon", "ansible.utils")
    variables = network_cli("arista.eos.eos", enable=True)
    sections = "^(interface|vlan|mlag|monitor)"
    access_edge = trunk_edge = "spanning-tree portfast"
    fallback = ("port-channel lacp fallback individual", "port-channel lacp fallback timeout 5")
    mtu_line, raise_mtu = "l2 mtu", "no l2 mtu"
    passes_down = False
    profile_heading, profile_line = r"interface profile (\S+)", r"profile (\S+)"

    def blank(self, show: Transport, wanted: Wanted) -> Port:
        return Port("access", mtu=9214)

    def ask_more(self, show: Transport, observed: Observed, wanted: Wanted, stanzas: Mapping[str, list[str]]) -> None:
        settings = dict(line.partition(" ")[::2] for line in stanzas.get("mlag configuration", []))
        if "shutdown" not in settings:
            observed.domain, observed.peer_link = settings.get("domain-id", ""), settings.get("peer-link", "")
        if observed.peer_link and wanted.peer_link:
            observed.alone = bool(re.search(r"(?m)^peer-link status *: *(Lowerlayer)?[Dd]own", show("show mlag")))
        for names in observed.members.values():  # The other leaf answers for its own ports.
            names -= {name for name in names if name.startswith(("PEt", "PPo"))}

    def span(self, runs: list[tuple[str, int, int]]) -> str:
        kind = runs[0][0].rstrip("0123456789/")
        return kind + super().span(runs).replace(kind, "").replace(" ", "")
