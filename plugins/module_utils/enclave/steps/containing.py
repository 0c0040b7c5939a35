"""Has running members start, change and stop their containers."""

from concurrent.futures import ThreadPoolExecutor

from ...airlock.airlocks import THREADS
from ...airlock.visit import Refusal
from ...client.agent import NoAnswer
from ..member import containers
from ..state.member import Member
from . import start_watch
from .session import Session


def update(session: Session) -> None:
    """A member gets secrets only after a good quote from this very run."""
    site, enclave = session.site, session.enclave
    for member in containers.due(enclave):
        containers.expect_change(enclave, member)
    session.declare_and_hold_cut_offs()  # which may bring word that one of them is revoked

    def bring(member: Member) -> None:
        try:
            start_watch.await_quote(session, member)
        except (NoAnswer, Refusal) as error:
            enclave.run.problems.append(f"{member.name} is not known to be trusted, so its containers wait: {error}")
        else:
            containers.update(site, enclave, member)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(bring, containers.due(enclave)))
