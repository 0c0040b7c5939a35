"""Nodes' power and consoles, and the rule that one request at a time works on a node."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from . import bmc
from .config import Site
from .console import CONNECT_SECONDS, POWER_ON, Console
from .states import Refused

Errors = dict[str, Refused]


class Power:
    def __init__(self, site: Site, connect: bmc.Connect, logs: Path) -> None:
        self._site, self._connect, self._controllers = site, connect, dict[str, bmc.Controller]()
        self.consoles = {name: Console(node.bmc, logs / name) for name, node in site.nodes.items()}
        self._busy: set[str] = set()
        self._idle = threading.Condition()

    def controller(self, name: str) -> bmc.Controller:
        return self._controllers.get(name) or self._controllers.setdefault(
            name, self._connect(self._site.nodes[name].bmc)
        )

    def switch_on(self, name: str) -> None:
        self.consoles[name].start().wait(CONNECT_SECONDS)
        self.consoles[name].add(POWER_ON)
        bmc.set_power(self.controller(name), True)

    def switch_off(self, name: str) -> None:
        try:
            bmc.set_power(self.controller(name), False)
        finally:
            self.consoles[name].stop(forget=False)

    def cut(self, names: Iterable[str]) -> Errors:
        return bmc.each(names, self.switch_off)[1]

    @contextmanager
    def reserve(self, names: Iterable[str]) -> Iterator[None]:
        mine = set(names)
        with self._idle:
            self._idle.wait_for(lambda: not mine & self._busy)
            self._busy |= mine
        try:
            yield
        finally:
            with self._idle:
                self._busy -= mine
                self._idle.notify_all()
