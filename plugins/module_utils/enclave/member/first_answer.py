"""Waits for a launched member's SSH, and ends the wait as soon as its boot is known to have stopped."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ...airlock import stops
from ...airlock.visit import Refusal, Visit
from ...client.agent import MEMBER_PORT, Agent, NoAnswer
from ...client.site import Site
from ...errors import BoltedError
from ...evidence.outcome import Outcome
from ...text import Waiting
from ..state.enclave import Enclave
from ..state.member import Member
from . import access

# Between looks for a boot that has failed. Each takes the time of a member that is busy booting.
LOOK_SECONDS = 5
# Between looks for a boot that did not get as far as its helper.
FAR_LOOK_SECONDS = 20


class FirstAnswers:
    """One for all the members of a wave, which share their questions to the BMCs."""

    def __init__(self, site: Site, enclave: Enclave) -> None:
        self._site, self._enclave, self._lock = site, enclave, threading.Lock()
        self._powered: dict[str, bool | None] = {}
        self._asked = time.monotonic()

    def wait(self, visit: Visit, member: Member, check: Callable[[], None]) -> None:
        """A member may have no console, so its early userspace is asked whether it has stopped, and why."""
        site, began = self._site, time.monotonic()
        seconds, waiting = visit.deadline - visit.times["booting"], Waiting(site.say, "SSH")
        look, far_look = began + LOOK_SECONDS, began + FAR_LOOK_SECONDS
        while time.monotonic() < began + seconds:
            waiting.for_all([member.name])
            with suppress(OSError), site.gateway.connect(f"{member.address}:22", 5) as connection:
                if connection.recv(4) == b"SSH-" and access.run(site, self._enclave, member, "true"):
                    return
            if time.monotonic() > look:
                if why := stops.told(Agent(site.gateway, member.address, MEMBER_PORT), 5):
                    raise Refusal(Outcome.TROUBLE, f"{member.name} stopped while {why}")
                check()
                look = time.monotonic() + LOOK_SECONDS
            if time.monotonic() > far_look:
                if why := self._stopped_early(visit.node, member):
                    check()
                    raise Refusal(Outcome.TROUBLE, f"{member.name} stopped after the launch: {why}")
                far_look = time.monotonic() + FAR_LOOK_SECONDS
            time.sleep(0.3)
        raise NoAnswer(f"no SSH with its host key {seconds:.0f} s after the launch")

    def _stopped_early(self, node: str, member: Member) -> str:
        site = self._site
        if why := stops.told(Agent(site.gateway, member.address)) or stops.on_console(site, node):
            return why
        with self._lock, suppress(BoltedError):
            if time.monotonic() > self._asked + FAR_LOOK_SECONDS:
                self._powered, self._asked = site.service.powered(self._enclave.name), time.monotonic()
        return "its power went off" + stops.console_end(site, node) if self._powered.get(node) is False else ""
