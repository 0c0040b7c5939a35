"""Airlocks, for whoever needs one: an enclave, enrolment or recovery."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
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
from .pace import Pace
from .visit import Refusal, Refusals, Stage, Visit

THREADS = 64
POLL_SECONDS = 0.2
HUNG_SECONDS = 1  # for which a node that does not answer can keep the others' answers unseen


class Airlocks:
    def __init__(self, site: Site, owner: str, signing_key: str, visits: dict[str, Visit]) -> None:
        self.site, self.owner, self.signing_key, self.visits = site, owner, signing_key, visits
        self.loans: dict[str, site_link.Loan] = {}
        self.pace = Pace()

    def at(self, stage: Stage) -> list[Visit]:
        return [visit for visit in self.visits.values() if visit.stage == stage]

    def agent(self, visit: Visit) -> Agent:
        """For what can be asked again, since the pace may hang up."""
        return Agent(self.site.gateway, visit.address, during=self.pace.during)

    def claim(self, visit: Visit) -> bytes:
        """Return the claim that the firmware measures. Its agent id is new each time, so no older boot matches it."""
        key = encode(keys.public_raw(self.signing_key))
        return json.dumps({"format": 1, "mode": visit.mode, "agent_id": visit.agent_id, "key": key}).encode()

    def advance(
        self,
        stage: Stage,
        step: Callable[[Visit], None],
        to: Stage | None = None,
        at_once: int = THREADS,
        but: Collection[str] = (),
    ) -> Refusals:
        """Do `step` for the nodes at `stage`. Those that it does not refuse move on, unless the pace leaves them."""
        refusals: Refusals = {}

        def attempt(visit: Visit) -> bool:
            try:
                step(visit)
            except Refusal as refusal:
                refusals[visit.node] = refusal
            except BadEvidence as error:
                refusals[visit.node] = Refusal(Outcome.FAILED if visit.attests else Outcome.TROUBLE, str(error))
            except NoAnswer as error:
                refusals[visit.node] = self._silence(visit, str(error))
            else:
                visit.reach(Stage(stage + 1) if to is None else to)
            return visit.node not in refusals

        visits = [visit for visit in self.at(stage) if visit.node not in but]
        self.pace.run(attempt, visits, at_once)
        return {visit.node: refusals[visit.node] for visit in visits if visit.node in refusals}

    def _silence(self, visit: Visit, detail: str) -> Refusal:
        return Refusal(Outcome.SILENT, detail + stops.console_end(self.site, visit.node))

    def declare(self) -> None:
        """Tell the gateway which airlocks there are. It removes the others, and their Keylime records."""
        inside = [one for one in self.visits.values() if Stage.ISOLATED <= one.stage < Stage.JOINED and not one.moved]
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
        """Have the service put each node alone on a new VLAN. It powers off all but those that are warm."""
        order = {"label": self.owner} | ({"all_links": True} if all_links else {})
        moved = self.site.service.move({
            node: {"move": move, **order, **({"keep_power": True} if self.visits[node].warm else {})}
            for node, move in moves.items()
        })  # fmt: skip
        for node in moves.keys() - moved.errors.keys():
            visit, view = self.visits[node], moved.nodes[node]
            visit.mac, visit.vlan, visit.warm = view.macs[0], view.vlan or 0, bool(view.waiting)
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

    def await_agents(self, watch: Callable[[], Refusals] = dict) -> Refusals:
        """Wait for the booting nodes, other than those that `watch` refuses."""
        arrivals = Arrivals(self)
        while arrivals.awaited():
            arrivals.look()
            arrivals.refusals |= watch()
            if arrivals.awaited():
                time.sleep(POLL_SECONDS)
        return arrivals.refusals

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


class Arrivals:
    """Looks for the firmware of the nodes that are booting."""

    def __init__(self, airlocks: Airlocks) -> None:
        self._airlocks, self._site = airlocks, airlocks.site
        self._lookout, self._progress = Lookout(airlocks.site), Waiting(airlocks.site.say, "its firmware")
        self.refusals: Refusals = {}

    def awaited(self) -> list[Visit]:
        return [visit for visit in self._airlocks.at(Stage.BOOTING) if visit.node not in self.refusals]

    def look(self) -> None:
        waiting, pace = self.awaited(), Pace(HUNG_SECONDS)
        self._progress.for_all([visit.node for visit in waiting])
        registered = self._site.keylime.registered() if any(one.attests for one in waiting) else set()
        asked = [visit for visit in waiting if visit.agent_id in registered or not visit.attests]
        pace.run(lambda visit: self._arrives(visit, pace), asked, THREADS)
        self.refusals |= self._lookout.given_up(self.awaited())

    def _arrives(self, visit: Visit, pace: Pace) -> bool:
        if visit.attests:
            # Both keys are kept from this one answer: they are what is judged, and what the verifier is given.
            if not (record := self._site.keylime.registration(visit.agent_id)):
                return False
            visit.ek, visit.ak = record.get("ek_tpm") or "", record.get("aik_tpm") or ""
        else:
            agent = Agent(self._site.gateway, visit.address, during=pace.during)
            try:
                visit.transport_key = text(agent.ask("/v2.1/keys/pubkey", timeout=5), "pubkey")
            except (NoAnswer, BadEvidence):
                return False
        visit.reach(Stage.ANSWERING)
        self._site.say(f"{visit.node}: its firmware answers")
        return True


def trouble(moved: BatchResult) -> Refusals:
    return {node: Refusal(Outcome.TROUBLE, error) for node, error in moved.errors.items()}
