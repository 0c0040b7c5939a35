"""The bodies of requests and answers."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from typing_extensions import TypedDict

from .states import Move, State

MAX_BATCH = 1024
MAX_NETWORKS = 16

Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_][a-z0-9_.-]{0,62}$")]
Text = Annotated[str, StringConstraints(pattern=r"^[ -~]*$", max_length=1000)]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Baseline = TypedDict(
    "Baseline",
    {
        "0": Digest, "1": Digest, "2": Digest, "3": Digest, "7": Digest,
        "applications": NotRequired[Annotated[list[Digest], Field(max_length=32)]],
        "varies": NotRequired[Annotated[list[int], Field(max_length=32)]],
    },
)  # fmt: skip
EndorsementKey = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/]+=*$", max_length=2048)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Attachment(Body):
    network: Name
    provider: bool = Field(default=False, description="Whether it is one that the provider has granted.")
    nic: int = Field(default=1, ge=1, description="It is tagged on the first NIC, and untagged on any other.")


class Order(Body):
    move: Move
    label: Name | Literal[""] = Field(
        default="", description="The project's own tag, which a take gives the node. No later move may name another."
    )
    network: Name | Literal[""] = Field(default="", description="admit: the network that is untagged on the first NIC.")
    more: Annotated[list[Attachment], Field(max_length=MAX_NETWORKS, description="admit: its other networks.")] = []
    reason: Text = Field(default="", description="reject, abandon, reclaim, and a release that leaves data behind.")
    all_links: bool = Field(default=False, description="The provider's moves into an airlock: open every NIC's port.")
    keep_power: bool = Field(default=False, description="take: leave a node that is `waiting` in its firmware.")
    erased: bool = Field(default=False, description="release: whether its local disks are known to hold no data.")


class Moves(Body):
    nodes: Annotated[dict[Name, Order], Field(max_length=MAX_BATCH)]


class NodeNames(Body):
    nodes: Annotated[list[Name], Field(max_length=MAX_BATCH)]


class Labelled(NodeNames):
    label: Name = Field(description="A node that no longer has this label is left alone.")


class Holds(Labelled):
    reason: Text = Field(default="", description="It goes into the project's log.")


class PowerOrder(NodeNames):
    on: bool = True


class Waiting(Body):
    start: list[Name] = Field(description="The waiting nodes whose airlocks the gateway now serves.")
    ready: dict[Name, Digest] = Field(description="Those that answer, each with its LinuxBoot.")
    avoid: list[Name]


class Maintenance(Body):
    reason: Text = Field(description="Its project sees this. With none, the node is back in service.")


class Enrolment(Body):
    ek: EndorsementKey = Field(description="Base64 of the endorsement key's TPM2B_PUBLIC.")
    baselines: Annotated[list[Baseline], Field(max_length=16, description="Published SHA-256 PCR values.")]
    candidate: Baseline | None = Field(description="Learnt at enrolment, and not yet published.")
    hardware: dict[str, Any] = Field(default={}, description="What tenants select by. The service reads its links.")
    settings: dict[str, Any] = Field(default={}, description="What recovery puts back. Only the provider sees it.")
    logs: list[str] = Field(default=[], description="The baselines' events, in base64. The service does not read them.")


class NodeView(BaseModel):
    """Of a node that it neither has nor may take, a tenant learns only that it is unavailable."""

    state: State | Literal["unavailable"]
    mine: bool = False
    project: str | None = None
    label: str = ""
    vlan: int | None = None
    isolation: Literal["done", "pending"] = Field(default="done", description="Whether its ports are confirmed.")
    on_dead_leaf: bool = Field(default=False, description="Whether a dead leaf has its port open, so it cannot boot.")
    waiting: str = Field(default="", description="The SHA-256 of the LinuxBoot in which it waits for a claim.")
    reason: str = ""
    expires: float | None = Field(default=None, description="When its lease ends, in seconds since 1970.")
    maintenance: str = ""
    macs: list[str] = Field(default=[], description="It boots from the first.")
    bonded: bool = Field(default=False, description="Whether its NICs are one port channel once it is admitted.")
    by_name_only: bool = False
    labels: dict[str, str] = {}
    counted_by: list[str] = Field(default=[], description="The caller's quotas by label that it counts against.")
    ports: list[str] = Field(default=[], description="For the provider alone: each NIC's switch and port.")
    hardware: dict[str, Any] = {}
    data_of: str = Field(default="", description="The project whose data may be on its local disks, or ? if unknown.")
    keeps_data: bool = Field(default=False, description="Whether it is reserved for that project alone.")
    keep_disks: list[str] = Field(default=[], description="The disks and controllers that are never erased.")
    stray_links: list[str] = Field(default=[], description="Links that nothing isolates. No tenant can take it.")
    ek: str | None = None
    baselines: list[dict[str, Any]] = []
    candidate: dict[str, Any] | None = None


class Problem(BaseModel):
    code: str
    message: str


class Outcome(BaseModel):
    nodes: dict[str, NodeView]
    errors: dict[str, Problem]


class Caller(BaseModel):
    project: str
    person: str
    provider: bool
    max_nodes: int | None
    max_labelled: dict[str, int] = Field(description="Its quotas of nodes with a label.")
    max_networks: int | None
    lease: int | None
    networks: dict[str, int] = Field(description="The project's own networks, and their VLANs.")
    granted: dict[str, int] = Field(description="The provider's networks that the project may join, and their VLANs.")
    mtu: int


class Network(BaseModel):
    vlan: int


class Entry(BaseModel):
    id: int
    time: float
    project: str
    person: str
    action: str
    subject: str
    detail: str


class Finding(BaseModel):
    subject: str
    message: str
    repairable: bool
    fault: bool = Field(default=True, description="If not, it is a warning, and may have a good reason.")
