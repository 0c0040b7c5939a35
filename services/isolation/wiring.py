"""What each switch should have, given the database."""

import sqlite3
from collections import defaultdict
from typing import Literal, NotRequired, TypedDict

from .config import Node, Port, Site, Uplink
from .states import State
from .topology import needed_uplinks


class Setting(TypedDict):
    mode: Literal["shut", "access", "trunk", "uplink"]
    vlans: list[int]
    native: NotRequired[int]
    channel: NotRequired[int]
    paired: NotRequired[bool]


class Wanted(TypedDict):
    """roles/switch/README.md describes it."""

    ports: dict[str, Setting]
    channels: list[int]
    vlans: list[int]
    pool: list[int]
    mtu: int
    peer_link: str


SHUT: Setting = {"mode": "shut", "vlans": []}
NODE = "SELECT name, state, vlan, waits_on, link, alone FROM nodes WHERE name = ?"
# The tables that the switches follow from, each with the column that says which switches a row bears on.
SOURCES = {"nodes": "name", "attachments": "node", "vlans": "project", "ports": "switch"}


def _bundled(setting: Setting, channel: int | None, switches: set[str]) -> Setting:
    return {**setting, "channel": channel, "paired": len(switches) > 1} if channel else setting


def boot_port(site: Site, row: sqlite3.Row) -> Port:
    nics = site.nodes[row["name"]].nics
    return nics[int(row["link"]) % len(nics)].port


def node_ports(db: sqlite3.Connection, site: Site, row: sqlite3.Row) -> dict[Port, Setting]:
    node: Node = site.nodes[row["name"]]
    ports, vlan = [nic.port for nic in node.nics], row["vlan"] or row["waits_on"]
    settings = dict.fromkeys(ports, SHUT)
    if row["state"] == State.AIRLOCK or row["waits_on"]:
        # A node boots on one link. Enrolment first opens all, so that it can check every cable.
        for port in [boot_port(site, row)] if row["alone"] else ports:
            settings[port] = {"mode": "access", "vlans": [vlan]}
    elif row["state"] == State.ALLOCATED:
        more = db.execute("SELECT nic, vlan FROM attachments WHERE node = ?", (row["name"],)).fetchall()
        first: Setting = {"mode": "access", "vlans": [vlan]}
        if tagged := [other for nic, other in more if nic == 1]:
            first = {"mode": "trunk", "vlans": sorted([vlan, *tagged]), "native": vlan}
        if node.channel:
            # Its other leaf opens only once the one that it booted on has left the airlock.
            opened = [port for port in ports if not row["alone"] or port.switch == boot_port(site, row).switch]
            return settings | dict.fromkeys(opened, _bundled(first, node.channel, node.switches()))
        settings[ports[0]] = first
        for nic, other in more:
            if 1 < nic <= len(ports):
                settings[ports[nic - 1]] = {"mode": "access", "vlans": [other]}
    return settings


class Wiring:
    """Works a switch out again only when a row that bears on it was written, so a move costs the same on any site."""

    def __init__(self, db: sqlite3.Connection, site: Site) -> None:
        self._site, self._due = site, set(site.switches)
        self._nodes: dict[str, list[str]] = defaultdict(list)
        for name, node in site.nodes.items():
            for switch in node.switches():
                self._nodes[switch].append(name)
        self._edge: dict[str, dict[str, Setting]] = defaultdict(dict)  # by switch: all its ports but the uplinks
        self._ends: dict[int, set[str]] = defaultdict(set)  # by VLAN: the switches where such a port has it
        self._ways: dict[int, list[Uplink]] = {}
        self._crossing: dict[Port, set[int]] = {uplink.port: set() for uplink in site.uplinks}
        self._wanted: dict[str, Wanted] = {}
        db.create_function("written", 2, self._written)
        for table, column in SOURCES.items():
            for event, row in (("INSERT", "new"), ("UPDATE", "old"), ("UPDATE", "new"), ("DELETE", "old")):
                db.execute(
                    f"CREATE TEMP TRIGGER {table}_{event}_{row} AFTER {event} ON {table} "
                    f"BEGIN SELECT written('{column}', {row}.{column}); END"
                )

    def _written(self, column: str, value: str) -> None:
        if column == "switch":
            self._due |= {value} & self._wanted.keys()
        elif column == "project":
            self._due |= self._site.projects[value].switches() if value in self._site.projects else set()
        elif value in self._site.nodes:
            self._due |= self._site.nodes[value].switches()

    def doubt_all(self) -> None:
        self._due |= set(self._site.switches)

    def wanted(self, db: sqlite3.Connection) -> dict[str, Wanted]:
        """Call it before the transaction writes anything, since it would keep what a rollback undoes."""
        moved = set()
        for switch in self._due:
            before, self._edge[switch] = self._edge[switch], self._edge_ports(db, switch)
            for vlan in _vlans(before) ^ _vlans(self._edge[switch]):
                self._ends[vlan] ^= {switch}
                moved.add(vlan)
        for vlan in moved:
            self._route(db, vlan)
        self._wanted = self._wanted | {switch: self._whole(switch) for switch in sorted(self._due)}
        self._due.clear()
        return self._wanted

    def _edge_ports(self, db: sqlite3.Connection, switch: str) -> dict[str, Setting]:
        ports = {name: SHUT for (name,) in db.execute("SELECT name FROM ports WHERE switch = ?", (switch,))}
        for name in self._nodes[switch]:
            row = db.execute(NODE, (name,)).fetchone()
            ports |= {port.name: one for port, one in node_ports(db, self._site, row).items() if port.switch == switch}
        for name, project in self._site.projects.items():
            if switch in project.switches():
                rows = db.execute("SELECT id FROM vlans WHERE project = ? AND NOT retired ORDER BY id", (name,))
                # To most switches a trunk with no VLANs is a trunk with all of them.
                vlans = [vlan for (vlan,) in rows]
                trunk = _bundled({"mode": "trunk", "vlans": vlans}, project.channel, project.switches())
                ports |= {port.name: trunk if vlans else SHUT for port in project.ports() if port.switch == switch}
        return ports

    def _route(self, db: sqlite3.Connection, vlan: int) -> None:
        """The provider's own networks are on the uplinks already."""
        ours = db.execute("SELECT 1 FROM vlans WHERE id = ? AND NOT retired", (vlan,)).fetchone()
        before = self._ways.get(vlan, [])
        self._ways[vlan] = needed_uplinks(self._site, self._ends[vlan]) if ours else []
        for uplink in {*before} ^ {*self._ways[vlan]}:
            self._crossing[uplink.port] ^= {vlan}
            self._due.add(uplink.port.switch)

    def _whole(self, switch: str) -> Wanted:
        ports = dict(self._edge[switch])
        for port, vlans in self._crossing.items():
            if port.switch == switch:
                ports[port.name] = {"mode": "uplink", "vlans": sorted(vlans)}
        site = self._site
        channels = [site.nodes[name].channel for name in self._nodes[switch]]
        channels += [one.channel for one in site.projects.values() if switch in one.switches()]
        peer_link = "".join(one.port.name for one in site.uplinks if one.peer and one.port.switch == switch)
        return Wanted(
            ports=ports, channels=list(filter(None, channels)), vlans=sorted(_vlans(ports)), pool=site.vlans,
            mtu=site.mtu, peer_link=peer_link,
        )  # fmt: skip


def _vlans(ports: dict[str, Setting]) -> set[int]:
    return {vlan for setting in ports.values() for vlan in setting["vlans"]}
