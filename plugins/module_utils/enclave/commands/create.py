"""Decides what a create must do. Bad input stops here, before any node is taken."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from ... import check_mode, files
from ...airlock import tenant_trust
from ...airlock.gate import Firmware
from ...client import node_names
from ...client.federation import HOME, lender
from ...client.site import Site
from ...errors import BoltedError, counted
from ..member import access, disks
from ..request import custom_kernel, networks, placement
from ..request.spec import Spec
from ..state import declaration, record
from ..state.changes import check_change
from ..state.enclave import Enclave
from ..state.member import Member
from ..state.run import Run
from ..steps import loans, replacement, shares
from ..steps.session import Session
from ..watch import allowlist, revocations
from . import existing, last_create, preview


@dataclass(frozen=True)
class Extras:
    """A create's inputs that the controller's timer does not replay. None keeps what the enclave has."""

    secrets: dict[str, str] | None = None
    user_data: str | None = None
    replace: object = None
    delete_shares: Collection[str] = ()


def plan(site: Site, spec: Spec, extras: Extras) -> bool:
    """Store the enclave with its run planned, and return whether planning changed anything."""
    old = record.find(spec.name)
    fresh = [
        name
        for name, disk in (replacement.asked(old, extras.replace) if old else {}).items()
        if disk == replacement.FRESH
    ]
    enclave = _propose(site, spec, extras, old, fresh)
    wanted = [enclave.members[name] for name in spec.wanted()]
    shares.propose(site, enclave, extras.delete_shares)
    _check(site, enclave, wanted, fresh)
    session = Session(site, enclave)
    cut = revocations.record_cut_offs(site, enclave, site.warden.cut_offs(name=spec.name)) if old else False
    replacing = replacement.choices(site, enclave, extras.replace)
    allowed = allowlist.prepare(site, enclave) if spec.watch else None

    wanted = [member for member in wanted if member.name in replacing or not member.revoked]
    # A revoked member has stopped already, and is scrubbed on its way through the gate.
    later = {
        name: disk
        for name, disk in replacing.items()
        if enclave.members[name].node and not enclave.members[name].revoked
    }
    fallen = _fallen(session)
    moving = [one.name for one in wanted if one.name in later or _must_move(enclave, one, one.name in fallen)]
    staying = {*spec.wanted()} - {*moving, *later}
    leaving = [member.name for member in reversed(enclave.placed()) if member.name not in staying]
    pool, homeless = _pool(session, wanted, leaving)
    needs = Counter(member.group for member in homeless)
    shortage = pool.shortage(needs)
    if shortage:
        shortage = "\n".join([shortage, *site.service.down.values()])
    # Members that have a node are still brought back, so that one lost node cannot keep a whole enclave down.
    only_restores = old and old.placed() and {*spec.wanted()} <= {*old.spec.wanted()} and not moving
    if shortage and not only_restores:
        raise BoltedError(shortage)

    deleting = [name for name in extras.delete_shares if name in enclave.shares]
    if check_mode.wanted:
        offered = pool.assign(needs)
        entering = {one.name: one.node for one in wanted if not one.admitted or one.name in fallen}
        for member in homeless:
            entering[member.name] = next((node for node, group in offered.items() if group == member.group), None)
            offered.pop(str(entering[member.name]), None)
        preview.create(old, enclave, entering, leaving, replacing, deleting)
    if check_mode.active:
        revoked = [enclave.members[name] for name in {*spec.wanted()} - {*replacing} if enclave.members[name].revoked]
        if problems := _problems(shortage, revoked):
            raise BoltedError("\n".join(problems))
        return session.declare_and_hold_cut_offs()

    if allowed:
        files.write(enclave.folder / allowlist.FILE, allowed)
    record.save(enclave)
    if spec.vault:
        (enclave.folder / "id_ed25519").unlink(missing_ok=True)
    last_create.write(enclave)
    changed = session.settle() | (old is None or old.spec != spec or old.user_data != enclave.user_data or cut)
    enclave.vlan = networks.ensure(site.service, spec.name, spec.networks)
    loans.arrange(session, spec.borrow)
    changed |= _hold_the_fallen(session, fallen) | shares.arrange(session)
    for name in replacing.keys() - later.keys():
        replacement.replace(site, enclave, enclave.members[name], replacing[name])
        changed |= session.declare_and_hold_cut_offs()
    if enclave.observed.unreported_revocations:
        access.write_crl(site, enclave)
    enclave.observed.refused = []
    barred = [enclave.members[name] for name in spec.wanted() if enclave.members[name].revoked]
    run = Run(
        entering=[one.name for one in wanted if not one.revoked and (one.name in moving or not one.admitted)],
        leaving=leaving,
        replacing=later,
        deleting_shares=deleting,
        sites_down=site.service.down,
        reporting=[one["id"] for one in enclave.observed.unreported_revocations],
        problems=_problems(shortage, barred),
    )
    enclave.begin_run(run)
    if run.entering:
        enclave.forget_expired_serials()
    record.save(enclave)
    return changed


def _problems(shortage: str, revoked: list[Member]) -> list[str]:
    refusals = [revocations.refusal(member) for member in revoked]
    return [shortage, *refusals] if shortage else refusals


def _propose(site: Site, spec: Spec, extras: Extras, old: Enclave | None, fresh: Collection[str]) -> Enclave:
    """Return the record as it would be. Nothing is stored yet."""
    if HOME in site.service.down:
        raise BoltedError(site.service.down[HOME])
    if spec.profile == "sealed":
        tenant_trust.firmware(site.config)
        if not (spec.encrypt_disk or site.config.own_ceph):
            raise BoltedError("a sealed enclave on the provider's Ceph cannot do without enclave_encrypt_disk")
    if extras.secrets and spec.profile == "open":
        raise BoltedError("enclave_secrets go only to attested nodes: use enclave_profile attested")
    if extras.user_data and spec.launch:
        raise BoltedError("enclave_launch runs nothing of Bolted's on a node, so it cannot have enclave_user_data")
    spec.settle_at(site.config.name)
    nodes = site.service.nodes()
    for group in spec.all_groups():
        node_names.check(list(filter(site.service.reaches, group.placement)), nodes, group.variable("placement"))
    existing.check_keys(site, spec.name, old)
    if old:
        check_change(old, spec, fresh)
    spec.subnet = spec.subnet or site.warden.offer_subnet(name=spec.name)
    spec.disk_size = f"{spec.group('').disk_bytes >> 20}M"

    enclave = record.find(spec.name) or Enclave(spec)
    enclave.spec = spec
    enclave.secrets = enclave.secrets if extras.secrets is None else extras.secrets
    enclave.user_data = enclave.user_data if extras.user_data is None else extras.user_data
    if enclave.subnet.num_addresses - 3 < (count := len({*enclave.members, *spec.member_names()})):
        raise BoltedError(f"enclave_subnet {spec.subnet} has no room for {counted(count, 'member')} and the gateway")
    enclave.add_members()
    return enclave


def _check(site: Site, enclave: Enclave, wanted: list[Member], fresh: Collection[str]) -> None:
    spec, last = enclave.spec, max((member.number for member in wanted), default=0)
    networks.check(spec.name, str(spec.subnet), spec.networks, site.service.caller(), last)
    loans.check(site, enclave)
    if spec.launch:
        custom_kernel.check(spec.launch)
    else:
        disks.check(site, enclave, wanted, fresh)
    linuxboot = Firmware.of(site).linuxboot
    if spec.tenant_policy and not {*spec.tenant_policy.linuxboot.images()} & {*linuxboot.images()}:
        raise BoltedError(
            "your policy is wrong: linuxboot in enclave_policy is not the firmware that the gateway serves"
        )
    site.warden.check_enclave(
        name=spec.name, enclave=declaration.of_enclave(enclave), follows=enclave.observed.gateway_revisions
    )


def _must_move(enclave: Enclave, member: Member, has_fallen: bool) -> bool:
    """Say whether a member's node is no longer asked for. A member that is running at home stays all the same."""
    site, allowed = lender(member.node), enclave.group(member).placement
    if site and site not in enclave.spec.borrow:
        return True
    return bool(member.node and allowed and member.node not in allowed and (site or has_fallen or not member.admitted))


def _pool(session: Session, wanted: list[Member], leaving: Collection[str]) -> tuple[placement.Pool, list[Member]]:
    """The nodes to choose from, and the members that need one. Nodes that this run hands back count as free."""
    enclave, service, nodes = session.enclave, session.site.service, session.site.service.nodes()
    ours = {name for name, node in nodes.items() if node.mine and node.label == enclave.name}
    kept = {
        one.node
        for one in enclave.placed()
        if one.name not in leaving and (one.node in ours or not service.reaches(one.node))
    }
    nodes |= {name: replace(nodes[name], state="free", mine=False) for name in ours - kept}
    pool = placement.Pool(enclave.spec, nodes, session.consent, placement.quotas(service))
    return pool, [member for member in wanted if member.node not in kept]


def _fallen(session: Session) -> set[str]:
    """Return the names of the members that lost power or their port."""
    service = session.site.service
    if not (running := [one for one in session.enclave.placed() if one.admitted and service.reaches(one.node)]):
        return set()
    nodes, powered = service.nodes(), service.powered(session.enclave.name)
    allocated = {name for name, node in nodes.items() if node.state == "allocated"}
    return {one.name for one in running if one.node not in allocated or powered.get(str(one.node)) is False}


def _hold_the_fallen(session: Session, names: Collection[str]) -> bool:
    """Hold the fallen members, which then go through the gate again. A running member is never power-cycled."""
    service = session.site.service
    placed, nodes = [member for member in session.enclave.placed() if service.reaches(member.node)], service.nodes()
    fallen = [member for member in placed if member.admitted and member.name in names]
    # The warden stops trying to hold a node once the controller has recorded its cut-off.
    cut = [
        member
        for member in placed
        if member.observed.last_cut_off and not member.admitted and nodes[str(member.node)].state == "allocated"
    ]
    if fallen:
        session.hold(fallen, "it lost power")
    if cut:
        session.hold(cut, None)
    return bool(fallen or cut)
