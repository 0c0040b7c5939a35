"""Observes an enclave, and writes status.json."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ... import files, pages, text
from ...client.federation import HOME, lender, qualified
from ...client.gateway import GatewayDown
from ...client.site import Say, Site
from ...errors import BoltedError, counted, printable
from ..member import access, notices, stamps
from ..state import freshness, record
from ..state.enclave import Enclave, enclave_folder
from . import shares
from .observation import ADMITTED, Observation
from .session import reach

FILE = "status.json"


def _last(name: str) -> dict[str, Any]:
    """Return the last status, or an empty one if there is none that can be read."""
    with suppress(BoltedError, OSError):
        return files.read_document(enclave_folder(name) / FILE)
    return {"members": []}


def withdraw(name: str, why: str) -> None:
    """Have status.json call nobody trusted. If it cannot be rewritten, it goes."""
    last, path = _last(name), enclave_folder(name) / FILE
    if vouched := [one for one in last["members"] if one["trust"] in ADMITTED]:
        for one in vouched:
            one.update(trust="stale", reason=f"the last look failed: {printable(why, 600)}")
        try:
            files.write_document(path, last | {"time": time.time()})
        except OSError:
            path.unlink(missing_ok=True)


@contextmanager
def _withdrawn_on_failure(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        withdraw(name, str(error))
        raise


def refresh(site: Site, enclave: Enclave) -> dict[str, Any]:
    seen = Observation(site, enclave)
    members = seen.members({one["name"]: one.get("seen") for one in _last(enclave.name)["members"]})
    watch, ours = seen.watch, seen.nodes
    warnings = [
        f"{node} has yet to be scrubbed and handed back: run enclave_create or enclave_release"
        for node in enclave.stranded
    ]
    warnings += [*seen.warnings, *shares.warnings(site, enclave), *notices.firmware(site, enclave)]
    for name, service in site.service.up().items():
        warnings += notices.of_nodes(
            {key: one for key, one in ours.items() if lender(key) == name}, service.caller().lease
        )
    status = {
        "name": enclave.name,
        "site": site.config.name,
        "profile": enclave.spec.profile,
        "time": time.time(),
        "members": members,
        "refused": enclave.observed.refused,
        "parked": [member.name for member in enclave.members.values() if member.has_disk and not member.node],
        "shares": enclave.spec.shares,
        "boots": enclave.observed.boots,
        "revocations": watch.revocations,
        "warnings": [*site.service.down.values(), *warnings, *notices.storage(site), *watch.warnings],
    }
    files.write_document(enclave.folder / FILE, status)
    access.write_config(site, enclave)
    access.write_crl(site, enclave)
    with suppress(GatewayDown):
        stamps.advance(site, enclave, [enclave.members[one["name"]] for one in members if one["trust"] in ADMITTED])
    return {"format": files.FORMAT, **status}


def _node(status: dict[str, Any], entry: dict[str, Any]) -> str:
    return str(entry["node"] if entry["site"] == status["site"] else qualified(entry["site"], entry["node"]))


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


def observe(name: str, after_run: bool, say: Say) -> tuple[Enclave, dict[str, Any], str]:
    """Rewrite status.json. Return the record, the status, and why the enclave's own site is down, if it is."""
    with _withdrawn_on_failure(name):
        enclave = record.load(name)
        with reach(enclave, say, enclave.run.sites_down if after_run else None) as site:
            if not after_run:
                enclave = _current(site, enclave)
            return enclave, refresh(site, enclave), site.service.down.get(HOME, "")


def report(name: str, after_run: bool, say: Say, warn: Say, page: Path | None = None) -> dict[str, Any]:
    enclave, status, outage = observe(name, after_run, say)
    for line in table(status).splitlines():
        say(line)
    for line in status["warnings"]:
        warn(line)
    if page:
        files.write(page, pages.status(status), 0o644)
    if problems := [*(_shortfall(enclave) if after_run else []), *_unwell(status), *filter(None, [outage])]:
        raise BoltedError("\n".join(problems))
    return {"changed": False, "status": status, "ssh_config": str(enclave.folder / "ssh_config")}
