"""Plans the runs on an enclave that exists already, once this controller is known to hold its current keys."""

import json
from dataclasses import asdict

from ... import check_mode, files, values
from ...client.site import Site
from ...errors import BoltedError
from ...text import moment
from ..state import freshness, record
from ..state.record import Enclave, Run
from ..steps import loans
from ..steps.session import Session
from ..watch import revocations
from . import preview

# The variables of the last create. The controller's timer replays them for as long as the file exists.
WANTED = "wanted.json"


def write_wanted(enclave: Enclave) -> None:
    variables = {f"enclave_{key}": value for key, value in asdict(enclave.spec).items()}
    files.write(enclave.folder / WANTED, json.dumps(variables, indent=1) + "\n")


def check_keys(site: Site, name: str, enclave: Enclave | None) -> None:
    """Trust rule 9: a controller without an enclave's keys can only abandon its nodes."""
    described = site.gateway.call("describe")
    theirs = described["enclaves"].get(name)
    if enclave:
        freshness.check(described, enclave)
    known = {*enclave.visits, *enclave.keyed()} if enclave else set()
    strays = [
        node for node, view in site.service.nodes().items() if view.mine and view.label == name and node not in known
    ]
    if strays or theirs not in (None, enclave and enclave.fingerprint):
        raise BoltedError(
            f"enclave {name} exists, but its current keys are not in {record.folder(name)}. Restore that folder, "
            f"or give up its nodes with enclave_release -e enclave_abandon={name}"
        )


def start(site: Site, name: str) -> tuple[Session, bool]:
    check_keys(site, name, record.find(name))
    session = Session(site, record.load(name))
    session.enclave.run = Run(down=site.service.down)
    changed = session.settle()
    if session.enclave.loans and not check_mode.active:
        loans.arrange(session, [lender for lender, loan in session.enclave.loans.items() if loan.terms])
        changed |= session.declare()
    return session, changed


def release(site: Site, name: str, members: list[str], delete: bool) -> bool:
    """Named members stay parked, also for the controller's timer, until a create asks for them."""
    session, changed = start(site, name)
    enclave, spec = session.enclave, session.enclave.spec
    chosen = {values.choice(member, "enclave_members' member", enclave.members) for member in members}
    leaving = [member for member in enclave.placed() if member.name in chosen or not chosen]
    preview.release(enclave, leaving, delete)
    if check_mode.active:
        return changed
    spec.parked = [member for member in spec.member_names() if member in chosen or member in spec.parked]
    if not (chosen and spec.wanted()):
        (enclave.folder / WANTED).unlink(missing_ok=True)
    elif (enclave.folder / WANTED).exists():
        write_wanted(enclave)
    enclave.run.leaving = [member.name for member in leaving]
    enclave.save()
    return changed


def reboot(site: Site, name: str, members: list[str], rolling: bool) -> list[list[str]]:
    """Return the members to reboot, in the groups that go together."""
    session, _ = start(site, name)
    if session.enclave.spec.watch:
        session.declare()
    for member in session.enclave.placed():
        if member.name in (members or [member.name]):
            if member.revoked:
                raise BoltedError(revocations.refusal(member))
            for node in (None, member.node):  # the first stands for the home site
                if not site.service.reaches(node):
                    raise BoltedError(f"nothing was rebooted, since {site.service.why(node)}")
    placed = [member.name for member in session.enclave.placed()]
    if not placed:
        raise BoltedError(f"{name} has no member on a node: run enclave_create")
    chosen = [values.choice(member, "enclave_members' member", placed) for member in members] or placed
    if check_mode.skips(f"shut down {', '.join(chosen)}, and admit {'each in turn' if rolling else 'them'} again"):
        return []
    session.enclave.save()
    return [[member] for member in chosen] if rolling else [chosen]


def renew(site: Site, name: str) -> bool:
    """Start the leases of an enclave's nodes anew, and return whether they have any. It needs no key and no lock."""
    nodes = [node for node, view in site.service.nodes().items() if view.mine and view.label == name]
    if not (nodes or site.service.down):
        raise BoltedError(f"{name} has no node to renew: run enclave_create")
    if site.service.caller().lease and check_mode.skips(f"start the leases of {', '.join(nodes)} anew"):
        return True
    if check_mode.active:
        return False
    outcome = site.service.renew(nodes)
    for node, error in outcome.errors.items():
        raise BoltedError(f"{node} was not renewed: {error}")
    for node, view in outcome.nodes.items():
        site.say(f"{node}: leased {f'until {moment(view.expires)}' if view.expires else 'with no end'}")
    for why in site.service.down.values():
        raise BoltedError(f"some nodes may not have been renewed, since {why}")
    return any(view.expires for view in outcome.nodes.values())
