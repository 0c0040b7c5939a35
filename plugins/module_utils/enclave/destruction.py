"""Trust rule 9: every act of an enclave's run that loses data, or cuts the power of a member that may be running.

Each needs a name from the user, or a state that was observed. docs/data-safety.md lists them, and
tests/enclave/test_destruction.py checks that no other module makes these calls.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import partial

from .. import files, volume
from ..client.site import Site
from ..client.warden.disks import disk_bytes
from ..errors import BoltedError
from ..text import Waiting
from .state import record
from .state.data_volume import DataVolume
from .state.enclave import Enclave
from .state.member import Member

KEY_FILES = ("allowlist.json", "stamps.json", "ca.pem", "crl.pem", "known_hosts", "ssh_config", record.FILE)


class Grounds(Enum):
    """Why a member's power may be cut. Each value goes into the site's log."""

    OFF = "its BMC reports the power off"
    NAMED = "the tenant named it"
    CUT_OFF = "the watch or the service has cut it off"
    MEMBER = "it is a guest, and its member loses its power"
    NOT_ADMITTED = "its admission has ended, or never finished"


def _require(is_so: object, what: str) -> None:
    if not is_so:
        raise BoltedError(f"nothing was changed, since {what}: run the steps in the roles' order")


def await_job(is_done: Callable[[], bool]) -> None:
    """Wait for work that goes on in the gateway, and takes as long as the share is large."""
    while not is_done():
        time.sleep(0.5)


def cut_power(site: Site, enclave: Enclave, grounds: Mapping[str, Grounds], reason: str | None) -> None:
    """End these members' admissions, and hold their nodes. With no `reason`, each keeps its own.

    While a member is admitted, the client of the isolation service refuses every move of its node.
    """
    grounds = dict.fromkeys(enclave.with_guests(grounds), Grounds.MEMBER) | dict(grounds)
    members = {str(enclave.members[name].node): enclave.members[name] for name in grounds}
    for member in members.values():
        _require(not (member.admitted and grounds[member.name] is Grounds.NOT_ADMITTED), f"{member.name} is running")
    for member in members.values():
        member.disconnect(member.observed.reason if reason is None else reason)
    record.save(enclave)
    orders = {node: {"move": "hold", "reason": grounds[member.name].value} for node, member in members.items()}
    for node, error in site.service.move(orders).errors.items():
        members[node].note_reason(f"{node} is not confirmed as cut off: {error}")


def check_named(site: Site, name: str, named: Collection[str]) -> list[str]:
    """Return an enclave's nodes, if each that may be running is `named`."""
    nodes = {node: view for node, view in site.service.nodes().items() if view.mine and view.label == name}
    powered = site.service.powered(name)
    running = [node for node, view in nodes.items() if view.state == "allocated" and powered.get(node) is not False]
    if unnamed := [node for node in running if node not in named]:
        raise BoltedError(
            f"{name} may be running on {', '.join(unnamed)}, so nothing was abandoned. If it is a colleague's, choose "
            f"another enclave_name. To cut the power with no shutdown, add -e enclave_force_off={','.join(running)}"
        )
    return list(nodes)


def abandon_nodes(site: Site, name: str, named: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """Give up an enclave's nodes. Return them, and why any did not go."""
    nodes = check_named(site, name, named)
    return nodes, site.service.move(
        {node: {"move": "abandon", "label": name, "reason": "abandoned"} for node in nodes}
    ).errors


def restore_disk(site: Site, member: Member) -> None:
    _require(member.restoring and not member.exported, f"no restore of {member.name} is recorded")
    _restore(site, member.name, member)


def restore_volume(site: Site, enclave: Enclave, name: str) -> None:
    _require(enclave.volumes[name].restoring, f"no restore of volume {name} is recorded")
    _restore(site, f"volume {name}", enclave.volumes[name])


def _restore(site: Site, name: str, owner: Member | DataVolume) -> None:
    site.warden.snapshot_restore(disk=owner.disk, name=owner.restoring)
    if owner.volume and owner.volume.earlier_keys:
        _bring_under_its_key(site, name, owner, owner.volume.keys)
    owner.end_restore()


def _bring_under_its_key(site: Site, name: str, owner: Member | DataVolume, keys: list[bytes]) -> None:
    """The snapshot itself is only read, so that an interrupted run can start again."""
    read = partial(disk_bytes, site.warden, owner.disk, owner.restoring)
    if (old := volume.key_of(read, keys[1:])) is None:
        return
    found = site.warden.disk_extents(disk=owner.disk, snapshot=owner.restoring)
    site.say(f"{name}: encrypting its disk under a new key")
    waiting = Waiting(site.say, "its disk to be under the new key")
    for offset, data in volume.rekeyed(read, found["extents"], old, keys[0]):
        waiting.for_all([name])
        site.warden.disk_write(data, owner.disk, offset)


def restore_share(site: Site, enclave: Enclave, name: str) -> None:
    share = enclave.shares[name]
    _require(share.restoring and not enclave.vlan, f"no restore of share {name} is recorded")
    await_job(lambda: site.warden.share_restore(enclave.ceph_name, name, share.restoring))
    share.end_restore()


def delete_snapshot(
    site: Site, enclave: Enclave, name: str, owners: Sequence[Member | DataVolume], shares: Collection[str]
) -> None:
    """Delete a snapshot that the user named, or the passing one that a copy took for itself."""
    restoring = [*(one.restoring for one in owners), *(enclave.shares[share].restoring for share in shares)]
    if name in restoring:
        raise BoltedError(f"snapshot {name} was not deleted, since its restore is not finished: finish that first")
    for share in shares:
        site.warden.share_snapshot(enclave.ceph_name, share, name, present=False)
    for owner in owners:
        site.warden.snapshot_delete(disk=owner.disk, name=name)
        owner.forget_snapshot(name)


def delete_share(site: Site, enclave: Enclave, name: str) -> None:
    _require(enclave.shares[name].deleting, f"no deletion of share {name} is recorded")
    await_job(lambda: site.warden.share_delete(enclave.ceph_name, name))


def delete_disk(site: Site, enclave: Enclave, disk: str) -> list[str]:
    """Return the names of the snapshots that went with it."""
    _require(enclave.deleting, f"no deletion of {enclave.name} is recorded")
    return site.warden.disk_delete(disk=disk)


def drop_unused_disks(site: Site, enclave: Enclave) -> None:
    """Delete the disks that were made for members who did not come. The gateway refuses any that was written to."""
    for disk in list(enclave.run.made_ahead):
        with suppress(BoltedError):  # The next run tries again.
            site.warden.drop_blank(disk=disk)
            del enclave.run.made_ahead[disk]


def delete_volume(site: Site, enclave: Enclave, name: str) -> list[str]:
    """Return the names of the snapshots that went with it."""
    _require(enclave.volumes[name].deleting, f"no deletion of volume {name} is recorded")
    return site.warden.disk_delete(disk=enclave.volumes[name].disk)


def delete_lost_disk(site: Site, disk: str, named: Collection[str]) -> list[str]:
    _require(disk in named, f"{disk} was not named")
    return site.warden.disk_delete(disk=disk)


def end_rescue(site: Site, member: Member) -> None:
    """Delete the root of a member's rescue system. Its own disk is not touched."""
    _require(not member.exported, f"{member.name} is running")
    site.warden.rescue_end(member.disk)
    member.switch_system(None)


def delete_keys(enclave: Enclave, delete_shared: Callable[[], None] = lambda: None) -> list[str]:
    """Return the names of the files that went. The record goes last, once nothing else of the enclave is left."""
    left = enclave.keyed() or enclave.shares or enclave.volumes or any(one.has_disk for one in enclave.members.values())
    _require(enclave.deleting and not left, f"{enclave.name} still has nodes, disks or shares")
    delete_shared()
    files.remove_unfinished(enclave.folder, before=float("inf"))
    logins = sorted(enclave.login_file.parent.glob(f"{enclave.login_file.name}*"))
    paths = [*logins, *enclave.folder.glob("users/*.ssh_config"), *(enclave.folder / name for name in KEY_FILES)]
    paths = [path for path in paths if path.exists()]
    for path in paths:
        path.unlink()
    return [path.name for path in paths]
