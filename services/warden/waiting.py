"""On the provider's gateway: serves the airlocks of the site's waiting nodes, and says which of them answer."""

import http.client
import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from pydantic import TypeAdapter

from .model import Airlock, Mac, Name, Settings, State, Vlan
from .watch.outside import call_service

log = logging.getLogger(__name__)

OWNER = "_waiting"  # which no enclave can be called
NO_CLAIM = '{"format": 1, "mode": "wait"}'  # firmware/agent/unclaimed.go has the same
AGENT_PORT = 9002
BOOT_SECONDS = 1800
SILENT_SECONDS = 60
AVOID_SECONDS = 900
THREADS = 32
ANSWER = TypeAdapter(dict[Name, tuple[Mac, Vlan, str] | None])


def _state_of(address: str) -> str:
    with (
        suppress(OSError, http.client.HTTPException, ValueError, KeyError, TypeError),
        closing(http.client.HTTPConnection(address, AGENT_PORT, timeout=2)) as connection,
    ):
        connection.request("GET", "/bolted/v1/status", None, {})
        return str(json.loads(connection.getresponse().read(4096))["results"]["state"])
    return ""


class WaitingNodes:
    """The isolation service chooses the nodes, and gives any other project's warden none.

    Nothing here is evidence: a tenant's gate judges a waiting node as it does any other.
    """

    def __init__(
        self,
        settings: Settings,
        state: Callable[[], State],
        serve: Callable[[str, dict[str, Airlock]], dict[str, str]],
        trouble: Callable[[], str],
    ) -> None:
        self._settings, self._state, self._serve, self._trouble = settings, state, serve, trouble
        self._addresses: dict[str, str] = {}
        self._firmware: dict[str, str] = {}  # that the service has for each node, or "" until the node has answered
        self._deadlines: dict[str, float] = {}  # of those that are known to have been started
        self._avoided: dict[str, float] = {}  # until when

    def tend(self) -> None:
        if self._addresses and self._trouble():  # Their silence would say nothing about them.
            soonest = time.monotonic() + SILENT_SECONDS
            self._deadlines = {name: max(end, soonest) for name, end in self._deadlines.items()}
            return
        ready = self._look()
        start = [name for name in self._addresses if name not in self._deadlines]
        avoid = [name for name, end in self._avoided.items() if end > time.monotonic()]
        answer = call_service(self._settings, "waiting", {"start": start, "ready": ready, "avoid": avoid}, ANSWER)
        for name in answer:
            if not answer[name]:
                self._avoid(name, "its BMC or its switch has failed")
        self._deadlines |= dict.fromkeys(start, time.monotonic() + BOOT_SECONDS)
        self._follow({name: one for name, one in answer.items() if one})

    def _look(self) -> dict[str, str]:
        """Return the nodes that answer for the first time, each with the LinuxBoot that it was served."""
        names, ready = [name for name in self._addresses if name in self._deadlines], dict[str, str]()
        with ThreadPoolExecutor(THREADS) as pool:
            states = list(pool.map(_state_of, [self._addresses[name] for name in names]))
        served = self._served() if names else ""
        for name, state in zip(names, states, strict=True):
            if state == "unclaimed" and self._firmware[name] in ("", served):
                self._deadlines[name] = time.monotonic() + SILENT_SECONDS
                ready |= {} if self._firmware[name] else {name: served}
            elif state == "unclaimed":  # The firmware has been upgraded, so it leaves for one round.
                self._avoided[name] = time.monotonic() + 1
            elif state or time.monotonic() > self._deadlines[name]:
                self._avoid(name, "its firmware has stopped, or does not answer")
        return ready

    def _served(self) -> str:
        manifest = json.loads((self._settings.firmware / "firmware.json").read_bytes())
        return str(manifest["linuxboot"]["applications"][0])

    def _avoid(self, name: str, why: str) -> None:
        log.warning("%s is not kept waiting: %s", name, why)
        self._avoided[name] = time.monotonic() + AVOID_SECONDS

    def _follow(self, nodes: dict[str, tuple[str, int, str]]) -> None:
        airlocks = {
            name: Airlock(owner=OWNER, vlan=vlan, mac=mac, agent_id=OWNER, claim=NO_CLAIM)
            for name, (mac, vlan, _) in nodes.items()
        }
        before = {name: one for name, one in self._state().airlocks.items() if one.owner == OWNER}
        # A node whose digest has gone was taken and handed back since the last round, so it is off.
        reset = {name for name in nodes if self._firmware.get(name) and not nodes[name][2]}
        kept = {name for name in airlocks if before.get(name) == airlocks[name]} - reset
        self._firmware = {name: firmware for name, (_, _, firmware) in nodes.items()}
        answering = {name: time.monotonic() + SILENT_SECONDS for name in nodes if self._firmware[name]}
        self._deadlines = answering | {name: end for name, end in self._deadlines.items() if name in kept}
        if airlocks != before or airlocks.keys() != self._addresses.keys():
            self._addresses = {}
            self._addresses = self._serve(OWNER, airlocks)
