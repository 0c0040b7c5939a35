"""Decides what a create must do. Bad input stops here, before any node is taken."""

import time
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from ... import check_mode, files
from ...airlock import tenant_trust
from ...airlock.gate import Firmware
from ...client import node_names
from ...client.federation import HOME, lender
from ...client.site import Site
from ...errors import BoltedError, counted, not_none
from ..destruction import Grounds
from ..member import access, disks
from ..request import custom_kernel, networks, placement
from ..request.spec import Spec
from ..state import declaration, record
from ..state.changes import check_change, check_left_out, check_weakening
from ..state.enclave import Enclave
from ..state.member import Member
from ..state.run import Run
from ..steps import loans, replacement, running_kernel, shares, switching, volumes
from ..steps.session import Session
from ..team import removal
from ..watch import allowlist, revocations
from . import existing, preview, renew

CLOCK_SLACK = 2  # so that the time at which an enclave was made comes before all that the site logs of it


@dataclass(frozen=True)
class Extras:
    """A create's inputs that the controller's timer does not replay. None keeps what the enclave has."""

    secrets: dict[str, str] | None = None
    user_data: str | None = None
    replace: object = None
    delete_shares: Collection[str] = ()
    forced: Collection[str] = ()
    accept_rollback: Collection[str] = ()
    given: Collection[str] = ()  # the variables that the run sets, without their prefix
    weakened: Collection[str] = ()
    delete_volumes: Collection[str] = ()
    is_repeat: bool = False  # the spec is the last create's, but for what is `given`
    released: Collection[str] = ()  # the parked members that the next create by a person brings back
    keeps_rescues: bool = False
    rescue: Mapping[str, str] = field(default_factory=dict)  # the only members to boot, each with an image or ""
    guest_secrets: Mapping[str, dict[str, str]] = field(default_factory=dict)  # of the guests that are named


def plan(site: Site, spec: Spec, extras: Extras) -> bool:
    """Store the enclave with its run planned, and return whether planning changed anything."""
    old = record.find(spec.name)
    # First, so that no other trouble costs the members their nodes.
    renewed, ending = renew.keep_leases(site, spec.name) if old else (False, {})
    fresh = [
        name
        for name, disk in (replacement.asked(old, extras.replace) if old else {}).items()
        if disk == replacement.FRESH
    ]
    enclave, in_ceph = _propose(site, spec, extras, old, fresh)
    wanted = [enclave.members[name] for name in spec.wanted()]
    shares.propose(site, enclave, extras.delete_shares)
    volumes.propose(site, enclave, extras.delete_volumes)
    _check(site, enclave, wanted, fresh)
    session = Session(site, enclave)
    cut = existing.hear_of_cut_offs(site, enclave, in_ceph) if old else False
    rescuing = switching.rescues_due(enclave, extras.rescue, extras.keeps_rescues)
    in_rescue = {name for name, one in enclave.members.items() if rescuing.get(name, one.rescue)}
    replacing = {
        name: disk
        for name, disk in replacement.choices(site, enclave, extras.replace).items()
        if name not in in_rescue and not extras.rescue
    }
    forced = existing.members(enclave, extras.forced, "enclave_force_off")
    _accept_rollbacks(enclave, extras.accept_rollback)
    new_disks = [name for name, disk in replacing.items() if disk == replacement.FRESH]
    images = disks.for_new_disks(site, enclave, new_disks) if spec.watch else {}
    images |= switching.rescue_images(site, enclave, rescuing)
    allowed = allowlist.prepare(site, enclave, images, extras.is_repeat) if spec.watch else None

    def is_barred(member: Member) -> bool:
        """As it will be once its rescue has begun or ended."""
        if member.name in rescuing:
            return not rescuing[member.name] and (member.revoked or bool(member.restoring))
        return member.is_barred

    concerned = [one for one in wanted if one.name in (extras.rescue or [one.name])]

    expiring = {one.name: ending[one.node] for one in enclave.placed() if one.node in ending}
    wanted = [one for one in concerned if (one.name in replacing or not is_barred(one)) and one.name not in expiring]
    # A revoked member has stopped already, unless it is being rescued, and is scrubbed on its way through the gate.
    later = {
        name: disk
        for name, disk in replacing.items()
        if enclave.members[name].node and (enclave.members[name].rescue or not enclave.members[name].revoked)
    }
    fallen = _fallen(session)
    moving = [one.name for one in wanted if one.name in later or _must_move(enclave, one, one.name in fallen)]
    moving = enclave.with_guests(moving)
    wanted = [one for one in wanted if one.host not in expiring]
    staying = {*spec.wanted()} - {*moving, *later, *expiring}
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
    deleting_volumes = [name for name in extras.delete_volumes if name in enclave.volumes]
    if check_mode.wanted:
        offered = pool.assign(needs)
        entering = {one.name: one.node for one in wanted if not one.admitted or one.name in {*fallen, *rescuing}}
        for member in homeless:
            entering[member.name] = next((node for node, group in offered.items() if group == member.group), None)
            offered.pop(str(entering[member.name]), None)
        preview.create(old, enclave, entering, leaving, replacing, deleting)
        preview.disks(enclave, rescuing, deleting_volumes)
    if check_mode.active:
        barred = [one for one in concerned if is_barred(one) and one.name not in replacing]
        if problems := _problems(shortage, barred, expiring):
            raise BoltedError("\n".join(problems))
        return session.declare_and_hold_cut_offs()

    if allowed:
        files.write(enclave.folder / allowlist.FILE, allowed)
    removed = sorted({*old.spec.admins} - {*spec.admins}) if old else []
    said = removal.change_keys(enclave, removed) if removed else []
    record.save(enclave)
    for line in said:
        site.say(line)
    files.remove_unfinished(enclave.folder, before=time.time() - 3600)
    if spec.vault:
        (enclave.folder / "id_ed25519").unlink(missing_ok=True)
    record.set_wanted(enclave.name, True)
    changed = session.hold_the_cut_off() | session.settle() | renewed | running_kernel.follow_reboots(site, enclave)
    changed |= old is None or old.spec != spec or old.user_data != enclave.user_data or cut
    if not enclave.vlan:
        session.declare_and_hold_cut_offs()  # so that the name and the subnet are its own before it has a VLAN
        shares.convert(session)
    if enclave.vlan or spec.borrow or enclave.shares or spec.shares or not wanted:  # or else while the nodes boot
        enclave.vlan = networks.ensure(site.service, spec.name, spec.networks)
    loans.arrange(session, spec.borrow)
    changed |= _hold_the_fallen(session, fallen) | shares.arrange(session)
    for name in replacing.keys() - later.keys():
        replacement.replace(session, enclave.members[name], replacing[name], deleting_volumes)
        changed = True
    if enclave.observed.unreported_revocations:
        access.write_crl(site, enclave)
    enclave.observed.refused = []
    barred = [one for one in concerned if is_barred(one) and one.name not in later]
    stopping = enclave.with_guests([*moving, *rescuing])
    run = Run(
        entering=[one.name for one in wanted if _enters(one, is_barred(one), stopping, later)],
        rescuing=rescuing,
        concerns=list(extras.rescue) or None,
        deleting_volumes=deleting_volumes,
        leaving=leaving,
        replacing=later,
        forced=forced,
        images={name: image["sha256"] for name, image in images.items()},
        deleting_shares=deleting,
        sites_down=site.service.down,
        reporting=[one["id"] for one in enclave.observed.unreported_revocations],
        problems=_problems(shortage, barred, expiring),
    )
    enclave.begin_run(run)
    if run.entering:
        enclave.forget_expired_serials()
    record.save(enclave)
    return changed


def _problems(shortage: str, barred: list[Member], expiring: Mapping[str, str]) -> list[str]:
    found = [shortage] if shortage else []
    found += [revocations.refusal(member) for member in barred]
    return found + [
        f"{name} is shut down, since the lease of its node is ending and {why}. The next create gives it another node"
        for name, why in expiring.items()
    ]


def _propose(
    site: Site, spec: Spec, extras: Extras, old: Enclave | None, fresh: Collection[str]
) -> tuple[Enclave, list[str]]:
    """Return the record as it would be, and the cut-offs that only Ceph knows of. Nothing is stored yet."""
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
    in_ceph = existing.check_keys(site, spec.name, old)
    if old:
        existing.check_whole(old)
        doomed = {"shares": extras.delete_shares, "volumes": extras.delete_volumes}
        all_gone = [key for key in doomed if {entry["name"] for entry in getattr(old.spec, key)} <= {*doomed[key]}]
        check_left_out(old, spec, [*extras.given, *all_gone])
        if old.spec.admins and not spec.admins and "admins" in extras.given:
            raise BoltedError(f"{old.name} is a team's, so enclave_admins cannot be empty: leave your own key in it")
        spec.admins = spec.admins or old.spec.admins
        _give_way(site, old, spec)
        check_change(old, spec, fresh)
        check_weakening(old.spec, spec, extras.weakened)
    if spec.admins:
        removal.check_admins(spec.admins)
    spec.subnet = spec.subnet or site.warden.offer_subnet(name=spec.name)
    spec.disk_size = f"{spec.group('').disk_bytes >> 20}M"

    enclave = record.find(spec.name) or Enclave(spec, made=int(time.time()) - CLOCK_SLACK)
    enclave.spec, enclave.released = spec, [name for name in spec.parked if name in extras.released]
    enclave.secrets = enclave.secrets if extras.secrets is None else extras.secrets
    known = enclave.guest_secrets | dict(extras.guest_secrets)
    enclave.guest_secrets = {name: known[name] for name in spec.guests if name in known}
    enclave.user_data = enclave.user_data if extras.user_data is None else extras.user_data
    if enclave.subnet.num_addresses - 3 < (count := len({*enclave.members, *spec.member_names()})):
        raise BoltedError(f"enclave_subnet {spec.subnet} has no room for {counted(count, 'member')} and the gateway")
    if len(names := spec.member_names()) > len({*names}) or any(
        name in enclave.members and bool(enclave.members[name].host) != (name in spec.guests) for name in names
    ):
        raise BoltedError("a guest and a member of a group would have one name: rename the guest or the group")
    enclave.add_members()
    enclave.renumber()
    return enclave, in_ceph


def _give_way(site: Site, old: Enclave, spec: Spec) -> None:
    """Let an enclave with no node leave a subnet that another has taken. If it has disks, the tenant chooses."""
    if not (old.keyed() or old.run.visits) and site.warden.subnet_is_taken(old.name, str(old.spec.subnet)):
        if spec.subnet:
            old.spec.subnet = spec.subnet
        elif not any(member.has_disk for member in old.members.values()):
            old.spec.subnet = site.warden.offer_subnet(name=spec.name)


def _accept_rollbacks(enclave: Enclave, names: Collection[str]) -> None:
    for name in existing.members(enclave, names, "enclave_accept_rollback"):
        member = enclave.members[name]
        if member.volume and not member.admitted and not check_mode.skips(f"take the disk of {name} as it is"):
            member.volume.accept_any_stamp()
            for one in enclave.volumes_of(member).values():
                not_none(one.volume).accept_any_stamp()


def _enters(member: Member, is_barred: bool, stopping: Collection[str], replaced_later: Collection[str]) -> bool:
    if is_barred:
        return member.name in replaced_later and (bool(member.rescue) or not member.revoked)
    return member.name in stopping or not member.admitted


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
    if site and site not in enclave.spec.borrow and not member.host:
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
    pool = placement.Pool.of(service, enclave.spec, nodes, session.consent)
    return pool, [member for member in wanted if member.node not in kept and not member.host]


def _fallen(session: Session) -> dict[str, Grounds]:
    """Return the members that are seen to have lost their power or their port."""
    service = session.site.service
    if not (running := [one for one in session.enclave.placed() if one.admitted and service.reaches(one.node)]):
        return {}
    nodes, powered = service.nodes(), service.powered(session.enclave.name)
    allocated = {name for name, node in nodes.items() if node.state == "allocated"}
    found = {one.name: Grounds.OFF for one in running if powered.get(str(one.node)) is False}
    found |= {one.name: Grounds.CUT_OFF for one in running if one.node not in allocated}
    return dict.fromkeys(session.enclave.with_guests(found), Grounds.MEMBER) | found


def _hold_the_fallen(session: Session, fallen: Mapping[str, Grounds]) -> bool:
    """Hold the fallen members, which then go through the gate again. A running member is never power-cycled."""
    members = session.enclave.members
    if not any(members[name].admitted for name in fallen):
        return False
    session.take_turn()
    session.hold({name: grounds for name, grounds in fallen.items() if members[name].admitted}, "it lost power")
    return True
