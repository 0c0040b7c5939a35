"""The isolation services of an enclave's sites, as one.

A node that another site lends is called SITE.NODE, or SITE:NODE if its own name has dots. A guest is
MEMBER.GUEST, since its member lends it.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Protocol, cast

from .. import values
from ..errors import BoltedError
from .home import SiteConfig
from .isolation import BatchResult, Isolation, Node

HOME = ""


def _parts(node: str) -> tuple[str, str]:
    """No node's own name has a colon, or just one dot."""
    site, _, name = node.rpartition("." if node.count(".") == 1 and ":" not in node else ":")
    return site, name


def lender(node: str | None) -> str:
    """The site that lends a node, or HOME."""
    return _parts(node or "")[0]


def local(node: str) -> str:
    """A node's name at its own site."""
    return _parts(node)[1]


def qualified(site: str, node: str) -> str:
    return f"{site}{':' if '.' in node else '.'}{node}" if site else node


def parse(value: object, what: str) -> list[str]:
    """Nodes as a tenant names them, at any site."""
    found = []
    for word in values.words(value):
        site = values.name(lender(word), f"{what}'s site") if local(word) != word else HOME
        found.append(qualified(site, values.name(local(word), f"{what}'s node", 63, values.DOTTED)))
    return list(dict.fromkeys(found))


class Machines(Protocol):
    """What moves and powers some nodes: an isolation service, or a member that has guests."""

    def nodes(self) -> dict[str, Node]: ...
    def powered(self, label: str) -> dict[str, bool | None]: ...
    def move(self, moves: Mapping[str, Mapping[str, Any]]) -> BatchResult: ...
    def power(self, nodes: list[str], on: bool) -> BatchResult: ...
    def console(self, node: str) -> str: ...


class Federation(Isolation):
    """Calls that name no node go to the home site. A site that is in `down` is not asked, and lists no nodes."""

    def __init__(self, home: SiteConfig, lenders: Iterable[SiteConfig] = ()) -> None:
        super().__init__(home)
        self.sites = {HOME: Isolation(home), **{one.name: Isolation(one) for one in lenders}}
        self.hosts: Mapping[str, Machines] = {}  # the members that have guests
        self.down: dict[str, str] = {}  # with why
        self.running: Callable[[], Collection[str]] = tuple  # the nodes that no move may take the power from
        self.label = ""  # If it is set, the services refuse to move a node that has another.

    def up(self) -> dict[str, Isolation]:
        return {name: service for name, service in self.sites.items() if name not in self.down}

    def _answering(self) -> dict[str, Machines]:
        return {**self.up(), **self.hosts}

    def reaches(self, node: str | None) -> bool:
        return lender(node) not in self.down

    def why(self, node: str | None) -> str:
        """Return why the node's site is down."""
        return self.down[lender(node)]

    def nodes(self) -> dict[str, Node]:
        found: dict[str, Node] = {}
        for site, service in self._answering().items():
            # The gateway tells nodes apart by MAC.
            macs = {mac for node in found.values() for mac in node.macs}
            for name, node in service.nodes().items():
                if local(name) != name:
                    raise BoltedError(f"site {site or self._site.name} lists a node whose name reads as another site's")
                if node.mine or macs.isdisjoint(node.macs):
                    found[qualified(site, name)] = node
        return found

    def powered(self, label: str) -> dict[str, bool | None]:
        return {
            qualified(site, name): on
            for site, service in self._answering().items()
            for name, on in service.powered(label).items()
        }

    def _spread(self, nodes: Iterable[str], act: Callable[[Machines, dict[str, str]], BatchResult]) -> BatchResult:
        """`act` gets a site's nodes by their names there. A site is believed only about those."""
        whole, parts = BatchResult({}, {}), dict[str, dict[str, str]]()
        for node in nodes:
            parts.setdefault(lender(node), {})[local(node)] = node
        for site, names in parts.items():
            if site in self.down:
                whole.errors.update(dict.fromkeys(names.values(), self.down[site]))
            else:
                part = act(self._answering()[site], names)
                whole.nodes.update({names[name]: view for name, view in part.nodes.items() if name in names})
                whole.errors.update({names[name]: error for name, error in part.errors.items() if name in names})
        return whole

    def move(self, moves: Mapping[str, Mapping[str, Any]]) -> BatchResult:
        if running := sorted(moves.keys() & {*self.running()}):
            raise BoltedError(f"{running[0]} runs a member, so it was not moved: the step 'stop' must come first")
        orders = {node: {"label": self.label, **order} for node, order in moves.items()}
        return self._spread(moves, lambda site, names: site.move({name: orders[node] for name, node in names.items()}))

    def power(self, nodes: list[str], on: bool) -> BatchResult:
        return self._spread(nodes, lambda site, names: site.power(list(names), on))

    def renew(self, nodes: list[str]) -> BatchResult:
        return self._spread(nodes, lambda site, names: cast(Isolation, site).renew(list(names)))

    def console(self, node: str) -> str:
        return {**self.sites, **self.hosts}[lender(node)].console(local(node))

    def logs(self, node: str) -> object:
        return self.sites[lender(node)].logs(local(node))
