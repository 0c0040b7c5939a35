"""Gives a member new keys, and the disk that its tenant chooses."""

import time
from collections.abc import Collection, Mapping

from ... import values
from ...client.site import Site
from .. import destruction
from ..member import stamps
from ..state.enclave import Enclave
from ..state.member import Member
from ..watch import revocations
from . import volumes
from .session import Session

FRESH = "fresh"
SNAPSHOT = "replaced-"  # and the time
MAX_NAME = 48  # of a snapshot, with room for a date


def asked(enclave: Enclave, given: object) -> dict[str, str]:
    """The members in enclave_replace, each with a snapshot's name or FRESH."""
    words = [word for item in values.items(given) for word in str(item).split(",") if word.strip()]
    pairs = given.items() if isinstance(given, Mapping) else (word.partition(":")[::2] for word in words)
    return {
        values.choice(name, "a member in enclave_replace", enclave.members): values.name(
            disk or FRESH, "a snapshot", MAX_NAME
        )
        for name, disk in pairs
    }


def choices(site: Site, enclave: Enclave, given: object) -> dict[str, str]:
    """Return the members to replace, each with its next disk. One with neither disk nor node is left out."""
    members, spec = enclave.members, enclave.spec
    chosen = {name: FRESH for name in spec.member_names() if spec.replace_revoked and members[name].revoked}
    chosen |= {
        name: disk for name, disk in asked(enclave, given).items() if members[name].has_disk or members[name].node
    }
    for name, snapshot in chosen.items():
        if snapshot != FRESH:
            known = site.warden.snapshots(disk=members[name].disk) if members[name].has_disk else {}
            good = [one for one in known if not one.startswith(revocations.SNAPSHOT)]
            values.choice(snapshot, f"the snapshot of {name}", good)
    return chosen


def replace(session: Session, member: Member, disk: str, deleting_volumes: Collection[str]) -> None:
    """The member must not be running. Nothing is lost: what it had stays in a snapshot."""
    site, enclave = session.site, session.enclave
    if member.rescue:
        destruction.end_rescue(site, member)
    for name, one in enclave.volumes.items():
        if one.holder == member.name:
            volumes.take_back(session, name, deleting_volumes)
    is_there = member.has_disk and member.disk in site.warden.disks(enclave.fingerprint)
    if is_there and not member.restoring:
        revocation = member.observed.revocation
        kept = revocation["snapshot"] if revocation else f"{SNAPSHOT}{int(time.time())}"
        site.warden.snapshot_take(disk=member.disk, name=kept)
        stamps.recall(enclave, [member])
        member.note_snapshot(kept)
    if disk != FRESH:
        member.begin_restore(disk, new_key=True)
        session.declare_and_hold_cut_offs()
        destruction.restore_disk(site, member)
    elif member.has_disk:
        member.set_disk_aside(f"disk.{member.name}.{enclave.fingerprint[:8]}.{len(member.earlier_disks) + 1}")
    member.replace()
    session.declare_and_hold_cut_offs()
    site.say(f"{member.name}: has new keys, and {'a fresh disk' if disk == FRESH else f'its disk as at {disk}'}")
