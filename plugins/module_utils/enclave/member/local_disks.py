"""Sees to it that a project leaves nothing on the local disks of the nodes that it hands back."""

import time
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ...airlock import hardware
from ...airlock.airlocks import THREADS, Airlocks
from ...airlock.erasure import Erasure
from ...client.agent import MEMBER_PORT, Agent, NoAnswer
from ...client.isolation import Node
from ...client.site import Site
from ...judge.reader import BadEvidence
from ...text import Waiting
from ..state.enclave import Enclave
from ..state.member import Member

ZEROS_SECONDS = 120  # A disk that would take longer is left to the provider.
DRIVE_SECONDS = 900  # for a drive's own erase, which cannot say beforehand how long it takes
RESERVED = "it is reserved for this project, and so keeps its local disks"


def ask(site: Site, enclave: Enclave, members: list[Member]) -> None:
    """Note which disks the members have written. A system can speak only for its own boot."""

    def one(member: Member) -> None:
        with suppress(NoAnswer, BadEvidence, KeyError, TypeError, ValueError, OverflowError):
            shown = Agent(site.gateway, member.address, MEMBER_PORT).ask("/bolted/v1/local-disks", {})["disks"] or []
            if len(shown) <= hardware.MAX_DEVICES:
                disks = [hardware.parse_disk(disk) | {"written": disk["written"] is not False} for disk in shown]
                enclave.run.local_disks[str(member.node)] = disks

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(one, [member for member in members if member.observed.found_disks_clean]))


def _untouched(node: Node) -> Erasure:
    return Erasure(doubt=RESERVED if node.keeps_data else "")


def settled(enclave: Enclave, name: str, node: Node) -> Erasure | None:
    """Return what became of a node's disks, if that takes no boot into firmware."""
    if not node.needs_erasing:
        return _untouched(node)
    return Erasure.needless(node, enclave.run.local_disks[name]) if name in enclave.run.local_disks else None


def erase(
    airlocks: Airlocks, enclave: Enclave, names: Collection[str], nodes: Mapping[str, Node]
) -> dict[str, Erasure]:
    """The nodes are in airlocks, and their firmware answers."""

    def one(name: str) -> Erasure:
        visit, waiting = airlocks.visits[name], Waiting(airlocks.site.say, "its local disks to be erased")
        if not nodes[name].needs_erasing:
            return _untouched(nodes[name])
        erasure = Erasure.begin(airlocks, visit, nodes[name], enclave.run.local_disks.get(name, ()), ZEROS_SECONDS)
        deadline = time.monotonic() + DRIVE_SECONDS
        while erasure.pending:
            waiting.for_all([name])
            time.sleep(1)
            erasure.look(airlocks, visit)
            if erasure.pending and time.monotonic() > deadline:
                erasure.give_up(f"a drive has not finished erasing after {DRIVE_SECONDS} s")
        return erasure

    with ThreadPoolExecutor(THREADS) as pool:
        return dict(zip(names, pool.map(one, names), strict=True))
