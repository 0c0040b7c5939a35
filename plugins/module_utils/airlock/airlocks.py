"""Airlocks, for whoever needs one: an enclave, enrolment or recovery."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

from .. import files, keys
from ..client.agent import Agent, NoAnswer, encode, text
from ..client.federation import lender
from ..client.isolation import BatchResult
from ..client.site import Site
from ..evidence.outcome import Outcome
from ..judge.reader import BadEvidence
from ..text import Waiting
from . import site_link, stops
from .lookout import Lookout
from .visit import Refusal, Refusals, Stage, Visit

THREADS = 64
POLL_SECONDS = 0.3


class Airlocks:
    def __init__(self, site: Site, owner: str, signing_key: str, visits: dict[str, Visit]) -> None:
        self.site, self.owner, self.signing_key, self.visits = site, owner, signing_key, visits
        self.loans: dict[str, site_link.Loan] = {}

    def at(self, stage: Stage) -> list[Visit]:
        return [visit for visit in self.visits.values() if visit.stage == stage]

    def agent(self, visit: Visit) -> Agent:
        return Agent(self.site.gateway, visit.address)

    def claim(self, visit: Visit) -> bytes:
        """Return the claim that the firmware measures. Its agent id is new each time, so no older boot matches it."""
        key = encode(keys.public_raw(self.signing_key))
        return json.dumps({"format": 1, "mode": visit.mode, "agent_id": visit.agent_id, "key": key}).encode()

    def advance(
        self, stage: Stage, step: Callable[[Visit], None], to: Stage | None = None, at_once: int = THREADS
    ) -> Refusals:
        """Do `step` for all nodes at `stage`. Those that it does not refuse move on."""

        def attempt(visit: Visit) -> Refusal | None:
            try:
                step(visit)
            except Refusal as refusal:
                return refusal
            except BadEvidence as error:
                return Refusal(Outcome.FAILED if visit.attests else Outcome.TROUBLE, str(error))
            except NoAnswer as error:
                return self._silence(visit, str(error))
            visit.reach(Stage(stage + 1) if to is None else to)
            return None

        visits = self.at(stage)
        with ThreadPoolExecutor(at_once) as pool:
            return {visit.node: no for visit, no in zip(visits, pool.map(attempt, visits), strict=True) if no}

    def _silence(self, visit: Visit, detail: str) -> Refusal:
        return Refusal(Outcome.SILENT, detail + stops.console_end(self.site, visit.node))

    def declare(self) -> None:
        """Tell the gateway which airlocks there are. It removes the others, and their Keylime records."""
        inside = [visit for visit in self.visits.values() if Stage.ISOLATED <= visit.stage < Stage.JOINED]
        for name, loan in self.loans.items():
            if loan.terms and name not in self.site.service.down:
                vlans = [loan.terms["vlan"], *(visit.vlan for visit in inside if lender(visit.node) == name)]
                site_link.carry(
                    self.site, name, self.owner, files.sha256(keys.public_raw(self.signing_key)), loan, vlans
                )
        addresses = self.site.warden.set_airlocks(owner=self.owner, airlocks={
            visit.node: {
                "owner": self.owner, "vlan": visit.vlan, "mac": visit.mac, "agent_id": visit.agent_id,
                "claim": self.claim(visit).decode(), "files": visit.files, "lender": lender(visit.node) or None,
            }
            for visit in inside
        })  # fmt: skip
        for visit in inside:
            visit.address = addresses[visit.node]

    def enter(self, moves: Mapping[str, str], all_links: bool = False) -> Refusals:
        """Have the service power the nodes off, and put each alone on a new VLAN."""
        order = {"label": self.owner} | ({"all_links": True} if all_links else {})
        moved = self.site.service.move({node: {"move": move, **order} for node, move in moves.items()})
        for node in moves.keys() - moved.errors.keys():
            visit, view = self.visits[node], moved.nodes[node]
            visit.mac, visit.vlan = view.macs[0], view.vlan or 0
            visit.reach(Stage.ISOLATED)
        self.declare()
        return trouble(moved)

    def power_on(self) -> Refusals:
        visits = self.at(Stage.ISOLATED)
        powered = self.site.service.power([visit.node for visit in visits], on=True)
        refusals = trouble(powered)
        for visit in visits:
            if visit.node not in refusals:
                visit.deadline = time.time() + stops.boot_seconds(self.site, powered.nodes[visit.node])
                visit.reach(Stage.BOOTING)
        return refusals

    def boot(self, moves: Mapping[str, str]) -> Refusals:
        """Take nodes as far as a firmware that answers."""
        return self.enter(moves) | self.power_on() | self.await_agents()

    def await_agents(self, patience: float = float("inf"), watch: Callable[[], Refusals] = dict) -> Refusals:
        """Wait for the booting nodes. Once one is here, the rest have `patience` to follow, or are left booting.

        Those that `watch` refuses are not waited for.
        """
        refusals: Refusals = {}
        last_arrival, progress, lookout = float("inf"), Waiting(self.site.say, "its firmware"), Lookout(self.site)
        while waiting := [visit for visit in self.at(Stage.BOOTING) if visit.node not in refusals]:
            progress.for_all([visit.node for visit in waiting])
            registered = self.site.keylime.registered() if any(one.attests for one in waiting) else set()
            with ThreadPoolExecutor(THREADS) as pool:
                arrived = list(pool.map(partial(self._has_arrived, registered), waiting))
            for visit in compress(waiting, arrived):
                last_arrival = time.time()
                visit.reach(Stage.ANSWERING)
                self.site.say(f"{visit.node}: its firmware answers")
            refusals |= lookout.given_up([visit for visit in waiting if visit.stage == Stage.BOOTING]) | watch()
            if all(arrived) or time.time() - last_arrival > patience:
                break
            time.sleep(POLL_SECONDS)
        return refusals

    def _has_arrived(self, registered: set[str], visit: Visit) -> bool:
        if not visit.attests:
            try:
                visit.transport_key = text(self.agent(visit).ask("/v2.1/keys/pubkey", timeout=5), "pubkey")
            except (NoAnswer, BadEvidence):
                return False
            return True
        # Both keys are kept from this one answer: they are what is judged, and what the verifier is given.
        record = self.site.keylime.registration(visit.agent_id) if visit.agent_id in registered else None
        if record:
            visit.ek, visit.ak = record.get("ek_tpm") or "", record.get("aik_tpm") or ""
        return bool(record)

    def leave(self, moves: Mapping[str, Mapping[str, Any]]) -> BatchResult:
        """Move nodes out. No later step takes them further, but their visits stay until they are forgotten."""
        self._end(moves)
        return self.site.service.move(moves)

    def forget(self, nodes: Collection[str]) -> None:
        """Remove airlocks from the gateway, and only then their visits, which tell the next run to clear up."""
        self._end(nodes)
        self.declare()
        for node in nodes:
            self.visits.pop(node, None)

    def _end(self, nodes: Collection[str]) -> None:
        for node in self.visits.keys() & nodes:
            self.visits[node] = replace(self.visits[node], stage=Stage.WANTED)


def trouble(moved: BatchResult) -> Refusals:
    return {node: Refusal(Outcome.TROUBLE, error) for node, error in moved.errors.items()}
