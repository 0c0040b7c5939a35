"""Changes what members boot from while they keep their nodes: for a rescue, or for a snapshot's restore."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import replace

from ...client.site import Site
from ...client.warden.answers import Document
from ...errors import BoltedError
from .. import destruction
from ..member import disks
from ..state.enclave import Enclave
from ..state.member import Rescue
from . import departure
from .session import Session


def rescues_due(enclave: Enclave, asked: Mapping[str, str], keep_others: bool) -> dict[str, str]:
    """Return the members whose system changes, each with its rescue's image, or "" for its own system.

    `asked` has the members to rescue, each with an image or with "" for that of its own disk.
    """
    due = {} if keep_others else {name: "" for name, one in enclave.members.items() if one.rescue}
    for name, image in asked.items():
        member = enclave.members[name]
        if not member.has_disk or enclave.spec.ephemeral:
            raise BoltedError(f"{name} has no disk that outlasts a boot, so there is nothing to rescue")
        if member.restoring:
            raise BoltedError(disks.half_restored(member))
        image = image or (member.rescue.image if member.rescue else member.image)
        if not member.rescue or member.rescue.image != image or member.is_barred:
            due[name] = image
    return due


def rescue_images(site: Site, enclave: Enclave, due: Mapping[str, str]) -> dict[str, Document]:
    """Return their records by name, once each is known to be one that the enclave could boot."""
    found = {}
    for name in filter(None, {*due.values()}):
        found[name] = disks.image(site, enclave.spec, replace(enclave.spec.group(""), image=name))
        if lacking := sorted({*found[name]["lacks"]} & {*disks.modules(enclave.spec)}):
            raise BoltedError(f"the kernel of image {name} lacks the modules {', '.join(lacking)}: use another image")
    return found


def _stop(session: Session, names: Collection[str]) -> bool:
    """Return whether all of them have stopped."""
    run = session.enclave.run
    run.leaving = [name for name in names if session.enclave.members[name].node and name not in run.running_on]
    departure.shut_down(session)
    return not {*names} & {*run.running_on}


def rescue(session: Session) -> None:
    site, enclave, run = session.site, session.enclave, session.enclave.run
    _stop(session, run.rescuing)
    images = rescue_images(site, enclave, run.rescuing)
    for name, image in run.rescuing.items():
        member = enclave.members[name]
        if name in run.running_on:
            continue
        if image:
            if images[image]["sha256"] != run.images[image]:
                raise BoltedError(f"image {image} was replaced during this run: run it again")
            member.switch_system(Rescue(image, deepcopy(images[image]), member.revoked))
            how = "a read-only copy of its disk" if member.revoked else "its own disk"
            site.say(f"{name}: boots a clean copy of {image}, with {how} on /mnt/member")
        elif member.rescue:
            destruction.end_rescue(site, member)
            site.say(f"{name}: its rescue has ended")
    session.declare_and_hold_cut_offs()


def put_back(
    session: Session, snapshot: str, members: Collection[str], volumes: Collection[str], shares: Collection[str]
) -> None:
    """None may be in use. All are marked first, so that none is served until it shows the others' moment."""
    site, enclave = session.site, session.enclave
    for name in shares:
        enclave.shares[name].begin_restore(snapshot)
    for name in volumes:
        enclave.volumes[name].begin_restore(snapshot)
    for name in members:
        enclave.members[name].begin_restore(snapshot)
    session.take_turn()
    for name in shares:
        site.say(f"share {name}: copying {snapshot} back")
        destruction.restore_share(site, enclave, name)
        session.declare_and_hold_cut_offs()
    for name in volumes:
        destruction.restore_volume(site, enclave, name)
        session.declare_and_hold_cut_offs()
        site.say(f"volume {name}: is as it was at {snapshot}")
    for name in members:
        destruction.restore_disk(site, enclave.members[name])
        session.declare_and_hold_cut_offs()
        site.say(f"{name}: its disk is as it was at {snapshot}, and what it wrote since is gone")


def restore(session: Session) -> None:
    """Restore a snapshot under members that are running. They boot again even if another does not stop."""
    site, enclave, run = session.site, session.enclave, session.enclave.run
    run.entering = enclave.with_guests(run.entering)
    is_stopped = _stop(session, run.entering)
    if stopped := [name for name in run.entering if name not in run.running_on]:
        site.say(f"Shut down {', '.join(stopped)}")
    if revoked := [name for name in run.restoring_members if enclave.members[name].revoked]:
        run.problems.append(f"nothing was restored, since {', '.join(revoked)} has just been revoked")
    elif is_stopped:
        put_back(session, run.restoring, run.restoring_members, run.restoring_volumes, ())
    else:
        run.problems.append(f"nothing was restored to {run.restoring}, since not every member has stopped")
