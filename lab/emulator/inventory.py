"""The inventory that the lab's provider uses: inventories/lab, in the words of the switches that are fitted."""

import copy
from collections.abc import Callable
from typing import Any

import yaml

from . import pairing, plan, switches
from .paths import INVENTORY, RUN

Change = Callable[[dict[str, Any], dict[str, Any]], object]


def write(change: Change = lambda variables, groups: None) -> None:
    """`change` may edit the variables and the groups first, while ports still have their swp names."""
    variables, groups = copy.deepcopy((plan.variables(), plan.groups()))
    if switches.is_paired():
        pairing.describe(variables, groups)
    change(variables, groups)
    places = [one for one in (*variables["site_projects"].values(), *variables["site_uplinks"]) if "port" in one]
    places += [nic for project in variables["site_projects"].values() for nic in project.get("nics", [])]
    places += [host["gateway_host_ports"] for host in groups.get("bolted_gateway_hosts", {}).get("hosts", {}).values()]
    for node in variables["site_nodes"].values():
        places += [node, *(nic for nic in node.get("nics", []) if nic.setdefault("switch", node["switch"]))]
    for place in places:
        place["port"] = switches.port_name(place["switch"], place["port"], short=True)
    for name, host in groups["bolted_switches"]["hosts"].items():
        if (make := switches.make(name)) != "ovs":
            secret = "{{ lookup('ansible.builtin.file', lab_folder ~ '/run/switch_password') }}"
            key = (RUN / "host_key.pub").read_text()
            login = {"username": "lab", "password": secret, "enable_password": secret, "host_key": key}
            host |= {"switch_driver": make, "ansible_port": switches.SSH_PORT, "switch_login": login}
    (INVENTORY / "group_vars").mkdir(parents=True, exist_ok=True)
    (INVENTORY / "hosts.yml").write_text(yaml.safe_dump(groups, sort_keys=False))
    (INVENTORY / "group_vars/all.yml").write_text(yaml.safe_dump(variables, sort_keys=False))
