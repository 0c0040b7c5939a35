"""Renews the leases of an enclave's nodes."""

from ... import check_mode
from ...client.site import Site
from ...errors import BoltedError
from ...text import moment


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
