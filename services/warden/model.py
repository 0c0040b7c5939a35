"""The gateway's settings and stored state. Every text that reaches a command or a configuration file has a pattern."""

from ipaddress import IPv4Address, IPv4Interface, IPv4Network
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_][a-z0-9_.-]{0,79}$")]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Mac = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{2}(:[0-9a-f]{2}){5}$")]
Vlan = Annotated[int, Field(ge=2, le=4094)]
PortNumber = Annotated[int, Field(ge=1, le=65535)]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Settings(Model):
    format: Literal[1]
    bridge: str
    ssh_port: PortNumber
    airlock_subnet: IPv4Network
    ceph_user: str
    pool: str
    public_pool: str
    ceph_conf: Path = Path("/etc/bolted/ceph.conf")
    keylime_tls: Path = Path("/etc/bolted/keylime")
    firmware: Path = Path("/var/lib/bolted-firmware")
    boot: Path = Path("/var/lib/bolted-boot")
    state: Path = Path("/var/lib/bolted-warden/state.json")
    socket: Path = Path("/run/bolted-warden/socket")


class Airlock(Model):
    owner: Name
    vlan: Vlan
    mac: Mac
    agent_id: Name
    claim: Annotated[str, StringConstraints(max_length=4096)]
    files: list[Digest] = []


class Export(Model):
    disk: Name
    user: Name
    secret: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]


class Member(Model):
    address: IPv4Address
    mac: Mac
    export: Export | None = None


class Egress(Model):
    to: IPv4Network
    protocol: Literal["tcp", "udp"]
    port: PortNumber


class Published(Model):
    port: PortNumber
    protocol: Literal["tcp", "udp"]
    member: Name
    member_port: PortNumber
    sources: list[IPv4Network]


class Enclave(Model):
    key: Digest  # the public half of its signing key: a controller with another cannot change it
    subnet: IPv4Network
    vlan: Vlan | None = None
    members: dict[Name, Member] = {}
    egress: list[Egress] = []
    publish: list[Published] = []


class Link(NamedTuple):
    """The gateway's port on one VLAN."""

    name: str
    vlan: int
    address: IPv4Interface
    peers: dict[str, IPv4Address]  # by MAC


class State(Model):
    format: Literal[1] = 1
    airlocks: dict[Name, Airlock] = {}  # by node
    enclaves: dict[Name, Enclave] = {}
    # A MAC keeps its place here, and so its airlock address, so that no DHCP lease is ever in the way.
    macs: list[Mac] = []

    def airlock_link(self, airlock: Airlock, subnet: IPv4Network) -> Link:
        first = 4 * self.macs.index(airlock.mac)
        address = IPv4Interface((subnet[first + 1], 30))
        return Link(f"airlock{airlock.vlan}", airlock.vlan, address, {airlock.mac: subnet[first + 2]})

    def enclave_links(self) -> dict[str, Link]:
        return {
            name: Link(
                f"enclave{enclave.vlan}",
                enclave.vlan,
                IPv4Interface((enclave.subnet[1], enclave.subnet.prefixlen)),
                {member.mac: member.address for member in enclave.members.values()},
            )
            for name, enclave in self.enclaves.items()
            if enclave.vlan
        }

    def links(self, subnet: IPv4Network) -> list[Link]:
        return [*self.enclave_links().values(), *(self.airlock_link(one, subnet) for one in self.airlocks.values())]
