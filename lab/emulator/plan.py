"""The lab's floor plan, read from its inventory."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from .paths import CHECKOUT, LabError

INVENTORY = CHECKOUT / "inventories/lab"
CONTROLLER, MIRROR, BMCS = "172.30.1.2", "172.30.6.2", "172.30.5.2"


@dataclass(frozen=True)
class Host:
    name: str
    address: str
    disks: list[str]


@cache
def variables() -> dict[str, Any]:
    return dict(yaml.safe_load((INVENTORY / "group_vars/all.yml").read_bytes()))


@cache
def hosts(group: str = "") -> list[Host]:
    groups = yaml.safe_load((INVENTORY / "hosts.yml").read_bytes())
    return [
        Host(name, host["ansible_host"], host.get("ceph_devices", []))
        for key, members in groups.items()
        for name, host in members["hosts"].items()
        if key.endswith(group)
    ]


def nodes() -> dict[str, dict[str, Any]]:
    return dict(variables()["site_nodes"])


def node(name: str) -> dict[str, Any]:
    if name not in nodes():
        raise LabError(f"the lab has no node {name!r}: choose from {', '.join(nodes())}")
    return nodes()[name]


def projects() -> dict[str, dict[str, Any]]:
    return dict(variables()["site_projects"])


def is_light(name: str) -> bool:
    return name.startswith("light")
