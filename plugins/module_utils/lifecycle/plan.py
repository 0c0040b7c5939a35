"""Decides what a run must do. Bad input stops here, before any node is taken."""

import json
from dataclasses import asdict

from .. import files, keys, values
from ..client.site import Site
from ..errors import BoltedError, counted
from ..text import moment
from . import networks, notices, placement, record
from .gate import Firmware
from .record import Enclave, Run
from .session import Session
from .spec import PROFILES, Spec

# The variables of the last create. The controller's timer replays them for as long as the file exists.
WANTED = "wanted.json"


def create(site: Site, spec: Spec) -> bool:
    """Store the enclave with its run planned, and return whether planning changed anything."""
    old = record.find(spec.name)
    nodes, caller = site.service.nodes(), site.service.caller()
    placement.check_names(spec.placement, nodes, "enclave_placement")
    spec.site = site.config.name
    check_keys(site, spec.name, old)
    if old:
        check_change(old, spec)
    spec.subnet = spec.subnet or site.gateway.call("describe")["free_subnet"]
    spec.disk_size = f"{spec.disk_bytes >> 20}M"

    enclave = record.find(spec.name) or Enclave(spec)
    enclave.spec = spec
    if enclave.subnet.num_addresses - 3 < spec.nodes:
        raise BoltedError(
            f"enclave_subnet {spec.subnet} has no room for {counted(spec.nodes, 'member')} and the gateway"
        )
    networks.check(spec.name, spec.subnet, spec.networks, caller)
    enclave.add_members()
    wanted = [enclave.members[name] for name in spec.member_names()]
    if not all(member.has_disk for member in wanted):
        _check_image(site, spec)
    linuxboot = Firmware.of(site).linuxboot
    if spec.stricter and spec.stricter.linuxboot != linuxboot:
        raise BoltedError(
            "your policy is wrong: linuxboot in enclave_policy is not the firmware that the gateway serves"
        )
    site.gateway.call("check_enclave", name=spec.name, enclave=enclave.declaration())

    ours = {name for name, node in nodes.items() if node.mine and node.label == spec.name}
    spare = (ours & enclave.visits.keys()) - {member.node for member in enclave.placed()}
    needed = sum(member.node not in ours for member in wanted) - len(spare)
    shortage = placement.shortage(spec, nodes, needed, caller.max_nodes)
    # Members that have a node are still brought back, so that one lost node cannot keep a whole enclave down.
    if shortage and not (old and old.placed() and spec.nodes <= old.spec.nodes):
        raise BoltedError(shortage)

    session = Session(site, enclave)
    enclave.save()
    keys.ensure(enclave.folder / "id_ed25519")
    files.write(enclave.folder / WANTED, _variables(spec))
    changed = session.settle() | (old is None or old.spec != spec)
    enclave.vlan = networks.ensure(site.service, spec.name, spec.networks)
    changed |= _hold_the_fallen(session) | session.declare()
    enclave.refused = []
    enclave.run = Run(
        entering=[member.name for member in wanted if not member.admitted],
        leaving=[member.name for member in reversed(enclave.placed()) if member not in wanted],
        problems=[shortage] if shortage else [],
    )
    enclave.save()
    return changed


def _variables(spec: Spec) -> str:
    return json.dumps({f"enclave_{key}": value for key, value in asdict(spec).items()}, indent=1) + "\n"


def check_keys(site: Site, name: str, enclave: Enclave | None) -> None:
    """Trust rule 9: a controller without an enclave's keys can only abandon its nodes."""
    theirs = site.gateway.call("describe")["enclaves"].get(name)
    known = {*enclave.visits, *(member.node for member in enclave.placed())} if enclave else set()
    strays = [
        node for node, view in site.service.nodes().items() if view.mine and view.label == name and node not in known
    ]
    if strays or theirs not in (None, enclave and enclave.fingerprint):
        raise BoltedError(
            f"enclave {name} exists, but its current keys are not in {record.folder(name)}. Restore that folder, "
            f"or give up its nodes with enclave_release -e enclave_abandon={name}"
        )


def check_change(old: Enclave, spec: Spec) -> None:
    """Trust rule 9: protection never goes down. What a later run leaves unsaid stays as it was."""
    was = old.spec
    if PROFILES.index(spec.profile) < PROFILES.index(was.profile):
        raise BoltedError(
            f"{was.name} was made as {was.profile}, and cannot become {spec.profile}: make another enclave"
        )
    if was.policy and not spec.policy:
        raise BoltedError(f"{was.name} was made with an enclave_policy, and cannot do without one: set it again")
    if spec.profile != was.profile and old.placed():
        raise BoltedError(
            f"{was.name} is running as {was.profile}: "
            f"set enclave_profile to that, or release it before it becomes {spec.profile}"
        )
    spec.subnet, spec.disk_size = spec.subnet or was.subnet, spec.disk_size or was.disk_size
    for key in ("site", "subnet", "image"):
        # An image matters only once a disk has been cloned from it.
        fixed = key != "image" or any(member.has_disk for member in old.members.values())
        if fixed and getattr(spec, key) != getattr(was, key):
            raise BoltedError(
                f"enclave_{key} of {was.name} is {getattr(was, key)}, and cannot change: make another enclave"
            )
    if spec.disk_bytes < was.disk_bytes and any(member.has_disk for member in old.members.values()):
        raise BoltedError(f"the disks of {was.name} are {was.disk_size}, and cannot shrink: raise enclave_disk_size")


def _check_image(site: Site, spec: Spec) -> None:
    for full in notices.storage(site, share=1):
        raise BoltedError(full)
    images = site.gateway.call("images")
    if spec.image not in images:
        raise BoltedError(f"enclave_image {spec.image!r} is unknown: {values.suggest(spec.image, images)}")
    if images[spec.image]["size"] > spec.disk_bytes:
        raise BoltedError(
            f"enclave_disk_size is smaller than image {spec.image}, which is {images[spec.image]['size'] >> 20}M"
        )


def _hold_the_fallen(session: Session) -> bool:
    """Members that lost power or their port go through the gate again. One that is running is never power-cycled."""
    placed = session.enclave.placed()
    nodes, powered = session.site.service.nodes(), session.site.service.powered(session.enclave.name)
    fallen = [
        member
        for member in placed
        if member.admitted and (nodes[str(member.node)].state != "allocated" or powered.get(str(member.node)) is False)
    ]
    if fallen:
        session.hold(fallen, "it lost power")
    return bool(fallen)


def existing(site: Site, name: str) -> tuple[Session, bool]:
    """Start a run on an enclave that must exist."""
    check_keys(site, name, record.find(name))
    session = Session(site, record.load(name))
    session.enclave.run = Run()
    return session, session.settle()


def release(site: Site, name: str) -> bool:
    session, changed = existing(site, name)
    (session.enclave.folder / WANTED).unlink(missing_ok=True)
    session.enclave.run.leaving = [member.name for member in session.enclave.placed()]
    session.enclave.save()
    return changed


def reboot(site: Site, name: str, members: list[str], rolling: bool) -> list[list[str]]:
    """Return the members to reboot, in the groups that go together."""
    session, _ = existing(site, name)
    placed = [member.name for member in session.enclave.placed()]
    if not placed:
        raise BoltedError(f"{name} has no member on a node: run enclave_create")
    chosen = [values.choice(member, "enclave_members' member", placed) for member in members] or placed
    session.enclave.save()
    return [[member] for member in chosen] if rolling else [chosen]


def renew(site: Site, name: str) -> bool:
    """Start the leases of an enclave's nodes anew, and return whether they have any. It needs no key and no lock."""
    nodes = [node for node, view in site.service.nodes().items() if view.mine and view.label == name]
    if not nodes:
        raise BoltedError(f"{name} has no node to renew: run enclave_create")
    outcome = site.service.renew(nodes)
    for node, error in outcome.errors.items():
        raise BoltedError(f"{node} was not renewed: {error}")
    for node, view in outcome.nodes.items():
        site.say(f"{node}: leased {f'until {moment(view.expires)}' if view.expires else 'with no end'}")
    return any(view.expires for view in outcome.nodes.values())
