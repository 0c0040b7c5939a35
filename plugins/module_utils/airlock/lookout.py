"""Decides when to stop waiting for a node's firmware."""

import time
from concurrent.futures import ThreadPoolExecutor

from ..client.agent import Agent
from ..client.site import Site
from ..evidence.outcome import Outcome
from . import stops
from .visit import Refusal, Refusals, Visit

LOOK_SECONDS = 8
HEARD_SECONDS = 30
CONSOLE_LOOKS = 3  # The console is read at every third look.
WARM_SECONDS = 60  # for a waiting node to find its new gateway
THREADS = 64


class Lookout:
    def __init__(self, site: Site) -> None:
        self._site, self._looked, self._looks = site, time.monotonic(), 0

    def given_up(self, booting: list[Visit]) -> Refusals:
        """Return the nodes that have stopped, or are out of time."""
        is_due = time.monotonic() > self._looked + LOOK_SECONDS
        if not (visits := [visit for visit in booting if is_due or time.time() > visit.deadline]):
            return {}
        # Asking a server that is still in its self-test would leave a connection hanging on the gateway.
        heard = {mac for macs in self._site.warden.heard(seconds=HEARD_SECONDS).values() for mac in macs}
        for visit in booting:
            if visit.mac in heard:
                visit.mark("heard")
        self._looks += 1
        with ThreadPoolExecutor(THREADS) as pool:
            found = list(pool.map(lambda visit: self._look(visit, visit.mac in heard), visits))
        self._looked = time.monotonic()
        return {visit.node: refusal for visit, refusal in zip(visits, found, strict=True) if refusal}

    def _look(self, visit: Visit, is_heard: bool) -> Refusal | None:
        site, began = self._site, visit.times["booting"]
        if time.time() > visit.deadline and "heard" in visit.times:  # It may be scrubbing more than we know of.
            node = site.service.nodes()[visit.node]
            visit.deadline = max(visit.deadline, began + stops.boot_seconds(site, node, stops.UNKNOWN_MEMORY))
        if visit.warm and time.time() > began + WARM_SECONDS:
            return Refusal(Outcome.SILENT, f"it did not take the claim in {WARM_SECONDS} s")
        is_late = time.time() > visit.deadline
        why = stops.told(Agent(site.gateway, visit.address)) if is_heard or is_late else ""
        if not why and (is_late or self._looks % CONSOLE_LOOKS == 0):
            why = stops.on_console(site, visit.node)
        if why:
            return Refusal(Outcome.TROUBLE, f"its firmware stopped: {why}")
        if is_late:
            silence = f"no word from its firmware {visit.deadline - began:.0f} s after power-on"
            return Refusal(Outcome.SILENT, silence + stops.console_end(site, visit.node))
        return None
