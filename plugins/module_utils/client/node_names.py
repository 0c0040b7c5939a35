"""Checks the nodes that a user names against those that a site has."""

from collections.abc import Collection

from .. import values
from ..errors import BoltedError


def check(names: list[str], nodes: Collection[str], what: str) -> None:
    for name in names:
        if name not in nodes:
            raise BoltedError(f"{what} names an unknown node {name!r}: {values.suggest(name, nodes)}")
