"""The steps by which members stop, and their nodes go back."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ...airlock import gate
from ...airlock.airlocks import THREADS
from ...airlock.visit import Refusals, Visit
from ...client.agent import MEMBER_PORT, Agent, NoAnswer
from ...client.gateway import GatewayDown
from ...client.site import Site
from ...errors import BoltedError, counted, printable
from ...judge.reader import BadEvidence
from ...text import Waiting
from ..member import access, evidence_bundles
from ..request import networks
from ..state import record
from ..state.member import Member
from . import loans, replacement, running_kernel, shares, status
from .session import Session

SHUTDOWN_SECONDS = 180
KEYS = (record.FILE, "allowlist.json", "ca.pem", "crl.pem", "known_hosts", "ssh_config")


def _leaving(session: Session) -> list[Member]:
    return [member for member in session.enclave.placed() if member.name in session.enclave.run.leaving]


def _vacated(session: Session) -> dict[str, str]:
    """The nodes to hand back, each with the member that it ran."""
    enclave, service = session.enclave, session.site.service
    nodes = {str(member.node): member.name for member in _leaving(session)} | enclave.stranded
    return {node: member for node, member in nodes.items() if service.reaches(node)}


def _still_on(session: Session, members: list[Member]) -> list[Member]:
    site, powered = session.site, session.site.service.powered(session.enclave.name)

    def answers(member: Member) -> bool:
        """Say whether the member's early userspace answers, which it does until the power goes."""
        with suppress(NoAnswer, BadEvidence):
            Agent(site.gateway, member.address, MEMBER_PORT).ask("/bolted/v1/status", timeout=5)
            return True
        return False

    return [one for one in members if (powered.get(str(one.node)) if site.service.reaches(one.node) else answers(one))]


def shut_down(session: Session) -> None:
    """Let each system shut down, so that its disk is whole, before its port and power are cut."""
    site, enclave, members = session.site, session.enclave, _leaving(session)
    session.declare_and_hold_cut_offs()  # a rebuilt gateway must serve the disks for this
    powered = site.service.powered(enclave.name)

    def ask(member: Member) -> bool:
        if not member.admitted or powered.get(str(member.node)) is False:
            return False
        answers = running_kernel.record(site, enclave, member)
        if answers and access.run(site, enclave, member, "sync; systemctl poweroff --no-block"):
            return True
        site.say(f"{member.name}: SSH does not answer, so its power is cut")
        return False

    with ThreadPoolExecutor(THREADS) as pool:
        stopping = [member for member, asked in zip(members, pool.map(ask, members), strict=True) if asked]
    deadline = time.monotonic() + SHUTDOWN_SECONDS
    waiting = Waiting(site.say, "it to shut down")
    while stopping and time.monotonic() < deadline:
        waiting.for_all([member.name for member in stopping])
        time.sleep(0.5)
        stopping = _still_on(session, stopping)
    for member in stopping:
        site.say(f"{member.name}: still on after {SHUTDOWN_SECONDS} s, so its power is cut")
    session.hold(members, "it was stopped")
    access.write_config(site, enclave)


def stop(session: Session) -> None:
    """Shut down the members that give up their nodes."""
    enclave, service = session.enclave, session.site.service
    shut_down(session)
    enclave.run.vacated_nodes = [str(member.node) for member in _leaving(session)]
    while enclave.run.replacing:
        name, disk = enclave.run.replacing.popitem()
        replacement.replace(session.site, enclave, enclave.members[name], disk)
        session.declare_and_hold_cut_offs()
    loans.strand(session)
    for node in sorted({*enclave.run.vacated_nodes, *enclave.stranded}):
        if not service.reaches(node):
            enclave.run.problems.append(f"{node} was not handed back, since {service.why(node)}. Run this again")


def scrub(session: Session) -> None:
    """Boot each node into firmware once more. Its attestation is the proof that its memory was zeroed."""
    enclave, members = session.enclave, _vacated(session)
    enclave.run.visits.update({node: Visit(node, "inspect", member) for node, member in members.items()})
    record.save(enclave)
    refusals = gate.inspect(session.airlocks, dict.fromkeys(members, "isolate"), session.consent, enclave.folder)
    for node, refusal in refusals.items():
        enclave.run.problems.append(
            f"{node} {refusal}. Its memory is not proven clean, so it goes to the provider for recovery"
        )
    orders = {
        node: {"move": "abandon", "reason": printable(f"not scrubbed: {why}", 900)} for node, why in refusals.items()
    }
    _hand_back(session, {node: orders.get(node, {"move": "release"}) for node in members}, refusals)
    session.airlocks.forget(members)


def free(session: Session) -> None:
    """Hand nodes back with no scrub."""
    if session.enclave.spec.profile != "open":
        raise BoltedError("only an open enclave's nodes go back without a scrub")
    _hand_back(session, {node: {"move": "release"} for node in _vacated(session)}, {})


def _hand_back(session: Session, moves: dict[str, dict[str, str]], refusals: Refusals) -> None:
    enclave = session.enclave
    visits = {node: Visit(node, "open", member) for node, member in _vacated(session).items()} | enclave.run.visits
    errors = session.airlocks.leave(moves).errors
    members = {member.node: member for member in enclave.placed()}
    for node, order in moves.items():
        problem = f"{node} was not handed back: {errors[node]}" if node in errors else ""
        if problem:
            enclave.run.problems.append(f"{problem}. Run this again")
        else:
            session.site.say(f"{node}: {'free' if order['move'] == 'release' else 'rejected'}")
            evidence_bundles.released(session.site, enclave, visits[node], refusals.get(node))
            enclave.stranded.pop(node, None)
        if node in members:
            if problem:
                members[node].note_reason(problem)
            else:
                members[node].leave_node()
    session.declare_and_hold_cut_offs()


def close(session: Session) -> None:
    """Give up the enclave's VLANs, once no node is left."""
    enclave = session.enclave
    if not (enclave.keyed() or enclave.run.visits):
        loans.end(session, [])
        enclave.vlan = None
        session.declare_and_hold_cut_offs()
        networks.close(session.site.service, enclave.name)


def delete(session: Session) -> None:
    """Delete the shares and disks, and then the keys. status.json stays, and says that there is nothing."""
    site, enclave = session.site, session.enclave
    if enclave.vlan:
        raise BoltedError(f"{enclave.name} still has nodes, so its disks are kept")
    if enclave.loans:
        lender = next(iter(enclave.loans))
        raise BoltedError(f"{enclave.name} still has a VLAN at site {lender}, so its disks are kept: run this again")
    shares.delete(session, list(enclave.shares))
    for member in enclave.members.values():
        had = [old.disk for old in member.earlier_disks]
        if member.has_disk:
            had.append(member.disk)
        member.forget_disk()
        record.save(enclave)
        for disk in dict.fromkeys([member.disk, *had]):
            snapshots = site.warden.disk_delete(disk=disk)
            if disk in had:
                listed = f", with {counted(len(snapshots), 'snapshot')}: {', '.join(snapshots)}" if snapshots else ""
                site.say(f"{member.name}: deleted {disk}{printable(listed, 2000)}")
    site.warden.forget_enclave(name=enclave.name)
    status.refresh(site, enclave)
    paths = [path for path in (enclave.login_file, *(enclave.folder / name for name in KEYS)) if path.exists()]
    for path in paths:
        path.unlink()
    site.say(f"{enclave.name}: deleted its keys and settings: {', '.join(path.name for path in paths)}")


def abandon(site: Site, name: str) -> bool:
    """Give up an enclave's nodes without its keys. They go to the provider unscrubbed, and the disks stay in Ceph."""
    nodes = [node for node, view in site.service.nodes().items() if view.mine and view.label == name]
    errors = site.service.move({node: {"move": "abandon", "reason": "abandoned"} for node in nodes}).errors
    for node in nodes:
        if node not in errors:
            site.say(f"{node}: given up to its provider")
    problems, known = [*site.service.down.values(), *(f"{node}: {error}" for node, error in errors.items())], False
    for lender, service in site.service.up().items():
        if lender:
            site.lenders[lender].warden.end_lending(name=name)
        if not errors:
            networks.close(service, name)
    try:
        known = name in site.warden.describe()["enclaves"]
        site.warden.forget_enclave(name=name)
    except GatewayDown as error:
        problems.append(str(error))
    if problems:
        raise BoltedError("\n".join(problems))
    return bool(nodes) or known
