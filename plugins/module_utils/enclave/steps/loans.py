"""Begins and ends an enclave's loans: its VLAN at each other site, and the line that brings it home."""

from ...airlock import site_link
from ...client.federation import lender
from ...client.site import Site
from ...errors import BoltedError, not_none
from ..request import networks
from ..state import record
from ..state.enclave import Enclave
from .session import Session


def check(site: Site, enclave: Enclave) -> None:
    for name in [name for name in enclave.spec.borrow if name in site.service.up()]:
        there = site.lenders[name]
        if not there.config.hold_token:
            raise BoltedError(f"site {name} in sites.yml has no hold_token: ask its provider for a new bundle")
        if enclave.name in there.warden.describe()["enclaves"]:
            raise BoltedError(f"the project has another enclave named {enclave.name} at site {name}: rename this one")
        networks.check_quota(enclave.name, [], site.service.sites[name].caller())


def _occupied(enclave: Enclave) -> set[str]:
    return {lender(node) for node in (*enclave.keyed(), *enclave.run.visits) if lender(node)} - enclave.lines.keys()


def arrange(session: Session, wanted: list[str]) -> None:
    """Have a line to each site that is wanted, or still has a node. The caller declares the enclave."""
    site, enclave = session.site, session.enclave
    for name in sorted(({*wanted} | _occupied(enclave)) & site.service.up().keys()):
        # A stranded node still has its member's address, so it goes off before the line comes back.
        stranded = {node: {"move": "hold"} for node in enclave.stranded if lender(node) == name}
        if errors := site.service.move(stranded).errors:
            node, error = next(iter(errors.items()))
            raise BoltedError(f"{node} was left running, and cannot be cut off: {error}")
        loan, config = enclave.loans.setdefault(name, site_link.Loan.new()), site.lenders[name].config
        record.save(enclave)
        vlan = site.service.sites[name].ensure_network(enclave.name)
        loan.terms = {
            "vlan": vlan,
            "address": config.gateway_address,
            "port": site_link.carry(site, name, enclave.name, enclave.fingerprint, loan, [vlan]),
            "service_url": config.url,
            "service_ca": config.ca.read_text(encoding="utf-8-sig"),
            "hold_token": not_none(config.hold_token).read_text(encoding="utf-8-sig").strip(),
        }


def strand(session: Session) -> None:
    """Let stopped members leave a site that is down, if all there have. Their nodes are scrubbed once it answers."""
    enclave = session.enclave
    for name in session.site.service.down.keys() & enclave.loans.keys():
        members = [member for member in enclave.placed() if lender(member.node) == name]
        if members and all(member.name in enclave.run.leaving for member in members):
            for member in members:
                enclave.stranded[str(member.node)] = member.name
                member.leave_node()
            enclave.loans[name].terms = None
            session.declare_and_hold_cut_offs()


def end(session: Session, wanted: list[str]) -> None:
    """Give up all at each site that is not wanted, and has no node left."""
    site, enclave = session.site, session.enclave
    for name in sorted(enclave.loans.keys() - {*wanted} - _occupied(enclave)):
        enclave.loans[name].terms = None
        session.declare_and_hold_cut_offs()
        if name not in site.service.down:
            site.lenders[name].warden.end_lending(name=enclave.name)
            networks.close(site.service.sites[name], enclave.name)
            del enclave.loans[name]
            session.declare_and_hold_cut_offs()
