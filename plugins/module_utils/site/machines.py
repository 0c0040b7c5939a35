"""Gives each project's machine a number and an address that stay its own, and writes what the gateway hosts need."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from ipaddress import IPv4Address
from typing import Any, TypedDict

from .. import files, keys, values
from ..errors import BoltedError, counted
from ..machines import status
from ..machines.machine import OVERHEAD
from . import ceph, identity
from .inventory import Inventory
from .machine_entry import MAX_MACHINES, Machines, resolve
from .state import StateFolder

FILE, CLUSTER, DEPLOYED = "machines.json", "machines/cluster.json", "isolation/site.json"
INNER = IPv4Address("169.254.1.0")  # Each machine and its host share four addresses from here.
LINKS = ("gateway", "more_links", "channel")


class Entry(TypedDict):
    project: str
    number: int
    address: str
    born: str
    generation: int
    renewing: bool  # The deploy that runs is to give it the next generation, unless that deploy is refused.
    waits: bool  # for its project's old host to stop, which keeps its switch ports until then
    wanted: bool  # One that is not keeps its number until the hosts have stopped it.


def _read(folder: StateFolder) -> dict[str, Any]:
    return folder.document(FILE) or {"hosts": {}, "machines": {}}


def entries(folder: StateFolder) -> dict[str, Entry]:
    """Return the machines that are wanted, by their projects."""
    return {one["project"]: one for one in _read(folder)["machines"].values() if one["wanted"]}


def space(project: str, identities: Mapping[str, identity.Identity]) -> str:
    """Return the name of a machine's disks and secrets, which a later project with its name does not share."""
    return f"{project}.{identities[project]['id']}"


def _tap(number: int) -> str:
    return f"gwtrunk{number}"


def _deployed(folder: StateFolder) -> dict[str, Any]:
    return dict(folder.document(DEPLOYED).get("projects", {}))


def _may_run(folder: StateFolder, space: str) -> bool:
    """No machine is started before its settings have been packed."""
    return (folder.root / f"machines/settings/{space}").exists()


def check_moves(folder: StateFolder, site: Inventory) -> None:
    """This comes before the identities are settled."""
    unknown = _deployed(folder).keys() - identity.read(folder).keys()
    for name in sorted(name for name in unknown if name in site.projects and site.projects[name].machine):
        raise BoltedError(f"run site_deploy once with {name} on the gateway that it has, and then move it to a machine")
    left = sorted(one["project"] for space, one in _read(folder)["machines"].items() if _may_run(folder, space))
    if left and not site.machines:
        raise BoltedError(f"the gateway hosts still run {', '.join(left)}: keep them until a deploy has stopped those")


def _free_address(known: Mapping[str, Entry], pool: Sequence[str], project: str) -> str:
    taken = {one["address"] for one in known.values()}
    if not (free := [one for one in pool if one not in taken]):
        raise BoltedError(f"site_machines.addresses has no address left for {project}: add some")
    return free[0]


def settle(folder: StateFolder, site: Inventory, identities: Mapping[str, identity.Identity], anew: object) -> None:
    """Give the projects that have machines their ports. `anew` names those whose system is to be replaced."""
    wanted = {name: space(name, identities) for name, one in site.projects.items() if one.machine}
    renewed = {values.choice(one, "site_reinstall", wanted) for one in values.words(anew)}
    if not site.machines:
        folder.remove(FILE)
        return
    record, pool, deployed = _read(folder), site.machines.addresses, _deployed(folder)
    known: dict[str, Entry] = record["machines"]
    for key in list(known):
        known[key]["wanted"] = key in wanted.values()
        if not (known[key]["wanted"] or _may_run(folder, key)):
            del known[key]
    for name, key in wanted.items():
        number = min({*range(MAX_MACHINES + 1)} - {one["number"] for one in known.values()})
        born = secrets.token_hex(4)
        new = Entry(
            project=name, number=number, address="", born=born, generation=0, renewing=False, waits=True, wanted=True
        )
        entry = known.setdefault(key, new)
        if entry["address"] not in pool:
            entry["address"] = _free_address(known, pool, name)
        entry["renewing"] = name in renewed
        entry["waits"] &= bool(identities[name]["gateway"])
        taps = [{"switch": host, "name": _tap(entry["number"])} for host in site.machines.hosts]
        links = deployed[name] if entry["waits"] else {"gateway": taps[0], "more_links": taps[1:]}
        site.projects[name].service.update({key: links.get(key) for key in LINKS})
    for host in site.machines.hosts:
        record["hosts"].setdefault(host, max(record["hosts"].values(), default=0) + 1)
    folder.write_document(FILE, record)


def accept_renewals(folder: StateFolder) -> None:
    """This comes once the isolation service has accepted the deploy, after which nothing refuses it."""
    record = _read(folder)
    for one in record["machines"].values():
        if one["renewing"]:
            one["generation"], one["renewing"] = one["generation"] + 1, False
            folder.write_document(FILE, record)


def places(folder: StateFolder, site: Inventory) -> dict[str, str]:
    """Return the further addresses that a gateway on its own host must not reach, by what each is."""
    hosts = site.machines.hosts if site.machines else {}
    found = {f"the gateway of {name}": one["address"] for name, one in entries(folder).items()}
    return found | {f"the fence {one['ip']} of {name}": one["ip"] for name in hosts for one in hosts[name].fences}


def _closed(site: Inventory, machines: Machines, hosts: Mapping[str, Mapping[str, str]]) -> list[str]:
    """Return every address of the site's own."""
    found = {f"ansible_host of {name}": address for kind in hosts.values() for name, address in kind.items()}
    found |= {f"the BMC of {name}": node["bmc"]["address"] for name, node in site.nodes.items()}
    found |= {f"fence {one['ip']} of {name}": one["ip"] for name, host in machines.hosts.items() for one in host.fences}
    addresses = {resolve(str(address).strip(), what): what for what, address in found.items() if ":" not in address}
    for address in sorted(addresses.keys() & set(machines.addresses)):
        raise BoltedError(f"site_machines.addresses has {address}, which is {addresses[address]}")
    return sorted([*addresses, *machines.addresses], key=IPv4Address)


def prepare(
    folder: StateFolder,
    site: Inventory,
    hosts: Mapping[str, Mapping[str, str]],
    identities: Mapping[str, identity.Identity],
    gateways: Mapping[str, Mapping[str, Any]],
) -> dict[str, Any]:
    """`gateways` has what any gateway needs, for each project with a machine. Nothing that is returned is secret."""
    if not (machines := site.machines):
        return {}
    monitors = site.external_ceph["monitors"] if site.external_ceph else list(hosts["ceph"].values())
    projects, described, secret = {}, {}, {}
    for name, entry in entries(folder).items():
        size, named = asdict(site.projects[name].machine or machines.size), space(name, identities)
        own = {key: value for key, value in entry.items() if key not in ("renewing", "waits", "wanted")}
        own["generation"] = entry["generation"] + entry["renewing"]
        own |= {"identity": identities[name]["id"], "kernel_arguments": machines.kernel_arguments}
        described[name] = own | {key: size[key] for key in ("cpus", "memory")}
        secret[name] = ceph.machine_key(folder, named)
        filer, old_host = gateways[name]["ceph"].get("filer_host"), identities[name]["gateway"]
        projects[name] = {
            **gateways[name], **size, **own, "dns": machines.dns, "time": machines.time,
            "space": named,
            "inner": str(INNER + 4 * entry["number"] + 2), "router": str(INNER + 4 * entry["number"] + 1),
            "host_key": keys.public_ssh(folder.secret(f"machines/{named}/host_key", keys.generate)),
            "filer": filer and {"address": resolve(filer["address"], "a filer host"), "port": filer["port"]},
            "old_host": old_host and {**old_host, "keys": identity.login_keys(folder, name)},
        }  # fmt: skip
    fences = {name: host.fences for name, host in machines.hosts.items()}
    trunks = {name: host.trunk for name, host in machines.hosts.items()}
    folder.write("machines/fences.json", json.dumps(fences))
    folder.write(CLUSTER, files.encoded({"fences": fences, "trunks": trunks, "machines": described, "keys": secret}))
    folder.secret("corosync", lambda: secrets.token_hex(256))
    folder.secret("machine_key", keys.generate)
    numbers = _read(folder)["hosts"]
    return {
        **{key: getattr(machines, key) for key in ("addresses", "image", "internet", "reach", "dns", "time")},
        "hosts": {
            name: {"address": host.address, "trunk": host.trunk, "number": numbers[name]}
            for name, host in machines.hosts.items()
        },
        "agents": sorted({one["agent"] for devices in fences.values() for one in devices}),
        "ports": {name: [*nics, *(_tap(one["number"]) for one in projects.values())] for name, nics in trunks.items()},
        "projects": projects,
        "monitors": monitors,
        "ceph": [*(resolve(one, "a monitor") for one in monitors), *machines.ceph],
        "service": [resolve(one, "the isolation host") for one in hosts["isolation"].values()],
        "closed": _closed(site, machines, hosts),
    }


def check_room(folder: StateFolder, memory: Mapping[str, int]) -> list[str]:
    """Refuse machines that the hosts cannot hold. Return warnings."""
    described = folder.document(CLUSTER)["machines"]
    needs = {name: one["memory"] + OVERHEAD for name, one in described.items()}
    if left := status.homeless(needs, memory):
        have = ", ".join(f"{name} has {mib} MiB" for name, mib in memory.items())
        raise BoltedError(
            f"the gateway hosts have too little memory for {', '.join(left)}: {counted(len(needs), 'machine')} would "
            f"need {sum(needs.values())} MiB, and {have}. Add a host or memory, or lower site_machines.memory"
        )
    return [
        f"Without {lost}, the other gateway hosts have too little memory for every machine"
        for lost in memory
        if status.homeless(needs, {name: mib for name, mib in memory.items() if name != lost})
    ]


def hand_over(folder: StateFolder, project: str) -> None:
    record = _read(folder)
    for one in record["machines"].values():
        one["waits"] &= one["project"] != project
    folder.write_document(FILE, record)


def forget_stopped(folder: StateFolder) -> None:
    record = _read(folder)
    for space in [space for space, one in record["machines"].items() if not one["wanted"]]:
        folder.remove(f"secrets/machines/{space}")
        folder.remove(f"machines/settings/{space}")
        del record["machines"][space]
    folder.write_document(FILE, record)
