"""What each switch should have, given the database."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

from .config import Node, Port, Site, Uplink
from .states import State


class Setting(TypedDict):
    mode: Literal["shut", "access", "trunk", "uplink"]
    vlans: list[int]
    native: NotRequired[int]
    channel: NotRequired[int]


class Wanted(TypedDict):
    """roles/switch/README.md describes it."""

    ports: dict[str, Setting]
    channels: list[int]
    vlans: list[int]
    pool: list[int]
    mtu: int


SHUT: Setting = {"mode": "shut", "vlans": []}


def node_ports(db: sqlite3.Connection, site: Site, row: sqlite3.Row) -> dict[Port, Setting]:
    node: Node = site.nodes[row["name"]]
    ports, vlan = [nic.port for nic in node.nics], row["vlan"]
    settings = dict.fromkeys(ports, SHUT)
    if row["state"] == State.AIRLOCK:
        # A node boots on one link. The provider's airlocks open all, so that enrolment can check every cable.
        for port in ports if site.projects[row["project"]].provider else ports[:1]:
            settings[port] = {"mode": "access", "vlans": [vlan]}
    elif row["state"] == State.ALLOCATED:
        more = db.execute("SELECT nic, vlan FROM attachments WHERE node = ?", (row["name"],)).fetchall()
        first: Setting = {"mode": "access", "vlans": [vlan]}
        if tagged := [other for nic, other in more if nic == 1]:
            first = {"mode": "trunk", "vlans": sorted([vlan, *tagged]), "native": vlan}
        if node.channel:
            return {port: {**first, "channel": node.channel} for port in ports}
        settings[ports[0]] = first
        for nic, other in more:
            if 1 < nic <= len(ports):
                settings[ports[nic - 1]] = {"mode": "access", "vlans": [other]}
    return settings


def needed_uplinks(uplinks: Iterable[Uplink], ends: frozenset[str]) -> list[Uplink]:
    """The uplinks between these switches: those that are left once every branch to nowhere is cut off."""
    links = {frozenset((uplink.port.switch, uplink.to)) for uplink in uplinks} if len(ends) > 1 else set()
    while True:
        touching = [switch for link in links for switch in link]
        tips = {switch for switch in touching if touching.count(switch) == 1} - ends
        if not tips:
            return [uplink for uplink in uplinks if frozenset((uplink.port.switch, uplink.to)) in links]
        links = {link for link in links if not link & tips}


def wanted(db: sqlite3.Connection, site: Site) -> dict[str, Wanted]:
    ports = {Port(switch=switch, name=name): SHUT for switch, name in db.execute("SELECT switch, name FROM ports")}
    for row in db.execute("SELECT name, state, project, vlan FROM nodes").fetchall():
        if row["name"] in site.nodes:
            ports |= node_ports(db, site, row)
    owned = defaultdict(list)
    for vlan, owner in db.execute("SELECT id, project FROM vlans WHERE NOT retired ORDER BY id"):
        owned[owner].append(vlan)
    for name, project in site.projects.items():
        # To most switches a trunk with no VLANs is a trunk with all of them.
        ports[project.gateway] = {"mode": "trunk", "vlans": owned[name]} if owned[name] else SHUT

    ends = defaultdict(set)
    for port, setting in ports.items():
        for vlan in setting["vlans"]:
            ends[vlan].add(port.switch)
    for uplink in site.uplinks:
        ports[uplink.port] = {"mode": "uplink", "vlans": []}
    paths = {one: needed_uplinks(site.uplinks, one) for one in set(map(frozenset, ends.values()))}
    for vlan in sorted(vlan for vlans in owned.values() for vlan in vlans):
        for uplink in paths[frozenset(ends[vlan])]:
            ports[uplink.port]["vlans"].append(vlan)

    switches = {name: Wanted(ports={}, channels=[], vlans=[], pool=site.vlans, mtu=site.mtu) for name in site.switches}
    for port, setting in ports.items():
        switches[port.switch]["ports"][port.name] = setting
    for node in site.nodes.values():
        if node.channel:
            switches[node.nics[0].port.switch]["channels"].append(node.channel)
    for switch in switches.values():
        switch["vlans"] = sorted({vlan for setting in switch["ports"].values() for vlan in setting["vlans"]})
    return switches
