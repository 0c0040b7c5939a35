"""Which nodes a run takes, which member each is for, and how long any is waited for."""

import time
from collections import Counter, defaultdict
from dataclasses import replace

from ...airlock.gate import Firmware
from ...airlock.pace import Pace
from ...airlock.visit import Stage, Visit
from ...client.isolation import Node
from ..request import placement
from ..state.enclave import Enclave
from ..state.member import Member
from .session import Session

# How many nodes one run tries for a member. It bounds the harm of a fault that makes every node look bad.
MAX_ATTEMPTS = 3
# How long a wave waits for a node that lags. Each wave waits longer, which bounds their number.
PATIENCE_SECONDS, GROWTH = 1.5, 1.15
# Nodes that were started together spread out as they boot, and a further wave takes some seconds.
BOOT_SHARE, MAX_BOOT_PATIENCE = 0.08, 10
FIRST_PATIENCES = 6  # for a step's first node, while nodes at other steps are kept waiting
# A node is late after this many times the slowest boot so far, and these seconds.
LATE_FACTOR, LATE_SECONDS = 1.5, 30


def patience(enclave: Enclave) -> float:
    return float(PATIENCE_SECONDS * GROWTH ** (enclave.run.waves - 1))


def patience_at_boot(enclave: Enclave) -> float:
    return max(patience(enclave), min(BOOT_SHARE * enclave.run.boot_seconds, MAX_BOOT_PATIENCE))


def under_way(enclave: Enclave, past: Stage = Stage.WANTED) -> list[Visit]:
    return [visit for visit in enclave.run.visits.values() if visit.stage > past]


def pace(enclave: Enclave, stage: Stage) -> Pace:
    seconds = patience(enclave)
    if any(visit.stage != stage for visit in under_way(enclave)):
        return Pace(seconds, first=FIRST_PATIENCES * seconds, slack=1)
    return Pace(seconds, slack=1)


def _is_late(visit: Visit) -> bool:
    return visit.stage < Stage.PASSED and "late" in visit.times and not visit.member


def mark_the_late(session: Session) -> bool:
    """Return whether any node has just become late. With no boot to compare, that takes half of its time."""
    run, is_news = session.enclave.run, False
    for visit in session.airlocks.at(Stage.ANSWERING):
        if time.time() > visit.times["answering"] + LATE_SECONDS:  # Its agent is slow to give evidence.
            visit.mark("late")
        if not visit.warm:
            run.boot_seconds = max(run.boot_seconds, visit.times["answering"] - visit.times["booting"])
    for visit in session.airlocks.at(Stage.BOOTING):
        allowed = visit.deadline - visit.times["booting"]
        for_memory = allowed - session.site.config.boot_timeout
        usual = LATE_FACTOR * run.boot_seconds + LATE_SECONDS + for_memory if run.boot_seconds else allowed
        is_late = time.time() - visit.times["booting"] > min(usual, allowed / 2)
        if is_late and not (visit.member or visit.warm or _is_late(visit)):
            visit.mark("late")
            is_news = True
    return is_news


def _allowance(enclave: Enclave) -> int:
    """Return how many more nodes the run may try."""
    run = enclave.run
    sound = enclave.running_nodes() | {visit.node for visit in under_way(enclave) if not _is_late(visit)}
    failed = {*run.tried_nodes[: run.first_nodes]} - sound
    return max(len(run.entering), run.first_nodes) + (MAX_ATTEMPTS - 1) * len(failed) - len(run.tried_nodes)


def _candidates(session: Session) -> dict[str, Node]:
    """A node that waits in other firmware than this gateway's counts as cold."""
    tried = session.enclave.run.tried_nodes
    nodes = {name: node for name, node in session.site.service.nodes().items() if node.mine or name not in tried}
    if waiting := [name for name, node in nodes.items() if node.waiting]:
        ours = Firmware.of(session.site).linuxboot.applications[0]
        nodes |= {name: replace(nodes[name], waiting="") for name in waiting if nodes[name].waiting != ours}
    return nodes


def next_visits(session: Session) -> list[Visit]:
    """Choose guests and members' own nodes, and then a free node for each member with none, or a dead or late one."""
    enclave, run, service = session.enclave, session.enclave.run, session.site.service
    waiting = [enclave.members[name] for name in run.entering if not enclave.members[name].admitted]
    waiting = [member for member in waiting if not member.is_barred]
    guests = [
        Visit(one.guest_node, enclave.spec.mode, one.name if one.node else None, group=one.group)
        for one in waiting
        if one.host and one.guest_node not in run.tried_nodes and enclave.can_host(one.host)
    ]
    waiting = [member for member in waiting if not member.host]
    own = guests + [
        Visit(one.node, enclave.spec.mode, one.name)
        for one in waiting
        if one.node and one.node not in run.tried_nodes and service.reaches(one.node)
    ]
    needs = Counter(member.group for member in waiting if enclave.is_vacant(member))
    needs -= Counter(one.group for one in under_way(enclave) if not (one.member or _is_late(one)))
    if not needs or (allowance := _allowance(enclave) - len(own)) <= 0:
        return own
    nodes = _candidates(session)
    chosen = placement.Pool.of(service, enclave.spec, nodes, session.consent, run.vacated_nodes).assign(needs)
    new = [
        Visit(node, enclave.spec.mode, group=group, warm=bool(nodes[node].waiting)) for node, group in chosen.items()
    ]
    return own + new[:allowance]


def _vacancies(enclave: Enclave) -> dict[str, list[Member]]:
    taken, found = {visit.member for visit in under_way(enclave)}, defaultdict(list)
    for member in (enclave.members[name] for name in enclave.run.entering):
        if enclave.is_vacant(member) and member.name not in taken:
            found[member.group].append(member)
    return found


def members(enclave: Enclave) -> dict[str, Member]:
    """Return each node's member. Nodes get the vacant ones in order, and where they are too many, the furthest do."""
    visits = under_way(enclave)
    found = {visit.node: enclave.members[visit.member] for visit in visits if visit.member}
    for group, vacant in _vacancies(enclave).items():
        racing = [visit for visit in visits if visit.group == group and not visit.member]
        ahead = {one.node for one in sorted(racing, key=lambda one: (-one.stage, _is_late(one)))[: len(vacant)]}
        found |= zip((one.node for one in racing if one.node in ahead), vacant, strict=False)
    return found


def losers(enclave: Enclave) -> list[str]:
    """Return the nodes for which no member is left."""
    vacant = _vacancies(enclave)
    return [visit.node for visit in under_way(enclave) if not (visit.member or vacant[visit.group])]
