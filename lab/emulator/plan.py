"""The lab's floor plan, read from its inventory."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from .paths import CHECKOUT, RUN, LabError

SOURCES = {"lab": CHECKOUT / "inventories/lab", "east": CHECKOUT / "inventories/lab-east"}
TWO_SITES = RUN / "two-sites"
# While this file exists, Ceph has these hosts too, and three copies of everything.
THREE_CEPHS = RUN / "three-cephs"
MORE_CEPHS = {"ceph2": "172.30.8.2", "ceph3": "172.30.9.2"}
CONTROLLER, MIRROR, BMCS = "172.30.1.2", "172.30.6.2", "172.30.5.2"
MACHINES = "172.30.16"  # the network of hosts that are QEMU machines
GATEWAY_HOSTS = "172.30.17"  # their network, which their machines' addresses are on too
# It says how many light nodes the lab has besides those in its inventory.
SHELF, MAX_SHELF = RUN / "shelf", 128


@dataclass(frozen=True)
class Host:
    name: str
    address: str
    disks: list[str]


@cache
def variables(site: str = "lab") -> dict[str, Any]:
    found = dict(yaml.safe_load((SOURCES[site] / "group_vars/all.yml").read_bytes()))
    found["site_nodes"] |= shelf() if site == "lab" else {}
    return found


def count(path: Path) -> int:
    return int(path.read_text()) if path.exists() else 0


def shelf() -> dict[str, dict[str, Any]]:
    login = {"username": "lab", "password": "lab-bmc-password", "cipher_suite": 3}
    return {
        f"light{number}": {
            "mac": f"52:54:00:b0:01:{number:02x}", "switch": "switch1", "port": f"swp{number}",
            "bmc": {"address": f"172.30.5.{number}", **login}, "by_name_only": True,
        }
        for number in range(101, 101 + count(SHELF))
    }  # fmt: skip


def sites() -> list[str]:
    return list(SOURCES) if TWO_SITES.exists() else ["lab"]


def groups(site: str = "lab") -> dict[str, Any]:
    found = dict(yaml.safe_load((SOURCES[site] / "hosts.yml").read_bytes()))
    if site == "lab" and THREE_CEPHS.exists():
        ceph = found["bolted_ceph"]
        ceph["hosts"] |= {name: {**ceph["hosts"]["ceph1"], "ansible_host": at} for name, at in MORE_CEPHS.items()}
        ceph["vars"]["ceph_replicas"] = 3
    return found


def hosts(group: str = "", site: str = "lab") -> list[Host]:
    return [
        Host(name, host["ansible_host"], host.get("ceph_devices", []))
        for key, members in groups(site).items()
        for name, host in members["hosts"].items()
        if key.endswith(group)
    ]


def all_hosts(group: str = "") -> list[Host]:
    return [host for site in sites() for host in hosts(group, site)]


def nodes(site: str = "lab") -> dict[str, dict[str, Any]]:
    return dict(variables(site)["site_nodes"])


def all_nodes() -> dict[str, dict[str, Any]]:
    return {name: node for site in sites() for name, node in nodes(site).items()}


def node(name: str) -> dict[str, Any]:
    if name not in all_nodes():
        raise LabError(f"the lab has no node {name!r}: choose from {', '.join(all_nodes())}")
    return all_nodes()[name]


def nics(node: dict[str, Any]) -> list[dict[str, str]]:
    """Each with its mac, switch and port. It boots from the first."""
    return [
        {key: nic.get(key, node[key]) for key in ("mac", "switch", "port")} for nic in [node, *node.get("nics", [])]
    ]


def projects(site: str = "lab") -> dict[str, dict[str, Any]]:
    return dict(variables(site)["site_projects"])


def is_light(name: str) -> bool:
    return name.startswith("light")


def gateway_hosts() -> dict[str, dict[str, Any]]:
    return dict(groups()["lab_gateway_hosts"]["hosts"])
