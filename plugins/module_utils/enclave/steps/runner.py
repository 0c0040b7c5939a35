"""Runs one named step on an enclave whose lock this playbook holds."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ...airlock.visit import Stage
from ...client.site import Say
from ...errors import BoltedError
from ..state import lock, record
from . import admission, departure, loans, member_secrets, shares
from .session import Session, reach


def revocations_told(session: Session) -> None:
    """One that arrived after the plan has not been told."""
    enclave = session.enclave
    enclave.untold = [one for one in enclave.untold if one["id"] not in enclave.run.telling]


def mount(session: Session) -> None:
    shares.mount(session)
    shares.delete(session, session.enclave.run.deleting)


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
    "launch": admission.launch,
    "update": member_secrets.update,
    "mount": mount,
    "told": revocations_told,
    "stop": departure.stop,
    "restart": departure.shut_down,
    "scrub": departure.scrub,
    "free": departure.free,
    "close": departure.close,
    "delete": departure.delete,
    "settle": settle,
}


def perform(name: str, step: str, members: list[str], playbook: int, say: Say) -> dict[str, Any]:
    if step == "unlock":
        lock.release(name, playbook)
        return {"changed": False}
    if not lock.held_by(name, playbook):
        raise BoltedError(f"this playbook has not planned a run on {name}: enclave_plan must come first")
    enclave = record.load(name)
    before = asdict(enclave)
    if step == "restart":
        enclave.run = record.Run(entering=members, leaving=members, down=enclave.run.down)
    with reach(enclave, say, enclave.run.down) as site:
        enclave.run.down = site.service.down
        session = Session(site, enclave)
        try:
            STEPS[step](session)
        finally:
            if (enclave.folder / "enclave.json").exists():  # unless the step deleted it
                enclave.save()
        more = step == "launch" and bool(session.airlocks.at(Stage.BOOTING) or admission.next_visits(session))
    return {
        "changed": asdict(enclave) != before or step == "delete",
        "nodes": list(enclave.visits),
        "cleared": [visit.node for visit in session.airlocks.at(admission.cleared(session))],
        "admitted": [
            key for key, member in enclave.members.items() if member.admitted > before["members"][key]["admitted"]
        ],
        "waiting": [key for key in enclave.run.entering if not enclave.members[key].admitted],
        "more": more,
        "ssh_config": str(enclave.folder / "ssh_config"),
    }
