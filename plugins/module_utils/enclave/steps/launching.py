"""The last step of admission: the launch, and the wait for each member's first answer."""

import json
import math
import secrets
from contextlib import suppress

from ...airlock import messages
from ...airlock.airlocks import Arrivals
from ...airlock.pace import Pace
from ...airlock.visit import Refusal, Refusals, Stage, Visit
from ...client.agent import NoAnswer
from ...errors import BoltedError
from ...evidence.outcome import Outcome
from ...judge.reader import BadEvidence
from ..member import access, evidence_bundles, mounts, open_volumes
from ..member.first_answer import FirstAnswers
from ..state import record
from . import lineup, start_watch, status
from .session import Session

STATUS_PATIENCES = 3  # with no new member, after which those that have answered are written to status.json


def launch(session: Session) -> None:
    """It ends once every launched member has answered, or as soon as an earlier step has work."""
    enclave, airlocks = session.enclave, session.airlocks
    _start(session)
    session.hand_back(lineup.losers(enclave))
    answers, arrivals, has_news = FirstAnswers(session.site, enclave), Arrivals(airlocks), False

    def is_wanted() -> bool:
        nonlocal has_news
        if arrivals.awaited():
            arrivals.look()
            has_news = bool(lineup.mark_the_late(session) or arrivals.refusals or airlocks.at(Stage.ANSWERING))
        return has_news

    while airlocks.at(Stage.LAUNCHED) and not has_news:
        seconds, stages = lineup.patience(enclave), {visit.stage for visit in lineup.under_way(enclave)}
        has_news = bool(stages - {Stage.BOOTING, Stage.LAUNCHED} or lineup.next_visits(session))
        first, look = (seconds, bool) if has_news else (math.inf, is_wanted)
        airlocks.pace = Pace(STATUS_PATIENCES * seconds, first, is_wanted=look)
        _admit_those_that_answer(session, answers)
    session.turn_away(arrivals.refusals)


def _start(session: Session) -> None:
    enclave, site, airlocks = session.enclave, session.site, session.airlocks
    aggregates = start_watch.learn_aggregates(session) if enclave.spec.watch else {}
    orders = {
        visit.node: messages.signed(
            enclave.signing_key, "launch", visit, payload=visit.payload, nonce=secrets.token_hex(16)
        )
        for visit in airlocks.at(Stage.JOINED)
    }
    if orders and enclave.spec.watch:
        start_watch.expect(session, {node: json.dumps(order).encode() for node, order in orders.items()}, aggregates)

    def start(visit: Visit) -> None:
        try:
            airlocks.agent(visit).ask("/bolted/v1/launch", orders[visit.node], timeout=120)
        except BadEvidence as error:
            raise Refusal(Outcome.TROUBLE, str(error)) from None
        except NoAnswer:
            if enclave.spec.launch:
                raise
            site.say(f"{visit.node}: no answer to the launch, but it may have started")

    session.turn_away(airlocks.advance(Stage.JOINED, start))


def _admit_those_that_answer(session: Session, answers: FirstAnswers) -> None:
    enclave, site, airlocks, answered = session.enclave, session.site, session.airlocks, set()

    def answer(visit: Visit) -> None:
        member = session.member(visit)
        if not member.identity:  # which a later wave has heard from the gateway
            raise Refusal(Outcome.TROUBLE, f"it was cut off as it booted: {member.observed.reason}")
        if enclave.spec.launch:
            site.say(f"{visit.member}: launched your kernel")
        else:
            answers.wait(visit, member, lambda: start_watch.check_not_cut_off(session, member), airlocks.pace)
            visit.mark("ssh")
            site.say(f"{visit.member}: SSH answers with the host key from the payload")
            open_volumes.update(site, enclave, member)
            mounts.update(site, enclave, member)
            if enclave.spec.watch:
                start_watch.await_quote(session, member)
        answered.add(visit.node)

    refusals: Refusals = airlocks.advance(Stage.LAUNCHED, answer, Stage.LAUNCHED)
    for visit in airlocks.at(Stage.LAUNCHED):
        if visit.node in answered:
            evidence_bundles.admitted(site, enclave, visit)
            enclave.note_boot(visit, "admitted")
            del enclave.run.visits[visit.node]
            session.member(visit).admit()
            enclave.run.arrived.append(str(visit.member))
    session.turn_away(refusals)
    access.write_config(site, enclave)
    access.write_crl(site, enclave)
    if answered and not all(enclave.members[name].admitted for name in enclave.run.entering):
        record.save(enclave)
        with suppress(BoltedError):  # The run's end writes it too, and says why if it cannot.
            status.refresh(site, enclave)
