"""What the rest of Bolted knows of a make of switch."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from .model import Driver, Transport, Vlans


class Make(ABC):
    name: ClassVar[str]
    channel_prefix: ClassVar[str]
    # Its ports' full names, less their numbers. Where an abbreviation fits several, the first wins.
    kinds: ClassVar[tuple[str, ...]] = ()
    reserved: ClassVar[Vlans] = frozenset()  # that it keeps for itself
    pair_line: ClassVar[str] = ""  # which, with a number, joins a port channel to its twin on a pair's other leaf
    collections: ClassVar[tuple[str, ...]] = ()
    variables: ClassVar[Mapping[str, Any]] = {}  # with which Ansible connects to it. A Linux host needs none.
    refusal: ClassVar[str] = ""  # a pattern of what it prints for a command that it will not carry out

    @abstractmethod
    def driver(self, transport: Transport, bridge: str) -> Driver: ...

    def full_name(self, name: str) -> str:
        """Return a port's one full name, from any that a switch or a person gives it, or "" if it is no port's."""
        if match := re.fullmatch(r"([A-Za-z-]{2,}) ?([0-9]+(?:/[0-9]+){0,3})", name):
            for kind in self.kinds:
                if kind.lower().startswith(match[1].lower()):
                    return kind + "/".join(str(int(number)) for number in match[2].split("/"))
        return ""
