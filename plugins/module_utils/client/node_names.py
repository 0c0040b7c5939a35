"""Checks the nodes that a user names against those that a site has."""

from collections.abc import Mapping

from .. import values
from ..errors import BoltedError
from .isolation import Node


def check(names: list[str], nodes: Mapping[str, Node], what: str) -> None:
    for name in names:
        if name not in nodes:
            raise BoltedError(f"{what} names an unknown node {name!r}: {values.suggest(name, nodes)}")
