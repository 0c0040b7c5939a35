"""At the gate, has each guest's member vouch for that guest's virtual TPM."""

import base64
from functools import partial

from ...airlock.gate import Voucher
from ...airlock.visit import Refusal, Stage
from ...client.agent import WATCH_PORT, Agent, NoAnswer, encode, text
from ...client.federation import lender, local
from ...evidence.outcome import Outcome
from ...judge import Evidence, runtime
from ...judge.binding import BINDING_PCR, Binding, Host
from ..state.member import Member
from ..watch import allowlist
from . import start_watch
from .session import Session


def _vouch(session: Session, member: Member, host: Host, evidence: Evidence) -> Binding:
    """A later quote of the watch's covers all that the member had run by then, its hypervisor and swtpm included."""
    mask = sum(1 << pcr for pcr in {*host.pcrs, runtime.IMA_PCR, BINDING_PCR})
    question = {"guest": host.guest, "ek": encode(evidence.ek), "ak": encode(evidence.ak)}
    path = f"/bolted/v1/bind?nonce={evidence.nonce.decode()}&mask={mask:#x}&partial=1"
    try:
        answer = Agent(session.site.gateway, member.address, WATCH_PORT).ask(path, question)
        start_watch.await_quote(session, member)
    except (NoAnswer, Refusal) as error:
        raise Refusal(Outcome.TROUBLE, f"its member {member.name} is not known to be trusted: {error}") from None
    reboots = listed if isinstance(listed := answer.get("reboots"), list) else []
    digests = [str(one)[:65] for one in reboots[: runtime.MAX_REBOOTS + 1]]
    return Binding(text(answer, "quote"), text(answer, "firmware")[:65], digests)


def vouchers(session: Session) -> dict[str, Voucher]:
    """Return one for each guest that is to be judged. Any whose member is no longer admitted is turned away."""
    members = session.enclave.members
    guests = {
        one.node: members[lender(one.node)]
        for one in session.airlocks.at(Stage.ANSWERING)
        if lender(one.node) in members
    }
    allowed, found, orphans = allowlist.digests_in_force(session.enclave) if guests else frozenset[str](), {}, {}
    for node, member in guests.items():
        if member.admitted and (boot := member.observed.expected_boot):
            pcrs = {int(pcr): value for pcr, value in boot["pcrs"].items()}
            host = Host(local(node), base64.b64decode(boot["ak"]), pcrs, boot["resets"], allowed)
            found[node] = Voucher(host, partial(_vouch, session, member, host))
        else:
            orphans[node] = Refusal(Outcome.TROUBLE, f"its member {member.name} is no longer admitted")
    session.turn_away(orphans)
    return found
