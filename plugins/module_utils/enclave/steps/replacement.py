"""Gives a member new keys, and the disk that its tenant chooses."""

import time
from collections.abc import Mapping

from ... import values
from ...client.site import Site
from ..state.enclave import Enclave
from ..state.member import Member
from ..watch import revocations

FRESH = "fresh"
SNAPSHOT = "replaced-"  # and the time


def asked(enclave: Enclave, given: object) -> dict[str, str]:
    """The members in enclave_replace, each with a snapshot's name or FRESH."""
    words = [word for item in values.items(given) for word in str(item).split(",") if word.strip()]
    pairs = given.items() if isinstance(given, Mapping) else (word.partition(":")[::2] for word in words)
    return {
        values.choice(name, "a member in enclave_replace", enclave.members): values.name(disk or FRESH, "a snapshot")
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


def replace(site: Site, enclave: Enclave, member: Member, disk: str) -> None:
    """The member must not be running. Nothing is lost: what it had stays in a snapshot."""
    if member.has_disk:
        revocation = member.observed.revocation
        kept = revocation["snapshot"] if revocation else f"{SNAPSHOT}{int(time.time())}"
        site.warden.snapshot_take(disk=member.disk, name=kept)
        member.note_snapshot(kept)
    if disk != FRESH:
        site.warden.snapshot_restore(disk=member.disk, name=disk)
        member.use_kernel_of(disk)
    elif member.has_disk:
        member.set_disk_aside(f"disk.{member.name}.{enclave.fingerprint[:8]}.{len(member.earlier_disks) + 1}")
    member.replace()
    site.say(f"{member.name}: has new keys, and {'a fresh disk' if disk == FRESH else f'its disk as at {disk}'}")
