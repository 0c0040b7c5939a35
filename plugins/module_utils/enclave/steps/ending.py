"""The two ends of an enclave: it is deleted with its keys, or abandoned without them."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ...client.gateway import GatewayDown
from ...client.site import Site
from ...errors import BoltedError, counted, printable
from .. import destruction
from ..request import networks
from ..state import record
from ..state.member import Member
from ..team import turns
from . import departure, shares, status, volumes
from .session import Session

AT_ONCE = 8


def _delete_disks(session: Session, member: Member) -> None:
    site, had = session.site, [old.disk for old in member.earlier_disks]
    if member.rescue:
        destruction.end_rescue(site, member)
    if member.has_disk:
        had.append(member.disk)
    for disk in dict.fromkeys([member.disk, *had]):
        snapshots = destruction.delete_disk(site, session.enclave, disk)
        if disk in had:
            listed = f", with {counted(len(snapshots), 'snapshot')}: {', '.join(snapshots)}" if snapshots else ""
            site.say(f"{member.name}: deleted {disk}{printable(listed, 2000)}")
    member.forget_disk()


def delete(session: Session) -> None:
    """Delete the shares and disks, and only then the keys. status.json stays, and says that there is nothing."""
    site, enclave = session.site, session.enclave
    departure.close(session)
    if enclave.vlan or enclave.keyed() or enclave.run.visits:
        raise BoltedError(f"{enclave.name} still has nodes, so its disks are kept")
    if enclave.loans:
        lender = next(iter(enclave.loans))
        raise BoltedError(f"{enclave.name} still has a VLAN at site {lender}, so its disks are kept: run this again")
    enclave.deleting = True
    session.declare_and_hold_cut_offs()
    shares.delete(session, list(enclave.shares))
    volumes.delete(session, list(enclave.volumes))
    try:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(partial(_delete_disks, session), enclave.members.values()))
    finally:
        record.save(enclave)
    site.warden.forget_enclave(enclave.name, deleted=enclave.fingerprint)
    status.refresh(site, enclave)
    gone = destruction.delete_keys(enclave, partial(turns.delete_record, site, enclave))
    site.say(f"{enclave.name}: deleted its keys and settings: {', '.join(gone)}")


def abandon(site: Site, name: str, named: Collection[str]) -> bool:
    """Give up an enclave's nodes without its keys. They go to the provider unscrubbed, and the disks stay in Ceph."""
    nodes, errors = destruction.abandon_nodes(site, name, named)
    for node in nodes:
        if node not in errors:
            site.say(f"{node}: given up to its provider")
    problems, known = [*site.service.down.values(), *(f"{node}: {error}" for node, error in errors.items())], False
    for lender, service in site.service.up().items():
        if lender:
            site.lenders[lender].warden.end_lending(name=name)
        if not errors:
            networks.close(service, name)
    try:
        known = name in site.warden.describe()["enclaves"]
        site.warden.forget_enclave(name, deleted=None)
    except GatewayDown as error:
        problems.append(str(error))
    if problems:
        raise BoltedError("\n".join(problems))
    return bool(nodes) or known
