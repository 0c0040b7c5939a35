"""Reads one entry of site_projects."""

import calendar
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .. import values
from ..errors import BoltedError
from . import machine_entry
from .cabling import Cabling

PROVIDER = "provider"
OWN = "own"  # as a project's gateway: the tenant brings one, and the provider gives it only a switch port
MACHINE = "machine"  # as a project's gateway, and the default: it runs on the gateway hosts
ON_GATEWAY = "gateway"  # as a project's filers
DEFAULT_MAX_REJECTIONS = 3
CABLED = ("gateway", "switch", "port")
MANY = 100000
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
    "max_labelled",
    "last_day",
    "shares",
    "nics",
    "channel",
    "machine",
)


@dataclass(frozen=True)
class Project:
    gateway: str | None  # its host, unless the project runs its own or has a machine
    people: list[str]
    max_storage: int  # bytes, or 0 for no limit
    service: dict[str, Any]  # as the isolation service reads it, less the tokens
    filer_host: str | None = None  # unless its filers run on its gateway
    max_share_storage: int = 0
    shares: bool | None = True  # None leaves it as it was: without, unless an earlier deploy gave it shares
    machine: machine_entry.Size | None = None

    def ports(self) -> list[dict[str, str]]:
        """A machine has none until it has its number."""
        return [self.service["gateway"], *self.service["more_links"]] if "gateway" in self.service else []


def _end_of(day: object, what: str) -> int:
    try:
        return calendar.timegm(time.strptime(str(day).strip(), "%Y-%m-%d")) + values.DAY
    except ValueError:
        raise BoltedError(f"{what} {str(day)[:80]!r} is not a date: write it as 2027-06-30") from None


def _lease(project: Mapping[str, Any], place: str) -> dict[str, int | None]:
    """A length that the project can renew, and the last day, in UTC, on which it has its nodes."""
    lease = project.get("lease")
    if re.fullmatch(r"\d{4}-\d\d?-\d\d?", str(lease).strip()):
        if "last_day" in project:
            raise BoltedError(f"{place} has a last_day, so its lease must be a length of time, such as 30d")
        return {"lease": None, "until": _end_of(lease, f"{place}.lease")}
    until = {"until": _end_of(project["last_day"], f"{place}.last_day")} if "last_day" in project else {}
    return {"lease": None if lease is None else values.duration(lease, f"{place}.lease", ("m", "M")), **until}


def _links(project: Mapping[str, Any], place: str, cabling: Cabling, trunk: object) -> dict[str, Any]:
    ports = [cabling.port(project, place)]
    for number, item in enumerate(values.items(project.get("nics")), 2):
        where = f"NIC {number} of {place}"
        entry = {"switch": project["switch"], **values.fields(item, where, ["port"], ["switch"])}
        ports.append(cabling.port(entry, where))
    if len(ports) > 1 and "channel" not in project:
        raise BoltedError(f"{place} has nics, so it needs a channel: a gateway's links work only as a port channel")
    if trunk and len(values.words(trunk)) != len(ports):
        raise BoltedError(f"gateway_trunk of {project['gateway']} must name one NIC for each port of {place}")
    channel = cabling.channel(project["channel"], ports, place) if "channel" in project else None
    return {"gateway": ports[0], "more_links": ports[1:], "channel": channel}


def parse(
    name: str,
    value: object,
    place: str,
    cabling: Cabling,
    hosts: Mapping[str, Mapping[str, Mapping[str, Any]]],
    networks: Mapping[str, int],
    usual: machine_entry.Size | None = None,
) -> Project:
    """`usual` is the size of a machine, if the site has gateway hosts."""
    project = values.fields({} if value is None else value, place, (), (*CABLED, *PROJECT_KEYS))
    values.filled(project, PROJECT_KEYS, f"{place}.")
    gateway, gateways = str(project.get("gateway") or MACHINE).strip(), hosts["gateways"]
    own = gateway.lower() == OWN and gateway not in gateways and name != PROVIDER
    is_cabled = bool(project.keys() & {"switch", "port", "nics", "channel"})
    machine = None
    if usual and gateway.lower() == MACHINE and gateway not in gateways:
        if is_cabled:
            raise BoltedError(f"{place} has a switch port: name the gateway on it, or leave it out to have a machine")
        sizes = values.fields(project.get("machine", {}), f"{place}.machine", (), machine_entry.SIZE_KEYS)
        machine = machine_entry.size(sizes, usual, f"{place}.machine")
    elif "machine" in project or (str(project.get("gateway")).strip().lower() == MACHINE and gateway not in gateways):
        raise BoltedError(f"{place} can have a machine only with no other gateway, and hosts in bolted_gateway_hosts")
    else:
        values.fields(project, place, CABLED, PROJECT_KEYS)
    if not (own or machine):
        if gateway not in gateways:
            raise BoltedError(f"{place} names an unknown gateway {gateway!r}: {values.suggest(gateway, gateways)}")
        cabling.once(f"gateway {gateway}", place)
    trunk = None if own or machine else gateways[gateway].get("gateway_trunk")

    def optional(key: str, read: Callable[[object, str], int]) -> int | None:
        return None if project.get(key) is None else read(project[key], f"{place}.{key}")

    def count(value: object, what: str) -> int:
        return values.number(value, what, 0, MANY)

    granted = [
        values.choice(one, f"{place}.networks", networks) for one in values.names(project.get("networks"), place)
    ]
    service = {
        **({} if machine else _links(project, place, cabling, trunk)),
        "provider": name == PROVIDER,
        "max_rejections": count(project.get("max_rejections", DEFAULT_MAX_REJECTIONS), f"{place}.max_rejections"),
        "max_nodes": optional("max_nodes", count),
        "max_networks": optional("max_networks", count),
        **_lease(project, place),
        "max_labelled": {
            re.sub(r"\s*=\s*", "=", label): count(most, f"{place}.max_labelled.{label}")
            for label, most in values.labels(project.get("max_labelled", {}), f"{place}.max_labelled").items()
        },
        "granted": {network: networks[network] for network in granted},
    }
    people = values.names(project.get("people", name), f"a person in {place}.people", 64, values.PERSON)
    filers, filer_hosts = str(project.get("filers") or ON_GATEWAY).strip(), hosts.get("filers", ())
    if filers not in filer_hosts and filers.lower() != ON_GATEWAY:
        raise BoltedError(f"{place}.filers {filers!r} is unknown: {values.suggest(filers, [ON_GATEWAY, *filer_hosts])}")
    # On a cluster that is not ours, only a project that asks for shares gets a pool for them.
    implied = True if hosts["ceph"] or project.keys() & {"filers", "max_share_storage"} else None
    return Project(
        shares=values.flag(project["shares"], f"{place}.shares") if "shares" in project else implied,
        gateway=None if own or machine else gateway,
        machine=machine,
        people=people,
        max_storage=optional("max_storage", values.size) or 0,
        service=service,
        filer_host=filers if filers in filer_hosts else None,
        max_share_storage=optional("max_share_storage", values.size) or 0,
    )
