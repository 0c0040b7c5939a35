"""Takes, lists, restores, deletes and copies snapshots of members' disks and of shares."""

import time
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from ... import check_mode, text, values
from ...errors import BoltedError
from .. import destruction
from ..member import access, disks, snapshot_export, stamps
from ..state.member import Member
from ..steps import replacement, running_kernel, shares
from ..steps.session import Session
from ..watch import revocations
from . import existing, freezing

ACTIONS = ("take", "new", "list", "restore", "delete", "export", "image")
TARGETS = {"export": "snapshot_file", "image": "snapshot_image"}
PASSING = "being-copied"
MAX_STEM = 32  # of a name that gets a date
MAX_SNAPSHOTS = 20_000  # in an enclave, whose record has a line for each


def _action(given: Mapping[str, Any]) -> str:
    implied = [action for action, key in TARGETS.items() if given.get(key)]
    default = implied[0] if implied else "take" if given.get("snapshot") else "list"
    action = values.choice(given.get("snapshot_action") or default, "enclave_snapshot_action", ACTIONS)
    for other, key in TARGETS.items():
        if (other == action) != (other in implied):
            raise BoltedError(f"enclave_{key} and enclave_snapshot_action {other} go together, and with no other")
    return action


def _sync_members(session: Session) -> None:
    for member in session.enclave.placed():
        if member.admitted and not access.run(session.site, session.enclave, member, "sync"):
            raise BoltedError(f"{member.name} did not write out what it has for the shares, so no snapshot was taken")


def _take(session: Session, members: list[Member], name: str, folders: Collection[str] = ()) -> None:
    if len(members) + sum(len(one.snapshots) for one in session.enclave.members.values()) > MAX_SNAPSHOTS:
        raise BoltedError(f"an enclave keeps at most {MAX_SNAPSHOTS:,} snapshots: delete some")
    running = [member for member in members if member.admitted]
    for member in running:
        running_kernel.record(session.site, session.enclave, member)
    stamps.advance(session.site, session.enclave, running)
    stamps.recall(session.enclave, members)
    for member in members:
        member.note_snapshot(name)
    if folders:
        _sync_members(session)
    session.declare_and_hold_cut_offs()
    with ExitStack() as thawing:  # All are frozen before the first is taken, so they show one moment.
        for member in running:
            thawing.enter_context(freezing.frozen(session, member))
        for member in members:
            session.site.warden.snapshot_take(disk=member.disk, name=name)
        for folder in folders:
            session.site.warden.share_snapshot(session.enclave.share_folder, folder, name, present=True)
        later = stamps.advance(session.site, session.enclave, running)  # so that no later state passes for this one
    for member in running:
        if member.disk in later:
            member.note_snapshot(name, later[member.disk] - 1)
    if later:
        session.declare_and_hold_cut_offs()


def _delete(session: Session, members: list[Member], name: str, folders: Collection[str] = ()) -> None:
    destruction.delete_snapshot(session.site, session.enclave, name, members, folders)
    session.declare_and_hold_cut_offs()


def _restore(session: Session, members: list[Member], name: str, folders: Collection[str] = ()) -> None:
    """All are marked first, so that none is served until it shows the same moment as the others."""
    for folder in folders:
        session.enclave.shares[folder].begin_restore(name)
    for member in members:
        member.begin_restore(name)
    session.take_turn()
    for folder in folders:
        session.site.say(f"share {folder}: copying {name} back")
        destruction.restore_share(session.site, session.enclave, folder)
        session.declare_and_hold_cut_offs()
    for member in members:
        destruction.restore_disk(session.site, member)
        session.declare_and_hold_cut_offs()


def _copy(session: Session, members: list[Member], action: str, given: Mapping[str, Any]) -> None:
    """Copy a member's disk out. If no snapshot is named, one is taken for the length of the copy."""
    site, target = session.site, given[TARGETS[action]]
    if len(members) != 1:
        raise BoltedError(f"enclave_{TARGETS[action]} takes one member's disk: name it in enclave_members")
    member, name = members[0], PASSING
    if member.restoring and not given.get("snapshot"):
        raise BoltedError(disks.half_restored(member))
    if given.get("snapshot"):
        known = site.warden.snapshots(disk=member.disk)
        name = values.choice(given["snapshot"], f"the snapshot of {member.name}", known)
    if action == "export":
        snapshot_export.check_file(path := Path(str(target).strip()).expanduser().absolute())
        copy = partial(snapshot_export.export, path=path)
    else:
        if name.startswith(revocations.SNAPSHOT) or (member.revoked and name == PASSING):
            raise BoltedError(f"{member.name} was revoked with that disk, so it cannot become an image: export it")
        snapshot_export.check_image(site, member, image := values.image(target, "enclave_snapshot_image"))
        copy = partial(snapshot_export.make_image, name=image)
    if check_mode.skips(f"copy the disk of {member.name} to the {TARGETS[action].removeprefix('snapshot_')} {target}"):
        return
    with ExitStack() as tidying:
        if name == PASSING:
            _delete(session, members, name)  # which a killed run may have left
            tidying.callback(_delete, session, members, name)
            _take(session, members, name)
        copy(site, member, name)


def perform(session: Session, given: Mapping[str, Any]) -> dict[str, Any]:
    site, enclave, action = session.site, session.enclave, _action(given)
    if enclave.spec.ephemeral and (given.get("members") or not given.get("snapshot_shares")):
        raise BoltedError(f"{enclave.name} is ephemeral, so nothing could open a snapshot of its disks")
    existing.check_whole(enclave)
    session.declare_and_hold_cut_offs()
    kept = [name for name, member in enclave.members.items() if member.has_disk]
    names = [
        values.choice(one, "enclave_members' member", kept) for one in values.names(given.get("members"), "a member")
    ]
    made = [name for name, share in enclave.shares.items() if share.made_size and not share.deleting]
    what = "a share in enclave_snapshot_shares"
    named = [values.choice(one, what, made) for one in values.names(given.get("snapshot_shares"), what)]
    members = [enclave.members[name] for name in (names if names or named else kept)]
    folders = named if names or named else made

    def listing() -> dict[str, dict[str, float]]:
        found = {member.name: site.warden.snapshots(disk=member.disk) for member in members}
        for folder in folders:
            found[f"share {folder}"] = site.warden.share_snapshots(enclave.share_folder, folder)
        return found

    before, changed = listing(), action in TARGETS
    if action in TARGETS:
        _copy(session, members, action, given)
    elif action != "list":
        name = values.name(
            given.get("snapshot"), "enclave_snapshot", MAX_STEM if action == "new" else replacement.MAX_NAME
        )
        if action == "new":
            action, name = "take", name + time.strftime("-%Y%m%d-%H%M%S", time.gmtime(time.time()))
        if action == "take":
            _say_what_is_kept(session, name, before)
            chosen = [one for one in members if name not in before[one.name]]
            due = [folder for folder in folders if name not in before[f"share {folder}"]]
        else:
            chosen = [one for one in members if action == "restore" or name in before[one.name]]
            due = [folder for folder in folders if name in before[f"share {folder}"]]
        if action == "restore":
            for folder in named:
                values.choice(name, f"the snapshot of share {folder}", before[f"share {folder}"])
        _check(action, name, chosen, before)
        for folder in due if action == "take" else ():
            if enclave.shares[folder].restoring:
                raise BoltedError(shares.half_restored(folder, enclave.shares[folder]))
        if due and action == "restore" and enclave.vlan:
            raise BoltedError(f"share {due[0]} is being served: run enclave_release, restore, and create again")
        whose = ", ".join([*(one.name for one in chosen), *(f"share {folder}" for folder in due)])
        if (changed := bool(whose)) and not check_mode.skips(f"{action} snapshot {name} of {whose}"):
            {"take": _take, "restore": _restore, "delete": _delete}[action](session, chosen, name, due)
    found = listing() if changed else before
    rows = [[member, name, text.moment(when)] for member, one in found.items() for name, when in one.items()]
    for line in text.table([["OF", "SNAPSHOT", "TAKEN"], *rows]):
        site.say(line)
    return {"changed": changed, "snapshots": found}


def _say_what_is_kept(session: Session, name: str, known: Mapping[str, Mapping[str, float]]) -> None:
    if kept := {whose: snapshots[name] for whose, snapshots in known.items() if name in snapshots}:
        for whose, taken in kept.items():
            session.site.say(
                f"Warning: {whose}: kept the snapshot {name} from {text.moment(taken)}, and took no new one"
            )
        session.site.say(f"For a new one at each run, named {name}-DATE-TIME, add -e enclave_snapshot_action=new")


def _check(action: str, name: str, members: list[Member], known: Mapping[str, Mapping[str, float]]) -> None:
    if action != "delete" and (name in (replacement.FRESH, PASSING) or name.startswith(revocations.SNAPSHOT)):
        raise BoltedError(f"enclave_snapshot cannot be {name}: Bolted keeps that name for itself")
    for member in members:
        if (action != "delete" and member.revoked) or (action == "take" and member.restoring):
            raise BoltedError(revocations.refusal(member))
        if action == "restore":
            values.choice(name, f"the snapshot of {member.name}", known[member.name])
            if member.exported:
                raise BoltedError(
                    f"{member.name} is running on its disk: run enclave_release for it, restore, and create again"
                )
