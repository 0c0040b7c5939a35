"""An enclave's further networks: its own, and the provider's that its project has been granted."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import IPv4Interface, IPv4Network
from itertools import combinations
from typing import Any

from ... import values
from ...client.isolation import Caller, InUse, Isolation, Node
from ...errors import BoltedError

MAX_NETWORKS = 16
AT_ONCE = 17  # The service gives the calls that wait for a switch one run between them.
WHAT = "enclave_networks"

Network = Mapping[str, Any]


def parse(value: object, members: list[str]) -> list[dict[str, Any]]:
    """Normalise enclave_networks. Parsing the result again changes nothing."""
    found = [_network({"name": item} if isinstance(item, str) else item, members) for item in values.items(value)]
    if len(found) > MAX_NETWORKS:
        raise BoltedError(f"{WHAT} has more than {MAX_NETWORKS} entries")
    for first, second in combinations(found, 2):
        if first["name"] == second["name"] or first["nic"] == second["nic"] > 1:
            raise BoltedError(f"{first['name']} and {second['name']} in {WHAT} have the same name, or the same NIC")
    return found


def _network(item: object, members: list[str]) -> dict[str, Any]:
    entry = values.fields(
        item, f"an entry of {WHAT}", ["name"], ("provider", "nic", "subnet", "addresses", "cleartext")
    )
    name = values.name(entry["name"], f"a network in {WHAT}", 15)
    what, provider = f"{name} in {WHAT}", values.flag(entry.get("provider", False), f"provider of {name} in {WHAT}")
    if re.match(r"bolted|lo$|(eth|eno|ens|enp)\d", name):
        raise BoltedError(f"{what} would clash with the name of a member's interface: choose another")
    subnet = values.network(entry["subnet"], f"the subnet of {what}") if entry.get("subnet") else None
    addresses = {
        values.choice(member, f"a member in the addresses of {what}", members): str(values.address(address, what))
        for member, address in values.labels(entry.get("addresses") or {}, f"the addresses of {what}").items()
    }
    if addresses and not (subnet and all(IPv4Interface(one).ip in subnet for one in addresses.values())):
        raise BoltedError(f"the addresses of {what} must be in its subnet")
    if len(set(addresses.values())) != len(addresses):
        raise BoltedError(f"{what} gives two members one address")
    if provider and subnet and not addresses:
        raise BoltedError(f"others share {what}, so list the addresses that the provider gave you")
    if subnet and not addresses and subnet.num_addresses - 3 < len(members):
        raise BoltedError(f"the subnet of {what} has no room for {len(members)} members")
    nic = values.number(entry.get("nic", 1), f"the nic of {what}", 1, 64)
    return {
        "name": name, "provider": provider, "nic": nic, "subnet": subnet and str(subnet), "addresses": addresses,
        "cleartext": values.flag(entry.get("cleartext", False), f"cleartext of {what}"),
    }  # fmt: skip


def check(enclave: str, subnet: str, networks: list[Network], caller: Caller, members: int) -> None:
    """`members` counts all that the enclave has ever had, since each keeps its addresses."""
    subnets = [("enclave_subnet", subnet), *((one["name"], one["subnet"]) for one in networks if one["subnet"])]
    for (first, one), (second, other) in combinations(subnets, 2):
        if IPv4Network(one).overlaps(IPv4Network(other)):
            raise BoltedError(f"the subnets of {first} and {second} overlap: change one in {WHAT}")
    for network in networks:
        if (
            network["subnet"]
            and not network["addresses"]
            and IPv4Network(network["subnet"]).num_addresses - 3 < members
        ):
            raise BoltedError(f"the subnet of {network['name']} in {WHAT} has no room for {members} members")
        if network["provider"] and network["name"] not in caller.granted:
            raise BoltedError(
                f"the project has not been granted the network {network['name']}: "
                + values.suggest(network["name"], caller.granted)
            )
    check_quota(enclave, networks, caller)


def check_quota(enclave: str, networks: list[Network], caller: Caller) -> None:
    total = len({*caller.networks, *_own(enclave, networks)})
    if caller.max_networks is not None and total > max(caller.max_networks, len(caller.networks)):
        raise BoltedError(
            f"the project would have {total} networks, and its quota is {caller.max_networks}: "
            "release an enclave, or ask the provider"
        )


def _own(enclave: str, networks: list[Network]) -> list[str]:
    return [enclave, *(f"{enclave}.{one['name']}" for one in networks if not one["provider"])]


def ensure(service: Isolation, enclave: str, networks: list[Network]) -> int:
    """Return the enclave's first VLAN. A network that is no longer wanted goes once its last member has rebooted."""
    wanted = _own(enclave, networks)
    for name in service.caller().networks.keys() - wanted:
        if name.startswith(f"{enclave}."):
            with suppress(InUse):
                service.delete_network(name)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        return next(iter(list(pool.map(service.ensure_network, wanted))))


def close(service: Isolation, enclave: str) -> None:
    own = [name for name in service.caller().networks if name.partition(".")[0] == enclave]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(service.delete_network, own))


def attachments(enclave: str, networks: list[Network]) -> list[dict[str, Any]]:
    """Return the further networks as the isolation service wants them at admission."""
    return [
        {"network": one["name"] if one["provider"] else f"{enclave}.{one['name']}", "provider": one["provider"],
         "nic": one["nic"]}
        for one in networks
    ]  # fmt: skip


def links(
    enclave: str, member: str, number: int, networks: list[Network], node: Node, caller: Caller
) -> dict[str, Any]:
    """Return a member's links for its early userspace. On each subnet, member N has the address after N others."""
    found = []
    for network, asked in zip(networks, attachments(enclave, networks), strict=True):
        link: dict[str, Any] = {"name": network["name"]}
        if network["nic"] == 1:
            link["vlan"] = (caller.granted if network["provider"] else caller.networks).get(asked["network"])
        else:
            link["mac"] = "".join(node.macs[network["nic"] - 1 : network["nic"]])
        if network["subnet"] and (member in network["addresses"] or not network["addresses"]):
            subnet = IPv4Network(network["subnet"])
            link["address"] = f"{network['addresses'].get(member) or subnet[1 + number]}/{subnet.prefixlen}"
        found.append(link)
    return {"mtu": caller.mtu, "bond": node.macs if node.bonded else [], "networks": found}
