"""Undoes what a tenant may have left on a node, and frees it once it passes the gate."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from .. import check_mode
from ..airlock import gate, hardware, messages
from ..airlock.airlocks import Airlocks
from ..airlock.visit import Refusal, Refusals, Stage, Visit
from ..client import node_names
from ..client.agent import KEYLIME, text
from ..client.site import Site
from ..errors import BoltedError, counted, printable
from ..evidence.outcome import Outcome
from .enrolment import SURVEY_SECONDS, boot_entries, read_bmc
from .inspection import RECOVERY, RELEASE, at_hand, inspection, rejected

RENEW_SECONDS = 60


def recover(site: Site, names: list[str], wipe: bool) -> tuple[list[str], Refusals]:
    """Work on rejected nodes, and to wipe disks also on free ones that are named."""
    site.service.require_provider("node_recover")
    everything = site.service.nodes()
    node_names.check(names, everything, "node_recover_nodes")
    # Somebody may be working on a node in maintenance, so it is powered on only by name.
    chosen = names or [name for name, node in everything.items() if not node.maintenance or node.mine]
    due = {name: everything[name] for name in chosen if everything[name].state != "free" or (wipe and names)}
    if busy := [name for name in names if name in due and not at_hand(due[name], RECOVERY)]:
        raise BoltedError(f"{', '.join(busy)} cannot be recovered while a project has it: see node_reclaim")
    due = {name: node for name, node in due.items() if at_hand(node, RECOVERY)}
    nodes = {name: node for name, node in due.items() if node.ek and node.baselines}
    refusals = {
        name: Refusal(Outcome.TROUBLE, "it has no baseline: run node_enrol and baseline_publish")
        for name in due.keys() - nodes
    }
    if nodes and not check_mode.skips(f"boot and mend {', '.join(nodes)}{', and overwrite all local disks' * wipe}"):
        exits = {name: rejected(node.reason or "recovery was interrupted") for name, node in nodes.items()}
        with inspection(site, RECOVERY, nodes, exits) as (airlocks, moves):
            refusals |= _mend(airlocks, moves, {name: site.service.enrolment(name) for name in nodes}, wipe)
            exits.update({name: rejected(refusals[name]) if name in refusals else RELEASE for name in nodes})
    return [name for name in nodes if name not in refusals], refusals


def _mend(airlocks: Airlocks, moves: dict[str, str], records: Mapping[str, Mapping[str, Any]], wipe: bool) -> Refusals:
    site, again = airlocks.site, []

    def put_back_bios(visit: Visit) -> None:
        bmc, enrolled = read_bmc(site, visit.node), records[visit.node]["settings"].get("bios", {})
        if accounts := bmc["unknown_accounts"]:
            raise Refusal(
                Outcome.UNSAFE,
                f"its BMC has unknown accounts, {printable(', '.join(accounts))}: "
                "remove them, or list them in bmc.known_accounts",
            )
        changed = {key: old for key, old in enrolled.items() if old is not None and bmc["bios"].get(key, old) != old}
        if changed:
            site.say(f"{visit.node}: putting back the BIOS settings {printable(', '.join(changed))}")
            try:
                site.service.call("PUT", f"nodes/{visit.node}/bios", changed)
            except BoltedError as error:
                raise Refusal(Outcome.TROUBLE, str(error)) from None

    def put_back_boot_entries(visit: Visit) -> None:
        enrolled = records[visit.node]["settings"].get("boot_entries")
        if enrolled and boot_entries(airlocks, visit) != enrolled:
            site.say(f"{visit.node}: putting back its boot entries")
            # The order holds no secret, and what it achieved is judged at the next boot.
            visit.transport_key = text(airlocks.agent(visit).ask(f"{KEYLIME}/keys/pubkey"), "pubkey")
            _repair(airlocks, visit, boot_entries=enrolled)
            again.append(visit.node)

    def wipe_disks(visit: Visit) -> None:
        found = hardware.parse(airlocks.agent(visit).ask("/bolted/v1/hardware", timeout=SURVEY_SECONDS).get("hardware"))
        now, enrolled = (
            Counter(disk["size"] for disk in one.get("disks", [])) for one in (found, records[visit.node]["hardware"])
        )
        if enrolled - now:
            raise Refusal(Outcome.UNSAFE, "a disk that it was enrolled with is missing or smaller, so none was wiped")
        _repair(airlocks, visit, wipe_disks=True)
        site.say(f"{visit.node}: zeroed {counted(now.total(), 'local disk')}")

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
    drop(gate.inspect(airlocks, dict.fromkeys(again, "isolate")))
    if wipe:  # Only firmware that has passed the gate is believed to have done it.
        drop(airlocks.advance(Stage.PASSED, wipe_disks))
    return refusals


def _repair(airlocks: Airlocks, visit: Visit, **order: object) -> None:
    agent, renewed = airlocks.agent(visit), time.monotonic()
    agent.ask("/bolted/v1/repair", messages.signed(airlocks.signing_key, "repair", visit, **order))
    while (status := agent.ask("/bolted/v1/status")).get("state") == "repairing":
        if time.monotonic() - renewed > RENEW_SECONDS:  # A large disk takes longer than an airlock may last.
            renewed = time.monotonic()
            airlocks.site.service.renew(list(airlocks.visits))
        time.sleep(0.5)
    if status.get("state") != "repaired":
        raise Refusal(Outcome.UNSAFE, printable(status.get("error")))
