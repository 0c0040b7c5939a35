"""Says why a host cannot run gateways, before anything is changed on it."""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Interface
from pathlib import Path

from .machine import Host
from .status import ClusterError, read, run

RESERVED = 2048  # MiB for the host itself


def memory() -> int:
    return (os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")) >> 20


def _says(path: str, pattern: str) -> bool:
    return Path(path).exists() and bool(re.search(pattern, Path(path).read_text()))


def problems(host: Host, trunk: Collection[str], addresses: Collection[str], peers: Collection[str]) -> Iterator[str]:
    if Path("/etc/bolted/warden.json").exists():
        yield "it has been a project's gateway, where a tenant was root: install it anew"
    if host.accelerator == "kvm" and not (Path("/dev/kvm").exists() and _says("/proc/cpuinfo", r"\b(vmx|svm)\b")):
        yield "it has no KVM: turn on virtualisation in its BIOS"
    if host.apparmor and not _says("/sys/module/apparmor/parameters/enabled", "Y"):
        yield "its kernel has AppArmor off, which confines the machines: boot it with Debian's own settings"
    links = {one["ifname"]: one["addr_info"] for one in json.loads(run("ip", "-json", "address"))}
    for nic in trunk:
        if nic not in links:
            yield f"it has no NIC {nic}: correct gateway_host_trunk"
        elif any(one["family"] == "inet" for one in links[nic]):
            yield f"{nic} has an address, so it cannot be the trunk: correct gateway_host_trunk"
    own = [
        IPv4Interface(f"{one['local']}/{one['prefixlen']}")
        for found in links.values()
        for one in found
        if one["family"] == "inet" and not one.get("secondary")
    ]
    taken = {one.get("gateway") for one in json.loads(run("ip", "-json", "route"))} | {str(one.ip) for one in own}
    for address in addresses:
        if address in taken or not any(IPv4Address(address) in one.network for one in own):
            yield f"{address} is not a spare address on a subnet that it is on: correct site_machines.addresses"
            break
    with suppress(ClusterError, FileNotFoundError):  # It is in no cluster yet.
        for name, one in read()["hosts"].items():
            if name not in peers and one["state"] != "offline":
                yield f"{name} is still in its cluster, and not in the inventory: drain that host, and shut it down"
