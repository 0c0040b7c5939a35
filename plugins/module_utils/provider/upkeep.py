"""Audits, backups, maintenance, and taking nodes back."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import check_mode, files, pages, values
from ..build import currency
from ..client import node_names
from ..client.gateway import GatewayDown
from ..client.site import Site
from ..errors import BoltedError, counted, printable
from . import gateway_hosts


def audit(site: Site, repair: bool, page: Path | None = None, hosts: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """`hosts` has what each gateway host said."""
    site.service.require_provider("site_audit")
    found = left = site.service.call("POST", "audits")
    for one in found:
        if repair and one["repairable"]:
            check_mode.skips(printable(f"repair {one['subject']}: {one['message']}", 1000))
    if repair and check_mode.active:
        left = [one for one in found if not one["repairable"]]
    elif repair and any(one["repairable"] for one in found):
        left = site.service.call("POST", "audits?repair=true")
    matches, cluster = not left, gateway_hosts.view(hosts or {})
    found, left = (one + gateway_hosts.findings(hosts or {}) for one in (found, left))
    if page:
        files.write(page, pages.audit(site.config.name, site.service.nodes(), left, cluster), 0o644)
    for name, gateway in cluster["gateways"].items():
        if gateway["host"]:
            site.say(f"The gateway of {name} runs on {gateway['host']}")
    for one in found:
        if one not in left and not check_mode.active:
            site.say(printable(f"repaired: {one['subject']}: {one['message']}", 1000))
    for one in left:
        if not one["fault"]:
            site.say(printable(f"Warning: {one['subject']}: {one['message']}", 1000))
    lines = [printable(f"{one['subject']}: {one['message']}", 1000) for one in left if one["fault"]]
    with suppress(GatewayDown):  # An audit needs no gateway.
        for line in currency.warning(
            site.warden.describe()["firmware"], "the provider's gateway", currency.PROVIDERS_FIX
        ):
            site.say(f"Warning: {line}")
    if matches:
        site.say("The switches and BMCs match the database")
    elif not repair and (count := sum(one["repairable"] for one in left)):
        lines.append(f"With -e site_audit_repair=true, the service puts right {counted(count, 'difference')}.")
    return {"changed": found != left, "findings": left, "failed": bool(lines), "msg": "\n".join(lines)}


def back_up(site: Site, path: Path) -> None:
    site.service.require_provider("site_backup")
    if path.is_dir():
        raise BoltedError(f"site_backup_file names the folder {path}: give a file's name")
    if not check_mode.skips(f"copy the database to {path}"):
        files.write(path, site.service.fetch("GET", "backup"))


def _chosen(site: Site, names: object, playbook: str) -> list[str]:
    site.service.require_provider(playbook)
    chosen = values.nodes(names, f"{playbook}_nodes' node")
    if not chosen:
        raise BoltedError(f"{playbook}_nodes is empty: name the nodes")
    node_names.check(chosen, site.service.nodes(), f"{playbook}_nodes")
    return chosen


def maintain(site: Site, names: object, reason: str) -> list[str]:
    """With no reason, the nodes are back in service."""
    chosen, nodes, reason = _chosen(site, names, "node_maintain"), site.service.nodes(), printable(reason, 900)
    due = [name for name in chosen if nodes[name].maintenance != reason]
    for name in due:
        if not check_mode.skips(f"take {name} out of service" if reason else f"put {name} back in service"):
            site.service.call("PUT", f"nodes/{name}/maintenance", {"reason": reason})
    for name in chosen:
        if reason and nodes[name].project:
            site.say(f"{name}: {nodes[name].project} still has it, and sees the reason in its status")
    return due


def reclaim(site: Site, names: object, reason: str) -> list[str]:
    chosen, nodes = _chosen(site, names, "node_reclaim"), site.service.nodes()
    order = {"move": "reclaim", "reason": printable(f"taken back: {reason}", 900)}
    held = [name for name in chosen if nodes[name].project]
    due = [name for name in held if not check_mode.skips(f"cut {name} off, and take it from {nodes[name].project}")]
    outcome = site.service.move(dict.fromkeys(due, order))
    if outcome.errors:
        raise BoltedError("\n".join(f"{name}: {error}" for name, error in outcome.errors.items()))
    for name, node in outcome.nodes.items():
        pending = "; its switch has not confirmed it, so its VLANs stay reserved" if node.isolation == "pending" else ""
        site.say(f"{name}: rejected ({node.reason}){pending}")
    return list(outcome.nodes)
