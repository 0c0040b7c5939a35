"""Reads the gateway hosts, and site_machines."""

import re
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv4Network, collapse_addresses
from typing import Any

from .. import values
from ..errors import BoltedError
from ..switch.makes import MAKES
from .cabling import Cabling

MAX_MACHINES, MAX_HOSTS = 250, 16
BOND = "bolted-trunk"  # as the role openvswitch names it
INTERNET = "internet"
SIZE_KEYS = ("cpus", "memory", "bandwidth", "verifiers", "airlock_subnet")
SITE_KEYS = ("image", "reach", "dns", "time", "ceph", "kernel_arguments", *SIZE_KEYS)


@dataclass(frozen=True)
class Size:
    cpus: int = 2
    memory: int = 2048  # MiB
    bandwidth: int = 10000  # Mbit/s
    verifiers: int = 1
    airlock_subnet: str = "100.127.0.0/16"


@dataclass(frozen=True)
class Host:
    address: str
    trunk: list[str]
    fences: list[dict[str, str]]


@dataclass(frozen=True)
class Machines:
    hosts: dict[str, Host]
    addresses: list[str]
    size: Size
    image: str
    internet: bool
    reach: list[str]
    dns: list[str]
    time: list[str]
    ceph: list[str]  # the subnets of a cluster that we do not manage
    kernel_arguments: str


def resolve(name: str, what: str) -> str:
    """A host's rules must load with no name server."""
    try:
        return socket.gethostbyname(name) if re.search("[A-Za-z]", name) else str(values.address(name, what))
    except (OSError, UnicodeError):
        raise BoltedError(f"{what}, {name[:80]!r}, has no IPv4 address here: give its address") from None


def _bandwidth(value: object, what: str) -> int:
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]{1,3})?) *([MmGg])(?:bit|bit/s|bps|b/s)", str(value).strip())
    megabits = int(float(match[1]) * (1000 if match[2] in "Gg" else 1)) if match else 0
    if not 10 <= megabits <= 100000:
        raise BoltedError(f"{what} {str(value)[:80]!r} is not a speed from 10Mbit to 100Gbit: write it as 10Gbit")
    return megabits


def size(given: Mapping[str, Any], usual: Size, place: str) -> Size:
    values.filled(given, SIZE_KEYS, f"{place}.")
    readers: dict[str, Callable[[object, str], Any]] = {
        "cpus": lambda value, what: values.number(value, what, 1, 64),
        "memory": lambda value, what: values.size(value, what) >> 20,
        "bandwidth": _bandwidth,
        "verifiers": lambda value, what: values.number(value, what, 1, 8),
        "airlock_subnet": lambda value, what: str(values.network(value, what)),
    }
    found = replace(usual, **{key: read(given[key], f"{place}.{key}") for key, read in readers.items() if key in given})
    if found.memory < 1024:
        raise BoltedError(f"{place}.memory is too little for a gateway: give it at least 1G")
    return found


def _addresses(value: object) -> list[str]:
    what, found = "site_machines.addresses", dict[int, None]()
    for word in values.words(value):
        first, *last = re.split(r"[-\u2013]", word, maxsplit=1)
        low, high = (int(values.address(one, f"{word[:80]!r} in {what}")) for one in (first, (last or [first])[0]))
        if high < low or len(found) + high - low >= MAX_MACHINES:
            raise BoltedError(f"{what} must be up to {MAX_MACHINES} addresses, such as 10.0.5.100-10.0.5.149")
        found |= dict.fromkeys(range(low, high + 1))
    return [str(IPv4Address(one)) for one in found]


def _subnets(words: list[str], what: str) -> list[str]:
    found: list[IPv4Network] = [values.network(word, f"{word[:80]!r} in {what}") for word in words]
    return list(map(str, collapse_addresses(found)))


def _fence(value: object, place: str) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise BoltedError(f"{place} must be a mapping, such as {{agent: fence_ipmilan, ip: ..., username: ...}}")
    values.fields(value, place, ("agent", "ip"), list(map(str, value)))
    if "password" in value:
        values.text(value["password"], f"{place}.password")
    found = {str(key): str(one).lower() if isinstance(one, bool) else str(one) for key, one in value.items()}
    for key, text in found.items():
        if not re.fullmatch(r"[a-z][a-z0-9_]*", key) or key == "action" or not text.isprintable():
            raise BoltedError(f"{place} cannot have {key[:80]!r} like that: give a fence agent's own parameters")
    if not re.fullmatch(r"fence_[a-z0-9_]+", found["agent"]):
        raise BoltedError(f"{place}.agent must be one of Debian's fence agents, such as fence_ipmilan or fence_redfish")
    return found


def host(name: str, given: Mapping[str, Any], cabling: Cabling) -> tuple[Host, list[dict[str, str]]]:
    """Return it with both ends of its link, as site_uplinks would have them."""
    values.name(name, "the name of a gateway host", 63, values.DOTTED)
    if not (devices := values.items(given.get("gateway_host_fence"))):
        raise BoltedError(
            f"{name} has no gateway_host_fence: its gateways can start elsewhere only once its power has been cut"
        )
    fences = [_fence(one, f"gateway_host_fence of {name}") for one in devices]
    for one in fences:
        cabling.once(f"fence at {' '.join(one.get(key, '') for key in ('ip', 'ipport', 'plug')).strip()}", name)
    trunk, place = values.words(given.get("gateway_host_trunk")), f"gateway_host_ports of {name}"
    if not trunk or not all(map(MAKES["ovs"].full_name, trunk)):
        raise BoltedError(f"gateway_host_trunk of {name} must name its NIC to the switch, or those of its port channel")
    ports = [values.fields(one, place, ("switch", "port")) for one in values.items(given.get("gateway_host_ports"))]
    leaves = [cabling.switch(one["switch"], place) for one in ports]
    if not leaves or sorted(leaves) not in (leaves[:1], sorted([leaves[0], cabling.peers.get(leaves[0], "")])):
        raise BoltedError(f"{place} must be one port or port channel, or a port channel on each leaf of a pair")
    if len(trunk) < len(leaves):
        raise BoltedError(f"gateway_host_trunk of {name} must name a NIC for each leaf")
    ends = [{"switch": name, "port": BOND if trunk[1:] else trunk[0], "to": leaves[0]}]
    address = resolve(str(given["ansible_host"]).strip(), f"ansible_host of {name}")
    return Host(address, trunk, fences), ends + [{**one, "to": name} for one in ports]


def parse(value: object, hosts: dict[str, Host], has_external_ceph: bool) -> Machines:
    given, place = values.fields(value or {}, "site_machines", ["addresses"], SITE_KEYS), "site_machines"
    if has_external_ceph and not given.get("ceph"):
        raise BoltedError("site_machines.ceph must list the subnets of your Ceph's OSDs and metadata servers")
    arguments, reach = " ".join(str(given.get("kernel_arguments") or "").split()), values.words(given.get("reach"))
    if not arguments.isprintable() or len(arguments) > 1024:
        raise BoltedError("site_machines.kernel_arguments must be up to 1,024 printable characters")
    dns, time = (
        [str(values.address(one, f"{one[:80]!r} in {place}.{key}")) for one in values.words(given.get(key))]
        for key in ("dns", "time")
    )
    return Machines(
        hosts=hosts,
        addresses=_addresses(given["addresses"]),
        size=size(given, Size(), place),
        image=str(given.get("image") or ""),
        internet=INTERNET in map(str.lower, reach),
        reach=_subnets([one for one in reach if one.lower() != INTERNET], f"{place}.reach"),
        dns=dns,
        time=time,
        ceph=_subnets(values.words(given.get("ceph")), f"{place}.ceph"),
        kernel_arguments=arguments,
    )
