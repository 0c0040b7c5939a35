"""Audits, backups, maintenance, and taking nodes back."""

from pathlib import Path
from typing import Any

from .. import files, values
from ..client.site import Site
from ..errors import BoltedError, counted, printable
from ..lifecycle import placement


def audit(site: Site, repair: bool) -> dict[str, Any]:
    site.service.require_provider("site_audit")
    found = left = site.service.call("POST", "audits")
    if repair and any(one["repairable"] for one in found):
        left = site.service.call("POST", "audits?repair=true")
    for one in found:
        if one not in left:
            site.say(printable(f"repaired: {one['subject']}: {one['message']}", 1000))
    lines = [printable(f"{one['subject']}: {one['message']}", 1000) for one in left]
    if not lines:
        site.say("The switches and BMCs match the database")
    elif not repair and (count := sum(one["repairable"] for one in left)):
        lines.append(f"With -e site_audit_repair=true, the service puts right {counted(count, 'difference')}.")
    return {"changed": found != left, "findings": left, "failed": bool(left), "msg": "\n".join(lines)}


def back_up(site: Site, path: Path) -> None:
    site.service.require_provider("site_backup")
    if path.is_dir():
        raise BoltedError(f"site_backup_file names the folder {path}: give a file's name")
    files.write(path, site.service.fetch("GET", "backup"))


def _chosen(site: Site, names: object, playbook: str) -> list[str]:
    site.service.require_provider(playbook)
    chosen = values.names(names, f"{playbook}_nodes' node")
    if not chosen:
        raise BoltedError(f"{playbook}_nodes is empty: name the nodes")
    placement.check_names(chosen, site.service.nodes(), f"{playbook}_nodes")
    return chosen


def maintain(site: Site, names: object, reason: str) -> list[str]:
    """With no reason, the nodes are back in service."""
    chosen, nodes, reason = _chosen(site, names, "node_maintain"), site.service.nodes(), printable(reason, 900)
    due = [name for name in chosen if nodes[name].maintenance != reason]
    for name in due:
        site.service.call("PUT", f"nodes/{name}/maintenance", {"reason": reason})
    for name in chosen:
        if reason and nodes[name].project:
            site.say(f"{name}: {nodes[name].project} still has it, and sees the reason in its status")
    return due


def reclaim(site: Site, names: object, reason: str) -> list[str]:
    chosen, nodes = _chosen(site, names, "node_reclaim"), site.service.nodes()
    order = {"move": "reclaim", "reason": printable(f"taken back: {reason}", 900)}
    outcome = site.service.move({name: order for name in chosen if nodes[name].project})
    if outcome.errors:
        raise BoltedError("\n".join(f"{name}: {error}" for name, error in outcome.errors.items()))
    for name, node in outcome.nodes.items():
        pending = "; its switch has not confirmed it, so its VLANs stay reserved" if node.isolation == "pending" else ""
        site.say(f"{name}: rejected ({node.reason}){pending}")
    return list(outcome.nodes)
