"""An enclave with its site, and the acts that several steps share."""

import secrets
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial

from ... import check_mode
from ...airlock.airlocks import THREADS, Airlocks
from ...airlock.tenant_trust import Consent
from ...airlock.visit import Refusals, Stage, Visit
from ...client.federation import lender, local
from ...client.site import Say, Site, connect
from ...client.warden.answers import Declared
from ...errors import printable
from ...evidence.outcome import Outcome
from .. import destruction
from ..destruction import Grounds
from ..member import evidence_bundles, hosts, shutdown
from ..state import declaration, record, stored_form
from ..state.enclave import Enclave
from ..state.member import Member
from ..team import turns
from ..watch import allowlist, revocations


def reach(enclave: Enclave, say: Say, down: Mapping[str, str] | None = None) -> AbstractContextManager[Site]:
    """Connect to an enclave's home, and to each site that it has a loan from."""
    return connect(enclave.spec.site, say, enclave.loans, down)


def whereabouts(site: Site, node: str) -> dict[str, str]:
    """Return a node's site and name, as status.json has them."""
    if lender(node) in site.service.hosts:
        return {"site": site.config.name, "node": node}
    return {"site": lender(node) or site.config.name, "node": local(node)}


class Session:
    def __init__(self, site: Site, enclave: Enclave) -> None:
        self.site, self.enclave = site, enclave
        self.airlocks = Airlocks(site, enclave.name, enclave.signing_key, enclave.run.visits)
        self.airlocks.loans, lenders = enclave.loans, [one.config for one in site.lenders.values()]
        self.consent = Consent(site.config, lenders) if enclave.spec.profile == "sealed" else None
        self.unserved: dict[str, str] = {}  # the disks that the gateway was last told to open, and has not
        site.service.running, site.service.label = enclave.running_nodes, enclave.name
        hosts.attach(site, enclave)
        enclave.publish = partial(turns.publish, site)

    def store_and_declare(self) -> Declared:
        """Store the enclave, and then have the gateway match it. This moves no node."""
        enclave, observed, warden = self.enclave, self.enclave.observed, self.site.warden
        declared = declaration.of_enclave(enclave)
        if declared["revision"] not in observed.gateway_revisions:
            observed.gateway_revisions.append(declared["revision"])
        record.save(enclave)
        answer = warden.set_enclave(enclave.name, declared, observed.gateway_revisions, observed.generation)
        observed.gateway_revisions, observed.generation = [declared["revision"]], answer["generation"]
        self.unserved = answer["unserved"]
        record.save(enclave)
        if answer["lacks_allowlist"] and (enclave.folder / allowlist.FILE).exists():
            warden.set_allowlist((enclave.folder / allowlist.FILE).read_bytes())
        return answer

    def declare_and_hold_cut_offs(self) -> bool:
        """Store and declare the enclave, record the cut-offs that the gateway reports, and cut those nodes' power.

        So no member is ever given keys by a controller that has not heard of its revocation.
        Return whether anything changed, or in check mode whether it would.
        """
        if check_mode.active:
            return self.site.warden.describe()["revisions"].get(self.enclave.name) != stored_form.revision(self.enclave)
        answer = self.store_and_declare()
        if not revocations.record_cut_offs(self.site, self.enclave, answer["cut_offs"]):
            return answer["changed"]
        self._hold_cut_offs(answer["cut_offs"].keys())
        return True

    def take_turn(self) -> None:
        """Come before any act on a running member. Of two runs from one copy of the record, only the first goes on."""
        self.enclave.turn = secrets.token_hex(8)
        self.declare_and_hold_cut_offs()

    def _hold_cut_offs(self, serials: Collection[str]) -> None:
        """Hold the nodes of these admissions. A node that is in an airlock is left to its visit."""
        members = [member for member in self.enclave.placed() if member.observed.last_cut_off in serials]
        self.hold({one.name: Grounds.CUT_OFF for one in members if one.node not in self.enclave.run.visits}, None)

    def hold_the_cut_off(self) -> bool:
        """The warden stops trying to hold a node once its cut-off is recorded. Return whether any was still to do."""
        cut = [one for one in self.enclave.placed() if one.observed.last_cut_off and not one.admitted]
        nodes = self.site.service.nodes() if cut and not check_mode.active else {}
        if due := [one for one in cut if one.node in nodes and nodes[one.node].state == "allocated"]:
            self.hold({member.name: Grounds.CUT_OFF for member in due}, None)
        return bool(due)

    def member(self, visit: Visit) -> Member:
        return self.enclave.members[str(visit.member)]

    def hold(self, grounds: Mapping[str, Grounds], reason: str | None) -> None:
        """Shut members' ports, cut their power, and close their disks. With no `reason`, each keeps its own."""
        destruction.cut_power(self.site, self.enclave, grounds, reason)
        self.declare_and_hold_cut_offs()

    def turn_away(self, refusals: Refusals) -> None:
        """Remove refused nodes from their airlocks. One that may hold keys is never simply freed."""
        if not refusals:
            return
        visits = {node: self.enclave.run.visits[node] for node in refusals}
        evidence_bundles.refused(self.site, self.enclave, refusals)
        for node, refusal in refusals.items():
            self.enclave.note_boot(visits[node], refusal.outcome)
        waited = [node for node, one in visits.items() if one.warm and one.stage >= Stage.BOOTING and not one.member]
        if others := {node: refusal for node, refusal in refusals.items() if node not in waited}:
            self._send_off(others)
        if waited:
            self._boot_from_cold({node: refusals[node] for node in waited})

    def _boot_from_cold(self, refusals: Refusals) -> None:
        """What a node did while it waited is no fault of its firmware, so it gets a new boot and a new gate."""
        visits = self.enclave.run.visits
        for node, refusal in refusals.items():
            self.site.say(f"{node}: it was waiting, and {refusal}; it starts again from cold")
            visits[node] = Visit(node, visits[node].mode, group=visits[node].group)
        self.turn_away(self.airlocks.enter(dict.fromkeys(refusals, "isolate")))

    def hand_back(self, nodes: Collection[str]) -> None:
        """Free nodes that were given no keys. One that the service does not take back is left to `settle`."""
        if nodes:
            left = self.airlocks.leave(
                {node: {"move": "release", "reason": "another was ready first"} for node in nodes}
            )
            self.airlocks.forget(gone := [node for node in nodes if node not in left.errors])
            for node in gone:
                self.site.say(f"{node}: handed back, since another node was ready first")

    def _send_off(self, refusals: Refusals) -> None:
        visits = {node: self.enclave.run.visits[node] for node in refusals}

        def order(node: str, if_failed: str) -> dict[str, str]:
            if refusals[node].outcome is Outcome.FAILED and if_failed != "release":
                return {"move": if_failed, "reason": printable(refusals[node], 900)}
            return {"move": "hold" if visits[node].member else "release"}

        moved = self.airlocks.leave({node: order(node, "reject") for node in refusals})
        # Past the project's cap on rejections, the node goes back: "free" promises nothing about firmware.
        stuck = [node for node in moved.errors if refusals[node].outcome is Outcome.FAILED]
        last_resort = {node: order(node, "abandon" if visits[node].member else "release") for node in stuck}
        # A waiting node's BMC is first asked when the node is ours already.
        unasked = [node for node in moved.errors if visits[node].warm and visits[node].stage == Stage.ISOLATED]
        last_resort |= {node: {"move": "abandon", "reason": printable(refusals[node], 900)} for node in unasked}
        again = self.site.service.move(last_resort)

        gone = set(refusals)
        for node, refusal in refusals.items():
            view = again.nodes.get(node) or moved.nodes[node]
            reason = str(refusal) + (f" ({moved.errors[node]})" if node in stuck else "")
            rejected = (refusal.outcome is Outcome.FAILED or node in unasked) and view.state == "unavailable"
            state = "rejected" if rejected else view.state
            self.site.say(f"{node}: {reason}; it is now {state}")
            self.enclave.observed.refused.append({**whereabouts(self.site, node), "state": state, "reason": reason})
            if visits[node].member:
                member = self.member(visits[node])
                member.disconnect(reason)
                if not view.mine:
                    member.leave_node(reason)
                is_off = (view.state, view.isolation) == ("held", "done")
                if visits[node].stage < Stage.ANSWERING and is_off and not member.host:
                    self.enclave.run.dead_nodes.append(node)
            elif view.mine:  # The service would not take it back, so the next run must try again.
                self.enclave.run.visits[node] = Visit(node, visits[node].mode)
                gone.remove(node)
        self.declare_and_hold_cut_offs()
        self.airlocks.forget(gone)

    def give_up(self, nodes: Iterable[str]) -> None:
        """Send stranded nodes that cannot boot, and so cannot scrub, to their provider."""
        order = {"move": "abandon", "reason": "not scrubbed: it did not start"}
        moves = dict.fromkeys(nodes, order)
        for node in moves.keys() - self.site.service.move(moves).errors.keys():
            del self.enclave.stranded[node]
            self.site.say(f"{node}: rejected, since it did not start and another node did")

    def _nodes(self) -> set[str]:
        """Return the enclave's nodes. At a site that is down, it is taken to have those that it had."""
        service, enclave = self.site.service, self.enclave
        found = {name for name, node in service.nodes().items() if node.mine and node.label == enclave.name}
        return found | {node for node in (*enclave.keyed(), *enclave.run.visits) if not service.reaches(node)}

    def _stop_the_launched(self, mine: Collection[str]) -> None:
        """An interrupted run can leave a system running that was never admitted. It gets the chance to shut down."""
        site, enclave = self.site, self.enclave
        launched = [self.member(one) for one in enclave.run.visits.values() if one.member and one.stage >= Stage.JOINED]
        running = [one for one in launched if one.exported and one.node in mine]
        with ThreadPoolExecutor(THREADS) as pool:  # One that is silent takes a minute.
            refusals = list(pool.map(partial(shutdown.order, site, enclave), running))
        stopping = [one for one, why in zip(running, refusals, strict=True) if not why]
        shutdown.wait(site, enclave, stopping, forced=[one.name for one in stopping])

    def settle(self) -> bool:
        """Leave no airlock behind, whether this run's or an interrupted one's. Return whether there was any."""
        had_airlocks = self._clear_airlocks()
        if self.enclave.run.made_ahead and not check_mode.active:
            self.declare_and_hold_cut_offs()  # which shows that no newer copy of the record has given them to members
            destruction.drop_unused_disks(self.site, self.enclave)
            record.save(self.enclave)
        return had_airlocks

    def _clear_airlocks(self) -> bool:
        enclave, mine = self.enclave, self._nodes()
        keyed = enclave.keyed().keys()
        if keyed <= mine and not enclave.run.visits:
            revisions = enclave.observed.gateway_revisions
            if revisions and revisions != [stored_form.revision(enclave)]:
                self.declare_and_hold_cut_offs()
            return False
        if check_mode.skips(f"clear up after an interrupted run, or a node that is no longer {enclave.name}'s"):
            return True
        self._stop_the_launched(mine)
        # These wait for any move that a killed run left under way, so what is ours is known only afterwards.
        moves = {node: {"move": "hold" if node in keyed else "release"} for node in mine & enclave.run.visits.keys()}
        self.site.service.move(moves)
        mine = self._nodes()
        for member in enclave.placed():
            if member.node not in mine:
                reason = f"{member.node} is no longer this project's"
                member.disconnect(reason)
                member.leave_node(reason)
            elif member.node in enclave.run.visits:
                member.disconnect("its last run did not finish")
        enclave.stranded = {node: member for node, member in enclave.stranded.items() if node in mine}
        stuck = (mine & enclave.run.visits.keys()) - keyed  # the service would not take them back
        enclave.run.visits.update({node: Visit(node, "inspect") for node in stuck})
        self.declare_and_hold_cut_offs()
        self.airlocks.forget(enclave.run.visits.keys() - stuck)
        record.save(enclave)
        return True
