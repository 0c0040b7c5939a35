"""Learns what a node is, by booting it."""

import base64
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .. import check_mode, files
from ..airlock import erasure, gate, hardware
from ..airlock.airlocks import Airlocks
from ..airlock.visit import Refusal, Refusals, Stage, Visit
from ..client import node_names
from ..client.agent import binary
from ..client.isolation import Node
from ..client.site import Site
from ..errors import BoltedError
from ..evidence import baseline_logs
from ..evidence.outcome import Outcome
from ..judge import Policy, explain, judge
from ..judge.memory import NONE
from ..judge.policy import BASELINE_PCRS
from ..judge.verdict import checked_quote
from . import bios_encryption, cables
from .baselines import configuration
from .endorsement import Roots
from .inspection import ENROLMENT, RELEASE, at_hand, inspection, rejected


def enrol(
    site: Site,
    names: list[str],
    new_tpm: bool,
    roots: Roots | None,
    warn: Callable[[str], None],
    encrypt: bios_encryption.Wanted = False,
) -> tuple[list[str], Refusals]:
    """Learn the EK, a candidate baseline and the hardware of the named nodes, or of all that have no EK yet."""
    site.service.require_provider("node_enrol")
    everything = site.service.nodes()
    node_names.check(names, everything, "node_enrol_nodes")
    if new_tpm and not names:
        raise BoltedError("node_enrol_new_tpm needs node_enrol_nodes: name the nodes whose TPM was replaced")
    if busy := [name for name in names if not at_hand(everything[name], ENROLMENT)]:
        raise BoltedError(f"{', '.join(busy)} cannot be enrolled while a project has it: wait for its release")
    unknown = [
        name
        for name, node in everything.items()
        if (not node.ek or node.label == ENROLMENT) and at_hand(node, ENROLMENT)
    ]
    # An interrupted run's nodes that have an EK are only put away: learning from them again takes their name.
    leftovers = [] if names else [name for name in unknown if everything[name].ek]
    nodes = {name: everything[name] for name in names or unknown}
    if not nodes:
        site.say("No node is waiting to be enrolled. To enrol one again, name it in node_enrol_nodes")
        return [], {}
    if check_mode.skips(f"boot {', '.join(nodes)}, and believe what each TPM reports"):
        return [], {}
    exits = {
        name: RELEASE if node.state == "free" or not node.ek else rejected(node.reason or "enrolment was interrupted")
        for name, node in nodes.items()
    }
    learnt: dict[str, dict[str, Any]] = {}

    def learn(visit: Visit) -> None:
        node = nodes[visit.node]
        if node.ek and node.ek != visit.ek and not new_tpm:
            raise Refusal(Outcome.FAILED, "its TPM is not the enrolled one: if it was replaced, set node_enrol_new_tpm")
        learnt[visit.node] = _examine(airlocks, visit, node, roots, warn)

    with inspection(site, ENROLMENT, nodes, exits) as (airlocks, moves):
        refusals = airlocks.enter({name: move for name, move in moves.items() if name not in leftovers})
        if encrypt:
            refusals |= airlocks.advance(
                Stage.ISOLATED, lambda visit: bios_encryption.switch_on(site, visit.node, encrypt), Stage.ISOLATED
            )
            for name in refusals:
                airlocks.visits[name].stage = Stage.WANTED
        listener = cables.Listener(airlocks, everything)
        time.sleep(1)  # so that what the gateway heard on these VLANs before is older than the listener
        refusals |= airlocks.power_on()
        for name, refusal in airlocks.await_agents(watch=listener.strangers).items():
            refusals[name] = listener.explain(name, refusal) if refusal.outcome is Outcome.SILENT else refusal
        refusals |= airlocks.advance(Stage.ANSWERING, learn)
        refusals |= listener.unheard(list(learnt))
        refusals = cables.check_bmcs(airlocks) | refusals
        done = [name for name in nodes if name in learnt and name not in refusals]
        for name in done:
            record = learnt[name]
            site.service.enrol(name, record)
            site.say(
                f"{name}: EK {files.sha256(base64.b64decode(record['ek']))[:16]}, "
                f"configuration {configuration(record['candidate'])}, {hardware.describe(record['hardware'])}"
            )
            if encrypt and record["hardware"]["memory_encryption"] == NONE:
                refusals[name] = bios_encryption.still_off()
    for name, node in site.service.nodes().items():
        if name in done and node.stray_links:
            warn(
                f"{name} is not rented, since nothing isolates its links {', '.join(node.stray_links)}: unplug them "
                "and enrol it again, or name them in its nics or its accept_links"
            )
    return done, refusals


def _examine(
    airlocks: Airlocks, visit: Visit, node: Node, roots: Roots | None, warn: Callable[[str], None]
) -> dict[str, Any]:
    site, agent, evidence = airlocks.site, airlocks.agent(visit), gate.collect(airlocks, visit)
    baseline = {pcr: value for pcr, value in checked_quote(evidence).pcrs.items() if pcr in BASELINE_PCRS}
    # The baseline is taken on trust, once. All else is judged as it will be for tenants.
    verdict = judge(evidence, Policy(evidence.ek, (baseline,), gate.Firmware.of(site).linuxboot, airlocks.claim(visit)))
    if not verdict.passed:
        raise Refusal(Outcome.FAILED, verdict.reason)

    survey = agent.ask("/bolted/v1/hardware", timeout=hardware.SURVEY_SECONDS)
    certificate = binary(survey, "ek_certificate") if survey.get("ek_certificate") else b""
    vendor = roots.check(certificate, evidence.ek) if roots else None
    found = hardware.parse(survey.get("hardware"))
    found |= {
        "ek_certified_by": vendor,
        "memory_encryption": verdict.memory_encryption,
        "from_flash": verdict.from_flash,
    }
    if missing := set(node.macs) - {nic["mac"] for nic in found["nics"]}:
        raise Refusal(Outcome.CABLING, f"it has no NIC {min(missing)} that the firmware can drive")
    if hidden := erasure.unseen(replace(node, hardware={}), found):
        warn(f"{visit.node} could not return to the pool after a tenant, since {hidden}")
    logs = [explain.excerpt(evidence.eventlog), *baseline_logs.fetch(site, visit.node)]
    logs = baseline_logs.needed(logs, [baseline, *baseline_logs.parsed(node.baselines)])
    if untold := sorted(baseline.keys() - explain.Logs(logs).account_for(baseline)):
        warn(f"{visit.node} has no usable event log for PCR {untold[0]}, so a refusal there will name no component")
    return {
        "ek": visit.ek,
        "baselines": node.baselines,
        "candidate": {str(pcr): value for pcr, value in baseline.items()},
        "logs": baseline_logs.encode(logs),
        "hardware": found,
        "settings": {"boot_entries": boot_entries(airlocks, visit), "bios": read_bmc(site, visit.node)["bios"]},
    }


def boot_entries(airlocks: Airlocks, visit: Visit) -> object:
    return airlocks.agent(visit).ask("/bolted/v1/boot-entries", timeout=60).get("boot_entries")


def read_bmc(site: Site, node: str) -> dict[str, Any]:
    try:
        return dict(site.service.call("GET", f"nodes/{node}/bmc"))
    except BoltedError as error:
        raise Refusal(Outcome.TROUBLE, str(error)) from None
