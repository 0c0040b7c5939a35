"""A node's states, and the one table of moves between them."""

import sqlite3
from enum import StrEnum


class State(StrEnum):
    FREE = "free"
    WAITING = "waiting"  # It is stored and shown as free, with an airlock of the provider's.
    AIRLOCK = "airlock"
    ALLOCATED = "allocated"
    HELD = "held"
    REJECTED = "rejected"


class Move(StrEnum):
    WARM = "warm"
    COOL = "cool"
    TAKE = "take"
    RECOVER = "recover"
    ISOLATE = "isolate"
    ADMIT = "admit"
    HOLD = "hold"
    RELEASE = "release"
    REJECT = "reject"
    ABANDON = "abandon"
    RECLAIM = "reclaim"


class Who(StrEnum):
    ANYONE = "any project"
    OWNER = "its project"
    PROVIDER = "the provider"
    WARDEN = "the provider's warden"


LEASED = frozenset({State.AIRLOCK, State.ALLOCATED, State.HELD})

# move: (who may make it, from, to)
TRANSITIONS: dict[Move, tuple[Who, frozenset[State], State]] = {
    Move.WARM: (Who.WARDEN, frozenset({State.FREE}), State.WAITING),
    Move.COOL: (Who.WARDEN, frozenset({State.WAITING}), State.FREE),
    Move.TAKE: (Who.ANYONE, frozenset({State.FREE, State.WAITING}), State.AIRLOCK),
    Move.RECOVER: (Who.PROVIDER, frozenset({State.REJECTED}), State.AIRLOCK),
    Move.ISOLATE: (Who.OWNER, LEASED, State.AIRLOCK),
    Move.ADMIT: (Who.OWNER, frozenset({State.AIRLOCK}), State.ALLOCATED),
    Move.HOLD: (Who.OWNER, LEASED, State.HELD),
    Move.RELEASE: (Who.OWNER, frozenset({State.AIRLOCK, State.HELD}), State.FREE),
    Move.REJECT: (Who.OWNER, frozenset({State.AIRLOCK}), State.REJECTED),
    Move.ABANDON: (Who.OWNER, LEASED, State.REJECTED),
    Move.RECLAIM: (Who.PROVIDER, LEASED, State.REJECTED),
}


class Refused(Exception):
    """A request that is not carried out. `code` is for programs, the text for people, and `cause` for the provider."""

    def __init__(self, code: str, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.code, self.cause = code, cause or message

    def told(self, to_provider: bool) -> str:
        return self.cause if to_provider else str(self)


def state_of(row: sqlite3.Row) -> State:
    return State.WAITING if row["waits_on"] else State(row["state"])


def target(move: Move, state: State, *, owner: bool, provider: bool, warden: bool = False) -> State:
    """Return where `move` leads, or refuse it without saying whose the node is."""
    who, sources, destination = TRANSITIONS[move]
    if not {Who.ANYONE: True, Who.OWNER: owner, Who.PROVIDER: provider, Who.WARDEN: warden}[who]:
        raise Refused("forbidden", f"only {who} may {move} a node")
    if state not in sources:
        raise Refused("illegal", f"cannot {move} a node that is {state if owner or provider else 'not free'}")
    return destination
