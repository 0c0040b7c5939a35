"""Observes an enclave, and writes status.json."""

import time
from collections.abc import Collection, Iterator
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
from ..state.run import Run
from ..team import shared_record, turns
from . import shares, volumes
from .observation import ADMITTED, Observation
from .session import reach

FILE = "status.json"
TRIES = 5  # to read a team's record and the gateway's revision with no change in between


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
    warnings = [
        f"{node} has yet to be scrubbed and handed back: run enclave_create or enclave_release"
        for node in enclave.stranded
    ]
    warnings += [
        *seen.warnings,
        *shares.warnings(site, enclave),
        *volumes.warnings(enclave),
        *notices.firmware(site, enclave),
    ]
    for name, service in site.service.up().items():
        warnings += notices.of_nodes(
            {key: one for key, one in seen.nodes.items() if lender(key) == name}, service.caller().lease
        )
    warnings += notices.storage(site)
    # Members come last, since any question above may wait for a gateway that is restarting.
    members = seen.members({one["name"]: one.get("seen") for one in _last(enclave.name)["members"]})
    status = {
        "name": enclave.name,
        "site": site.config.name,
        "profile": enclave.spec.profile,
        "time": time.time(),
        "members": members,
        "refused": enclave.observed.refused,
        "parked": [member.name for member in enclave.members.values() if member.has_disk and not member.node],
        "shares": enclave.spec.shares,
        "volumes": enclave.spec.volumes,
        "containers": [
            {"name": one.name, "member": one.member, "image": f"sha256:{one.image}"}
            for one in enclave.containers.values()
        ],
        "published": [{"address": site.config.gateway_address, **door} for door in enclave.spec.publish],
        "boots": enclave.observed.boots,
        "revocations": seen.watch.revocations,
        "warnings": [*site.service.down.values(), *warnings, *seen.watch.warnings],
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
    doors = [
        f"{one['protocol']} port {one['member_port']} of {one['member']} is published at {one['address']}:{one['port']}"
        for one in status["published"]
    ]
    return "\n".join([*text.table(rows), *doors])


def _unwell(status: dict[str, Any], run: Run | None) -> list[str]:
    """After a `run`, only the members that it concerns count, and one that is being rescued is as it should be."""
    members = status["members"]
    if run:
        members = [one for one in members if not one["rescue"] and one["name"] in (run.concerns or [one["name"]])]
    return [
        f"{one['name']} on {_node(status, one)} is {one['trust']}: {one['reason']}"
        for one in members
        if one["trust"] not in ADMITTED
    ]


def _shortfall(enclave: Enclave) -> list[str]:
    lines = list(dict.fromkeys(enclave.run.problems))
    if not all(enclave.members[name].admitted for name in enclave.run.entering):
        admitted = sum(member.admitted for member in enclave.members.values())
        lines += [f"{enclave.name} has {counted(admitted, 'member')} of the {len(enclave.spec.wanted())} asked for."]
        lines += [f"{one['node']} {one['reason']}. It is now {one['state']}." for one in enclave.observed.refused]
        lines += ["Run enclave_create again once more nodes are free, or after the cause is put right."]
    return lines


def _current(site: Site, enclave: Enclave) -> Enclave:
    """Status takes no lock, so a run here or a colleague's may have moved the record on since it was read."""
    with suppress(GatewayDown):  # which shows as stale members
        for tries_left in reversed(range(TRIES if enclave.spec.admins else 1)):
            described, known = site.warden.describe(), enclave.observed.gateway_revisions
            if enclave.spec.admins:
                _look(enclave.name, site.say, None, ())
            enclave = record.load(enclave.name)
            with suppress(*[freshness.StaleCopy] * bool(tries_left)):
                freshness.check(described, enclave, also=known)
                break
    return enclave


def _look(name: str, say: Say, site_name: str | None, admins: Collection[str]) -> None:
    """While Ceph or the gateway is away, this controller's copy must do. The gateway knows if that is old."""
    try:
        turns.look(name, say, site_name, admins)
    except BoltedError as error:
        if isinstance(error, shared_record.Unbelievable) or not record.find(name):
            raise
        say(f"Warning: the team's record of {name} was not fetched: {error}")


def observe(
    name: str, after_run: bool, say: Say, site_name: str | None = None, admins: Collection[str] = ()
) -> tuple[Enclave, dict[str, Any], str]:
    """Rewrite status.json. Return the record, the status, and why the enclave's own site is down, if it is."""
    with _withdrawn_on_failure(name):
        if not (after_run or ((own := record.find(name)) and own.spec.admins)):
            _look(name, say, site_name, admins)
        enclave = record.load(name)
        with reach(enclave, say, enclave.run.sites_down if after_run else None) as site:
            if not after_run:
                enclave = _current(site, enclave)
            return enclave, refresh(site, enclave), site.service.down.get(HOME, "")


def report(
    name: str,
    after_run: bool,
    say: Say,
    warn: Say,
    page: Path | None = None,
    site_name: str | None = None,
    admins: Collection[str] = (),
) -> dict[str, Any]:
    enclave, status, outage = observe(name, after_run, say, site_name, admins)
    for line in table(status).splitlines():
        say(line)
    for line in status["warnings"]:
        warn(line)
    if page:
        files.write(page, pages.status(status), 0o644)
    run = enclave.run if after_run else None
    if problems := [*(_shortfall(enclave) if run else []), *_unwell(status, run), *filter(None, [outage])]:
        raise BoltedError("\n".join(problems))
    return {"changed": False}
