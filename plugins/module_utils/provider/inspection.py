"""The provider's own use of airlocks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .. import keys
from ..airlock.airlocks import Airlocks
from ..airlock.visit import Refusal, Refusals, Visit
from ..client.isolation import Node
from ..client.site import Site
from ..errors import BoltedError, printable
from ..evidence.outcome import Outcome
from ..judge.reader import BadEvidence

# Labels that no enclave can have.
ENROLMENT, RECOVERY = "_enrolment", "_recovery"
MODES = {ENROLMENT: "inspect", RECOVERY: "repair"}

ENTRY = {"free": "take", "rejected": "recover"}
RELEASE = {"move": "release"}


def at_hand(node: Node, label: str) -> bool:
    """Nobody's, or left in an airlock by an interrupted run of the same kind."""
    return node.state in ENTRY or (node.mine and node.label == label)


@contextmanager
def inspection(
    site: Site, label: str, nodes: Mapping[str, Node], exits: dict[str, dict[str, Any]]
) -> Iterator[tuple[Airlocks, dict[str, str]]]:
    """Give the airlocks and the moves into them. However it ends, each node leaves by its entry in `exits`."""
    airlocks = Airlocks(site, label, keys.generate(), {name: Visit(name, MODES[label]) for name in nodes})
    try:
        yield airlocks, {name: ENTRY.get(node.state, "isolate") for name, node in nodes.items()}
    finally:
        # No record is kept of these airlocks. A node that is still ours is what tells the next run to clear up.
        try:
            airlocks.forget(nodes)
        finally:
            ours = [name for name, node in site.service.nodes().items() if node.mine and node.label == label]
            errors = airlocks.leave({name: exits[name] for name in ours if name in nodes}).errors
    if errors:
        raise BoltedError("\n".join(f"{name} is still held: {error}" for name, error in errors.items()))


def boot_entries(airlocks: Airlocks, visit: Visit) -> dict[str, object]:
    entries = airlocks.agent(visit).ask("/bolted/v1/boot-entries", timeout=60).get("boot_entries")
    if not isinstance(entries, dict):
        raise BadEvidence("its agent sent no boot entries")
    return entries


def read_bmc(site: Site, node: str) -> dict[str, Any]:
    try:
        return dict(site.service.call("GET", f"nodes/{node}/bmc"))
    except BoltedError as error:
        raise Refusal(Outcome.TROUBLE, str(error)) from None


def rejected(reason: object) -> dict[str, str]:
    return {"move": "abandon", "reason": printable(reason, 900).removeprefix("provider: ")}


def summary(done: list[str], refusals: Refusals) -> dict[str, object]:
    problems = "\n".join(f"{node} {refusal}" for node, refusal in refusals.items())
    return {"changed": bool(done), "nodes": done, "failed": bool(problems), "msg": problems}
