"""Waits for a launched member's SSH, and ends the wait as soon as its boot is known to have stopped."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from ...airlock import stops
from ...airlock.pace import Pace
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


@dataclass
class Looks:
    waiting: Waiting
    near: float  # when it was last asked
    far: float


class FirstAnswers:
    """One for all the members of a wave, which share their questions to the BMCs."""

    def __init__(self, site: Site, enclave: Enclave) -> None:
        self._site, self._enclave, self._lock = site, enclave, threading.Lock()
        self._powered: dict[str, bool | None] = {}
        self._asked, self._looks = time.monotonic(), dict[str, Looks]()

    def wait(self, visit: Visit, member: Member, check: Callable[[], None], pace: Pace) -> None:
        """A member may have no console, so its early userspace is asked whether it has stopped, and why."""
        site, began, seconds = self._site, visit.times["launched"], visit.deadline - visit.times["booting"]
        looks = self._looks.setdefault(member.name, Looks(Waiting(site.say, "SSH"), began, began))
        while True:
            looks.waiting.for_all([member.name])
            with suppress(OSError), site.gateway.connect(f"{member.address}:22", 5) as connection:
                with pace.during(connection):
                    greeting = connection.recv(4)
                if greeting == b"SSH-" and access.run(site, self._enclave, member, "true"):
                    return
            if time.time() > began + seconds:
                raise NoAnswer(f"no SSH with its host key {seconds:.0f} s after the launch")
            if time.time() > looks.near + LOOK_SECONDS:
                if why := stops.told(Agent(site.gateway, member.address, MEMBER_PORT, pace.during), 5):
                    raise Refusal(Outcome.TROUBLE, f"{member.name} stopped while {why}")
                check()
                looks.near = time.time()
            if time.time() > looks.far + FAR_LOOK_SECONDS:
                if why := self._stopped_early(visit.node, member):
                    check()
                    raise Refusal(Outcome.TROUBLE, f"{member.name} stopped after the launch: {why}")
                looks.far = time.time()
            pace.pause(0.1 if time.time() < began + 2 else 0.3)

    def _stopped_early(self, node: str, member: Member) -> str:
        site = self._site
        if why := stops.told(Agent(site.gateway, member.address)) or stops.on_console(site, node):
            return why
        with self._lock, suppress(BoltedError):
            if time.monotonic() > self._asked + FAR_LOOK_SECONDS:
                self._powered, self._asked = site.service.powered(self._enclave.name), time.monotonic()
        return "its power went off" + stops.console_end(site, node) if self._powered.get(node) is False else ""
