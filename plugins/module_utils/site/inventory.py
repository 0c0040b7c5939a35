"""Checks the provider's inventory whole, before anything is touched."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .. import values
from ..errors import BoltedError, counted
from ..switch.makes import MAKES
from . import external_ceph, machine_entry, node_entry, project_entry, switch_login
from .cabling import Cabling
from .project_entry import PROVIDER, Project

MAX_MISTAKES = 20


@dataclass
class Inventory:
    name: str = ""
    mtu: int = 1500
    warm_nodes: int = 0
    vlans: list[int] = field(default_factory=list)
    networks: dict[str, int] = field(default_factory=dict)  # the provider's, with their VLANs
    uplinks: list[dict[str, Any]] = field(default_factory=list)
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    projects: dict[str, Project] = field(default_factory=dict)
    switches: dict[str, dict[str, Any]] = field(default_factory=dict)  # how the service logs in
    external_ceph: dict[str, Any] | None = None
    machines: machine_entry.Machines | None = None

    def ports(self, switch: str) -> list[str]:
        used = [nic["port"] for node in self.nodes.values() for nic in node["nics"]]
        used += [port for project in self.projects.values() for port in project.ports()]
        used += [uplink["port"] for uplink in self.uplinks]
        return sorted(port["name"] for port in used if port["switch"] == switch)


def parse(given: Mapping[str, Any], hosts: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> Inventory:
    """`given` has the site_ variables without their prefix, and `hosts` each kind of host with its variables."""
    _check_hosts(hosts, bool(given.get("ceph")))
    for name, host in hosts["switches"].items():
        if host.get("switch_login") and not host.get("switch_driver"):
            makes = ", ".join(name for name, make in MAKES.items() if make.variables)
            raise BoltedError(f"{name} has a switch_login and no switch_driver: set that to one of {makes}")
    site, mistakes = Inventory(), list[str]()
    # A gateway host is a switch too.
    carriers = hosts.get("gateway_hosts", {})
    switches = {**hosts["switches"], **{name: {**host, "switch_driver": "ovs"} for name, host in carriers.items()}}
    cabling = Cabling({name: host.get("switch_driver") for name, host in switches.items()})

    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except BoltedError as error:
            mistakes.append(str(error))

    with noting():
        site.name = values.name(given["name"], "site_name")
        site.mtu = values.number(given.get("mtu") or 1500, "site_mtu", 1500, values.MAX_MTU)
        site.external_ceph = external_ceph.parse(given["ceph"]) if given.get("ceph") else None
    with noting():
        _check_addresses(hosts)
    with noting():
        site.vlans = cabling.pool(given["vlans"])
        what = "site_warm_nodes, each of which keeps one of site_vlans and needs another to be taken,"
        site.warm_nodes = values.number(given.get("warm_nodes") or 0, what, 0, len(site.vlans) // 2)
    with noting():
        site.networks = cabling.provider_networks(given.get("networks"), site.vlans)
    with noting():
        site.uplinks = cabling.pairs(given.get("pairs"))
    cabled, ends = {}, list[dict[str, str]]()
    for name, host in carriers.items():
        with noting():
            cabled[name], link = machine_entry.host(name, host, cabling)
            ends += link
    if len(cabled) == len(carriers):
        with noting():
            site.uplinks += cabling.uplinks(given.get("uplinks"), ends)
    if carriers:
        with noting():
            site.machines = machine_entry.parse(given.get("machines"), cabled, bool(given.get("ceph")))
    usual = site.machines.size if site.machines else machine_entry.Size() if carriers else None
    for name, host in switches.items():
        with noting():
            site.switches[name] = switch_login.parse(name, cabling.drivers[name], host)
    projects = [str(key).strip().lower() for key in given["projects"]]
    for key, value in given["nodes"].items():
        with noting():
            name = values.name(key, "a node in site_nodes", 60, values.DOTTED)
            if name.count(".") == 1:
                raise BoltedError(f"the node {name} would read as SITE.NODE: give it its whole domain, or no dot")
            cabling.once(f"node name {name}", f"site_nodes.{key}")
            entry = node_entry.with_settings(name, value, given.get("node_settings"))
            site.nodes[name] = node_entry.parse(entry, f"site_nodes.{key}", cabling, projects)
    for key, value in given["projects"].items():
        with noting():
            name = values.name(key, "a project in site_projects", form=values.PROJECT)
            cabling.once(f"project name {name}", f"site_projects.{key}")
            place = f"site_projects.{key}"
            site.projects[name] = project_entry.parse(name, value, place, cabling, hosts, site.networks, usual)

    plugged = {nic["port"]["switch"] for node in site.nodes.values() for nic in node["nics"]}
    plugged |= {port["switch"] for project in site.projects.values() for port in project.ports()}
    for name in sorted(plugged & carriers.keys()):
        mistakes.append(f"{name} is a gateway host, so no node or gateway can be cabled to it")
    if PROVIDER not in projects:
        mistakes.append(f"site_projects needs a project named {PROVIDER}, whose gateway serves enrolment")
    idle = hosts["gateways"].keys() - {project.gateway for project in site.projects.values()}
    if idle and not mistakes:
        mistakes.append(f"no project in site_projects has the gateway {', '.join(sorted(idle))}")
    if mistakes:
        more = [f"and {len(mistakes) - MAX_MISTAKES} more"] if len(mistakes) > MAX_MISTAKES else []
        raise BoltedError("\n".join(mistakes[:MAX_MISTAKES] + more))
    return site


def _check_hosts(hosts: Mapping[str, Mapping[str, Mapping[str, Any]]], has_external_ceph: bool) -> None:
    if has_external_ceph and hosts["ceph"]:
        raise BoltedError("site_ceph names a cluster that we do not manage, so the group bolted_ceph must be empty")
    carriers = hosts.get("gateway_hosts", {})
    if carriers and not 2 <= len(carriers) <= machine_entry.MAX_HOSTS:
        raise BoltedError(
            f"bolted_gateway_hosts has {counted(len(carriers), 'host')}: it needs from 2 to {machine_entry.MAX_HOSTS}, "
            "so that a dead host's gateways can start on another"
        )
    optional = {"filers", "gateway_hosts", "ceph" if has_external_ceph else "", "gateways" if carriers else ""}
    for kind, found in hosts.items():
        if (not found and kind not in optional) or (kind == "isolation" and len(found) > 1):
            raise BoltedError(f"the inventory needs {'exactly' if kind == 'isolation' else 'at least'} one {kind} host")
        if unplaced := [name for name, host in found.items() if not host.get("ansible_host")]:
            raise BoltedError(f"{', '.join(unplaced)} has no ansible_host: set it to the address that the others use")
        if shared := sorted(found.keys() & hosts["gateways"].keys() if kind != "gateways" else ()):
            raise BoltedError(
                f"{', '.join(shared)} is a gateway, where a tenant is root, so it can have no other part in the site"
            )
        if shared := sorted(found.keys() & carriers.keys() if kind != "gateway_hosts" else ()):
            raise BoltedError(f"{', '.join(shared)} is a gateway host, which can be fenced: give it no other part")


def _check_addresses(hosts: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> None:
    """Each switch, gateway and gateway host is a computer of its own. The provider's other hosts may share one."""
    seen: dict[tuple[str, str], tuple[str, str]] = {}
    for kind in sorted(hosts, key=lambda kind: kind not in ("gateways", "switches")):
        for name, host in hosts[kind].items():
            place = str(host["ansible_host"]).strip().lower(), str(host.get("ansible_port") or 22).strip()
            other_kind, other = seen.setdefault(place, (kind, name))
            if other != name and (
                {"gateways", "gateway_hosts"} & {kind, other_kind} or kind == other_kind == "switches"
            ):
                raise BoltedError(f"{name} and {other} have the same ansible_host, {place[0]}: each needs its own")


def logins(hosts: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "address": str(host["ansible_host"]).strip(),
            "port": values.number(host.get("ansible_port") or 22, f"ansible_port of {name}", 1, 65535),
            "user": str(host.get("ansible_user") or ""),
        }
        for name, host in hosts.items()
    }
