"""The bodies of requests and answers."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from .states import Move, State

MAX_BATCH = 1024

Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_][a-z0-9_.-]{0,62}$")]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Baseline = Annotated[dict[Literal["0", "1", "2", "3", "7"], Digest], Field(min_length=5)]
EndorsementKey = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/]+=*$", max_length=2048)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class MoveRequest(Body):
    move: Move
    label: Name | Literal[""] = ""
    network: Name | Literal[""] = ""
    reason: Annotated[str, StringConstraints(pattern=r"^[ -~]*$", max_length=1000)] = ""


class Moves(Body):
    nodes: Annotated[dict[Name, MoveRequest], Field(max_length=MAX_BATCH)]


class PowerOn(Body):
    nodes: Annotated[list[Name], Field(max_length=MAX_BATCH)]


class Enrolment(Body):
    ek: EndorsementKey = Field(description="Base64 of the endorsement key's TPM2B_PUBLIC.")
    baselines: Annotated[list[Baseline], Field(max_length=16, description="Published SHA-256 PCR values.")]
    candidate: Baseline | None = Field(description="Learnt at enrolment, and not yet published.")


class NodeView(BaseModel):
    """Of a node that is neither free nor its own, a tenant learns only that it is unavailable."""

    state: State | Literal["unavailable"]
    mine: bool = False
    project: str | None = None
    label: str = ""
    vlan: int | None = None
    isolation: Literal["done", "pending"] = Field(
        default="done", description="Whether the switch has confirmed its port."
    )
    reason: str = ""
    mac: str = ""
    by_name_only: bool = False
    ek: str | None = None
    baselines: list[dict[str, str]] = []
    candidate: dict[str, str] | None = None


class Problem(BaseModel):
    code: str
    message: str


class Outcome(BaseModel):
    nodes: dict[str, NodeView]
    errors: dict[str, Problem]


class Caller(BaseModel):
    project: str
    provider: bool


class Network(BaseModel):
    vlan: int
