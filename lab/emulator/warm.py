"""Having chosen nodes wait in their firmware."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ansible_collections.bolted.metal.plugins.module_utils.client.isolation import Node

from . import controller, inventory, plan
from .processes import wait_for


def nodes() -> dict[str, Node]:
    with controller.site("provider") as site:
        return site.service.nodes()


def _keep(count: int) -> None:
    inventory.write(lambda variables, _: variables.update(site_warm_nodes=count))
    controller.playbook("provider", "site_deploy", "--limit=localhost,bolted_isolation")


def withhold(names: Sequence[str], reason: str) -> None:
    with controller.site("provider") as site:
        for name in names:
            site.service.call("PUT", f"nodes/{name}/maintenance", {"reason": reason})


def await_ready(names: Sequence[str]) -> None:
    def are_ready() -> bool:
        return {name for name, node in nodes().items() if node.waiting and node.state == "free"} >= {*names}

    wait_for(are_ready, "the nodes to wait in their firmware", 600, every=1)


@contextmanager
def only(names: Sequence[str]) -> Iterator[None]:
    """The provider cannot name them, so all others are in maintenance meanwhile."""
    others = [name for name in plan.nodes() if name not in names]
    withhold(others, "the lab keeps other nodes waiting")
    try:
        _keep(len(names))
        yield
    finally:
        _keep(0)
        wait_for(lambda: not any(one.waiting for one in nodes().values()), "the waiting to end", 120, every=1)
        withhold(others, "")
