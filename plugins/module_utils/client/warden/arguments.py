"""What the controller tells the warden. The keys are wire names, and services/warden/model.py checks the values."""

from typing import NotRequired, TypedDict

from ...certificates import Identity


class Airlock(TypedDict):
    owner: str
    lender: str | None  # the site whose VLAN it is, if not the gateway's own
    vlan: int
    mac: str
    agent_id: str
    claim: str
    files: list[str]  # the digests of the boot files that the node may fetch


class Volume(TypedDict):
    disk: str
    number: int
    size: int
    encrypted: bool


class Export(TypedDict):
    disk: str
    encrypted: bool
    user: str
    secret: str
    volumes: list[Volume]
    rescue: bool


class ExpectedBoot(TypedDict):
    """What the verifier holds a watched member to."""

    ak: str
    pcrs: dict[str, str]
    resets: int
    also: list[str]  # the digests of its early userspace's files, and those that a kernel's IMA list can begin with


class Container(TypedDict):
    image: str
    key: str


class Member(TypedDict):
    node: str
    address: str
    mac: str
    export: Export | None
    identity: Identity | None
    launch: ExpectedBoot | None
    quarantined: bool
    containers: dict[str, Container]


class Authority(TypedDict):
    certificate: str
    key: str
    lifetime: int
    retired: dict[str, int]


class Tunnel(TypedDict):
    key: str
    padding: bool


class Watch(TypedDict):
    allowlist: str  # its digest
    enforce: bool
    interval: float
    grace: int
    boot_grace: int


class Webhook(TypedDict):
    url: str
    ca: str | None


class Egress(TypedDict):
    to: str  # a network, or a host's name
    port: int
    last_port: NotRequired[int]
    protocol: str


class Published(TypedDict):
    port: int
    member: str
    member_port: int
    protocol: str
    sources: list[str]


class LinkKeys(TypedDict):
    """The keys of one end of a link between two sites."""

    key: str
    certificate: str
    peer: str  # the digest of the other end's certificate
    mask: str


class LoanTerms(TypedDict):
    """How an enclave's own gateway reaches a lending site, or a member with guests, which has no service."""

    vlan: int
    address: str
    port: int
    service_url: str
    service_ca: str
    hold_token: str


class Loan(LoanTerms):
    keys: LinkKeys


class Lending(TypedDict):
    key: str  # the enclave's fingerprint
    keys: LinkKeys
    vlans: list[int]


class ShareEncryption(TypedDict):
    key: str
    size: int
    new: bool


class Share(TypedDict):
    number: int
    protocol: str
    encryption: ShareEncryption | None


class Declaration(TypedDict):
    """An enclave as the warden should keep it."""

    key: str  # the enclave's fingerprint
    revision: str
    subnet: str
    vlan: int | None
    authority: Authority
    tunnel: Tunnel | None
    watch: Watch | None
    webhook: Webhook | None
    acknowledged: list[str]
    egress: list[Egress]
    publish: list[Published]
    loans: dict[str, Loan]
    shares: dict[str, Share]
    share_bytes: int
    visitors: list[str]
    made: int
    names: list[str]
    members: dict[str, Member]
