"""Checks the provider's inventory whole, before anything is touched."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .. import values
from ..errors import BoltedError

PROVIDER = "provider"
DEFAULT_MAX_REJECTIONS = 3


@dataclass(frozen=True)
class Inventory:
    name: str
    vlans: list[int]
    nodes: dict[str, dict[str, Any]]
    projects: dict[str, dict[str, Any]]
    gateways: dict[str, str]  # each gateway host's project

    def ports(self, switch: str) -> list[str]:
        used = [*(node["port"] for node in self.nodes.values()), *(one["gateway"] for one in self.projects.values())]
        return sorted(port["name"] for port in used if port["switch"] == switch)


def parse(
    name: object, vlans: object, nodes: Mapping[str, Any], projects: Mapping[str, Any], hosts: Mapping[str, list[str]]
) -> Inventory:
    for kind, found in hosts.items():
        if not found or (kind == "isolation" and len(found) > 1):
            raise BoltedError(f"the inventory needs {'exactly' if kind == 'isolation' else 'at least'} one {kind} host")
    if len(hosts["switches"]) > 1:
        raise BoltedError("this release manages no uplinks, so a site's nodes and gateways must be on one switch")
    owners: dict[object, str] = {}

    def once(thing: str, place: str) -> None:
        if thing in owners:
            raise BoltedError(f"{place} and {owners[thing]} have the same {thing}")
        owners[thing] = place

    def port(entry: Mapping[str, Any], place: str) -> dict[str, str]:
        switch, port_name = str(entry["switch"]).strip(), str(entry["port"]).strip()
        if switch not in hosts["switches"]:
            raise BoltedError(
                f"{place} names an unknown switch {switch!r}: {values.suggest(switch, hosts['switches'])}"
            )
        if not re.fullmatch(r"\w[\w./:-]{0,62}", port_name, re.ASCII):
            raise BoltedError(f"{place} has {port_name!r} for a port, which is not a port's name")
        once(f"port {port_name} on {switch}", place)
        return {"switch": switch, "name": port_name}

    site = Inventory(values.name(name, "site_name"), _vlans(vlans), {}, {}, {})
    for key, value in nodes.items():
        place, node_name = f"site_nodes.{key}", values.name(key, "a node in site_nodes", 60)
        node = values.fields(value, place, ("mac", "switch", "port", "bmc"), ["by_name_only"])
        mac, bmc = values.mac(node["mac"], f"{place}.mac"), _bmc(node["bmc"], f"{place}.bmc")
        for thing in (f"node name {node_name}", f"MAC {mac}", f"BMC {bmc['address']}:{bmc['port']}"):
            once(thing, place)
        only = values.flag(node.get("by_name_only", False), f"{place}.by_name_only")
        site.nodes[node_name] = {"mac": mac, "port": port(node, place), "bmc": bmc, "by_name_only": only}

    for key, value in projects.items():
        place, project_name = f"site_projects.{key}", values.name(key, "a project in site_projects")
        project = values.fields(value, place, ("gateway", "switch", "port"), ["max_rejections"])
        gateway = str(project["gateway"]).strip()
        if gateway not in hosts["gateways"]:
            raise BoltedError(
                f"{place} names an unknown gateway {gateway!r}: {values.suggest(gateway, hosts['gateways'])}"
            )
        once(f"project name {project_name}", place)
        once(f"gateway {gateway}", place)
        site.gateways[gateway] = project_name
        cap = values.number(project.get("max_rejections", DEFAULT_MAX_REJECTIONS), f"{place}.max_rejections", 0, 100000)
        site.projects[project_name] = {
            "gateway": port(project, place),
            "provider": project_name == PROVIDER,
            "max_rejections": cap,
        }

    if PROVIDER not in site.projects:
        raise BoltedError(f"site_projects needs a project named {PROVIDER}, whose gateway serves enrolment")
    if idle := sorted(set(hosts["gateways"]) - site.gateways.keys()):
        raise BoltedError(f"no project in site_projects has the gateway {', '.join(idle)}")
    if shared := sorted(
        set(hosts["gateways"]) & {host for kind in hosts.keys() - {"gateways"} for host in hosts[kind]}
    ):
        raise BoltedError(
            f"{', '.join(shared)} is a gateway, where a tenant is root, so it can have no other part in the site"
        )
    return site


def _bmc(value: object, place: str) -> dict[str, Any]:
    bmc = values.fields(value, place, ("address", "username", "password"), ("port", "cipher_suite"))
    if not isinstance(bmc["password"], str):
        raise BoltedError(f"{place}.password must be text: put it in quotes")
    suite = bmc.get("cipher_suite")
    return {
        "address": str(bmc["address"]).strip(),
        "port": values.number(bmc.get("port", 623), f"{place}.port", 1, 65535),
        "username": str(bmc["username"]),
        "password": str(bmc["password"]),
        "cipher_suite": None if suite is None else int(values.choice(suite, f"{place}.cipher_suite", ("3", "17"))),
    }


def _vlans(value: object) -> list[int]:
    found: set[int] = set()
    for part in (part for item in values.items(value) for part in str(item).split(",")):
        first, dash, last = part.partition("-")
        low = values.number(first, "a VLAN in site_vlans", 2, 4094)
        found.update(
            range(low, values.number(last if dash else first, "the end of a range in site_vlans", low, 4094) + 1)
        )
    if not found:
        raise BoltedError("site_vlans is empty: give the VLANs that tenants may use, such as 100-199")
    return sorted(found)
