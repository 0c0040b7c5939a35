"""Runs one named step on an enclave whose lock this playbook holds."""

from collections.abc import Callable
from typing import Any

from ...airlock.visit import Stage
from ...client.site import Say
from ...errors import BoltedError
from ..member import containers
from ..state import lock, record, stored_form
from ..state.run import Run
from ..team import turns
from . import (
    admission,
    containing,
    departure,
    ending,
    launching,
    lineup,
    loans,
    member_secrets,
    shares,
    switching,
    volumes,
)
from .session import Session, reach


def revocations_told(session: Session) -> None:
    """Forget the revocations that the tenant's hook was given. One that arrived after the plan stays unreported."""
    observed, reported = session.enclave.observed, session.enclave.run.reporting
    observed.unreported_revocations = [one for one in observed.unreported_revocations if one["id"] not in reported]


def mount(session: Session) -> None:
    shares.mount(session)
    shares.delete(session, session.enclave.run.deleting_shares)


def settle(session: Session) -> None:
    session.settle()
    loans.end(session, session.enclave.spec.borrow)


STEPS: dict[str, Callable[[Session], object]] = {
    "take": admission.take,
    "power_on": admission.power_on,
    "judge": admission.judge,
    "keylime": admission.keylime,
    "deliver": admission.deliver,
    "join": admission.join,
    "launch": launching.launch,
    "update": member_secrets.update,
    "attach": volumes.arrange,
    "mount": mount,
    "contain": containing.update,
    "rescue": switching.rescue,
    "restore": switching.restore,
    "told": revocations_told,
    "stop": departure.stop,
    "restart": departure.shut_down,
    "scrub": departure.scrub,
    "free": departure.free,
    "close": departure.close,
    "delete": ending.delete,
    "settle": settle,
}


def perform(name: str, step: str, members: list[str], playbook: int, say: Say) -> dict[str, Any]:
    if step == "unlock":
        turns.end(name, playbook, say)
        return {"changed": False}
    if not lock.held_by(name, playbook):
        raise BoltedError(f"this playbook has not planned a run on {name}: enclave_plan must come first")
    turns.resume(name, say)
    enclave = record.load(name)
    before = stored_form.comparable(enclave)
    if step == "restart":
        last = enclave.run
        enclave.begin_run(
            Run(
                entering=enclave.with_guests(members),
                leaving=members,
                forced=last.forced,
                sites_down=last.sites_down,
                problems=last.problems,
            )
        )
    with reach(enclave, say, enclave.run.sites_down) as site:
        enclave.run.sites_down = site.service.down
        session = Session(site, enclave)
        try:
            STEPS[step](session)
            # While a member is past its firmware, those before it wait for it, so that they arrive together.
            is_lull = step == "launch" and not lineup.under_way(enclave, past=Stage.BOOTING)
            arrived, enclave.run.arrived = (enclave.run.arrived, []) if is_lull else ([], enclave.run.arrived)
        finally:
            if (enclave.folder / record.FILE).exists():  # unless the step deleted it
                record.save(enclave)
        more = step == "launch" and bool(lineup.under_way(enclave) or lineup.next_visits(session))
    return {
        "changed": stored_form.comparable(enclave) != before or step == "delete",
        "nodes": list(enclave.run.visits),
        "cleared": [visit.node for visit in session.airlocks.at(admission.cleared(session)) if not visit.files],
        "admitted": [one.name for one in enclave.placed() if one.admitted and not one.rescue and one.name in arrived],
        "behind": len(member_secrets.behind(enclave)) if is_lull and (arrived or not more) else 0,
        "containing": len(containers.behind(enclave)) if is_lull and (arrived or not more) else 0,
        "waiting": [key for key in enclave.run.entering if not enclave.members[key].admitted],
        "running_on": enclave.run.running_on,
        "more": more,
        "ssh_config": str(enclave.folder / "ssh_config"),
    }
