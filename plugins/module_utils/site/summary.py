"""Says how the inventory was understood. YAML has turned 050 into 40 before any check can see it."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .. import files, values
from ..errors import counted, printable
from ..switch.model import listed
from .inventory import Inventory
from .project_entry import Project


def _port(port: Mapping[str, str]) -> str:
    return f"{port['switch']} {port['name']}"


def _size(size: int) -> str:
    return next(f"{size >> bits}{unit}" for unit, bits in (("T", 40), ("G", 30), ("M", 20)) if not size % (1 << bits))


def _lease(service: Mapping[str, Any]) -> str:
    until, seconds = service.get("until"), service["lease"]
    end = time.strftime(" until the end of %Y-%m-%d, UTC", time.gmtime(until - 1)) if until else ""
    if not seconds:
        return f"leases{end or ' with no end'}"
    unit = next(one for one in ("days", "hours", "minutes", "seconds") if not seconds % values.UNITS[one])
    return f"leases of {counted(seconds // values.UNITS[unit], unit[:-1])}{end}"


def _node(node: Mapping[str, Any]) -> Iterator[str]:
    bmc = node["bmc"]
    yield from (f"{nic['mac']} on {_port(nic['port'])}" for nic in node["nics"])
    if node["channel"]:
        yield f"port channel {node['channel']}"
    yield f"{bmc['protocol']} at {bmc['address']} port {bmc['port']}"
    for words, found in (
        ("known accounts", bmc["known_accounts"]),
        ("reserved for", node["reserved_for"]),
        ("never erases", node["keep_disks"]),
        ("does not isolate", node["accept_links"]),
        ("labels", [f"{key}={text}" for key, text in node["labels"].items()]),
    ):
        if found:
            yield f"{words} {', '.join(found)}"
    if node["by_name_only"]:
        yield "taken by name only"


def _project(project: Project) -> Iterator[str]:
    service = project.service
    if size := project.machine:
        yield f"a machine with {counted(size.cpus, 'CPU')}, {_size(size.memory << 20)} and {size.bandwidth} Mbit/s"
    else:
        yield f"{project.gateway or 'its own gateway'} on {' and '.join(map(_port, project.ports()))}"
    if service.get("channel"):
        yield f"port channel {service['channel']}"
    yield f"people {', '.join(project.people)}"
    for key, what in (("max_nodes", "node"), ("max_networks", "network"), ("max_rejections", "rejection")):
        if service[key] is not None:
            yield f"at most {counted(service[key], what)}"
    yield from (f"at most {most} with {label}" for label, most in service["max_labelled"].items())
    for limit, what in ((project.max_storage, "disks"), (project.max_share_storage, "shares")):
        if limit:
            yield f"at most {_size(limit)} of {what}"
    if service["granted"]:
        yield f"may join {', '.join(service['granted'])}"
    yield _lease(service)


def lines(site: Inventory) -> list[str]:
    found = [f"site {site.name}: VLANs {listed(site.vlans)}; MTU {site.mtu}"]
    if site.external_ceph:
        found.append(f"Ceph: monitors {', '.join(site.external_ceph['monitors'])}")
    found += [f"switch {name}: {one['switch_driver']} at {one['ansible_host']}" for name, one in site.switches.items()]
    found += [
        f"{'peer link' if one.get('peer') else 'uplink'} {_port(one['port'])}: to {one['to'] or 'a network of yours'}"
        for one in site.uplinks
    ]
    found += [f"network {name}: VLAN {vlan}" for name, vlan in site.networks.items()]
    found += [f"node {name}: {'; '.join(_node(node))}" for name, node in site.nodes.items()]
    found += [f"project {name}: {'; '.join(_project(project))}" for name, project in site.projects.items()]
    return [printable(line, 2000) for line in found]


def _users(nodes: Mapping[str, Any], projects: Mapping[str, Any]) -> dict[str, str]:
    users = {_port(nic["port"]): name for name, node in nodes.items() for nic in node["nics"]}
    gateways = {name: [project["gateway"], *project.get("more_links", [])] for name, project in projects.items()}
    return users | {_port(port): f"the gateway of {name}" for name, ports in gateways.items() for port in ports}


def new_ports(site: Inventory, deployed: Path) -> dict[str, str]:
    """Return the ports that the service's last configuration lacks, each with what is on it. A deploy shuts those."""
    old = files.read_document(deployed) if deployed.exists() else {"nodes": {}, "projects": {}}
    known = _users(old["nodes"], old["projects"])
    wanted = _users(site.nodes, {name: one.service for name, one in site.projects.items() if not one.machine})
    return {port: user for port, user in wanted.items() if port not in known}
