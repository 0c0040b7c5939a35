"""Checks the provider's inventory whole, before anything is touched."""

import calendar
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .. import values
from ..errors import BoltedError
from . import external_ceph
from .cabling import Cabling

PROVIDER = "provider"
OWN = "own"  # as a project's gateway: the tenant brings one, and the provider gives it only a switch port
ON_GATEWAY = "gateway"  # as a project's filers
DEFAULT_MAX_REJECTIONS = 3
MAX_MISTAKES = 20
MANY = 100000

NODE_KEYS = ("nics", "boot", "channel", "by_name_only", "reserved_for", "labels", "keep_disks", "accept_links")
PROJECT_KEYS = (
    "people",
    "max_rejections",
    "max_nodes",
    "max_networks",
    "max_storage",
    "lease",
    "networks",
    "filers",
    "max_share_storage",
)
BMC_KEYS = ("protocol", "port", "cipher_suite", "certificate", "system", "console", "known_accounts")


@dataclass(frozen=True)
class Project:
    gateway: str | None  # its host, unless the project runs its own
    people: list[str]
    max_storage: int  # bytes, or 0 for no limit
    service: dict[str, Any]  # as the isolation service reads it, less the tokens
    filer_host: str | None = None  # unless its filers run on its gateway
    max_share_storage: int = 0


@dataclass
class Inventory:
    name: str = ""
    mtu: int = 1500
    vlans: list[int] = field(default_factory=list)
    networks: dict[str, int] = field(default_factory=dict)  # the provider's, with their VLANs
    uplinks: list[dict[str, Any]] = field(default_factory=list)
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    projects: dict[str, Project] = field(default_factory=dict)
    switches: dict[str, dict[str, Any]] = field(default_factory=dict)  # how the service logs in
    external_ceph: dict[str, Any] | None = None

    def ports(self, switch: str) -> list[str]:
        used = [nic["port"] for node in self.nodes.values() for nic in node["nics"]]
        used += [project.service["gateway"] for project in self.projects.values()]
        used += [uplink["port"] for uplink in self.uplinks]
        return sorted(port["name"] for port in used if port["switch"] == switch)


def parse(given: Mapping[str, Any], hosts: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> Inventory:
    """`given` has the site_ variables without their prefix, and `hosts` each kind of host with its variables."""
    _check_hosts(hosts, bool(given.get("ceph")))
    for name, host in hosts["switches"].items():
        if host.get("switch_login") and not host.get("switch_driver"):
            raise BoltedError(f"{name} has a switch_login and no switch_driver: set that to ios or eos")
    site, mistakes = Inventory(), list[str]()
    cabling = Cabling({name: host.get("switch_driver") for name, host in hosts["switches"].items()})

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
    with noting():
        site.networks = cabling.provider_networks(given.get("networks"), site.vlans)
    with noting():
        site.uplinks = cabling.uplinks(given.get("uplinks"))
    for name, host in hosts["switches"].items():
        with noting():
            site.switches[name] = _login(name, cabling.drivers[name], host)
    projects = [str(key).strip().lower() for key in given["projects"]]
    for key, value in given["nodes"].items():
        with noting():
            name = values.name(key, "a node in site_nodes", 60, values.DOTTED)
            if name.count(".") == 1:
                raise BoltedError(f"the node {name} would read as SITE.NODE: give it its whole domain, or no dot")
            cabling.once(f"node name {name}", f"site_nodes.{key}")
            site.nodes[name] = _node(value, f"site_nodes.{key}", cabling, projects)
    for key, value in given["projects"].items():
        with noting():
            name = values.name(key, "a project in site_projects", form=values.PROJECT)
            cabling.once(f"project name {name}", f"site_projects.{key}")
            site.projects[name] = _project(name, value, f"site_projects.{key}", cabling, hosts, site.networks)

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
    optional = ("filers", "ceph") if has_external_ceph else ("filers",)
    for kind, found in hosts.items():
        if (not found and kind not in optional) or (kind == "isolation" and len(found) > 1):
            raise BoltedError(f"the inventory needs {'exactly' if kind == 'isolation' else 'at least'} one {kind} host")
        if unplaced := [name for name, host in found.items() if not host.get("ansible_host")]:
            raise BoltedError(f"{', '.join(unplaced)} has no ansible_host: set it to the address that the others use")
        if shared := sorted(found.keys() & hosts["gateways"].keys() if kind != "gateways" else ()):
            raise BoltedError(
                f"{', '.join(shared)} is a gateway, where a tenant is root, so it can have no other part in the site"
            )


def _check_addresses(hosts: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> None:
    """Each switch and each gateway is a machine of its own. The provider's other hosts may share one."""
    seen: dict[tuple[str, str], tuple[str, str]] = {}
    for kind in sorted(hosts, key=lambda kind: kind not in ("gateways", "switches")):
        for name, host in hosts[kind].items():
            place = str(host["ansible_host"]).strip().lower(), str(host.get("ansible_port") or 22).strip()
            other_kind, other = seen.setdefault(place, (kind, name))
            if other != name and ("gateways" in (kind, other_kind) or kind == other_kind == "switches"):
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


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise BoltedError(f"{what} must be text: put it in quotes")
    return value


def _login(name: str, driver: str, host: Mapping[str, Any]) -> dict[str, Any]:
    login = {
        "switch_driver": driver,
        "ansible_host": str(host["ansible_host"]).strip(),
        "ansible_port": values.number(host.get("ansible_port") or 22, f"ansible_port of {name}", 1, 65535),
    }
    if driver == "ovs":
        return {**login, "ansible_user": "root", "switch_bridge": host.get("switch_bridge") or "br-bolted"}
    given = values.fields(
        host.get("switch_login"), f"switch_login of {name}", ("username", "password", "host_key"), ["enable_password"]
    )
    key = re.search(r"\b((?:ssh|ecdsa)-\S+) +(AAAA[A-Za-z0-9+/]+=*)", str(given["host_key"]))
    if not key:
        raise BoltedError(f"switch_login.host_key of {name} is not an SSH host key: give a line from ssh-keyscan")
    secrets = {"ansible_password": "password", "ansible_become_password": "enable_password"}
    return {
        **login,
        "ansible_user": str(given["username"]),
        **{to: _text(given[key], f"switch_login.{key} of {name}") for to, key in secrets.items() if key in given},
        "host_key": f"{key[1]} {key[2]}",
    }


def _node(value: object, place: str, cabling: Cabling, projects: Collection[str]) -> dict[str, Any]:
    node = values.fields(value, place, ("mac", "switch", "port", "bmc"), NODE_KEYS)
    values.filled(node, NODE_KEYS, f"{place}.")
    nics: list[dict[str, Any]] = []
    entries = {place: node}
    for number, item in enumerate(values.items(node.get("nics")), 2):
        where = f"NIC {number} of {place}"
        entries[where] = {"switch": node["switch"], **values.fields(item, where, ("mac", "port"), ["switch"])}
    for where, entry in entries.items():
        mac = values.mac(entry["mac"], f"the mac of {where}")
        cabling.once(f"MAC {mac}", where)
        nics.append({"mac": mac, "port": cabling.port(entry, where)})
    bmc = _bmc(node["bmc"], f"{place}.bmc")
    bmc["boot"] = values.choice(node.get("boot", "pxe"), f"{place}.boot", ("pxe", "http"))
    cabling.once(f"BMC {bmc['address']}:{bmc['port']} {bmc['system'] or ''}".strip(), place)
    reserved = values.names(node.get("reserved_for"), f"a project in {place}.reserved_for", form=values.PROJECT)
    return {
        "nics": nics,
        "channel": cabling.channel(node["channel"], [nic["port"] for nic in nics], place)
        if "channel" in node
        else None,
        "bmc": bmc,
        "by_name_only": values.flag(node.get("by_name_only", False), f"{place}.by_name_only"),
        "reserved_for": [values.choice(one, f"{place}.reserved_for", projects) for one in reserved],
        "labels": values.labels(node.get("labels") or {}, f"{place}.labels"),
        "keep_disks": _texts(node.get("keep_disks"), f"a serial number or a PCI id in {place}.keep_disks"),
        "accept_links": [one.lower() for one in _texts(node.get("accept_links"), f"a link in {place}.accept_links")],
    }


def _texts(value: object, what: str) -> list[str]:
    """These can hold spaces, so only commas part them. YAML reads 0123 and 52:54:00:12:34:56 as numbers."""
    return values.words([_text(one, what) for one in values.items(value)])


def _bmc(value: object, place: str) -> dict[str, Any]:
    bmc = values.fields(value, place, ("address", "username", "password"), BMC_KEYS)
    redfish = values.choice(bmc.get("protocol", "ipmi"), f"{place}.protocol", ("ipmi", "redfish")) == "redfish"
    address = re.sub(r"(?<=[0-9a-f:])/[0-9]{1,3}$", "", str(bmc["address"]).strip().lower())
    suite = bmc.get("cipher_suite")
    if not re.fullmatch(r"[0-9a-z][0-9a-z.-]*|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*", address):
        raise BoltedError(f"{place}.address {address[:80]!r} must be a bare address or host name")
    certificate = re.sub(r"^.*=|^sha-?256|[\s:]", "", str(bmc.get("certificate") or "").strip().lower())
    if redfish and not re.fullmatch(r"[0-9a-f]{64}", certificate):
        raise BoltedError(f"{place}.certificate must be the SHA-256 fingerprint of the BMC's certificate")
    if not redfish and (certificate or bmc.get("system")):
        raise BoltedError(f"{place} has a certificate or a system, which only Redfish uses: set 'protocol: redfish'")
    port = values.number(bmc.get("port", 443 if redfish else 623), f"{place}.port", 1, 65535)
    console = values.flag(bmc.get("console", not redfish), f"{place}.console")
    return {
        "protocol": "redfish" if redfish else "ipmi",
        "address": address,
        "port": port,
        "username": str(bmc["username"]),
        "password": _text(bmc["password"], f"{place}.password"),
        "cipher_suite": None if suite is None else int(values.choice(suite, f"{place}.cipher_suite", ("3", "17"))),
        "certificate": certificate,
        "system": str(bmc["system"]).strip() if bmc.get("system") else None,
        "console_port": (623 if redfish else port) if console else None,
        "known_accounts": values.words(bmc.get("known_accounts")),
    }


def _lease(value: object, what: str) -> dict[str, int | None]:
    """A length that the project can renew, or the last day, in UTC, on which it has its nodes."""
    if not re.fullmatch(r"\d{4}-\d\d?-\d\d?", text := str(value).strip()):
        return {"lease": None if value is None else values.duration(value, what, ambiguous=("m", "M"))}
    try:
        return {"lease": None, "until": calendar.timegm(time.strptime(text, "%Y-%m-%d")) + values.DAY}
    except ValueError:
        raise BoltedError(f"{what} {text!r} is not a date: write the year, the month and the day") from None


def _project(
    name: str,
    value: object,
    place: str,
    cabling: Cabling,
    hosts: Mapping[str, Collection[str]],
    networks: Mapping[str, int],
) -> Project:
    project = values.fields(value, place, ("gateway", "switch", "port"), PROJECT_KEYS)
    values.filled(project, PROJECT_KEYS, f"{place}.")
    gateway, gateways = str(project["gateway"]).strip(), hosts["gateways"]
    own = gateway.lower() == OWN and gateway not in gateways and name != PROVIDER
    if not own:
        if gateway not in gateways:
            raise BoltedError(f"{place} names an unknown gateway {gateway!r}: {values.suggest(gateway, gateways)}")
        cabling.once(f"gateway {gateway}", place)

    def optional(key: str, read: Callable[[object, str], int]) -> int | None:
        return None if project.get(key) is None else read(project[key], f"{place}.{key}")

    def count(value: object, what: str) -> int:
        return values.number(value, what, 0, MANY)

    granted = [
        values.choice(one, f"{place}.networks", networks) for one in values.names(project.get("networks"), place)
    ]
    service = {
        "gateway": cabling.port(project, place),
        "provider": name == PROVIDER,
        "max_rejections": count(project.get("max_rejections", DEFAULT_MAX_REJECTIONS), f"{place}.max_rejections"),
        "max_nodes": optional("max_nodes", count),
        "max_networks": optional("max_networks", count),
        **_lease(project.get("lease"), f"{place}.lease"),
        "granted": {network: networks[network] for network in granted},
    }
    people = values.names(project.get("people", name), f"a person in {place}.people", 64, values.PERSON)
    filers, filer_hosts = str(project.get("filers") or ON_GATEWAY).strip(), hosts.get("filers", ())
    if filers not in filer_hosts and filers.lower() != ON_GATEWAY:
        raise BoltedError(f"{place}.filers {filers!r} is unknown: {values.suggest(filers, [ON_GATEWAY, *filer_hosts])}")
    return Project(
        gateway=None if own else gateway,
        people=people,
        max_storage=optional("max_storage", values.size) or 0,
        service=service,
        filer_host=filers if filers in filer_hosts else None,
        max_share_storage=optional("max_share_storage", values.size) or 0,
    )
