"""Gives the lab's projects machines for gateways, and finds those from outside their hosts."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import controller, faults, inventory, lifecycle, plan
from .paths import RUN
from .processes import run, wait_for

HOSTS = list(plan.gateway_hosts())
LIMIT = "--limit=localhost,bolted_switches,bolted_gateway_hosts,bolted_isolation,bolted_ceph"


def site(*projects: str, **settings: object) -> inventory.Change:
    """The site has gateway hosts, and these projects have machines. Those that the lab lacks are added."""

    def change(variables: dict[str, Any], groups: dict[str, Any]) -> None:
        groups["bolted_gateway_hosts"] = groups.pop("lab_gateway_hosts")
        variables["site_machines"] |= settings
        for name in projects:
            entry = variables["site_projects"].setdefault(name, {})
            if entry:
                del groups["bolted_gateways"]["hosts"][entry.pop("gateway")], entry["switch"], entry["port"]

    return change


def deploy(*projects: str) -> None:
    inventory.write(site(*projects))
    controller.playbook("provider", "site_deploy", LIMIT)
    lifecycle.unpack_bundles()


def in_lab(*command: object) -> str:
    return run(*controller.in_lab(), *command)


def processes(project: str) -> list[tuple[str, int]]:
    """Return each QEMU that runs this project's gateway, as its host and its id in the lab."""
    lines = in_lab("ps", "-e", "-ww", "-o", "pid=,cgroup:200=,args=").splitlines()
    ours = [line.split() for line in lines if f"guest=gateway.{project}," in line]
    return [(host, int(words[0])) for words in ours for host in HOSTS if f"/{host}-" in words[1]]


def where(project: str) -> str:
    ((name, _),) = processes(project)
    return name


def other(name: str) -> str:
    return next(one for one in HOSTS if one != name)


def space(project: str) -> str:
    return f"{project}.{json.loads((RUN / 'site/identities.json').read_text())['projects'][project]['id']}"


def await_whole() -> None:
    def is_whole(name: str) -> bool:
        asked = [*controller.on_host(name), "-o", "ConnectTimeout=3", "crm_mon -1 && crm_resource --wait"]
        said = subprocess.run(asked, input="", capture_output=True, text=True, check=False).stdout
        return f"Online: [ {' '.join(HOSTS)} ]" in said

    for name in HOSTS:
        faults.inject(name, "none")
    wait_for(lambda: all(map(is_whole, HOSTS)), "both gateway hosts", 300)


@contextmanager
def cut_off_from_the_cluster(name: str) -> Iterator[None]:
    """The rule is in the lab's router, so it outlasts a reboot. Ceph, the switches and the BMCs still answer."""
    rules = f'iifname "{name}" udp dport 5405 drop; oifname "{name}" udp dport 5405 drop;'
    in_lab("nft", f"table bridge split {{ chain cut {{ type filter hook forward priority 0; {rules} }}; }}")
    try:
        yield
    finally:
        in_lab("nft", "delete table bridge split")


def take_away(project: str) -> None:
    """Stop every machine and the cluster, and put one of the lab's own projects back on its host."""
    inventory.write(site())
    controller.playbook("provider", "site_deploy", f"{LIMIT},gateway-{project}")
    for name in HOSTS:
        run(*controller.on_host(name), "systemctl disable --now pacemaker corosync")
    inventory.write()
    controller.playbook("provider", "site_deploy", "--limit=localhost,bolted_switches,bolted_isolation,bolted_ceph")
    lifecycle.unpack_bundles()
