"""One member in an enclave's record. Only the methods here change it."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ... import keys
from ...certificates import Identity
from ...client.warden.arguments import ExpectedBoot
from ...errors import not_none
from . import member_states
from .member_states import State, Transition
from .volume import Volume

# In place of the digest of what a member holds, from before a change to that until the change is known to be done.
UNKNOWN = "unknown"


def _new_machine_id() -> str:
    return secrets.token_hex(16)


@dataclass
class EarlierDisk:
    """A disk that a member had before it got a fresh one. It is kept until the enclave is deleted."""

    disk: str
    volume: Volume | None
    snapshots: dict[str, dict[str, Any]]


@dataclass
class Rescue:
    """The clean system that a member boots in place of its own, with its own disk beside it."""

    image: str
    boot: dict[str, Any]  # that image's record
    quarantined: bool  # The member was revoked, so this system gets no secret and no peer.


@dataclass
class Observed:
    """What the gate, the watch and the member itself have shown."""

    expected_boot: ExpectedBoot | None = None  # what the verifier holds this admission to
    admitted: bool = False  # it came through the gate, and answered with its host key
    reason: str = ""  # why it is not running
    last_cut_off: str = ""  # the serial of the last admission that the warden cut off
    revoked_serials: list[str] = field(default_factory=list)  # of all its revoked admissions
    revocation: dict[str, Any] | None = None  # as status.json has it, until the tenant chooses the next disk
    secrets_held: list[str] = field(default_factory=list)  # the name of each secret that it may have seen
    secrets_digest: str = ""  # of the SSH keys and secrets that it holds
    mounts_digest: str = ""  # of the shares that it has mounted
    volumes_digest: str = ""  # of the volumes that it has open
    containers_digest: str = ""  # of the containers that it runs
    images_given: list[str] = field(default_factory=list)  # those of its containers, since its admission
    early_userspace: str = ""  # the digest of the one that it last booted with
    found_disks_clean: bool = False  # no earlier boot of the project's can have written to its node's local disks


@dataclass
class Member:
    """What the controller has chosen for a member, and apart from that, what it has `observed`."""

    name: str
    address: str
    disk: str
    group: str = ""
    number: int = 1  # its place on each subnet
    host: str = ""  # the member that it is a guest of, if it is one
    host_key: str = field(default_factory=keys.generate, repr=False)
    machine_id: str = field(default_factory=_new_machine_id)

    has_disk: bool = False
    image: str = ""  # that the disk was made from
    size: int = 0  # of the disk at its last boot
    volume: Volume | None = None
    # Its image's record, as it was believed when the disk was made, with the kernel that was last recorded.
    boot: dict[str, Any] | None = None
    kernels: dict[str, dict[str, Any]] = field(default_factory=dict)  # the earlier ones' part of `boot`, by digest
    snapshots: dict[str, dict[str, Any]] = field(default_factory=dict)  # what each needs of the record to boot
    earlier_disks: list[EarlierDisk] = field(default_factory=list)
    restoring: str = ""  # the snapshot that its disk is being put back to
    rescue: Rescue | None = None
    host_key_is_known: bool = False  # to someone who is no longer an admin, so it changes when this admission ends

    node: str | None = None
    mac: str = ""
    chap: dict[str, str] | None = field(default=None, repr=False)  # its iSCSI login, which is new at each admission
    identity: Identity | None = None  # which is new at each admission too
    retired_serials: dict[str, int] = field(default_factory=dict)  # of earlier identities, with when each ended
    exported: bool = False  # whether the gateway should serve its disk

    observed: Observed = field(default_factory=Observed)

    @property
    def admitted(self) -> bool:
        return self.observed.admitted

    @property
    def guest_name(self) -> str:
        return self.name.removeprefix(f"{self.host}-")

    @property
    def guest_node(self) -> str:
        return f"{self.host}.{self.guest_name}"

    @property
    def revoked(self) -> bool:
        return bool(self.observed.revocation)

    @property
    def is_barred(self) -> bool:
        """It may not boot until the tenant has chosen its next disk, or finished restoring this one."""
        return (self.revoked and not self.is_quarantined) or bool(self.restoring)

    @property
    def is_quarantined(self) -> bool:
        return bool(self.rescue and self.rescue.quarantined)

    @property
    def system(self) -> dict[str, Any]:
        """The record of what it boots."""
        return self.rescue.boot if self.rescue else not_none(self.boot)

    @property
    def recorded_cut_offs(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.observed.revoked_serials, self.observed.last_cut_off])))

    @property
    def state(self) -> State:
        """The state is not stored. It follows from the fields."""
        if self.revoked and not self.is_quarantined:
            return State.REVOKED
        if not self.node:
            return State.PARKED
        if self.admitted:
            return State.ADMITTED
        if self.exported:
            return State.EXPORTED
        return State.KEYED if self.identity else State.HELD

    # The transitions. member_states.py has their table.

    def give_keys(self, node: str, mac: str, identity: Identity) -> None:
        """Begin an admission on a node, with a new identity and a new iSCSI login."""
        self._check(Transition.GIVE_KEYS)
        self._end_admission("")
        self.node, self.mac, self.identity = node, mac, identity
        self.chap = {"user": f"{self.name}.{secrets.token_hex(4)}", "secret": secrets.token_hex(16)}
        if self.volume and not self.is_quarantined:
            self.volume.begin_boot()

    def export_disk(self) -> None:
        self._check(Transition.EXPORT_DISK)
        self.exported = True

    def admit(self) -> None:
        self._check(Transition.ADMIT)
        self.observed.admitted, self.observed.reason = True, ""
        if self.volume and not self.is_quarantined:
            self.volume.end_boot()

    def disconnect(self, reason: str = "") -> None:
        """End the member's admission. Its certificates and its disk's export go at the next declaration."""
        self._check(Transition.DISCONNECT)
        self._end_admission(reason)

    def leave_node(self, reason: str = "") -> None:
        self._check(Transition.LEAVE_NODE)
        self.node, self.observed.reason = None, reason

    def revoke(self, revocation: dict[str, Any], reason: str) -> None:
        self._check(Transition.REVOKE)
        self.observed.revocation = revocation
        if self.rescue:
            self.rescue.quarantined = False
        self.observed.revoked_serials = [*self.observed.revoked_serials, revocation["id"]]
        self._end_admission(reason)

    def replace(self) -> None:
        """Give the member a new host key and clear its past, now that the tenant has chosen its next disk."""
        self._check(Transition.REPLACE)
        self.host_key = keys.generate()
        self.observed.revocation, self.observed.secrets_held, self.observed.reason = None, [], ""

    def switch_system(self, rescue: Rescue | None) -> None:
        """Have its next boot be a rescue, or its own system again."""
        self._check(Transition.SWITCH_SYSTEM)
        self._end_admission(self.observed.reason)  # An interrupted run may have left keys in the record.
        self.rescue = rescue
        if self.is_quarantined:
            self.host_key = keys.generate()

    def _check(self, transition: Transition) -> None:
        member_states.check(self.name, transition, self.state)

    def _end_admission(self, reason: str) -> None:
        if self.identity:
            self.retired_serials[self.identity["serial"]] = int(time.time())
        self.chap, self.identity, self.exported = None, None, False
        self.observed.admitted, self.observed.expected_boot, self.observed.mounts_digest = False, None, ""
        self.observed.reason, self.observed.volumes_digest = reason, ""
        self.observed.containers_digest, self.observed.images_given = "", []
        if self.host_key_is_known:
            self.host_key, self.host_key_is_known = keys.generate(), False

    # What is noted of a member, in any state.

    def expect_boot(self, expected: ExpectedBoot) -> None:
        self.observed.expected_boot = expected

    def readdress(self, address: str) -> None:
        self.address = address

    def note_reason(self, reason: str) -> None:
        self.observed.reason = reason

    def note_cut_off(self, serial: str) -> None:
        """The next declaration tells the warden that this cut-off is recorded."""
        self.observed.last_cut_off = serial

    def note_secrets_sent(self, names: Iterable[str]) -> None:
        """Note secrets before they are sent, so that a revocation names all that the member may have seen."""
        self.observed.secrets_held = sorted({*self.observed.secrets_held, *names})

    def note_early_userspace(self, digest: str) -> None:
        self.observed.early_userspace = digest

    def note_local_disks(self, clean: bool) -> None:
        self.observed.found_disks_clean = clean

    def note_secrets_digest(self, digest: str) -> None:
        self.observed.secrets_digest = digest

    def note_mounts_digest(self, digest: str) -> None:
        self.observed.mounts_digest = digest

    def note_volumes_digest(self, digest: str) -> None:
        self.observed.volumes_digest = digest

    def note_containers_digest(self, digest: str) -> None:
        self.observed.containers_digest = digest

    def note_images_given(self, images: Iterable[str]) -> None:
        """What they run stays in the member's list of measurements, so it stays allowed."""
        self.observed.images_given = sorted({*self.observed.images_given, *images})

    def retire_host_key(self) -> None:
        """A system that is running keeps its host key until its admission ends."""
        if self.identity:
            self.host_key_is_known = True
        else:
            self.host_key = keys.generate()

    def forget_serials_retired_by(self, moment: float) -> None:
        self.retired_serials = {serial: when for serial, when in self.retired_serials.items() if when > moment}

    # Its disk, kernels and snapshots. These change the record alone, and nothing in Ceph.

    def choose_image(self, name: str, record: dict[str, Any]) -> None:
        self.image, self.boot = name, record

    def choose_volume(self, volume: Volume) -> None:
        self.volume = volume

    def note_disk(self, size: int) -> None:
        self.has_disk, self.size = True, size

    def set_disk_aside(self, next_disk: str) -> None:
        """Keep the disk with its key, and name the fresh one that the next admission makes."""
        self.earlier_disks.append(EarlierDisk(self.disk, self.volume, self.snapshots))
        self.disk, self.has_disk, self.volume, self.machine_id = next_disk, False, None, _new_machine_id()
        self.kernels, self.snapshots, self.restoring = {}, {}, ""

    def forget_disk(self) -> None:
        """The disk has been deleted. Its key goes, and so does a revocation, which only kept the disk unused."""
        self.has_disk, self.volume, self.snapshots, self.observed.revocation = False, None, {}, None

    def use_kernel(self, kernel: dict[str, Any]) -> None:
        boot = not_none(self.boot)
        self.kernels[boot["kernel"]["sha256"]] = {key: boot[key] for key in kernel}
        self.boot = boot | kernel

    def use_firmware(self, archive: dict[str, Any] | None, fingerprint: str) -> None:
        self.boot = not_none(self.boot) | {"firmware": archive, "firmware_files": fingerprint}

    def begin_restore(self, snapshot: str, new_key: bool = False) -> None:
        self.restoring = snapshot
        if new_key and self.volume:
            self.volume.change_key()

    def end_restore(self) -> None:
        """Go back to the kernel whose modules are in the snapshot, and expect the volume to be as it was then."""
        noted, self.restoring = self.snapshots.get(self.restoring), ""
        if noted and noted["kernel"] != not_none(self.boot)["kernel"]["sha256"]:
            self.use_kernel(self.kernels[noted["kernel"]])
        if self.volume:
            self.volume.go_back(noted)

    def note_snapshot(self, snapshot: str, last_stamp: int | None = None) -> None:
        noted = {"kernel": not_none(self.boot)["kernel"]["sha256"], "size": self.size}
        if self.volume:
            noted |= self.volume.noted(last_stamp)
        self.snapshots[snapshot] = noted

    def forget_snapshot(self, snapshot: str) -> None:
        self.snapshots.pop(snapshot, None)
