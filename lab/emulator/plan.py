"""The lab's floor plan, read from its inventory."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from .paths import CHECKOUT, RUN, LabError

SOURCE = CHECKOUT / "inventories/lab"
# While this file exists, Ceph has these hosts too, and three copies of everything.
THREE_CEPHS = RUN / "three-cephs"
MORE_CEPHS = {"ceph2": "172.30.8.2", "ceph3": "172.30.9.2"}
CONTROLLER, MIRROR, BMCS = "172.30.1.2", "172.30.6.2", "172.30.5.2"


@dataclass(frozen=True)
class Host:
    name: str
    address: str
    disks: list[str]


@cache
def variables() -> dict[str, Any]:
    return dict(yaml.safe_load((SOURCE / "group_vars/all.yml").read_bytes()))


def groups() -> dict[str, Any]:
    found = dict(yaml.safe_load((SOURCE / "hosts.yml").read_bytes()))
    if THREE_CEPHS.exists():
        ceph = found["bolted_ceph"]
        ceph["hosts"] |= {name: {**ceph["hosts"]["ceph1"], "ansible_host": at} for name, at in MORE_CEPHS.items()}
        ceph["vars"]["ceph_replicas"] = 3
    return found


def hosts(group: str = "") -> list[Host]:
    return [
        Host(name, host["ansible_host"], host.get("ceph_devices", []))
        for key, members in groups().items()
        for name, host in members["hosts"].items()
        if key.endswith(group)
    ]


def nodes() -> dict[str, dict[str, Any]]:
    return dict(variables()["site_nodes"])


def node(name: str) -> dict[str, Any]:
    if name not in nodes():
        raise LabError(f"the lab has no node {name!r}: choose from {', '.join(nodes())}")
    return nodes()[name]


def nics(node: dict[str, Any]) -> list[dict[str, str]]:
    """Each with its mac, switch and port. It boots from the first."""
    return [
        {key: nic.get(key, node[key]) for key in ("mac", "switch", "port")} for nic in [node, *node.get("nics", [])]
    ]


def projects() -> dict[str, dict[str, Any]]:
    return dict(variables()["site_projects"])


def is_light(name: str) -> bool:
    return name.startswith("light")
