"""The steps by which members stop, and their nodes go back."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ...airlock import gate
from ...airlock.airlocks import THREADS
from ...airlock.erasure import Erasure
from ...airlock.visit import Refusal, Refusals, Visit
from ...client.isolation import Node
from ...errors import BoltedError, printable
from .. import destruction
from ..destruction import Grounds
from ..member import access, evidence_bundles, local_disks, shutdown, stamps
from ..request import networks
from ..state import record
from ..state.member import Member
from . import loans, replacement, running_kernel
from .session import Session


def _leaving(session: Session) -> list[Member]:
    return [member for member in session.enclave.placed() if member.name in session.enclave.run.leaving]


def _vacated(session: Session) -> dict[str, str]:
    """The nodes to hand back, each with the member that it ran."""
    enclave, service = session.enclave, session.site.service
    nodes = {str(member.node): member.name for member in _leaving(session) if not member.host} | enclave.stranded
    return {node: member for node, member in nodes.items() if service.reaches(node)}


def _stopped_already(session: Session, members: list[Member]) -> dict[str, Grounds]:
    service = session.site.service
    nodes, powered, found = service.nodes(), service.powered(session.enclave.name), {}
    for member in members:
        if not member.admitted:
            found[member.name] = Grounds.NOT_ADMITTED
        elif powered.get(str(member.node)) is False:
            found[member.name] = Grounds.OFF
        elif member.node in nodes and nodes[member.node].state != "allocated":
            found[member.name] = Grounds.CUT_OFF
    return found


def _order(session: Session, member: Member) -> str:
    """Return why a member did not take the order to shut down, or an empty string."""
    site, enclave = session.site, session.enclave
    # Reading the kernel has minutes of patience, which one that is to be forced does not get.
    is_doubtful = member.name in enclave.run.forced or not running_kernel.record(site, enclave, member)
    if is_doubtful and not (done := access.run(site, enclave, member, "true")):
        return shutdown.order_without_ssh(site, enclave, member, done.reason)
    if is_doubtful:
        running_kernel.record(site, enclave, member)
    return shutdown.order(site, enclave, member)


def shut_down(session: Session, for_good: bool = False) -> None:
    """Let each system shut down before its port and power are cut. One that does not runs on, unless it was named.

    Guests go first, and a member runs on for as long as one of its guests does.
    """
    site, enclave, run = session.site, session.enclave, session.enclave.run
    session.take_turn()  # which also has a rebuilt gateway serve the disks for this
    run.forced, run.leaving = enclave.with_guests(run.forced), enclave.with_guests(run.leaving)
    if guests := [member for member in _leaving(session) if member.host]:
        _shut_down(session, guests, for_good=False)
    hosting = {enclave.members[name].host for name in run.running_on} & {*run.leaving} - {*run.forced}
    run.running_on += sorted(hosting)
    _shut_down(session, [one for one in _leaving(session) if not (one.host or one.name in hosting)], for_good)
    if run.running_on:
        run.problems.append(
            "A member that is shutting down, or waiting for storage, loses nothing: run this again later. To cut the "
            f"power and lose what is not yet written, add -e enclave_force_off={','.join(run.running_on)}"
        )
    run.leaving = [name for name in run.leaving if name not in run.running_on]
    run.replacing = {name: disk for name, disk in run.replacing.items() if name not in run.running_on}
    access.write_config(site, enclave)


def _shut_down(session: Session, members: list[Member], for_good: bool) -> None:
    site, enclave, run = session.site, session.enclave, session.enclave.run
    grounds = _stopped_already(session, members)
    running = [member for member in members if member.name not in grounds]
    stamps.advance(site, enclave, running)
    if for_good:
        local_disks.ask(site, enclave, running)
    with ThreadPoolExecutor(THREADS) as pool:
        answers = pool.map(lambda member: _order(session, member), running)
        left = {member.name: why for member, why in zip(running, answers, strict=True) if why}
    left |= shutdown.wait(site, enclave, [member for member in running if member.name not in left], run.forced)
    for name in (member.name for member in running):
        if name not in left:
            grounds[name] = Grounds.OFF
        elif name in run.forced:
            grounds[name] = Grounds.NAMED
            run.local_disks.pop(str(enclave.members[name].node), None)  # It may have rebooted since it said.
            site.say(f"{name}: its power is cut, as you asked, since {left[name]}")
        else:
            run.running_on.append(name)
            run.problems.append(f"{name} is not known to have shut down, and keeps its power, since {left[name]}")
    session.hold(grounds, "it was stopped")


def _free_guests(session: Session) -> None:
    """They need no scrub: their memory stays their member's, until that is scrubbed."""
    if guests := [member for member in _leaving(session) if member.host]:
        errors = session.site.service.move({str(one.node): {"move": "release"} for one in guests}).errors
        for guest in guests:
            if why := errors.get(str(guest.node)):
                session.enclave.run.problems.append(f"{guest.name} may still be running, since {why}. Run this again")
            else:
                guest.leave_node()
        session.declare_and_hold_cut_offs()


def stop(session: Session) -> None:
    """Shut down the members that give up their nodes."""
    enclave, service = session.enclave, session.site.service
    shut_down(session, for_good=True)
    enclave.run.vacated_nodes = [str(member.node) for member in _leaving(session)]
    for member in _leaving(session):
        if member.rescue:
            destruction.end_rescue(session.site, member)
    while enclave.run.replacing:
        name, disk = enclave.run.replacing.popitem()
        replacement.replace(session, enclave.members[name], disk, enclave.run.deleting_volumes)
    _free_guests(session)
    loans.strand(session)
    for node in sorted({*enclave.run.vacated_nodes, *enclave.stranded}):
        if not service.reaches(node):
            enclave.run.problems.append(f"{node} was not handed back, since {service.why(node)}. Run this again")


def _visit(session: Session, members: Mapping[str, str], mode: str) -> dict[str, str]:
    """Record the nodes' next boot, and return the moves that begin it."""
    session.enclave.run.visits.update({node: Visit(node, mode, member) for node, member in members.items()})
    record.save(session.enclave)
    return dict.fromkeys(members, "isolate")


def scrub(session: Session) -> None:
    """Boot each node into firmware once more. Its attestation is the proof that its memory was zeroed."""
    enclave, members = session.enclave, _vacated(session)
    refusals = gate.inspect(session.airlocks, _visit(session, members, "inspect"), session.consent, enclave.folder)
    passed, nodes = [node for node in members if node not in refusals], session.site.service.nodes()
    for node, refusal in refusals.items():
        if enclave.spec.profile == "sealed" or not nodes[node].on_dead_leaf:
            enclave.run.problems.append(
                f"{node} {refusal}. Its memory is not proven clean, so it goes to the provider for recovery"
            )
    erasures = local_disks.erase(session.airlocks, enclave, passed, nodes)
    _hand_back(session, nodes, erasures | {node: Erasure(doubt="it was not scrubbed") for node in refusals}, refusals)
    session.airlocks.forget(members)


def free(session: Session) -> None:
    """Hand nodes back with no gate. One boots into firmware only if its local disks may need erasing."""
    enclave, members, nodes = session.enclave, _vacated(session), session.site.service.nodes()
    if enclave.spec.profile != "open":
        raise BoltedError("only an open enclave's nodes go back without a scrub")
    erasures = {node: done for node in members if (done := local_disks.settled(enclave, node, nodes[node]))}
    if booting := {node: member for node, member in members.items() if node not in erasures}:
        refusals = session.airlocks.boot(_visit(session, booting, "clean"))
        erasures |= {node: Erasure(doubt=f"it {refusal}") for node, refusal in refusals.items()}
        erasures |= local_disks.erase(session.airlocks, enclave, sorted(booting.keys() - refusals.keys()), nodes)
    _hand_back(session, nodes, erasures, {})
    if booting:
        session.airlocks.forget(booting)


def _order_for(erasure: Erasure, refusal: Refusal | None, node: Node) -> dict[str, Any]:
    if refusal:
        return {"move": "abandon", "reason": printable(f"not scrubbed: {refusal}", 900)}
    return erasure.release() if node.needs_erasing else {"move": "release"}


def _hand_back(
    session: Session, nodes: Mapping[str, Node], erasures: Mapping[str, Erasure], refusals: Refusals
) -> None:
    site, enclave = session.site, session.enclave
    visits = {node: Visit(node, "open", member) for node, member in _vacated(session).items()} | enclave.run.visits
    moves = {node: _order_for(erasure, refusals.get(node), nodes[node]) for node, erasure in erasures.items()}
    errors = session.airlocks.leave(moves).errors
    members = {member.node: member for member in enclave.placed()}
    for node, erasure in erasures.items():
        problem = f"{node} was not handed back: {errors[node]}" if node in errors else ""
        if problem:
            enclave.run.problems.append(f"{problem}. Run this again")
        else:
            for line in erasure.lines(node):
                site.say(line)
            site.say(f"{node}: {_whereto(erasure, nodes[node], node in refusals)}")
            evidence_bundles.released(site, enclave, visits[node], refusals.get(node), erasure)
            enclave.stranded.pop(node, None)
        if node in members:
            if problem:
                members[node].note_reason(problem)
            else:
                members[node].leave_node()
    session.declare_and_hold_cut_offs()


def _whereto(erasure: Erasure, node: Node, is_refused: bool) -> str:
    if node.on_dead_leaf:
        return "handed back with no scrub. It stays off until its dead leaf is back, and the provider then scrubs it"
    if is_refused:
        return "rejected"
    if erasure.clean:
        return "free"
    if node.keeps_data:
        return f"free; {erasure.problem}"
    return f"handed back. Nobody else gets it until the provider has erased it, since {erasure.problem}"


def close(session: Session) -> None:
    """Give up the enclave's VLANs, once no node is left."""
    enclave = session.enclave
    if not (enclave.keyed() or enclave.run.visits):
        loans.end(session, [])
        enclave.vlan = None
        session.declare_and_hold_cut_offs()
        networks.close(session.site.service, enclave.name)
