"""Observes an enclave, and writes status.json."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from ... import files, pages, text
from ...airlock.airlocks import THREADS
from ...client.federation import lender
from ...client.gateway import GatewayDown
from ...client.site import Say, Site
from ...errors import BoltedError, counted
from ..member import access, notices
from ..state import freshness, record
from ..state.enclave import Enclave
from ..state.member import Member
from ..watch import watch_status
from . import shares
from .session import reach, whereabouts

ADMITTED = ("trusted", "unattested")


def refresh(site: Site, enclave: Enclave) -> dict[str, Any]:
    nodes, powered = site.service.nodes(), site.service.powered(enclave.name)

    watch = watch_status.observe(site, enclave)

    def observe(member: Member) -> dict[str, Any]:
        node = nodes.get(str(member.node))
        state = node.state if node and node.mine and node.label == enclave.name else "unavailable"
        trust, reason = assess(member, state)
        return {
            "name": member.name, "group": member.group, **whereabouts(site, str(member.node)), "state": state,
            "trust": trust, "reason": reason, "address": member.address,
        }  # fmt: skip

    def assess(member: Member, state: str) -> tuple[str, str]:
        if verdict := watch.cut_off.get(member.name):
            return verdict
        if not site.service.reaches(member.node):
            return "stale", site.service.why(member.node)
        if state == "unavailable":
            return "unreachable", f"{member.node} is no longer this enclave's (site_log says why): run enclave_create"
        if member.node in enclave.run.visits:
            return "pending", "a run is taking it through an airlock, or was interrupted"
        if not member.admitted or state != "allocated":
            return "unreachable", member.observed.reason or f"its node is {state}: run enclave_create"
        if powered.get(str(member.node)) is False:
            return "unreachable", "its power is off: run enclave_create"
        if doubt := watch.doubts.get(member.name):
            return doubt
        try:
            if not enclave.spec.launch and not access.run(site, enclave, member, "true"):
                return "unreachable", "SSH does not answer with its host key: if that lasts, run enclave_reboot"
        except GatewayDown as error:
            return "stale", str(error)
        return "unattested" if enclave.spec.profile == "open" else "trusted", ""

    with ThreadPoolExecutor(THREADS) as pool:
        members = list(pool.map(observe, enclave.placed()))
    ours = {name: node for name, node in nodes.items() if node.mine and node.label == enclave.name}
    warnings = [
        f"{node} has yet to be scrubbed and handed back: run enclave_create or enclave_release"
        for node in enclave.stranded
    ]
    warnings += shares.warnings(site, enclave)
    for name, service in site.service.up().items():
        warnings += notices.of_nodes(
            {key: one for key, one in ours.items() if lender(key) == name}, service.caller().lease
        )
    status = {
        "name": enclave.name,
        "site": site.config.name,
        "profile": enclave.spec.profile,
        "members": members,
        "refused": enclave.observed.refused,
        "parked": [member.name for member in enclave.members.values() if member.has_disk and not member.node],
        "shares": enclave.spec.shares,
        "boots": enclave.observed.boots,
        "revocations": watch.revocations,
        "warnings": [*site.service.down.values(), *warnings, *notices.storage(site), *watch.warnings],
    }
    files.write_document(enclave.folder / "status.json", status)
    access.write_config(site, enclave)
    access.write_crl(site, enclave)
    return {"format": files.FORMAT, **status}


def _node(status: dict[str, Any], entry: dict[str, Any]) -> str:
    return str(entry["node"] if entry["site"] == status["site"] else f"{entry['site']}.{entry['node']}")


def table(status: dict[str, Any]) -> str:
    columns = ("name", "node", "state", "trust", "address", "reason")
    rows = [[column.upper() for column in columns]]
    rows += [[one["name"], _node(status, one), *(one[key] for key in columns[2:])] for one in status["members"]]
    rows += [["-", _node(status, one), one["state"], "refused", "-", one["reason"]] for one in status["refused"]]
    rows += [[name, "-", "parked", "-", "-", "it has a disk, and no node"] for name in status["parked"]]
    if len(rows) == 1:
        return f"{status['name']} has no members and no disks"
    return "\n".join(text.table(rows))


def _unwell(status: dict[str, Any]) -> list[str]:
    return [
        f"{one['name']} on {_node(status, one)} is {one['trust']}: {one['reason']}"
        for one in status["members"]
        if one["trust"] not in ADMITTED
    ]


def _shortfall(enclave: Enclave) -> list[str]:
    lines = list(enclave.run.problems)
    if not all(enclave.members[name].admitted for name in enclave.run.entering):
        admitted = sum(member.admitted for member in enclave.members.values())
        lines += [f"{enclave.name} has {counted(admitted, 'member')} of the {len(enclave.spec.wanted())} asked for."]
        lines += [f"{one['node']} {one['reason']}. It is now {one['state']}." for one in enclave.observed.refused]
        lines += ["Run enclave_create again once more nodes are free, or after the cause is put right."]
    return lines


def _current(site: Site, enclave: Enclave) -> Enclave:
    """Status takes no lock, so a run on this controller may have moved the record on since it was read."""
    with suppress(GatewayDown):  # which shows as stale members
        described, later = site.warden.describe(), record.load(enclave.name)
        freshness.check(described, later, also=enclave.observed.gateway_revisions)
        return later
    return enclave


def report(name: str, after_run: bool, say: Say, warn: Say, page: Path | None = None) -> dict[str, Any]:
    enclave = record.load(name)
    with reach(enclave, say, enclave.run.sites_down if after_run else None) as site:
        if not after_run:
            enclave = _current(site, enclave)
        status = refresh(site, enclave)
    for line in table(status).splitlines():
        say(line)
    for line in status["warnings"]:
        warn(line)
    if page:
        files.write(page, pages.status(status), 0o644)
    if problems := [*(_shortfall(enclave) if after_run else []), *_unwell(status)]:
        raise BoltedError("\n".join(problems))
    return {"changed": False, "status": status, "ssh_config": str(enclave.folder / "ssh_config")}
