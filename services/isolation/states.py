"""A node's states, and the one table of moves between them."""

from enum import StrEnum


class State(StrEnum):
    FREE = "free"
    AIRLOCK = "airlock"
    ALLOCATED = "allocated"
    HELD = "held"
    REJECTED = "rejected"


class Move(StrEnum):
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


LEASED = frozenset({State.AIRLOCK, State.ALLOCATED, State.HELD})

# move: (who may make it, from, to)
TRANSITIONS: dict[Move, tuple[Who, frozenset[State], State]] = {
    Move.TAKE: (Who.ANYONE, frozenset({State.FREE}), State.AIRLOCK),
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


def target(move: Move, state: State, *, owner: bool, provider: bool) -> State:
    """Return where `move` leads, or refuse it without saying whose the node is."""
    who, sources, destination = TRANSITIONS[move]
    if (who is Who.OWNER and not owner) or (who is Who.PROVIDER and not provider):
        raise Refused("forbidden", f"only {who} may {move} a node")
    if state not in sources:
        raise Refused("illegal", f"cannot {move} a node that is {state if owner or provider else 'not free'}")
    return destination
