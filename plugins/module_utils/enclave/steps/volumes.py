"""An enclave's volumes in Ceph, and the one member that each is served to."""

import secrets
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

from ... import values
from ...airlock.airlocks import THREADS
from ...client.site import Site
from ...errors import BoltedError, counted
from .. import destruction
from ..member import disks, mounts, notices, open_volumes, stamps
from ..request import volume_spec
from ..state.data_volume import DataVolume
from ..state.enclave import Enclave
from ..state.member import UNKNOWN, Member
from ..state.volume import Volume
from .session import Session


def _sizes(enclave: Enclave) -> dict[str, int]:
    return {entry["name"]: values.size(entry["size"], "a volume's size") for entry in enclave.wanted_volumes()}


def _holders(enclave: Enclave) -> dict[str, str]:
    """Return the member that each volume is to have, or "" for none."""
    return dict.fromkeys(enclave.volumes, "") | {one["name"]: one["member"] or "" for one in enclave.wanted_volumes()}


def _new(enclave: Enclave, name: str, size: int, has_path: bool, is_encrypted: bool) -> DataVolume:
    taken = {one.number for one in enclave.volumes.values()}
    if (number := next(one for one in count(1) if one not in taken)) > volume_spec.MAX_VOLUMES:
        raise BoltedError(f"an enclave keeps at most {volume_spec.MAX_VOLUMES} volumes: delete some")
    volume = Volume(max(disks.SMALLEST_VOLUME, disks.GROWTH * size), secrets.token_hex(disks.KEY_BYTES))
    disk = f"disk.{enclave.ceph_name}.volume-{name}"
    volume.begin_above(stamps.known(enclave.folder).get(disk, 0))
    return DataVolume(disk, number, volume if is_encrypted else None, has_path)


def propose(site: Site, enclave: Enclave, deleting: Iterable[str]) -> None:
    """Check enclave_volumes against those that exist, and put it in the record. Nothing is stored yet."""
    sizes, fix, more = _sizes(enclave), "add a volume with another name, and copy the files", 0
    if len(sizes) < len(entries := enclave.wanted_volumes()):
        name = Counter(entry["name"] for entry in entries).most_common(1)[0][0]
        raise BoltedError(f"volume {name} is both a container's and in enclave_volumes: give one of them another name")
    for entry in entries:
        name, size = entry["name"], sizes[entry["name"]]
        is_encrypted = enclave.spec.encrypt_disk or entry.get("encrypted", False)
        if name in deleting:
            first = "take it out of enclave_volumes" if entry in enclave.spec.volumes else "remove its container"
            raise BoltedError(f"volume {name} is in enclave_delete_volumes: {first} first")
        if name not in enclave.volumes:
            enclave.volumes[name] = _new(enclave, name, size, bool(entry["path"]), is_encrypted)
        one = enclave.volumes[name]
        if one.deleting:
            raise BoltedError(
                f"volume {name} is half deleted: take it out of enclave_volumes, and finish with "
                f"-e enclave_delete_volumes={name}"
            )
        if size < one.size:
            raise BoltedError(f"volume {name} is {one.size >> 20}M, and cannot shrink: {fix}")
        if is_encrypted and not one.volume:
            raise BoltedError(f"volume {name} was made without encryption, and now needs it: {fix}")
        if one.volume and size > one.volume.room:
            raise BoltedError(f"volume {name} is encrypted, and can grow to {one.volume.room >> 30}G: {fix}")
        if not one.size and (full := notices.storage(site, share=1)):
            raise BoltedError(full[0])
        more += disks.full_size(size) - (one.size and disks.full_size(one.size)) if one.volume else 0
    if more:
        site.warden.check_space(more)


def due(enclave: Enclave) -> list[str]:
    """Return what is left to do for the volumes, in words that follow "would"."""
    found, sizes = [], _sizes(enclave)
    for name, holder in _holders(enclave).items():
        one = enclave.volumes[name]
        if one.size < sizes.get(name, 0):
            found.append(f"{'grow' if one.size else 'make'} volume {name}, to hold {sizes[name] >> 20}M")
        if one.restoring:
            found.append(f"finish putting volume {name} back to {one.restoring}")
        if one.holder != holder:
            found += [f"take volume {name} from {one.holder}"] * bool(one.holder)
            found += [f"give volume {name} to {holder}"] * bool(holder)
    running = [one for one in enclave.placed() if one.admitted and open_volumes.is_behind(enclave, one)]
    return found + [f"have {one.name} open its volumes" for one in running if not found]


def begin_boots(site: Site, enclave: Enclave, members: Iterable[Member]) -> None:
    """Come before their volumes' keys go into a payload. A member would wait for good for one that is missing."""
    opening = [one for member in members for one in enclave.volumes_of(member).values()]
    disks.ensure_all([partial(_ensure, site, one, one.size) for one in opening])
    _begin(enclave, opening)


def _ensure(site: Site, one: DataVolume, size: int) -> None:
    stored, full = (one.volume.size, disks.full_size(size)) if one.volume else (size, 0)
    site.warden.data_volume_ensure(one.disk, stored, new=not one.size, full=full)


def _begin(enclave: Enclave, opening: list[DataVolume]) -> None:
    stamps.recall(enclave, opening)
    for one in opening:
        if one.volume:
            one.volume.begin_boot()


def take_back(session: Session, name: str, deleting: Collection[str]) -> None:
    """Take a volume from a member that does not have it open. If that was revoked, the volume is kept as it left it."""
    site, enclave = session.site, session.enclave
    one = enclave.volumes[name]
    revocation = enclave.members[one.holder].observed.revocation
    # One that is missing and was not named could come back, under a key that the intruder has.
    is_given_up = name in deleting and one.disk not in site.warden.disks(enclave.fingerprint)
    # If it has that snapshot already, it has been taken back before, and another member may have written to it since.
    if revocation and not (one.restoring or is_given_up) and revocation["snapshot"] not in one.snapshots:
        site.warden.snapshot_take(disk=one.disk, name=revocation["snapshot"])
        stamps.recall(enclave, [one])
        one.note_snapshot(revocation["snapshot"])
        if one.volume:
            one.begin_restore(revocation["snapshot"], new_key=True)
    one.hand_to("")
    session.declare_and_hold_cut_offs()


def _on_each(members: Iterable[Member], job: Callable[[Member], bool]) -> set[str]:
    """Return the names of those on which it failed."""
    running = [one for one in members if one.admitted]
    with ThreadPoolExecutor(THREADS) as pool:
        return {one.name for one, done in zip(running, pool.map(job, running), strict=True) if not done}


def _withdraw(session: Session) -> None:
    """A running member keeps a volume until it has said that it has closed it."""
    site, enclave = session.site, session.enclave
    leaving = [name for name, holder in _holders(enclave).items() if enclave.volumes[name].holder not in ("", holder)]
    members = [enclave.members[name] for name in sorted({enclave.volumes[name].holder for name in leaving})]
    stamps.advance(site, enclave, members)
    for member in members:
        if member.admitted and not member.rescue:
            member.note_volumes_digest(UNKNOWN)
    mounts.expect_change(enclave)
    session.declare_and_hold_cut_offs()
    stuck = _on_each(
        members, lambda one: mounts.unmount_others(site, enclave, one) and open_volumes.update(site, enclave, one)
    )
    _on_each((one for one in members if one.name not in stuck), lambda one: mounts.update(site, enclave, one))
    for name in leaving:
        if (holder := enclave.volumes[name].holder) in stuck:
            enclave.run.problems.append(f"volume {name} stays with {holder}, which may be using it: run this again")
        else:
            take_back(session, name, enclave.run.deleting_volumes)
            site.say(f"volume {name}: taken from {holder}")


def _make(session: Session) -> None:
    """Each key is stored before its volume is made, and a volume that is missing is never made anew."""
    for name, size in _sizes(session.enclave).items():
        if (one := session.enclave.volumes[name]).size < size:
            _ensure(session.site, one, size)
            one.note_size(size)
            session.site.say(f"volume {name}: {size >> 20}M{', encrypted' if one.volume else ''}")


def arrange(session: Session) -> None:
    """Have each volume made, grown, and open on the member that it is for. Then delete those that were named."""
    site, enclave = session.site, session.enclave
    _withdraw(session)
    for name, one in enclave.volumes.items():
        if one.restoring:
            destruction.restore_volume(site, enclave, name)
    _make(session)
    for name, holder in _holders(enclave).items():
        if holder and not (one := enclave.volumes[name]).holder:
            member = enclave.members[holder]
            one.hand_to(holder)
            site.say(f"volume {name}: served to {holder}")
            if member.admitted and not member.rescue:
                _begin(enclave, [one])
                member.note_volumes_digest(UNKNOWN)
    mounts.expect_change(enclave)
    session.declare_and_hold_cut_offs()
    for disk, unit in session.unserved.items():
        raise BoltedError(f"the gateway has not opened {disk}: see 'journalctl -u {unit}' there, and run this again")
    leaving = {
        enclave.volumes[name].holder
        for name, holder in _holders(enclave).items()
        if enclave.volumes[name].holder != holder
    }
    members = [one for one in enclave.placed() if one.name not in leaving and open_volumes.is_behind(enclave, one)]
    _on_each(members, lambda one: open_volumes.update(site, enclave, one) and mounts.update(site, enclave, one))
    session.declare_and_hold_cut_offs()
    delete(session, enclave.run.deleting_volumes)


def delete(session: Session, names: Iterable[str]) -> None:
    """Delete the named volumes, each with its snapshots and its key."""
    site, enclave = session.site, session.enclave
    for name in [name for name in names if name in enclave.volumes]:
        one = enclave.volumes[name]
        if one.holder and enclave.members[one.holder].exported:
            raise BoltedError(f"volume {name} was not deleted, since {one.holder} may be using it")
        one.begin_deletion()
        session.declare_and_hold_cut_offs()
        snapshots = destruction.delete_volume(site, enclave, name)
        del enclave.volumes[name]
        enclave.spec.volumes = [entry for entry in enclave.spec.volumes if entry["name"] != name]
        session.declare_and_hold_cut_offs()
        site.say(f"{enclave.name}: deleted volume {name}, with {counted(len(snapshots), 'snapshot')}")


def warnings(enclave: Enclave) -> list[str]:
    return [
        f"volume {name} is not in enclave_volumes, and is kept: -e enclave_delete_volumes={name} deletes it"
        for name in enclave.volumes.keys() - _sizes(enclave).keys()
    ]
