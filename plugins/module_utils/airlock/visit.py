"""One node's passage through an airlock."""

import re
import secrets
import time
from dataclasses import dataclass, field
from enum import IntEnum

from ..evidence.outcome import Outcome


class Stage(IntEnum):
    """How far a node has come. Each step takes nodes at one stage to the next."""

    WANTED = 0
    ISOLATED = 1
    BOOTING = 2
    ANSWERING = 3
    JUDGED = 4  # by the controller
    PASSED = 5  # by Keylime too
    STAGED = 6
    JOINED = 7
    LAUNCHED = 8


@dataclass
class Visit:
    node: str
    mode: str  # of the claim: attested, open, inspect, repair or clean
    member: str | None = None  # once set, the node's memory may hold this member's keys
    group: str = ""  # of the member that it is taken for
    stage: int = Stage.WANTED
    warm: bool = False  # It was waiting in its firmware, and has kept its power.
    moved: bool = False  # Its port has left the airlock for the enclave.
    agent_id: str = ""
    mac: str = ""
    vlan: int = 0
    address: str = ""
    deadline: float = 0
    ek: str = ""
    ak: str = ""
    transport_key: str = ""
    pcrs: dict[str, str] = field(default_factory=dict)
    resets: int = 0
    memory_encryption: str = ""  # as its quote has it
    files: list[str] = field(default_factory=list)
    payload: str = ""  # its digest
    times: dict[str, float] = field(default_factory=dict)  # when it reached each stage
    # Keylime's split key. The whole is U xor V.
    u: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)
    v: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)

    def __post_init__(self) -> None:
        self.agent_id = (
            self.agent_id or f"{re.sub('[^a-z0-9]', '-', self.node)[-63:].lstrip('-')}-{secrets.token_hex(8)}"
        )
        self.mark("wanted")

    @property
    def attests(self) -> bool:
        return self.mode not in ("open", "clean")

    def mark(self, event: str) -> None:
        self.times.setdefault(event, round(time.time(), 2))

    def reach(self, stage: Stage) -> None:
        self.stage = stage
        self.mark(stage.name.lower())

    def key(self) -> bytes:
        return bytes(a ^ b for a, b in zip(bytes.fromhex(self.u), bytes.fromhex(self.v), strict=True))


class Refusal(Exception):
    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(f"{outcome}: {detail}")
        self.outcome, self.detail = outcome, detail


Refusals = dict[str, Refusal]
