"""All that the controller remembers of an enclave, keys included. It is written ahead of each act."""

import secrets
from dataclasses import asdict, dataclass, field
from ipaddress import IPv4Network
from pathlib import Path
from typing import Any

from .. import files, keys
from ..client.home import home
from ..errors import BoltedError
from .spec import Spec
from .visit import Visit


@dataclass
class Member:
    name: str
    address: str
    disk: str
    host_key: str = field(default_factory=keys.generate, repr=False)
    machine_id: str = field(default_factory=lambda: secrets.token_hex(16))
    has_disk: bool = False
    node: str | None = None
    mac: str = ""
    chap: dict[str, str] | None = field(default=None, repr=False)  # new at each admission
    exported: bool = False
    admitted: bool = False  # it came through the gate, and answered with its host key
    reason: str = ""

    def disconnect(self, reason: str = "") -> None:
        self.admitted, self.exported, self.chap, self.reason = False, False, None, reason


@dataclass
class Run:
    """The progress of the run that holds the enclave's lock."""

    entering: list[str] = field(default_factory=list)  # members
    leaving: list[str] = field(default_factory=list)  # members
    tried: list[str] = field(default_factory=list)  # nodes
    attempts: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass
class Enclave:
    spec: Spec
    signing_key: str = field(default_factory=keys.generate, repr=False)
    vlan: int | None = None
    members: dict[str, Member] = field(default_factory=dict)
    visits: dict[str, Visit] = field(default_factory=dict)
    refused: list[dict[str, str]] = field(default_factory=list)
    run: Run = field(default_factory=Run)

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

    def add_members(self) -> None:
        """The fingerprint in a disk's name keeps a later enclave of the same name off it."""
        for number, name in enumerate(self.spec.member_names(), 1):
            if name not in self.members:
                self.members[name] = Member(name, str(self.subnet[1 + number]), f"disk.{name}.{self.fingerprint[:8]}")

    def placed(self) -> list[Member]:
        return [member for member in self.members.values() if member.node]

    def declaration(self) -> dict[str, Any]:
        """The enclave as the warden should keep it. A gateway can be rebuilt from this alone."""
        return {
            "key": self.fingerprint,
            "subnet": self.spec.subnet,
            "vlan": self.vlan,
            "egress": self.spec.egress,
            "publish": self.spec.publish,
            "members": {
                member.name: {
                    "address": member.address,
                    "mac": member.mac,
                    "export": {"disk": member.disk, **member.chap} if member.exported and member.chap else None,
                }
                for member in self.placed()
            },
        }

    def save(self) -> bool:
        return files.write_document(self.folder / "enclave.json", asdict(self))


def folder(name: str) -> Path:
    return home() / "enclaves" / name


def find(name: str) -> Enclave | None:
    path = folder(name) / "enclave.json"
    if not path.exists():
        return None
    stored = files.read_document(path)
    try:
        stored["spec"], stored["run"] = Spec(**stored["spec"]), Run(**stored["run"])
        stored["members"] = {key: Member(**value) for key, value in stored["members"].items()}
        stored["visits"] = {key: Visit(**value) for key, value in stored["visits"].items()}
        return Enclave(**stored)
    except (KeyError, TypeError, AttributeError):
        raise BoltedError(f"{path} is damaged: restore it from a backup") from None


def load(name: str) -> Enclave:
    if enclave := find(name):
        return enclave
    raise BoltedError(f"there is no enclave {name} in {home() / 'enclaves'}: check enclave_name and BOLTED_HOME")


def names() -> list[str]:
    return sorted(path.parent.name for path in (home() / "enclaves").glob("*/enclave.json"))
