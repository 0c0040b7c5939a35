"""Self-contained HTML pages. They have no script, and all text in them is escaped."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..client.isolation import Node
from ..machines.status import Status
from ..text import moment

# Each stretch of a boot, by the event that ends it.
PHASES = {
    "isolated": "airlock", "booting": "firmware", "answering": "firmware", "judged": "gate", "passed": "gate",
    "staged": "payload", "joined": "move", "launched": "system", "ssh": "system",
}  # fmt: skip


def _render(name: str, **values: object) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["moment"] = moment
    return environment.get_template(f"{name}.html.j2").render(now=time.time(), **values)


def phases(times: Mapping[str, float]) -> dict[str, float]:
    """The seconds of each phase, in order. What follows the last event counts as "last"."""
    found: dict[str, float] = defaultdict(float)
    for (_, began), (event, ended) in pairwise(sorted(times.items(), key=lambda item: item[1])):
        found[PHASES.get(event, "last")] += ended - began
    return dict(found)


def status(document: Mapping[str, Any]) -> str:
    boots = [boot | {"phases": phases(boot["times"])} for boot in reversed(document["boots"])]
    longest = max((sum(boot["phases"].values()) for boot in boots), default=0) or 1
    legend = [*dict.fromkeys(PHASES.values()), "last"]
    return _render("status", status=document, boots=boots, longest=longest, legend=legend)


def audit(
    site: str, nodes: Mapping[str, Node], findings: Sequence[Mapping[str, Any]], cluster: Status | None = None
) -> str:
    racks: dict[str, dict[str, Node]] = defaultdict(dict)
    vlans: dict[int, dict[str, Node]] = defaultdict(dict)
    for name, node in nodes.items():
        racks[node.labels.get("rack", "")][name] = node
        if node.vlan:
            vlans[node.vlan][name] = node
    leases = {name: node for name, node in nodes.items() if node.project}
    return _render("audit", site=site, findings=findings, racks=racks, vlans=vlans, leases=leases, cluster=cluster)
