"""The gate: trust rules 3 and 4. The controller judges a node itself, and then Keylime must pass it too."""

import base64
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..client.agent import KEYLIME, binary, encode, text
from ..client.isolation import Node
from ..client.site import Site
from ..errors import BoltedError
from ..evidence import baseline_logs, store
from ..evidence.outcome import Outcome
from ..evidence.parts import Attestation
from ..evidence.tenant_policy import TenantPolicy
from ..files import versioned
from ..judge import Evidence, LinuxBoot, Policy, Verdict, judge, tpm
from ..judge.binding import Binding, Host
from ..judge.policy import QUOTED_PCRS, TRANSPORT_PCR
from ..judge.verdict import SETTINGS_DIFFER
from . import tenant_trust
from .airlocks import Airlocks
from .visit import Refusal, Refusals, Stage, Visit


@dataclass(frozen=True)
class Firmware:
    """The firmware that a gateway was deployed with."""

    linuxboot: LinuxBoot
    early: dict[str, Any]
    early_programs: list[str]
    manifest: dict[str, Any]

    @classmethod
    def of(cls, site: Site) -> "Firmware":
        what = "the gateway's firmware.json"
        manifest = versioned(site.warden.describe()["firmware"], what)
        if site.config.own_gateway and manifest != tenant_trust.firmware(site.config):
            raise BoltedError("your gateway serves other firmware than this controller put there: run gateway_deploy")
        try:
            linuxboot = LinuxBoot.parse(manifest.get("linuxboot"), what)
            return cls(linuxboot, manifest["files"]["early.cpio.gz"], manifest["early"], manifest)
        except BoltedError as error:
            raise BoltedError(f"the policy is incomplete: {error}. Deploy the gateway again") from None


def published_policy(node: Node, linuxboot: LinuxBoot, claim: bytes) -> Policy:
    baselines = tuple(baseline_logs.parsed(node.baselines))
    return Policy(base64.b64decode(node.ek or ""), baselines, linuxboot, claim)


def collect(airlocks: Airlocks, visit: Visit) -> Evidence:
    """Challenge a node with a fresh secret and a fresh nonce."""
    agent, secret, nonce = airlocks.agent(visit), secrets.token_bytes(32), secrets.token_hex(16)
    ek, ak = base64.b64decode(visit.ek), base64.b64decode(visit.ak)
    activated = agent.ask("/bolted/v1/activate", {"blob": encode(tpm.make_credential(ek, ak, secret))})
    mask = sum(1 << pcr for pcr in QUOTED_PCRS)
    quoted = agent.ask(f"{KEYLIME}/quotes/integrity?nonce={nonce}&mask={mask:#x}&partial=0")
    return Evidence(
        ek=ek,
        ak=ak,
        activated=binary(activated, "secret"),
        quote=text(quoted, "quote"),
        transport_key=text(quoted, "pubkey"),
        eventlog=binary(agent.ask("/bolted/v1/eventlog"), "eventlog"),
        secret=secret,
        nonce=nonce.encode(),
    )


@dataclass(frozen=True)
class Voucher:
    """A guest's member. `vouch` has its TPM bind the keys in some evidence, and returns once it is shown trusted."""

    host: Host
    vouch: Callable[[Evidence], Binding]


def _decide(
    evidence: Evidence, policy: Policy, tenant_policy: TenantPolicy | None, memory: Callable[[str, bool], str] | None
) -> tuple[Verdict, Refusal | None]:
    verdict = judge(evidence, policy)
    if not verdict.passed:
        return verdict, Refusal(Outcome.FAILED, verdict.reason)
    if tenant_policy and (why := tenant_policy.objection(evidence, policy, verdict)):
        return verdict, Refusal(Outcome.POLICY, f"the node fits the provider's baseline, but not enclave_policy: {why}")
    if memory and (why := memory(verdict.memory_encryption, verdict.from_flash)):
        return verdict, Refusal(Outcome.POLICY, f"by its own quote, {why}")
    return verdict, None


def judge_nodes(
    airlocks: Airlocks,
    tenant_policy: TenantPolicy | None = None,
    consent: tenant_trust.Consent | None = None,
    folder: Path | None = None,
    memory: Callable[[str, bool], str] | None = None,
    vouchers: Mapping[str, Voucher] | None = None,
) -> Refusals:
    """The controller's own check. Only the transport key that it binds is ever sent anything.

    What each node showed is kept in the enclave's `folder`, for its bundle. `memory` may object to its encryption.
    A node in `vouchers` is a guest, whose hardware is the member's, and has been through the gate with that.
    """
    nodes, linuxboot = airlocks.site.service.nodes(), Firmware.of(airlocks.site).linuxboot

    def check_guest(visit: Visit, voucher: Voucher) -> tuple[Evidence, Policy, Verdict, Refusal | None]:
        policy = Policy(b"", (), linuxboot, airlocks.claim(visit), host=voucher.host)
        evidence = collect(airlocks, visit)
        evidence = replace(evidence, bound=voucher.vouch(evidence))
        return evidence, policy, *_decide(evidence, policy, None, None)

    def check_server(visit: Visit) -> tuple[Evidence, Policy, Verdict, Refusal | None]:
        node = nodes[visit.node]
        if consent:
            if visit.node not in consent.nodes:
                raise Refusal(Outcome.POLICY, consent.objection(visit.node, node))
            node = replace(node, **consent.nodes[visit.node])
        policy = published_policy(node, linuxboot, airlocks.claim(visit))
        evidence = collect(airlocks, visit)
        verdict, refusal = _decide(evidence, policy, tenant_policy, memory)
        if refusal:  # Only now are the baseline's events worth fetching.
            try:
                policy = replace(policy, logs=tuple(baseline_logs.fetch(airlocks.site, visit.node)))
            except BoltedError as error:
                if verdict.reason.startswith(SETTINGS_DIFFER):  # which those events may show to be an honest change
                    raise Refusal(Outcome.TROUBLE, f"its baseline's events could not be fetched: {error}") from None
            verdict, refusal = _decide(evidence, policy, tenant_policy, memory)
        if consent and not verdict.passed and (objection := consent.objection(visit.node, nodes[visit.node])):
            refusal = Refusal(Outcome.POLICY, objection)
        return evidence, policy, verdict, refusal

    def check(visit: Visit) -> None:
        voucher = (vouchers or {}).get(visit.node)
        evidence, policy, verdict, refusal = check_guest(visit, voucher) if voucher else check_server(visit)
        if folder:
            store.keep(folder, visit.node, visit.agent_id, Attestation.of(evidence, policy, passed=not refusal))
        if refusal:
            raise refusal
        visit.transport_key, visit.resets = evidence.transport_key, verdict.resets
        visit.memory_encryption = verdict.memory_encryption
        visit.pcrs = {str(pcr): value for pcr, value in verdict.pcrs.items()}
        airlocks.site.say(f"{visit.node}: its TPM proves known firmware")

    return airlocks.advance(Stage.ANSWERING, check)


def ask_keylime(airlocks: Airlocks) -> Refusals:
    """The verifier holds V, and sends it only to a node whose own quote shows the PCRs that were judged."""

    def check(visit: Visit) -> None:
        # Keylime checks the transport key's PCR by itself.
        pcrs = {int(pcr): value for pcr, value in visit.pcrs.items() if int(pcr) != TRANSPORT_PCR}
        half = bytes.fromhex(visit.v)
        airlocks.site.keylime.verify(visit.agent_id, visit.address, visit.ak, pcrs, half, airlocks.pace.pause)
        airlocks.site.say(f"{visit.node}: passed by Keylime")

    return airlocks.advance(Stage.JUDGED, check)


def inspect(
    airlocks: Airlocks, moves: dict[str, str], consent: tenant_trust.Consent | None = None, folder: Path | None = None
) -> Refusals:
    """Boot nodes into firmware that scrubs memory and can launch nothing, and put them through the gate."""
    refusals = airlocks.boot(moves)
    refusals |= judge_nodes(airlocks, consent=consent, folder=folder)
    return refusals | ask_keylime(airlocks)
