"""Renews the leases of an enclave's nodes."""

import time

from ... import check_mode
from ...client.federation import lender
from ...client.site import Site
from ...errors import BoltedError
from ...text import moment

LAST_SECONDS = 3600  # of a lease, in which a member that cannot keep its node shuts down
DATED = 14 * 86400  # the length that is assumed of a lease which ends on a date


def leases(site: Site, name: str) -> bool:
    """Start the leases of an enclave's nodes anew, and return whether they have any. It needs no key and no lock."""
    nodes = [node for node, view in site.service.nodes().items() if view.mine and view.label == name]
    if not (nodes or site.service.down):
        raise BoltedError(f"{name} has no node to renew: run enclave_create")
    if site.service.caller().lease and check_mode.skips(f"start the leases of {', '.join(nodes)} anew"):
        return True
    if check_mode.active:
        return False
    outcome = site.service.renew(nodes)
    if outcome.errors:
        node, error = next(iter(outcome.errors.items()))
        raise BoltedError(f"{node} was not renewed: {error}")
    for node, view in outcome.nodes.items():
        site.say(f"{node}: leased {f'until {moment(view.expires)}' if view.expires else 'with no end'}")
    if site.service.down:
        why = next(iter(site.service.down.values()))
        raise BoltedError(f"some nodes may not have been renewed, since {why}")
    return any(view.expires for view in outcome.nodes.values())


def keep_leases(site: Site, name: str) -> tuple[bool, dict[str, str]]:
    """Renew each lease that is half over, unless the provider wants its node back.

    Return whether any was renewed, and the nodes that are about to be taken back all the same, each with why.
    """
    nodes = {key: one for key, one in site.service.nodes().items() if one.mine and one.label == name and one.expires}
    lengths = {place: site.service.sites[place].caller().lease or DATED for place in {*map(lender, nodes)}}

    def has_left(node: str, seconds: float) -> bool:
        return not (end := nodes[node].expires) or end - time.time() > seconds

    due = [key for key, one in nodes.items() if not (one.maintenance or has_left(key, lengths[lender(key)] / 2))]
    why = {key: f"the provider wants it back: {one.maintenance}" for key, one in nodes.items() if one.maintenance}
    if due and not check_mode.skips(f"start the leases of {', '.join(due)} anew"):
        outcome = site.service.renew(due)
        due = [key for key in due if key in outcome.nodes and outcome.nodes[key].expires != nodes[key].expires]
        why = dict.fromkeys(nodes, "the provider allows no later end") | why | outcome.errors
        nodes |= outcome.nodes
    ending = {key: text for key, text in why.items() if not has_left(key, min(LAST_SECONDS, lengths[lender(key)] / 4))}
    return bool(due), ending
