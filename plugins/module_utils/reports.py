"""What any project can read of a site: its nodes, their consoles, the audit log and node-hours."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from . import text
from .airlock import hardware
from .client import node_names
from .client.federation import lender, local
from .client.home import site_config
from .client.isolation import Isolation
from .client.site import Site
from .enclave.state import record
from .errors import BoltedError, printable


def nodes(site: Site) -> list[dict[str, Any]]:
    """Return them as node_info documents them. Only the gateway knows members, so without it none is named."""
    views, members = {name: one for name, one in site.service.nodes().items() if one.state != "unavailable"}, {}
    with suppress(BoltedError):
        holdings = site.warden.holdings() if any(one.mine for one in views.values()) else {}
        members = {(name, node): member for name, one in holdings.items() for member, node in one["members"].items()}
    found = []
    for name, node in views.items():
        notes = [node.reason, node.maintenance and f"maintenance: {node.maintenance}"]
        notes += ["taken only by name"] * node.by_name_only + ["isolation pending"] * (node.isolation != "done")
        notes += [printable(f"never erased: {', '.join(node.keep_disks)}")] * bool(node.keep_disks)
        notes += ["booted, and waiting"] * (node.state == "free" and bool(node.waiting))
        notes += [f"keeps the local disks of {node.data_of}"] * node.keeps_data
        notes += [printable(f"not rented, for its links {', '.join(node.stray_links)}")] * bool(node.stray_links)
        found.append({
            "name": name, "state": node.state, "project": node.project, "enclave": node.label or None,
            "member": members.get((node.label, name)) if node.mine else None, "lease_ends": node.expires,
            "labels": node.labels, "hardware": node.hardware, "notes": list(filter(None, notes)),
        })  # fmt: skip
    return found


def node_lines(found: list[dict[str, Any]]) -> list[str]:
    rows = [["NODE", "STATE", "PROJECT", "MEMBER", "LEASE ENDS", "LABELS", "HARDWARE", "NOTE"]]
    for node in found:
        labels = ",".join(f"{key}={value}" for key, value in node["labels"].items())
        rows.append([
            node["name"], node["state"], node["project"] or "-", printable(node["member"] or "-"),
            text.moment(node["lease_ends"]) if node["lease_ends"] else "-", printable(labels) or "-",
            hardware.describe(node["hardware"]), "; ".join(node["notes"]),
        ])  # fmt: skip
    return text.table(rows)


def console(site: Site, name: str, count: int) -> list[str]:
    """`name` is a node's, or that of a member on one."""
    nodes = site.service.nodes()
    if name not in nodes and (enclave := record.of_member(name)):
        if not (node := enclave.members[name].node):
            raise BoltedError(f"{name} is on no node, so it has no console: run enclave_create")
        service = Isolation(site_config(lender(node) or enclave.spec.site))
        return text.console_lines(service.console(local(node)), count)
    node_names.check([name], nodes, "node_console_node")
    return text.console_lines(site.service.console(name), count)


def seconds(value: object, what: str) -> int:
    """A date or a time in ISO 8601, in UTC unless it says otherwise."""
    try:
        when = datetime.fromisoformat(str(value).strip())
    except ValueError:
        raise BoltedError(f"{what} {str(value)[:80]!r} is not a date: write it like 2026-01-31") from None
    return max(0, int(when.replace(tzinfo=when.tzinfo or UTC).timestamp()))


def node_hours(site: Site, period: dict[str, int]) -> dict[str, float]:
    return dict(site.service.call("GET", "usage?" + "&".join(f"{key}={value}" for key, value in period.items())))


def log_lines(entries: list[dict[str, Any]]) -> list[str]:
    columns = ("project", "person", "action", "subject", "detail")
    rows = [[text.moment(one["time"]), *(printable(one[key], 1000) for key in columns)] for one in entries]
    return text.table([["TIME", *map(str.upper, columns)], *rows])
