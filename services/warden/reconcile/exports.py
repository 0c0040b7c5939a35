"""One tgt target for each exported disk."""

import re
from dataclasses import dataclass
from itertools import count

from ..host import Refused, run
from ..model import Member, Settings, State, companions

PREFIX = "iqn.2026-12.metal.bolted:"


@dataclass(frozen=True)
class Target:
    tid: str
    disk: str
    user: str | None
    address: str | None  # set last, so a target that has one is complete


def _tgt(mode: str, operation: str, *arguments: str) -> str:
    return run("tgtadm", "--lld", "iscsi", "--mode", mode, "--op", operation, *arguments)


def parse(listing: str) -> list[Target]:
    def field(block: str, heading: str) -> str | None:
        match = re.search(rf"^    {heading} information:\n        (\S+)", block, re.MULTILINE)
        return match[1] if match else None

    pieces = re.split(r"^Target (\d+): (\S+)$", listing, flags=re.MULTILINE)[1:]
    return [
        Target(tid, name.removeprefix(PREFIX), field(block, "Account"), field(block, "ACL"))
        for tid, name, block in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    ]


def wanted(state: State) -> dict[str, tuple[Member, str]]:
    """Return each disk's member and CHAP user. The user changes with the secret, at every admission."""
    return {
        member.export.disk: (member, member.export.user)
        for enclave in state.enclaves.values()
        for member in enclave.members.values()
        if member.export and enclave.vlan
    }


def close_unwanted(state: State) -> list[Target]:
    """Delete targets with their connections, so that a disk never has two writers. Return those that stay."""
    disks = {(disk, user, str(member.address)) for disk, (member, user) in wanted(state).items()}
    kept = []
    for target in parse(_tgt("target", "show")):
        if (target.disk, target.user, target.address) in disks:
            kept.append(target)
        else:
            _tgt("target", "delete", "--force", "--tid", target.tid)
    for user in set(re.findall(r"^    (\S+)$", _tgt("account", "show"), re.MULTILINE)) - {one.user for one in kept}:
        _tgt("account", "delete", "--user", user)
    return kept


def open_missing(settings: Settings, state: State, kept: list[Target]) -> tuple[set[str], dict[str, Refused]]:
    """Return the disks that are now served, and why any others are not."""
    served, errors = {target.disk for target in kept}, {}
    taken = {target.tid for target in kept}
    tids = (str(tid) for tid in count(1) if str(tid) not in taken)
    for disk, (member, _) in wanted(state).items():
        if disk not in served:
            try:
                _open(settings, next(tids), member)
                served.add(disk)
            except Refused as error:
                errors[disk] = Refused(f"exporting {disk}: {error}")
    return served, errors


def _open(settings: Settings, tid: str, member: Member) -> None:
    export, target = member.export, ("--tid", tid)
    assert export
    _tgt("target", "new", *target, "--targetname", PREFIX + export.disk)
    for lun, image in enumerate([export.disk, *(companions(export.disk) if export.encrypted else ())], 1):
        unit = (*target, "--lun", str(lun))
        _tgt(
            "logicalunit", "new", *unit, "--bstype", "rbd", "--backing-store", f"{settings.pool}/{image}",
            "--bsopts", f"conf={settings.ceph_conf};id={settings.ceph_user}",
        )  # fmt: skip
        if export.encrypted:  # Otherwise tgt gives the size of a Ceph object as that of a physical block.
            _tgt("logicalunit", "update", *unit, "--params", f"lbppbe=3,readonly={int(image != export.disk)}")
    _tgt("account", "new", "--user", export.user, "--password", export.secret)
    _tgt("account", "bind", *target, "--user", export.user)
    # Until this, nobody can log in. tgt ORs its ACLs, so there is only the one.
    _tgt("target", "bind", *target, "--initiator-address", str(member.address))
