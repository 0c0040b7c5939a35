"""Undoes what a tenant may have left on a node, and frees it once it passes the gate."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from .. import check_mode
from ..airlock import gate, messages
from ..airlock.airlocks import THREADS, Airlocks
from ..airlock.erasure import Erasure
from ..airlock.visit import Refusal, Refusals, Stage, Visit
from ..client import node_names
from ..client.agent import KEYLIME, text
from ..client.isolation import Node
from ..client.site import Site
from ..errors import BoltedError
from ..evidence.outcome import Outcome
from ..text import Waiting
from . import bios_settings
from .inspection import ENTRY, RECOVERY, RELEASE, at_hand, boot_entries, inspection, rejected

ROUND_SECONDS = 60


def _due(site: Site, names: list[str], wipe: bool) -> tuple[dict[str, Node], Refusals]:
    """Choose rejected nodes, and to wipe disks also free ones that are named."""
    everything = site.service.nodes()
    node_names.check(names, everything, "node_recover_nodes")
    # Somebody may be working on a node in maintenance, so it is powered on only by name.
    chosen = names or [name for name, node in everything.items() if not node.maintenance or node.mine]
    due = {name: everything[name] for name in chosen if everything[name].state != "free" or (wipe and names)}
    if busy := [name for name in names if name in due and not at_hand(due[name], RECOVERY)]:
        raise BoltedError(f"{', '.join(busy)} cannot be recovered while a project has it: see node_reclaim")
    due = {name: node for name, node in due.items() if at_hand(node, RECOVERY)}
    # A node that was never enrolled has only been in open enclaves, and needs nothing but its disks erased.
    nodes = {name: node for name, node in due.items() if (node.baselines if node.ek else node.data_of or wipe)}
    unknown = Refusal(Outcome.TROUBLE, "it has no baseline: run node_enrol and baseline_publish")
    return nodes, dict.fromkeys(due.keys() - nodes, unknown)


def _erases(node: Node, wipe: bool, is_named: bool) -> bool:
    """A reserved node's disks are its project's, so only a wipe that names the node takes them."""
    return node.needs_erasing or (wipe and (is_named or not node.keeps_data))


def recover(site: Site, names: list[str], wipe: bool) -> tuple[list[str], Refusals]:
    site.service.require_provider("node_recover")
    nodes, refusals = _due(site, names, wipe)
    erased = [name for name, node in nodes.items() if _erases(node, wipe, bool(names))]
    also = f", and erase the local disks of {', '.join(erased)}" if erased else ""
    if nodes and not check_mode.skips(f"boot and mend {', '.join(nodes)}{also}"):
        exits: dict[str, dict[str, Any]] = {}
        with inspection(site, RECOVERY, nodes, exits) as (airlocks, _):
            Recovery(airlocks, nodes, exits, refusals, names, wipe).run()
    return [name for name in nodes if name not in refusals], refusals


@dataclass
class Recovery:
    """One disk can take hours, so meanwhile the nodes that are done go free, and newly rejected ones are taken up."""

    airlocks: Airlocks
    nodes: dict[str, Node]
    exits: dict[str, dict[str, Any]]
    refusals: Refusals
    names: list[str]
    wipe: bool
    erasing: dict[str, Erasure] = field(default_factory=dict)

    def run(self) -> None:
        site = self.airlocks.site
        waiting = Waiting(site.say, "its local disks to be erased")
        self._take_up(dict(self.nodes))
        began = last_round = time.monotonic()
        while self._collect():
            waiting.for_all(list(self.erasing))
            time.sleep(min(30, 1 + (time.monotonic() - began) / 10))
            if time.monotonic() - last_round > ROUND_SECONDS:
                site.service.renew(list(self.erasing))  # A large disk takes longer than an airlock may last.
                self._let_go([name for name in self.airlocks.visits if name not in self.erasing])
                newly = {} if self.names else _due(site, [], self.wipe)[0]
                self._take_up({name: node for name, node in newly.items() if name not in self.nodes})
                last_round = time.monotonic()

    def _take_up(self, nodes: dict[str, Node]) -> None:
        if not nodes:
            return
        airlocks = self.airlocks
        self.nodes.update(nodes)
        self.exits.update({name: rejected(node.reason or "recovery was interrupted") for name, node in nodes.items()})
        airlocks.visits.update({name: Visit(name, "repair" if node.ek else "clean") for name, node in nodes.items()})
        settings = {name: airlocks.site.service.enrolment(name)["settings"] for name, one in nodes.items() if one.ek}
        refused = _mend(airlocks, {name: ENTRY.get(node.state, "isolate") for name, node in nodes.items()}, settings)
        self._refuse(refused)
        # Of an enrolled node, only firmware that has passed the gate is believed to have erased.
        passed = [name for name in nodes if name not in refused]
        due = [name for name in passed if _erases(nodes[name], self.wipe, bool(self.names))]
        self.exits.update({name: RELEASE for name in passed if name not in due})
        with ThreadPoolExecutor(THREADS) as pool:
            begun = pool.map(lambda name: Erasure.begin(airlocks, airlocks.visits[name], nodes[name]), due)
            self.erasing.update(zip(due, begun, strict=True))

    def _collect(self) -> bool:
        """Note the erasures that have ended, and return whether any has not."""
        airlocks, pending = self.airlocks, [name for name, erasure in self.erasing.items() if erasure.pending]
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(lambda name: self.erasing[name].look(airlocks, airlocks.visits[name]), pending))
        for name in [name for name, erasure in self.erasing.items() if not erasure.pending]:
            erasure = self.erasing.pop(name)
            for line in erasure.lines(name):
                airlocks.site.say(line)
            self.exits[name] = erasure.release()
            if not erasure.clean:
                self._refuse({name: Refusal(Outcome.UNSAFE, erasure.problem)})
        return bool(self.erasing)

    def _refuse(self, refused: Refusals) -> None:
        self.refusals.update(refused)
        self.exits.update({name: rejected(refusal) for name, refusal in refused.items()})

    def _let_go(self, names: list[str]) -> None:
        if names:
            self.airlocks.forget(names)
            self.airlocks.leave({name: self.exits[name] for name in names})


def _mend(airlocks: Airlocks, moves: dict[str, str], settings: Mapping[str, Mapping[str, Any]]) -> Refusals:
    """`settings` has what enrolment recorded, for the nodes that it knows."""
    site, again = airlocks.site, []

    def put_back_bios(visit: Visit) -> None:
        bios_settings.put_back(site, visit.node, settings.get(visit.node, {}).get("bios", {}))

    def put_back_boot_entries(visit: Visit) -> None:
        enrolled = settings.get(visit.node, {}).get("boot_entries")
        if enrolled and boot_entries(airlocks, visit) != enrolled:
            site.say(f"{visit.node}: putting back its boot entries")
            # The order holds no secret, and what it achieved is judged at the next boot.
            visit.transport_key = text(airlocks.agent(visit).ask(f"{KEYLIME}/keys/pubkey"), "pubkey")
            order = messages.signed(airlocks.signing_key, "repair", visit, boot_entries=enrolled)
            airlocks.agent(visit).ask("/bolted/v1/repair", order, timeout=120)
            again.append(visit.node)

    refusals: Refusals = {}

    def drop(refused: Refusals) -> None:
        refusals.update(refused)
        for name in refused:
            airlocks.visits[name].stage = Stage.WANTED

    drop(airlocks.enter(moves))
    drop(airlocks.advance(Stage.ISOLATED, put_back_bios, Stage.ISOLATED))
    drop(airlocks.power_on())
    drop(airlocks.await_agents())
    drop(airlocks.advance(Stage.ANSWERING, put_back_boot_entries, Stage.ANSWERING))
    airlocks.visits.update({name: Visit(name, "repair") for name in again})
    for name in moves.keys() - settings.keys() - refusals.keys():
        airlocks.visits[name].reach(Stage.PASSED)  # There is no gate for it, and its mode can launch nothing.
    drop(gate.inspect(airlocks, dict.fromkeys(again, "isolate")))
    return refusals
