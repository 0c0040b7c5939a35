"""Members' disks: which image record is believed, and what Ceph must hold before a member boots."""

import re
import secrets
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial
from typing import Any

from ... import files, values
from ...airlock import tenant_trust
from ...client.site import Site
from ...errors import BoltedError, not_none
from ...image import drivers
from ..request.groups import Group
from ..request.spec import Spec
from ..state.enclave import Enclave
from ..state.member import Member, Rescue
from ..state.volume import Volume
from . import notices, stamps

IQN = "iqn.2026-12.metal.bolted:"
KEY_BYTES = 96  # AES-256-XTS, then HMAC-SHA256
SMALLEST_VOLUME = 256 << 30
GROWTH = 4
RESCUE_ROOM = 4 << 30  # that a rescue system has on its root, besides its image
THREADS = 8


def image(site: Site, spec: Spec, group: Group) -> dict[str, Any]:
    """The record of the image that new disks are made from. A sealed enclave believes only the tenant's own."""
    images, name = site.warden.images(), group.image
    if name not in images:
        raise BoltedError(f"{group.variable('image')} {name!r} is unknown: {values.suggest(name, images)}")
    if spec.profile != "sealed":
        return files.versioned(images[name], f"image {name}")
    record = tenant_trust.image(site.config, name)
    if record["sha256"] != images[name].get("sha256"):
        raise BoltedError(f"image {name} in Ceph is not your own copy: import that under another name")
    return record


def modules(spec: Spec) -> list[str]:
    """Return the kernel modules that the enclave's protections need, without any that only make them faster."""
    wanted = ((spec.encrypt_disk, drivers.VOLUME), (spec.scratch, drivers.SCRATCH), (spec.ipsec, drivers.IPSEC))
    return list(dict.fromkeys(name for on, names in wanted if on for name in names))


def needs_more_modules(spec: Spec) -> bool:
    """Say whether a boot loads more than what reaches a plain disk."""
    return bool(modules(spec) or spec.watch)


def optional_modules(spec: Spec) -> list[str]:
    """Return those that make IPsec faster, and those for containers' volumes, which are always encrypted."""
    faster = [drivers.IPSEC_BATCHES] if spec.ipsec and not spec.ipsec_padding else []
    return [*faster, *(drivers.VOLUME if spec.watch and not spec.encrypt_disk else ())]


def full_size(size: int) -> int:
    """Return the space that an encrypted disk takes once it is all written, with its tags and its pool's records."""
    return size + size // 64 + (32 << 20)


def _check_group(site: Site, enclave: Enclave, group: Group, members: list[Member], fresh: Collection[str]) -> None:
    spec, records = enclave.spec, [member.boot for member in members if member.boot and member.name not in fresh]
    if any(member.name in fresh or not member.has_disk for member in members):
        if full := notices.storage(site, share=1):
            raise BoltedError(full[0])
        records.append(new := image(site, spec, group))
        if new["size"] > group.disk_bytes:
            raise BoltedError(
                f"{group.variable('disk_size')} is smaller than image {group.image}, which is {new['size'] >> 20}M"
            )
    if lacking := sorted({name for record in records for name in record["lacks"]} & set(modules(spec))):
        raise BoltedError(
            f"the kernel of image {group.image} lacks the modules {', '.join(lacking)}: use another image"
        )
    if enclave.user_data and not group.host and not all(record["cloud_init"] for record in records):
        raise BoltedError(f"image {group.image} has no cloud-init to run enclave_user_data: use an image that has")


def check(site: Site, enclave: Enclave, members: list[Member], fresh: Collection[str] = ()) -> None:
    """Check that each member can have its disk. Those named in `fresh` are about to get a new one."""
    spec = enclave.spec
    for group in spec.all_groups():
        _check_group(site, enclave, group, [member for member in members if member.group == group.name], fresh)
    if spec.encrypt_disk:
        had = sum(full_size(one.size) for one in members if one.has_disk and one.name not in fresh)
        if (more := sum(full_size(enclave.group(one).disk_bytes) for one in members) - had) > 0:
            site.warden.check_space(more)
    for member in members:
        keyed = member.volume and (
            spec.ephemeral or re.fullmatch(f"[0-9a-f]{{{2 * KEY_BYTES}}}", str(member.volume.key))
        )
        if spec.encrypt_disk and member.has_disk and not keyed:
            raise BoltedError(
                f"the disk key of {member.name} is missing from {enclave.folder / 'enclave.json'}: restore that file "
                "from a backup. The disk was not touched"
            )


def for_new_disks(site: Site, enclave: Enclave, fresh: Collection[str]) -> dict[str, dict[str, Any]]:
    """Return the records of the images that a run may make disks from, by name."""
    members = [enclave.members[name] for name in enclave.spec.member_names()]
    groups = {one.group: enclave.group(one) for one in members if one.name in fresh or not one.has_disk}
    return {group.image: image(site, enclave.spec, group) for group in groups.values()}


def _volume_size(group: Group) -> int:
    return max(SMALLEST_VOLUME, GROWTH * group.disk_bytes)


def make_ahead(site: Site, enclave: Enclave, members: list[Member], save: Callable[[], object]) -> list[dict[str, Any]]:
    """Make the disks of members that have none. A member gets its own only with its keys. Return their images."""
    spec, made = enclave.spec, enclave.run.made_ahead
    due = [one for one in members if not (one.has_disk or one.rescue or made.get(one.disk))]
    records = {name: image(site, spec, spec.group(name)) for name in {one.group for one in due}}
    made.update({one.disk: "" for one in due})

    def make(member: Member) -> None:
        group = enclave.group(member)
        if spec.encrypt_disk:
            size, full = _volume_size(group), full_size(group.disk_bytes)
            site.warden.volume_ensure(member.disk, group.image, size, empty=True, ephemeral=False, full=full)
        else:
            site.warden.disk_ensure(disk=member.disk, image=group.image, size=group.disk_bytes)
        made[member.disk] = records[group.name]["sha256"]

    if due:
        save()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(make, due))
    return list(records.values())


def prepare(site: Site, enclave: Enclave, members: list[Member]) -> None:
    records = {}
    stamps.recall(enclave, members)
    for member in members:
        if member.restoring:
            raise BoltedError(half_restored(member))
        if not member.has_disk:
            group = enclave.group(member)
            if group.name not in records:
                records[group.name] = image(site, enclave.spec, group)
            if enclave.run.images.get(group.image) not in (None, records[group.name]["sha256"]):
                raise BoltedError(f"image {group.image} was replaced during this run: run it again")
            member.choose_image(group.image, deepcopy(records[group.name]))
    ensure_all([partial(_ensure, site, enclave, member) for member in members])


def ensure_all(jobs: Iterable[Callable[[], None]]) -> None:
    """Name every disk that the gateway refuses, so that one more run can put them all right."""

    def refusal(job: Callable[[], None]) -> str:
        try:
            job()
        except BoltedError as error:
            if type(error) is not BoltedError:  # such as a gateway that is down, which is not about this disk
                raise
            return str(error)
        return ""

    with ThreadPoolExecutor(THREADS) as pool:
        if refusals := dict.fromkeys(filter(None, pool.map(refusal, jobs))):
            raise BoltedError("\n".join(refusals))


def _ensure(site: Site, enclave: Enclave, member: Member) -> None:
    """A disk that is missing is never made anew: that would hide the loss of its data."""
    spec, group, made = enclave.spec, enclave.group(member), enclave.run.made_ahead
    is_ahead = not member.has_disk and made.get(member.disk) == not_none(member.boot)["sha256"]
    if member.rescue:
        _ensure_rescue(site, member, member.rescue)
        return
    if spec.encrypt_disk:
        if not member.has_disk:
            member.choose_volume(Volume(_volume_size(group), None if spec.ephemeral else secrets.token_hex(KEY_BYTES)))
        size, empty = not_none(member.volume).size, (spec.ephemeral or not member.has_disk) and not is_ahead
        is_spent = spec.ephemeral and member.has_disk
        site.warden.volume_ensure(member.disk, member.image, size, empty, is_spent, full_size(group.disk_bytes))
    elif not is_ahead:
        source = None if member.has_disk else member.image
        site.warden.disk_ensure(disk=member.disk, image=source, size=group.disk_bytes)
    member.note_disk(group.disk_bytes)
    made.pop(member.disk, None)


def _rescue_root(rescue: Rescue) -> tuple[int, Volume]:
    """Return its size, and what it is kept in if the member's disk is encrypted. The node makes its key."""
    size = rescue.boot["size"] + RESCUE_ROOM
    return size, Volume(2 * size + (8 << 30), None)


def _ensure_rescue(site: Site, member: Member, rescue: Rescue) -> None:
    """A revoked member's disk is evidence, so its rescue gets a copy."""
    size, volume = _rescue_root(rescue)
    if snapshot := not_none(member.observed.revocation)["snapshot"] if rescue.quarantined else None:
        site.warden.snapshot_take(disk=member.disk, name=snapshot)
    site.warden.rescue_ensure(
        member.disk, rescue.image, volume.size if member.volume else size, bool(member.volume), snapshot
    )


def half_restored(member: Member) -> str:
    return (
        f"the disk of {member.name} is half restored to {member.restoring}, so it is not served: finish that with "
        f"enclave_create -e enclave_replace={member.name}:{member.restoring}, or run the restore again"
    )


def stack(volume: Volume | None, size: int, is_stamped: bool = True) -> dict[str, Any] | None:
    """An encrypted disk's layers, as the early userspace wants them. Sizes are in sectors."""
    if not volume:
        return None
    stamped = {"accept": volume.stamps, "next": volume.first_stamp}
    return {
        "key": volume.key or "",
        "first_boot": not (volume.key and volume.formatted),
        "size": size // 512,
        "block": volume.block,
        **({"stamps": stamped} if volume.key and is_stamped else {}),
    }


def _layout(boot: dict[str, Any], layers: dict[str, Any] | None) -> dict[str, Any]:
    root = {"start": boot["root_start"], "sectors": boot["root_sectors"], "filesystem": boot["filesystem"]}
    return {
        "root": {"path": "/", "partition": boot["partition"], **root},
        "mounts": boot["mounts"],
        "fstab": boot["fstab"],
        "stack": layers and layers | boot["verity"],
    }


def layouts(member: Member) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """Say where its root's filesystems are, and in a rescue those of its own disk, for the early userspace."""
    own = _layout(not_none(member.boot), stack(member.volume, member.size, not member.is_quarantined))
    if not member.rescue:
        return own, None
    size, volume = _rescue_root(member.rescue)
    root = _layout(member.rescue.boot, stack(volume if member.volume else None, size))
    return root, own | {"quarantined": member.is_quarantined}


def reboot_needs(spec: Spec, boot: dict[str, Any]) -> dict[str, list[str]]:
    """Say what a reboot must take from a member's disk. `kernels.extract` takes the same from an image."""
    protections = modules(spec)
    faster = [*drivers.FASTER, *optional_modules(spec)] if needs_more_modules(spec) else []
    return {
        "required": [*drivers.ISCSI, *sorted({one["filesystem"] for one in (boot, *boot["mounts"])}), *protections],
        "optional": [*drivers.CHECKSUMS, *drivers.LINKS, *faster],
        "nics": list(drivers.NICS),
        "disks": list(drivers.DISKS) if spec.scratch else [],
        "firmware": drivers.firmware_files(),
    }
