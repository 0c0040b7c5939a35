"""All that the controller remembers of an enclave, keys included. It is written ahead of each act."""

import json
import secrets
import time
from dataclasses import asdict, dataclass, field
from ipaddress import IPv4Network
from pathlib import Path
from typing import Any

from ... import certificates, files, keys
from ...airlock.site_link import Loan
from ...airlock.visit import Visit
from ...client.home import home
from ...client.warden import arguments
from ...errors import BoltedError, not_none
from ..request.groups import Group
from ..request.spec import Spec
from . import keystore

PASSING = ("declared", "refused", "boots", "run")  # what is no part of an enclave's revision
MORE_BOOTS = 20  # than it has members, in its timeline


@dataclass
class Volume:
    """An encrypted disk."""

    size: int  # of the sparse volume in Ceph, which never changes
    key: str | None = field(repr=False)  # None if the node makes one at each boot
    formatted: bool = False  # once set, no payload lets a node format it

    @property
    def room(self) -> int:
        """The largest disk that it holds, with the layers' own records."""
        return self.size * 7 // 8

    @property
    def block(self) -> int:
        """Of the thin pool, in sectors: so large that the pool's records always fit in a GiB."""
        return 128 * -(-self.size // (1 << 40))


@dataclass
class Share:
    number: int
    protocol: str
    size: int
    key: str | None = field(repr=False)  # if it is encrypted
    made: int = 0  # the size that it has in Ceph; once set, nothing may make or format it anew
    served: bool = False

    def declaration(self) -> arguments.Share:
        encryption = arguments.ShareEncryption(key=self.key, size=self.size, new=not self.made) if self.key else None
        return {"number": self.number, "protocol": self.protocol, "encryption": encryption}


@dataclass
class Member:
    name: str
    address: str
    disk: str
    group: str = ""
    number: int = 1  # its place on each subnet
    host_key: str = field(default_factory=keys.generate, repr=False)
    machine_id: str = field(default_factory=lambda: secrets.token_hex(16))
    has_disk: bool = False
    image: str = ""  # that the disk was made from
    size: int = 0  # of the disk at its last boot
    volume: Volume | None = None
    # Its image's record, as it was believed when the disk was made, with the kernel that was last recorded.
    boot: dict[str, Any] | None = None
    kernels: dict[str, dict[str, Any]] = field(default_factory=dict)  # the earlier ones' part of `boot`, by digest
    snapshots: dict[str, dict[str, Any]] = field(default_factory=dict)  # the kernel's digest and the size, as at each
    node: str | None = None
    mac: str = ""
    chap: dict[str, str] | None = field(default=None, repr=False)  # new at each admission
    identity: certificates.Identity | None = None  # likewise
    retired: dict[str, int] = field(default_factory=dict)  # earlier identities' serials, with when each ended
    launch: arguments.ExpectedBoot | None = None  # what the verifier holds this admission to
    cut_off: str = ""  # the serial of the last admission that the warden cut off
    revoked: dict[str, Any] | None = None  # until the tenant chooses its next disk
    set_aside: list[dict[str, Any]] = field(default_factory=list)  # disks that it had when replaced, with their keys
    has_held: list[str] = field(default_factory=list)  # the names of secrets
    handouts: str = ""  # the digest of the SSH keys and secrets that it holds
    mounts: str = ""  # the digest of the shares that it has mounted
    exported: bool = False
    admitted: bool = False  # it came through the gate, and answered with its host key
    reason: str = ""

    def remember(self, snapshot: str) -> None:
        self.snapshots[snapshot] = {"kernel": not_none(self.boot)["kernel"]["sha256"], "size": self.size}

    def use_kernel(self, kernel: dict[str, Any]) -> None:
        boot = not_none(self.boot)
        self.kernels[boot["kernel"]["sha256"]] = {key: boot[key] for key in kernel}
        self.boot = boot | kernel

    def recall(self, snapshot: str) -> None:
        """Go back to the kernel whose modules are in the snapshot."""
        if (
            snapshot in self.snapshots
            and (digest := self.snapshots[snapshot]["kernel"]) != not_none(self.boot)["kernel"]["sha256"]
        ):
            self.use_kernel(self.kernels[digest])

    def disconnect(self, reason: str = "") -> None:
        if self.identity:
            self.retired[self.identity["serial"]] = int(time.time())
        self.admitted, self.exported, self.mounts, self.reason = False, False, "", reason
        self.chap = self.identity = self.launch = None


@dataclass
class Run:
    """The progress of the run that holds the enclave's lock."""

    entering: list[str] = field(default_factory=list)  # members
    leaving: list[str] = field(default_factory=list)  # members
    replacing: dict[str, str] = field(default_factory=dict)  # members that get another disk once they have stopped
    tried: list[str] = field(default_factory=list)  # nodes
    dead: list[str] = field(default_factory=list)  # members' own nodes that did not start, and are cut off
    left: list[str] = field(default_factory=list)  # nodes, which are taken again only for want of others
    down: dict[str, str] = field(default_factory=dict)  # sites, with why
    deleting: list[str] = field(default_factory=list)  # shares
    telling: list[str] = field(default_factory=list)  # revocations
    attempts: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass
class Enclave:
    spec: Spec
    signing_key: str = field(default_factory=keys.generate, repr=False)
    login_key: str = field(default_factory=keys.generate, repr=False)
    tunnel_key: str = field(default_factory=certificates.new_key, repr=False)  # the gateway's
    authority: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)  # in base64
    user_data: str = field(default="", repr=False)
    watch: arguments.Watch | None = None  # as the warden wants it
    untold: list[dict[str, Any]] = field(default_factory=list)  # revocations that the tenant's hook has yet to hear
    declared: list[str] = field(default_factory=list)  # the revisions that the gateway may have
    vlan: int | None = None
    members: dict[str, Member] = field(default_factory=dict)
    shares: dict[str, Share] = field(default_factory=dict)
    last_share: int = 0  # the number given out last
    visits: dict[str, Visit] = field(default_factory=dict)
    loans: dict[str, Loan] = field(default_factory=dict)  # by site
    # Nodes that could not be handed back when their members moved on, each with the member that it ran.
    stranded: dict[str, str] = field(default_factory=dict)
    refused: list[dict[str, str]] = field(default_factory=list)
    boots: list[dict[str, Any]] = field(default_factory=list)  # the latest, as status.json has them
    run: Run = field(default_factory=Run)

    def __post_init__(self) -> None:
        self.authority = self.authority or certificates.new_authority(self.name)

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def folder(self) -> Path:
        return folder(self.name)

    @property
    def subnet(self) -> IPv4Network:
        return IPv4Network(str(self.spec.subnet))

    @property
    def fingerprint(self) -> str:
        return files.sha256(keys.public_raw(self.signing_key))

    @property
    def share_folder(self) -> str:
        """In CephFS, as the warden names it."""
        return f"{self.name}.{self.fingerprint[:8]}"

    @property
    def revision(self) -> str:
        """A digest of all that outlasts a run. The gateway keeps the latest, so a stale copy is noticed."""
        lasting = {key: value for key, value in asdict(self).items() if key not in PASSING}
        return files.sha256(json.dumps(lasting, sort_keys=True).encode())

    @property
    def login_file(self) -> Path:
        return files.memory() / self.fingerprint[:32] if self.spec.vault else self.folder / "id_ed25519"

    def note_boot(self, visit: Visit, outcome: str) -> None:
        visit.mark("ended")
        boot = {"member": visit.member, "node": visit.node, "outcome": str(outcome), "times": visit.times}
        self.boots = [*self.boots, boot][-MORE_BOOTS - len(self.members) :]

    def forget_expired(self) -> None:
        oldest = time.time() - 2 * self.spec.certificate_seconds
        for member in self.members.values():
            member.retired = {serial: when for serial, when in member.retired.items() if when > oldest}

    def add_members(self) -> None:
        """The fingerprint in a disk's name keeps a later enclave of the same name off it."""
        for group in self.spec.all_groups():
            for name in group.members(self.name):
                if name not in self.members:
                    number, disk = len(self.members) + 1, f"disk.{name}.{self.fingerprint[:8]}"
                    self.members[name] = Member(name, str(self.subnet[1 + number]), disk, group.name, number)

    def group(self, member: Member) -> Group:
        return self.spec.group(member.group)

    def is_vacant(self, member: Member) -> bool:
        """Whether it would take a new node."""
        return not member.revoked and (not member.node or member.node in self.run.dead)

    def keyed(self) -> dict[str, str]:
        """The nodes whose memory may hold keys, each with whose."""
        return {str(member.node): member.name for member in self.placed()} | self.stranded

    def placed(self) -> list[Member]:
        return [member for member in self.members.values() if member.node]

    def declaration(self) -> arguments.Declaration:
        """The enclave as the warden should keep it. A gateway can be rebuilt from this alone."""
        return {
            "key": self.fingerprint,
            "revision": self.revision,
            "subnet": not_none(self.spec.subnet),
            "vlan": self.vlan,
            "authority": {
                "key": self.authority["key"],
                "certificate": self.authority["certificate"],
                "lifetime": self.spec.certificate_seconds,
                "retired": {key: when for member in self.members.values() for key, when in member.retired.items()},
            },
            "tunnel": {"key": self.tunnel_key, "padding": self.spec.ipsec_padding} if self.spec.ipsec else None,
            "watch": self.watch,
            "webhook": self.spec.webhook,
            "acknowledged": [member.cut_off for member in self.members.values() if member.cut_off],
            "egress": self.spec.egress,
            "publish": self.spec.publish,
            "loans": {site: {"keys": loan.near, **loan.terms} for site, loan in self.loans.items() if loan.terms},
            "shares": {name: share.declaration() for name, share in self.shares.items() if share.served},
            "share_bytes": sum(share.size for share in self.shares.values()),
            "names": list(self.members),
            "members": {
                member.name: {
                    "node": not_none(member.node),
                    "launch": member.launch,
                    "address": member.address,
                    "mac": member.mac,
                    "identity": member.identity,
                    "export": {
                        "disk": member.disk,
                        "encrypted": bool(member.volume),
                        "user": member.chap["user"],
                        "secret": member.chap["secret"],
                    }
                    if member.exported and member.chap
                    else None,
                }
                for member in self.placed()
            },
        }

    def save(self) -> bool:
        return keystore.write(self.folder / "enclave.json", asdict(self), self.spec.vault)


def folder(name: str) -> Path:
    return home() / "enclaves" / name


def find(name: str) -> Enclave | None:
    path = folder(name) / "enclave.json"
    if not path.exists():
        return None
    stored = keystore.read(path)
    try:
        stored["spec"], stored["run"] = Spec(**stored["spec"]), Run(**stored["run"])
        stored["members"] = {key: Member(**value) for key, value in stored["members"].items()}
        for member in stored["members"].values():
            member.volume = member.volume and Volume(**member.volume)
        stored["shares"] = {key: Share(**value) for key, value in stored["shares"].items()}
        stored["visits"] = {key: Visit(**value) for key, value in stored["visits"].items()}
        stored["loans"] = {key: Loan(**value) for key, value in stored["loans"].items()}
        return Enclave(**stored)
    except (KeyError, TypeError, AttributeError):
        raise BoltedError(f"{path} is damaged: restore it from a backup") from None


def load(name: str) -> Enclave:
    if enclave := find(name):
        return enclave
    raise BoltedError(f"there is no enclave {name} in {home() / 'enclaves'}: check enclave_name and BOLTED_HOME")


def of_member(member: str) -> Enclave | None:
    found = (find(name) for name in names() if member.startswith(f"{name}-"))
    return next((enclave for enclave in found if enclave and member in enclave.members), None)


def names() -> list[str]:
    return sorted(path.parent.name for path in (home() / "enclaves").glob("*/enclave.json"))
