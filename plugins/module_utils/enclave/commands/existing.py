"""Opens an enclave that exists already, once this controller is known to hold its current keys."""

from collections.abc import Iterable
from contextlib import suppress

from ... import check_mode, values
from ...client.site import Site
from ...errors import BoltedError, printable
from ..state import freshness, record
from ..state.enclave import Enclave, enclave_folder
from ..state.member import Member
from ..state.run import Run
from ..steps import loans
from ..steps.session import Session
from ..watch import revocations


def _holder(site: Site, name: str) -> str:
    """Return who last gave an enclave its network, by the site's log."""
    people = ["somebody"]
    with suppress(BoltedError):
        people += [
            one["person"] for one in site.service.log() if (one["action"], one["subject"]) == ("add network", name)
        ]
    return printable(people[-1])


def check_keys(site: Site, name: str, enclave: Enclave | None) -> list[str]:
    """Trust rule 9: a controller without an enclave's keys can only abandon its nodes.

    Return the serials of the cut-offs that a rebuilt gateway has yet to learn from Ceph.
    """
    described = site.warden.describe()
    theirs, in_ceph = described["enclaves"].get(name), []
    if enclave:
        freshness.check(described, enclave)
        if not theirs:
            in_ceph = freshness.check_against_ceph(site.warden, enclave)
    known = {*enclave.run.visits, *enclave.keyed()} if enclave else set()
    strays = [
        node for node, view in site.service.nodes().items() if view.mine and view.label == name and node not in known
    ]
    is_anothers = theirs not in (None, enclave and enclave.fingerprint)
    if strays and enclave and not is_anothers:
        raise BoltedError(
            f"the site says that {name} has {', '.join(strays)}, and this copy of its keys does not. Fetch the newer "
            f"copy, if {_holder(site, name)} has one. If not, the site has been restored from a backup: ask the "
            f"provider to run node_reclaim -e node_reclaim_nodes={','.join(strays)}"
        )
    if strays or is_anothers:
        raise BoltedError(
            f"enclave {name} exists, but its current keys are not in {enclave_folder(name)}. {_holder(site, name)} "
            "holds it: choose another enclave_name, or fetch that folder. docs/keys.md says what to do if it is lost"
        )
    return in_ceph


def hear_of_cut_offs(site: Site, enclave: Enclave, in_ceph: list[str]) -> bool:
    """Record what the watch has done since the last run, before any admission is ended. Say whether there was news."""
    if not enclave.spec.watch:
        return False
    known = site.warden.cut_offs(name=enclave.name)
    logged = revocations.from_site_logs(site, enclave, [*known, *in_ceph])
    return revocations.record_cut_offs(site, enclave, known | logged)


def members(enclave: Enclave, names: Iterable[str], variable: str) -> list[str]:
    """Return the members that a variable names, by their own names or by their nodes'."""
    by_node = {member.node: member.name for member in enclave.placed()}
    return [by_node.get(name) or values.choice(name, f"a member in {variable}", enclave.members) for name in names]


def enclave_of(member: str, said: object) -> str:
    """`said` is what the inventory has for a host."""
    if not said:
        raise BoltedError(f"{member} is in no enclave: take the hosts from the inventory plugin bolted.metal.enclave")
    return values.name(said, "bolted_enclave")


def watched_member(enclave: Enclave, name: str) -> Member:
    if not enclave.spec.watch:
        raise BoltedError(
            f"{enclave.name} is not watched, so nothing shows what its members run: release it, and create it with "
            "enclave_watch"
        )
    return enclave.members[values.choice(name, f"the member of {enclave.name}", enclave.members)]


def check_whole(enclave: Enclave) -> None:
    if enclave.deleting:
        name = enclave.name
        raise BoltedError(f"{name} is half deleted: finish that with enclave_release -e enclave_delete_disks={name}")


def start(site: Site, name: str) -> tuple[Session, bool]:
    in_ceph = check_keys(site, name, record.find(name))
    session = Session(site, record.load(name))
    enclave = session.enclave
    enclave.begin_run(Run(sites_down=site.service.down))
    changed = hear_of_cut_offs(site, enclave, in_ceph)
    if not (enclave.keyed() or enclave.run.visits or check_mode.active):
        enclave.vlan = None  # With no node it needs no place on the gateway, and another enclave may have taken that.
    changed |= session.hold_the_cut_off() | session.settle()
    if enclave.loans and not check_mode.active:
        loans.arrange(session, [lender for lender, loan in enclave.loans.items() if loan.terms])
        changed |= session.declare_and_hold_cut_offs()
    return session, changed
