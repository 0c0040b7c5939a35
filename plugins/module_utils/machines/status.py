"""Says where the gateways run. As a program, it keeps that in a file for Prometheus's node exporter."""

import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypedDict
from xml.etree.ElementTree import Element, fromstring

SECONDS = 15


class ClusterError(Exception):
    """Its text says what is wrong and what to do."""


class HostStatus(TypedDict):
    state: str  # online, drained, offline, or unfenced
    memory: int  # MiB for machines
    linked: bool  # whether its trunk has a link
    fenceable: bool  # whether every device that can cut its power answers


class GatewayStatus(TypedDict):
    host: str  # or "" while it does not run
    memory: int


class Status(TypedDict):
    hosts: dict[str, HostStatus]
    gateways: dict[str, GatewayStatus]


def run(*command: str, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ClusterError(f"{command[0]} failed: {' '.join(done.stderr.split())[:500]}")
    return done.stdout


def _memory(owner: Element | None) -> int:
    found = None if owner is None else owner.find("utilization/nvpair[@name='memory']")
    return 0 if found is None else int(found.attrib["value"])


def parse(configuration: Element, monitor: Element) -> Status:
    running = {
        one.attrib["id"]: node.attrib["name"]
        for one in monitor.iterfind("resources//resource[@role='Started'][@failed='false']")
        for node in one.iterfind("node")
    }
    hosts = {}
    for node in monitor.iterfind("nodes/node"):
        name, said = node.attrib["name"], {key for key, text in node.items() if text == "true"}
        state = "unfenced" if "unclean" in said else "offline" if "online" not in said else "online"
        links = monitor.iterfind(f"node_attributes/node[@name='{name}']/attribute[@value='1']")
        levels = configuration.findall(f"fencing-topology/fencing-level[@target='{name}']")
        failed = {one.attrib["op_key"].partition("_")[0] for one in monitor.iterfind("failures/failure")}
        hosts[name] = HostStatus(
            state="drained" if "standby" in said and state == "online" else state,
            memory=_memory(configuration.find(f"nodes/node[@uname='{name}']")),
            linked=any(one.attrib["name"].startswith("link") for one in links),
            fenceable=bool(levels) and not any(one.attrib["devices"] in failed for one in levels),
        )
    gateways = {}
    for one in configuration.iterfind(".//primitive[@type='VirtualDomain']"):
        host = running.get(one.attrib["id"], "")
        is_up = host in hosts and hosts[host]["state"] in ("online", "drained")
        gateways[one.attrib["id"].partition(".")[2]] = GatewayStatus(host=host if is_up else "", memory=_memory(one))
    return Status(hosts=hosts, gateways=gateways)


def read() -> Status:
    configuration = fromstring(run("cibadmin", "--query", "--scope=configuration"))
    return parse(configuration, fromstring(run("crm_mon", "--output-as=xml", "--inactive")))


def is_settled() -> bool:
    """Whether every machine that Pacemaker no longer has is known to have stopped."""
    monitor = fromstring(run("crm_mon", "--output-as=xml", "--inactive"))
    doubts = ("nodes/node[@unclean='true']", "resources//resource[@orphaned='true'][@active='true']")
    return all(monitor.find(one) is None for one in doubts)


def homeless(needs: Mapping[str, int], room: Mapping[str, int]) -> list[str]:
    """Return the machines that find no host, when each goes to the one with the most room, as Pacemaker has it."""
    left, found = dict(room), []
    for name in sorted(needs, key=lambda name: (-needs[name], name)):
        host = max(left, key=lambda host: left[host], default="")
        if host and left[host] >= needs[name]:
            left[host] -= needs[name]
        else:
            found.append(name)
    return sorted(found)


def stranded(status: Status, lost: str) -> list[str]:
    """Return the gateways that would have nowhere to start without this host."""
    gateways = status["gateways"]
    room = {
        name: host["memory"] - sum(one["memory"] for one in gateways.values() if one["host"] == name)
        for name, host in status["hosts"].items()
        if name != lost and host["state"] == "online" and host["linked"]
    }
    return homeless({name: one["memory"] for name, one in gateways.items() if one["host"] == lost}, room)


def metrics(status: Status) -> Iterator[str]:
    hosts, gateways = status["hosts"], status["gateways"]
    families: dict[str, tuple[str, dict[str, int]]] = {
        "running": ("Whether a project's gateway runs, and where", {
            f'project="{name}",host="{one["host"]}"': bool(one["host"]) for name, one in gateways.items()
        }),
        "host_ready": ("Whether a host can take a gateway, and can be fenced", {
            f'host="{name}"': one["state"] == "online" and one["linked"] and one["fenceable"]
            for name, one in hosts.items()
        }),
        "host_stranded": ("The gateways that would have nowhere to start without a host", {
            f'host="{name}"': len(stranded(status, name)) for name in hosts
        }),
    }  # fmt: skip
    for name, (meaning, samples) in families.items():
        yield from (f"# HELP bolted_gateway_{name} {meaning}", f"# TYPE bolted_gateway_{name} gauge")
        yield from (f"bolted_gateway_{name}{{{labels}}} {int(value)}" for labels, value in samples.items())


def main(path: Path) -> None:
    while True:
        try:
            path.with_suffix(".new").write_text("".join(f"{line}\n" for line in metrics(read())))
            path.with_suffix(".new").replace(path)
        except ClusterError:
            path.unlink(missing_ok=True)  # A host that is outside the cluster knows nothing.
        time.sleep(SECONDS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
