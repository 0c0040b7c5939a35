"""The gateway's settings and stored state. Every text that reaches a command or a configuration file has a pattern."""

from ipaddress import IPv4Address, IPv4Interface, IPv4Network
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from filer.order import Cluster, Host, Share, ShareName

from . import answers
from .host import LIVE_SPOOL, SPOOL

Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_][a-z0-9_.-]{0,79}$")]
NodeName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_.:-]{0,95}$")]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Mac = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{2}(:[0-9a-f]{2}){5}$")]
Vlan = Annotated[int, Field(ge=2, le=4094)]
PortNumber = Annotated[int, Field(ge=1, le=65535)]
Serial = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{24}$")]
Pem = Annotated[str, StringConstraints(pattern=r"^-----BEGIN [A-Z ]+-----\n[A-Za-z0-9+/=\n]+-----END [A-Z ]+-----\n$")]
HostName = Annotated[str, StringConstraints(pattern=r"^([a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{0,62}$", max_length=253)]
SshKey = Annotated[str, StringConstraints(pattern=r"^[a-z0-9@.-]+ [A-Za-z0-9+/=]+$")]

FIRST_LINE_PORT, MAX_LINES = 4600, 64  # the firewall opens these


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Settings(Model):
    format: Literal[1]
    bridge: str
    trunk: str  # its NICs, with commas between
    ssh_port: PortNumber
    airlock_subnet: IPv4Network
    ceph_user: str
    pool: str
    public_pool: str  # or "" on a tenant's own Ceph
    mtu: int
    ipsec: Literal["kernel", "userspace"]
    service_url: str
    verifiers: int = 1
    cephfs: Cluster | None = None
    filer_host: Host | None = None
    ceph_keyring: Path = Path("/etc/bolted/ceph.keyring")
    service_ca: Path = Path("/etc/bolted/site-ca.pem")
    hold_token: Path = Path("/etc/bolted/hold-token")
    spool: Path = SPOOL
    live_spool: Path = LIVE_SPOOL
    run: Path = Path("/run/bolted-warden")  # in memory, and kept when the warden restarts
    ceph_conf: Path = Path("/etc/bolted/ceph.conf")
    keylime_tls: Path = Path("/etc/bolted/keylime")
    firmware: Path = Path("/var/lib/bolted-firmware")
    boot: Path = Path("/var/lib/bolted-boot")
    state: Path = Path("/var/lib/bolted-warden/state.json")
    charon: Path = Path("/run/bolted-ipsec/vici")
    socket: Path = Path("/run/bolted-warden/socket")


class Airlock(Model):
    owner: Name
    lender: Name | None = None  # the site whose VLAN it is, if not this one
    vlan: Vlan
    mac: Mac
    agent_id: Name
    claim: Annotated[str, StringConstraints(max_length=4096)]
    files: list[Digest] = []


class Volume(Model):
    """One of a member's further disks."""

    disk: Name
    number: Annotated[int, Field(ge=1, le=999)]  # it is served on iSCSI's port plus this
    size: int  # in Ceph
    encrypted: bool


class Export(Model):
    disk: Name
    user: Name
    secret: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
    encrypted: bool = False  # then the image and its hash tree are exported beside it
    volumes: list[Volume] = []
    rescue: bool = False  # then a rescue system's disk is exported before it


class Identity(Model):
    """The public keys of one admission."""

    serial: Serial  # all its certificates' serial numbers start with this
    tls_key: Pem
    tunnel_key: Pem


class Launch(Model):
    """What the gate learnt of a member that is watched."""

    ak: str
    pcrs: dict[int, Digest]
    resets: int
    also: list[Digest]  # its early userspace's files, and what a kernel's IMA list can begin with


class Container(Model):
    image: Digest
    key: Pem


class Member(Model):
    node: NodeName
    address: IPv4Address
    mac: Mac
    export: Export | None = None
    identity: Identity | None = None
    launch: Launch | None = None
    containers: dict[Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9-]{0,31}$")], Container] = {}
    quarantined: bool = False  # it was revoked, and is being rescued: it gets a copy of its disk, and nothing else

    def is_admission(self, serial: str) -> bool:
        return bool(self.identity and self.identity.serial == serial)


class Authority(Model):
    certificate: Pem
    key: Pem
    lifetime: Annotated[int, Field(ge=60)]  # of members' certificates, in seconds
    retired: dict[Serial, int] = {}  # with when


class Tunnel(Model):
    key: Pem  # the gateway's
    padding: bool


class Watch(Model):
    allowlist: Digest
    enforce: bool
    interval: Annotated[float, Field(ge=0.5)]
    grace: int
    boot_grace: int  # before the first quote


class Webhook(Model):
    url: str
    ca: str | None = None


class CutOff(Model):
    enclave: Name
    member: Name
    node: NodeName
    disk: Name
    agent_id: Name
    ak: str = ""  # of a guest, by which its member knows this admission
    trust: Literal["revoked", "unreachable"]
    reason: str
    time: float
    todo: list[Literal["hold", "snapshot", "webhook"]]
    acknowledged: bool = False  # the controller has recorded it

    def bars(self, member: Member) -> bool:
        """Say whether a later admission is on the revoked disk, by the order of a controller that has not heard."""
        is_same_disk = bool(member.export and member.export.disk == self.disk)
        return is_same_disk and self.trust == "revoked" and not self.acknowledged

    def answer(self) -> answers.CutOff:
        return {
            "enclave": self.enclave, "member": self.member, "node": self.node, "disk": self.disk,
            "agent_id": self.agent_id, "trust": self.trust, "reason": self.reason, "time": self.time,
            "todo": list(self.todo), "acknowledged": self.acknowledged,
        }  # fmt: skip

    def notice(self, serial: str) -> dict[str, object]:
        return {"id": serial, **self.model_dump(include={"enclave", "member", "node", "trust", "reason", "time"})}


class Egress(Model):
    to: Annotated[IPv4Network | HostName, Field(union_mode="left_to_right")]
    protocol: Literal["tcp", "udp"]
    port: PortNumber
    last_port: PortNumber | None = None


class Published(Model):
    port: PortNumber
    protocol: Literal["tcp", "udp"]
    member: Name
    member_port: PortNumber
    sources: list[IPv4Network]


class LineKeys(Model):
    certificate: Pem
    key: Pem
    peer: Digest  # of the other end's certificate
    mask: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{512}$")]  # without it, the other end gets no answer


class Loan(Model):
    """A site that an enclave borrows from, or a member with guests, which has no isolation service."""

    keys: LineKeys
    address: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]{0,252}$")]  # of the gateway there
    port: PortNumber
    vlan: Vlan  # the enclave's, there
    service_url: Annotated[str, StringConstraints(pattern=r"^(https://|$)")]
    service_ca: str
    hold_token: Annotated[str, StringConstraints(pattern=r"^[!-~]*$")]


class Lending(Model):
    """The VLANs of this site that go to an enclave whose home is another."""

    key: Digest  # the enclave's
    keys: LineKeys
    vlans: list[Vlan]


class Enclave(Model):
    key: Digest  # the public half of its signing key: a controller with another cannot change it
    revision: Digest  # of the controller's record: a controller with an older copy cannot change it
    subnet: IPv4Network
    vlan: Vlan | None = None
    authority: Authority
    tunnel: Tunnel | None = None
    watch: Watch | None = None
    webhook: Webhook | None = None
    acknowledged: list[Serial] = []  # the cut-offs that the controller has recorded
    members: dict[Name, Member] = {}
    names: list[Name] = []  # of its members, with a node or not
    loans: dict[Name, Loan] = {}  # by site
    egress: list[Egress] = []
    publish: list[Published] = []
    shares: dict[ShareName, Share] = {}  # those that are served
    share_bytes: int = 0  # the sizes of all, served or only kept
    visitors: list[SshKey] = []  # which may pass through the gateway to members' SSH, and do nothing else
    made: int = 0

    def trusted(self) -> dict[str, tuple[Member, Identity]]:
        """The members that have come through the gate, and have not left or been cut off since."""
        return {
            name: (member, member.identity)
            for name, member in self.members.items()
            if member.export and member.identity and self.vlan
        }

    def host_of(self, node: str) -> Member | None:
        """Return the member that a node is a guest of."""
        return self.members.get(site_and_name(node)[0])

    def peers(self) -> dict[str, tuple[Member, Identity]]:
        """Those of them that may be reached, and reach anything but the gateway."""
        return {name: pair for name, pair in self.trusted().items() if not pair[0].quarantined}


class Memo(Model):
    """What a gateway keeps in Ceph about an enclave, for the gateway that comes after it."""

    revision: Digest
    generation: int
    bulletin: int
    cut_offs: dict[Serial, CutOff]


def companions(disk: str) -> tuple[str, str]:
    """The clones of an encrypted disk's image and of its hash tree. tgt cannot export a public pool's snapshot."""
    return disk.replace("disk.", "base.", 1), disk.replace("disk.", "tree.", 1)


def rescue_disks(disk: str) -> tuple[str, str]:
    """The root of the system that rescues a disk, and the copy that it gets of one that was revoked."""
    stem = ".".join(disk.split(".")[:3])
    return f"{stem}.rescue", f"{stem}.copy"


class Link(NamedTuple):
    """The gateway's port on one VLAN."""

    name: str
    vlan: int
    address: IPv4Interface
    peers: dict[str, IPv4Address]  # by MAC
    bridge: str = ""  # if not the trunk's


class State(Model):
    format: Literal[1, 2] = 2  # 1 lacks generations and bulletins
    airlocks: dict[NodeName, Airlock] = {}  # by node
    enclaves: dict[Name, Enclave] = {}
    cut_offs: dict[Serial, CutOff] = {}  # by admission
    # A MAC keeps its place here, and so its airlock address, so that no DHCP lease is ever in the way.
    macs: list[Mac] = []
    lendings: dict[Name, Lending] = {}  # by enclave
    lines: dict[Name, int] = {}  # the number of each lending's and each loan's
    filers: dict[Name, int] = {}  # the number of each enclave's that has one running
    generations: dict[Name, int] = {}  # how many revisions of each enclave its gateways have taken
    bulletins: dict[Name, int] = {}  # the highest version that each enclave's members may have

    def loans(self) -> dict[str, tuple[Enclave, Loan]]:
        return {
            f"{name}.{site}": (enclave, loan)
            for name, enclave in self.enclaves.items()
            for site, loan in enclave.loans.items()
        }

    def memo(self, name: str) -> Memo:
        return Memo(
            revision=self.enclaves[name].revision,
            generation=self.generations.get(name, 0),
            bulletin=self.bulletins.get(name, 0),
            cut_offs={serial: cut for serial, cut in self.cut_offs.items() if cut.enclave == name},
        )

    def in_force(self) -> "State":
        """The enclaves less all that was cut off, whether or not their controllers have heard."""
        state = self.model_copy(deep=True) if self.cut_offs else self
        for serial, cut in state.cut_offs.items():
            if enclave := state.enclaves.get(cut.enclave):
                enclave.authority.retired.setdefault(serial, int(cut.time))
                member = enclave.members.get(cut.member)
                if member and (member.is_admission(serial) or cut.bars(member)):
                    member.export = member.identity = member.launch = None
                    enclave.loans.pop(cut.member, None)  # which leads to its guests
        return state

    def airlock_link(self, airlock: Airlock, subnet: IPv4Network) -> Link:
        first = 4 * self.macs.index(airlock.mac)
        address = IPv4Interface((subnet[first + 1], 30))
        peers = {airlock.mac: subnet[first + 2]}
        if airlock.lender:
            line = self.lines[f"{airlock.owner}.{airlock.lender}"]
            return Link(f"airlock{line}x{airlock.vlan}", airlock.vlan, address, peers, f"loan{line}")
        return Link(f"airlock{airlock.vlan}", airlock.vlan, address, peers)

    def enclave_links(self) -> dict[str, Link]:
        return {
            name: Link(
                f"{'sealed' if enclave.tunnel else 'enclave'}{enclave.vlan}",
                enclave.vlan,
                IPv4Interface((enclave.subnet[1], enclave.subnet.prefixlen)),
                {member.mac: member.address for member in enclave.members.values()},
            )
            for name, enclave in self.enclaves.items()
            if enclave.vlan
        }

    def links(self, subnet: IPv4Network) -> list[Link]:
        loans = self.loans()
        open_ = [one for one in self.airlocks.values() if not one.lender or f"{one.owner}.{one.lender}" in loans]
        return [*self.enclave_links().values(), *(self.airlock_link(one, subnet) for one in open_)]


def site_and_name(node: str) -> tuple[str, str]:
    """A borrowed node is SITE.NODE, or SITE:NODE if its own name has dots. No other has a site."""
    site, _, name = node.rpartition("." if node.count(".") == 1 and ":" not in node else ":")
    return site, name
