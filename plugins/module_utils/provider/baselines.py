"""Publishes the baselines that enrolment learnt."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import check_mode, files
from ..airlock import gate
from ..client import node_names
from ..client.site import Site
from ..errors import BoltedError
from ..evidence import baseline_logs
from ..judge import explain


def configuration(baseline: Mapping[str, Any]) -> str:
    """A short name for the PCRs that nodes of one build share, so that an odd one out is easy to see."""
    return files.sha256("".join(baseline[pcr] for pcr in "0237").encode())[:8]


def publish(site: Site, names: list[str], keep_old: bool, preview: bool = False) -> list[str]:
    """Make the baselines that enrolment last learnt the ones that tenants' policies use, and say what changes."""
    site.service.require_provider("baseline_publish")
    nodes, published, waiting = site.service.nodes(), [], False
    node_names.check(names, nodes, "baseline_publish_nodes")
    if unknown := [name for name in names if not nodes[name].candidate]:
        raise BoltedError(f"{', '.join(unknown)} has no baseline to publish: run node_enrol first")
    for name in names or nodes:
        node = nodes[name]
        if not node.candidate:
            continue
        baselines = [node.candidate, *(old for old in node.baselines if keep_old and old != node.candidate)]
        if baselines != node.baselines:
            record, waiting = site.service.enrolment(name), True
            new, *olds = baseline_logs.parsed([node.candidate, *node.baselines])
            logs = explain.Logs(baseline_logs.decode(record["logs"]))
            lines = [*explain.comparison(olds, new, logs), *explain.allowances(new, logs, olds)]
            lines += [f"withdraws configuration {configuration(old)}" for old in node.baselines if old not in baselines]
            if not (preview or check_mode.skips(f"publish configuration {configuration(node.candidate)} for {name}")):
                site.service.enrol(name, record | {"baselines": baselines})
                published.append(name)
            pending = ", not published yet" * (name not in published)
            site.say(f"{name}: configuration {configuration(node.candidate)}{pending}")
            for line in lines:
                site.say(f"  {line}")
    if not waiting:
        site.say("No new baseline is waiting: node_enrol learns them")
    return published


def write_public(site: Site, path: Path) -> bool:
    """All that tenants' policies rest on, and nothing of who has which node."""
    nodes = {
        name: {"ek": node.ek, "ek_certified_by": node.hardware.get("ek_certified_by"), "baselines": node.baselines}
        for name, node in site.service.nodes().items()
        if node.baselines
    }
    linuxboot = gate.Firmware.of(site).linuxboot.document()
    return files.write_document(path, {"site": site.config.name, "linuxboot": linuxboot, "nodes": nodes}, 0o644)
