"""The provider's own use of airlocks: enrolment, publishing baselines, and recovery."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from .. import files, keys
from ..client.isolation import Node
from ..client.site import Site
from ..errors import BoltedError, printable
from ..judge import Policy, judge
from ..judge.policy import BASELINE_PCRS
from ..judge.verdict import quoted_pcrs
from . import gate, placement
from .airlocks import Airlocks
from .visit import Outcome, Refusal, Refusals, Stage, Visit

# Labels that no enclave can have.
ENROLMENT, RECOVERY = "_enrolment", "_recovery"

ENTRY = {"free": "take", "rejected": "recover"}


def _at_hand(node: Node, label: str) -> bool:
    """Nobody's, or left in an airlock by an interrupted run of the same kind."""
    return node.state in ENTRY or (node.mine and node.label == label)


@contextmanager
def _inspection(
    site: Site, label: str, nodes: Mapping[str, Node], exits: dict[str, dict[str, str]]
) -> Iterator[tuple[Airlocks, dict[str, str]]]:
    """Give the airlocks and the moves into them. However it ends, each node leaves by its entry in `exits`."""
    airlocks = Airlocks(site, label, keys.generate(), {name: Visit(name, "inspect") for name in nodes})
    try:
        yield airlocks, {name: ENTRY.get(node.state, "isolate") for name, node in nodes.items()}
    finally:
        inside = [
            name for name, node in site.service.nodes().items() if name in nodes and node.mine and node.label == label
        ]
        errors = airlocks.leave({name: exits[name] for name in inside}).errors
        airlocks.visits.clear()
        airlocks.declare()
    if errors:
        raise BoltedError("\n".join(f"{name} is still held: {error}" for name, error in errors.items()))


def _rejected(reason: object) -> dict[str, str]:
    return {"move": "abandon", "reason": printable(reason, 900).removeprefix("provider: ")}


def enrol(site: Site, names: list[str], new_tpm: bool) -> tuple[list[str], Refusals]:
    """Learn the EK and a candidate baseline of the named nodes, or of all that have no EK yet."""
    site.service.require_provider("node_enrol")
    everything = site.service.nodes()
    placement.check_names(names, everything, "node_enrol_nodes")
    if new_tpm and not names:
        raise BoltedError("node_enrol_new_tpm needs node_enrol_nodes: name the nodes whose TPM was replaced")
    if busy := [name for name in names if not _at_hand(everything[name], ENROLMENT)]:
        raise BoltedError(f"{', '.join(busy)} cannot be enrolled while a project has it: wait for its release")
    unknown = [
        name
        for name, node in everything.items()
        if (not node.ek or node.label == ENROLMENT) and _at_hand(node, ENROLMENT)
    ]
    # An interrupted run's nodes that have an EK are only put away: learning from them again takes their name.
    leftovers = [] if names else [name for name in unknown if everything[name].ek]
    nodes = {name: everything[name] for name in names or unknown}
    if not nodes:
        return [], {}
    linuxboot = gate.Firmware.of(site).linuxboot

    def learn(visit: Visit) -> None:
        node, evidence = nodes[visit.node], gate.collect(airlocks, visit)
        if node.ek and node.ek != visit.ek and not new_tpm:
            raise Refusal(Outcome.FAILED, "its TPM is not the enrolled one: if it was replaced, set node_enrol_new_tpm")
        baseline = {pcr: value for pcr, value in quoted_pcrs(evidence).items() if pcr in BASELINE_PCRS}
        # The EK and the baseline are taken on trust, once. All else is judged as it will be for tenants.
        verdict = judge(evidence, Policy(base64.b64decode(visit.ek), (baseline,), linuxboot, airlocks.claim(visit)))
        if not verdict.passed:
            raise Refusal(Outcome.FAILED, verdict.reason)
        candidate = {str(pcr): value for pcr, value in baseline.items()}
        site.service.enrol(visit.node, visit.ek, node.baselines, candidate)
        site.say(f"{visit.node}: EK {files.sha256(evidence.ek)[:16]}, configuration {configuration(candidate)}")

    exits = {
        name: {"move": "release"}
        if node.state == "free" or not node.ek
        else _rejected(node.reason or "enrolment was interrupted")
        for name, node in nodes.items()
    }
    with _inspection(site, ENROLMENT, nodes, exits) as (airlocks, moves):
        refusals = airlocks.enter({name: move for name, move in moves.items() if name not in leftovers})
        refusals |= airlocks.power_on() | airlocks.await_agents() | airlocks.advance(Stage.ANSWERING, learn)
    return [name for name in nodes if name not in refusals and name not in leftovers], refusals


def configuration(baseline: Mapping[str, str]) -> str:
    """A short name for the PCRs that nodes of one build share, so that an odd one out is easy to see."""
    return files.sha256("".join(baseline[pcr] for pcr in "0237").encode())[:8]


def publish(site: Site, names: list[str], keep_old: bool) -> list[str]:
    """Make the baselines that enrolment last learnt the ones that tenants' policies use."""
    site.service.require_provider("baseline_publish")
    nodes, published = site.service.nodes(), []
    placement.check_names(names, nodes, "baseline_publish_nodes")
    if unknown := [name for name in names if not nodes[name].candidate]:
        raise BoltedError(f"{', '.join(unknown)} has no baseline to publish: run node_enrol first")
    for name in names or nodes:
        node = nodes[name]
        if not (node.ek and node.candidate):
            continue
        baselines = [node.candidate, *(old for old in node.baselines if keep_old and old != node.candidate)]
        if baselines != node.baselines:
            site.service.enrol(name, node.ek, baselines, node.candidate)
            moved = [pcr for old in node.baselines[:1] for pcr in old if old[pcr] != node.candidate[pcr]]
            site.say(
                f"{name}: configuration {configuration(node.candidate)}" + "".join(f", new PCR {pcr}" for pcr in moved)
            )
            published.append(name)
    return published


def recover(site: Site, names: list[str]) -> tuple[list[str], Refusals]:
    """Scrub and attest rejected nodes. Those that pass are free again."""
    site.service.require_provider("node_recover")
    everything = site.service.nodes()
    placement.check_names(names, everything, "node_recover_nodes")
    due = {name: everything[name] for name in names or everything}
    due = {name: node for name, node in due.items() if node.state != "free" and _at_hand(node, RECOVERY)}
    nodes = {name: node for name, node in due.items() if node.ek and node.baselines}
    refusals = {
        name: Refusal(Outcome.TROUBLE, "it has no baseline: run node_enrol and baseline_publish")
        for name in due.keys() - nodes
    }
    if nodes:
        exits = {name: _rejected(node.reason or "recovery was interrupted") for name, node in nodes.items()}
        with _inspection(site, RECOVERY, nodes, exits) as (airlocks, moves):
            refusals |= gate.inspect(airlocks, moves)
            exits.update(
                {name: _rejected(refusals[name]) if name in refusals else {"move": "release"} for name in nodes}
            )
    return [name for name in nodes if name not in refusals], refusals


def summary(done: list[str], refusals: Refusals) -> dict[str, object]:
    problems = "\n".join(f"{node} {refusal}" for node, refusal in refusals.items())
    return {"changed": bool(done), "nodes": done, "failed": bool(problems), "msg": problems}
