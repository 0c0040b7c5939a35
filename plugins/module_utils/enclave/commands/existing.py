"""Opens an enclave that exists already, once this controller is known to hold its current keys."""

from ... import check_mode
from ...client.site import Site
from ...errors import BoltedError
from ..state import freshness, record
from ..state.enclave import Enclave, enclave_folder
from ..state.run import Run
from ..steps import loans
from ..steps.session import Session


def check_keys(site: Site, name: str, enclave: Enclave | None) -> None:
    """Trust rule 9: a controller without an enclave's keys can only abandon its nodes."""
    described = site.warden.describe()
    theirs = described["enclaves"].get(name)
    if enclave:
        freshness.check(described, enclave)
    known = {*enclave.run.visits, *enclave.keyed()} if enclave else set()
    strays = [
        node for node, view in site.service.nodes().items() if view.mine and view.label == name and node not in known
    ]
    if strays or theirs not in (None, enclave and enclave.fingerprint):
        raise BoltedError(
            f"enclave {name} exists, but its current keys are not in {enclave_folder(name)}. Restore that folder, "
            f"or give up its nodes with enclave_release -e enclave_abandon={name}"
        )


def start(site: Site, name: str) -> tuple[Session, bool]:
    check_keys(site, name, record.find(name))
    session = Session(site, record.load(name))
    session.enclave.begin_run(Run(sites_down=site.service.down))
    changed = session.settle()
    if session.enclave.loans and not check_mode.active:
        loans.arrange(session, [lender for lender, loan in session.enclave.loans.items() if loan.terms])
        changed |= session.declare_and_hold_cut_offs()
    return session, changed
