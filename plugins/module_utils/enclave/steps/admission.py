"""The steps of admission up to the launch, in order. roles/enclave/tasks/wave.yml calls them.

Each works on all the nodes that are ready for it, and leaves those that lag to the next wave.
"""

import hmac
import secrets
import time
from collections.abc import Callable
from functools import partial

from ... import certificates, files
from ...airlock import gate, site_link
from ...airlock.airlocks import POLL_SECONDS, Airlocks, Arrivals, trouble
from ...airlock.visit import Refusal, Stage, Visit
from ...client.agent import KEYLIME, Agent, NoAnswer, text
from ...errors import printable
from ...evidence.outcome import Outcome
from ...judge.reader import BadEvidence
from ..member import disks
from ..request import custom_kernel, encrypted_memory, networks
from ..state.data_volume import DataVolume
from ..state.enclave import Enclave
from ..state.member import Member
from ..watch import revocations
from . import ahead, lineup, member_secrets, payload, volumes, vouching
from .session import Session

FETCH_SECONDS = 600
# Nodes that fetch their kernels at once. A few fill the gateway's link; a crowd loses packets, and TCP then backs off.
FETCHERS = 8
# A switch port can take over a minute to forward after a change.
LINK_SECONDS = 120


def take(session: Session) -> None:
    lineup.mark_the_late(session)
    run, visits = session.enclave.run, lineup.next_visits(session)
    run.waves += 1
    if not visits:
        return
    run.visits.update({visit.node: visit for visit in visits})
    run.tried_nodes += [visit.node for visit in visits]
    run.first_nodes = run.first_nodes or len(visits)
    session.declare_and_hold_cut_offs()  # of two controllers with one copy of the record, only the first gets past this
    session.turn_away(session.airlocks.enter({visit.node: "isolate" if visit.member else "take" for visit in visits}))
    for visit in session.airlocks.at(Stage.ISOLATED):
        session.site.say(f"{visit.node}: alone in an airlock, VLAN {visit.vlan}" + ", and still waiting" * visit.warm)


def power_on(session: Session) -> None:
    """It ends once the nodes that answer together have done so, or as soon as another step has work."""
    enclave, airlocks = session.enclave, session.airlocks
    if airlocks.at(Stage.ISOLATED):
        session.turn_away(airlocks.power_on())
        if airlocks.at(Stage.BOOTING):
            ahead.prepare(session)
    arrivals, is_busy = Arrivals(airlocks), lineup.under_way(enclave, past=Stage.ANSWERING)
    while arrivals.awaited():
        arrivals.look()
        is_late = lineup.mark_the_late(session)
        if answered := [visit.times["answering"] for visit in airlocks.at(Stage.ANSWERING)]:
            if not arrivals.awaited() or time.time() > max(answered) + lineup.patience_at_boot(enclave):
                break
        elif is_busy or is_late or arrivals.refusals:
            break
        time.sleep(POLL_SECONDS)
    session.turn_away(arrivals.refusals)


def judge(session: Session) -> None:
    spec, folder = session.enclave.spec, session.enclave.folder
    objection = partial(encrypted_memory.objection, spec)
    if not session.airlocks.at(Stage.ANSWERING):
        return
    session.airlocks.pace = lineup.pace(session.enclave, Stage.ANSWERING)
    vouchers = vouching.vouchers(session)
    session.turn_away(
        gate.judge_nodes(session.airlocks, spec.tenant_policy, session.consent, folder, objection, vouchers)
    )


def keylime(session: Session) -> None:
    session.airlocks.pace = lineup.pace(session.enclave, Stage.JUDGED)
    session.turn_away(gate.ask_keylime(session.airlocks))


def cleared(session: Session) -> Stage:
    """The stage at which a node may be given keys. Only an open enclave does without the gate."""
    return Stage.ANSWERING if session.enclave.spec.profile == "open" else Stage.PASSED


def deliver(session: Session) -> None:
    airlocks, stage, members = session.airlocks, cleared(session), lineup.members(session.enclave)
    unsent = [visit for visit in airlocks.at(stage) if visit.node in members and not visit.payload]
    send = _give_keys(session, unsent, [members[visit.node] for visit in unsent]) if unsent else None

    def stage_payload(visit: Visit) -> None:
        if send and not visit.payload:
            send(visit)
        _await_staged(airlocks, visit)
        _prove_key(airlocks, visit)
        session.site.say(f"{visit.node}: holds the keys of {visit.member}")

    airlocks.pace, spare = lineup.pace(session.enclave, stage), airlocks.visits.keys() - members.keys()
    session.turn_away(airlocks.advance(stage, stage_payload, Stage.STAGED, FETCHERS, but=spare))


def _give_keys(session: Session, visits: list[Visit], members: list[Member]) -> Callable[[Visit], None]:
    """Record each member's new keys, and return what sends them."""
    enclave, site, airlocks = session.enclave, session.site, session.airlocks
    early, private_keys, boot_files = gate.Firmware.of(site).early, {}, {}
    own_files = custom_kernel.send(site, enclave.spec.launch) if enclave.spec.launch else None
    nodes, caller = site.service.nodes(), site.service.caller()
    if not own_files:
        disks.prepare(site, enclave, members)
        volumes.begin_boots(site, enclave, members)
    for visit, member in zip(visits, members, strict=True):
        if member.node and member.node != visit.node:
            enclave.stranded[member.node] = member.name
        boot_files[visit.node] = own_files or payload.boot_files(enclave, member.system, early)
        visit.member, visit.files = member.name, [file["sha256"] for file in boot_files[visit.node]]
        identity, private_keys[visit.node] = certificates.new_admission()
        member.give_keys(visit.node, visit.mac, identity)
        member.note_early_userspace("" if own_files else early["sha256"])
        member.note_local_disks(clean=not nodes[visit.node].data_of)
        member.note_secrets_sent(enclave.secrets_of(member))
    session.declare_and_hold_cut_offs()
    digests = member_secrets.digests(enclave, members)
    for member in members:
        member.note_secrets_digest(digests[member.name])
    session.give_up(enclave.stranded.keys() & enclave.run.dead_nodes)
    airlocks.declare()
    credentials = site.warden.credentials(name=enclave.name)

    def send(visit: Visit) -> None:
        """A boot takes one payload, so this is never hung up on."""
        agent, member, node = Agent(site.gateway, visit.address), session.member(visit), nodes[visit.node]
        if member.is_barred:
            raise Refusal(Outcome.TROUBLE, revocations.refusal(member))
        further = [] if member.host else enclave.spec.networks
        links = networks.links(enclave.name, member.name, member.number, further, node, caller)
        if enclave.spec.borrow or member.host:
            links["mtu"] = site_link.MTU
        arguments = site.config.kernel_arguments
        parts = payload.Parts(boot_files[visit.node], arguments, links, private_keys[visit.node], credentials)
        signed = payload.build(enclave, member, visit, parts)
        visit.payload = files.sha256(signed)
        if visit.mode == "open":
            agent.ask(f"{KEYLIME}/keys/vkey", payload.half(visit, visit.v))
        agent.ask(f"{KEYLIME}/keys/ukey", payload.sealed(visit, signed))

    return send


def _await_staged(airlocks: Airlocks, visit: Visit) -> None:
    agent, start = airlocks.agent(visit), time.monotonic()
    while (status := agent.ask("/bolted/v1/status", timeout=60)).get("state") != "staged":
        if status.get("state") == "failed":
            raise Refusal(Outcome.TROUBLE, printable(status.get("error")))
        if status.get("state") == "waiting" and time.monotonic() - start > LINK_SECONDS:
            raise Refusal(Outcome.TROUBLE, "it did not get the verifier's half of the key")
        if time.monotonic() - start > FETCH_SECONDS:
            raise NoAnswer(f"it did not fetch its kernel in {FETCH_SECONDS} s")
        airlocks.pace.pause(POLL_SECONDS)


def _prove_key(airlocks: Airlocks, visit: Visit, patience: float = 0) -> None:
    agent, deadline = airlocks.agent(visit), time.monotonic() + patience
    while True:
        challenge = secrets.token_hex(16)
        try:
            answer = text(agent.ask(f"{KEYLIME}/keys/verify?challenge={challenge}"), "hmac")
            break
        except NoAnswer:
            if time.monotonic() > deadline:
                raise
            airlocks.pace.pause(POLL_SECONDS)
    if not hmac.compare_digest(answer, payload.proof(visit, challenge)):
        raise BadEvidence("it cannot prove that it holds the whole key")


def join(session: Session) -> None:
    enclave, airlocks = session.enclave, session.airlocks
    visits = airlocks.at(Stage.STAGED)
    if not visits:
        return
    order = {
        "move": "admit",
        "network": enclave.name,
        "more": networks.attachments(enclave.name, enclave.spec.networks),
    }
    moved = session.site.service.move({visit.node: order for visit in visits if not visit.moved})
    for visit in visits:
        visit.moved = True
    session.turn_away(trouble(moved))

    def prove_again(visit: Visit) -> None:
        visit.address = session.member(visit).address
        _prove_key(airlocks, visit, LINK_SECONDS)
        if not enclave.spec.launch:
            session.member(visit).export_disk()
        session.site.say(f"{visit.node}: on the enclave's VLAN as {visit.member}, {visit.address}")

    airlocks.pace = lineup.pace(enclave, Stage.STAGED)
    session.turn_away(airlocks.advance(Stage.STAGED, prove_again))
    airlocks.declare()
    session.declare_and_hold_cut_offs()
    why = "the gateway has not opened its disk: see 'journalctl -u {}' there"
    session.turn_away({
        visit.node: Refusal(Outcome.TROUBLE, why.format(session.unserved[one.disk]))
        for visit in airlocks.at(Stage.JOINED)
        for one in _disks_of(session.enclave, session.member(visit))
        if one.disk in session.unserved
    })  # fmt: skip


def _disks_of(enclave: Enclave, member: Member) -> list[Member | DataVolume]:
    return [*enclave.volumes_of(member).values(), member]
