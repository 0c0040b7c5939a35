"""A run's scratch: what one playbook's steps pass on to each other."""

from dataclasses import dataclass, field
from typing import Any

from ...airlock.visit import Visit


@dataclass
class Run:
    """The progress of the run that holds the enclave's lock."""

    entering: list[str] = field(default_factory=list)  # members
    leaving: list[str] = field(default_factory=list)  # members
    replacing: dict[str, str] = field(default_factory=dict)  # members that get another disk once they have stopped
    rescuing: dict[str, str] = field(default_factory=dict)  # members, each with its rescue's image, or "" for none
    restoring: str = ""  # the snapshot that these members and volumes are put back to, once their members have stopped
    restoring_members: list[str] = field(default_factory=list)
    restoring_volumes: list[str] = field(default_factory=list)
    concerns: list[str] | None = None  # the only members whose health decides whether the run has succeeded
    forced: list[str] = field(default_factory=list)  # members that lose their power if they do not shut down
    running_on: list[str] = field(default_factory=list)  # members that were to stop, and did not
    images: dict[str, str] = field(default_factory=dict)  # the digest of each image that new disks are made from
    tried_nodes: list[str] = field(default_factory=list)
    dead_nodes: list[str] = field(default_factory=list)  # members' own nodes that did not start, and are cut off
    vacated_nodes: list[str] = field(default_factory=list)  # which are taken again only for want of others
    local_disks: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # by node, as its member showed them
    sites_down: dict[str, str] = field(default_factory=dict)  # each with why
    deleting_shares: list[str] = field(default_factory=list)
    deleting_volumes: list[str] = field(default_factory=list)
    reporting: list[str] = field(default_factory=list)  # the ids of the revocations that the tenant's hook is given
    first_nodes: int = 0  # how many of the tried nodes were taken by its first wave
    waves: int = 0
    boot_seconds: float = 0  # the longest that a node has taken from cold to its firmware's answer
    arrived: list[str] = field(default_factory=list)  # the members that the tenant's hook has yet to be given
    problems: list[str] = field(default_factory=list)
    # What follows outlasts an interrupted run, so that the next one can clear up after it.
    # The disks that were made while nodes booted and that no member has yet, each with its image's digest once whole.
    made_ahead: dict[str, str] = field(default_factory=dict)
    # The nodes in airlocks.
    visits: dict[str, Visit] = field(default_factory=dict)
