"""All that the controller remembers of an enclave, keys included."""

import json
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from ipaddress import IPv4Network
from pathlib import Path
from typing import Any

from ... import certificates, files, keys
from ...airlock.site_link import Loan
from ...airlock.visit import Visit
from ...client.home import home
from ...client.warden.arguments import Watch
from ...errors import not_none
from ..request.groups import Group
from ..request.spec import Spec
from .container import Container
from .data_volume import DataVolume
from .member import Member
from .run import Run
from .share import Share

MORE_BOOTS = 20  # the timeline keeps this many more boots than the enclave has members


def enclave_folder(name: str) -> Path:
    return home() / "enclaves" / name


@dataclass
class Observed:
    """What has happened to an enclave as a whole. Each member has its own observations."""

    refused: list[dict[str, str]] = field(default_factory=list)  # the nodes that the last create turned away
    boots: list[dict[str, Any]] = field(default_factory=list)  # the latest, as status.json has them
    unreported_revocations: list[dict[str, Any]] = field(default_factory=list)  # the tenant's hook has yet to hear
    gateway_revisions: list[str] = field(default_factory=list)  # the revisions that the gateway may have
    generation: int = 0  # how many revisions its gateways had taken, as the last one said


@dataclass
class Enclave:
    """What the tenant wants and the controller chose for it. What was `observed`, and the `run`, are kept apart."""

    spec: Spec
    signing_key: str = field(default_factory=keys.generate, repr=False)
    login_key: str = field(default_factory=keys.generate, repr=False)
    earlier_login_keys: list[str] = field(default_factory=list, repr=False)  # which some member may still have
    tunnel_key: str = field(default_factory=certificates.new_key, repr=False)  # the gateway's
    authority: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)  # in base64
    guest_secrets: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)  # by guest
    user_data: str = field(default="", repr=False)
    watch: Watch | None = None
    vlan: int | None = None
    members: dict[str, Member] = field(default_factory=dict)
    shares: dict[str, Share] = field(default_factory=dict)
    last_share_number: int = 0
    volumes: dict[str, DataVolume] = field(default_factory=dict)
    containers: dict[str, Container] = field(default_factory=dict)  # by their full names
    loans: dict[str, Loan] = field(default_factory=dict)  # by site
    lines: dict[str, Loan] = field(default_factory=dict)  # to the members that have guests
    # Nodes that could not be handed back when their members moved on, each with the member that it ran.
    stranded: dict[str, str] = field(default_factory=dict)

    turn: str = ""  # new for each run that stops members, so that of two colleagues' runs only one goes on
    deleting: bool = False  # its deletion has begun
    made: int = 0
    released: list[str] = field(default_factory=list)  # the members that are parked though the last create wanted them

    observed: Observed = field(default_factory=Observed)
    run: Run = field(default_factory=Run)

    # What writes a team's record to Ceph. A session sets it.
    publish: "Callable[[Enclave], None] | None" = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        self.authority = self.authority or certificates.new_authority(self.name)

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def folder(self) -> Path:
        return enclave_folder(self.name)

    @property
    def subnet(self) -> IPv4Network:
        return IPv4Network(str(self.spec.subnet))

    @property
    def fingerprint(self) -> str:
        return files.sha256(keys.public_raw(self.signing_key))

    @property
    def ceph_name(self) -> str:
        """Its name and id, by which Ceph has its shares, its memo and its team's record."""
        return f"{self.name}.{self.fingerprint[:8]}"

    @property
    def login_file(self) -> Path:
        return files.memory() / self.fingerprint[:32] if self.spec.vault else self.folder / "id_ed25519"

    def begin_run(self, run: Run) -> None:
        """Replace the last run's scratch. The new run takes over what that left to clear up."""
        run.visits, run.made_ahead = self.run.visits, dict.fromkeys(self.run.made_ahead, "")
        self.run = run

    def note_boot(self, visit: Visit, outcome: str) -> None:
        visit.mark("ended")
        boot = {"member": visit.member, "node": visit.node, "outcome": str(outcome), "times": visit.times}
        self.observed.boots = [*self.observed.boots, boot][-MORE_BOOTS - len(self.members) :]

    def forget_expired_serials(self) -> None:
        oldest = time.time() - 2 * self.spec.certificate_seconds
        for member in self.members.values():
            member.forget_serials_retired_by(oldest)

    def add_members(self) -> None:
        """Add the members that the spec names. The fingerprint in a disk's name keeps a later namesake off it."""
        for group in self.spec.all_groups():
            for name in group.members(self.name):
                if name not in self.members:
                    number, disk = len(self.members) + 1, f"disk.{name}.{self.fingerprint[:8]}"
                    self.members[name] = Member(
                        name, str(self.subnet[1 + number]), disk, group.name, number, group.host
                    )
            if group.host and group.host not in self.lines:
                self.lines[group.host] = Loan.new()

    def renumber(self) -> None:
        """Give the members their addresses in the spec's subnet."""
        for member in self.members.values():
            member.readdress(str(self.subnet[1 + member.number]))

    def group(self, member: Member) -> Group:
        return self.spec.group(member.group)

    def is_vacant(self, member: Member) -> bool:
        """Say whether the member would take a new node."""
        return not member.revoked and (not member.node or member.node in self.run.dead_nodes)

    def guests_of(self, hosts: Collection[str]) -> list[Member]:
        return [one for one in self.members.values() if one.host in hosts]

    def can_host(self, name: str) -> bool:
        return self.members[name].admitted and not self.members[name].rescue

    def with_guests(self, names: Collection[str]) -> list[str]:
        """A guest can run no longer than its member."""
        return list(dict.fromkeys([*names, *(one.name for one in self.guests_of(names) if one.node)]))

    def secrets_of(self, member: Member) -> dict[str, str]:
        if member.is_quarantined:
            return {}
        return self.guest_secrets.get(member.name, {}) if member.host else self.secrets

    def wanted_volumes(self) -> list[dict[str, Any]]:
        return [*self.spec.volumes, *(entry for one in self.containers.values() for entry in one.volume_entries())]

    def containers_of(self, member: Member) -> list[Container]:
        return [] if member.rescue else [one for one in self.containers.values() if one.member == member.name]

    def container_key(self, container: Container) -> str:
        """It is new with each admission, and for other code."""
        admission = not_none(self.members[container.member].identity)["serial"]
        named = [admission, container.name, container.image, container.command, container.environment]
        return certificates.derived_key(self.signing_key, json.dumps(["container", *named], sort_keys=True))

    def volumes_of(self, member: Member) -> dict[str, DataVolume]:
        """Return the volumes that are served with a member's disk."""
        if member.rescue:
            return {}
        return {name: one for name, one in self.volumes.items() if one.holder == member.name and not one.restoring}

    def keyed(self) -> dict[str, str]:
        """Return the nodes whose memory may hold keys, each with the name of the member whose keys they are."""
        return {str(member.node): member.name for member in self.placed()} | self.stranded

    def running_nodes(self) -> set[str]:
        return {str(member.node) for member in self.members.values() if member.admitted}

    def placed(self) -> list[Member]:
        """Return the members that have a node."""
        return [member for member in self.members.values() if member.node]
