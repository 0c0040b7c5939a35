"""Does one step for many nodes at once, and stops waiting for those that lag. A later wave takes those up again."""

import math
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

from .visit import Visit

LOOK_SECONDS = 0.5


class LeftBehind(Exception):
    """The step has gone on without this node, which stays at its stage."""


class Pace:
    """By default it waits for every node.

    A node lags once none has got through for `patience`, or for `slack` times as long as the first took if that is
    longer. `first` is how long the first may take. `is_wanted` says when something else needs the controller.
    """

    def __init__(
        self,
        patience: float = math.inf,
        first: float = math.inf,
        slack: float = 0,
        is_wanted: Callable[[], bool] = bool,
    ) -> None:
        self._patience, self._first, self._slack, self._is_wanted = patience, first, slack, is_wanted
        self._is_over, self._channels = False, set[socket.socket]()

    def _check(self) -> None:
        if self._is_over:
            raise LeftBehind

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)
        self._check()

    @contextmanager
    def during(self, channel: socket.socket) -> Iterator[None]:
        """Hang up on a node that lags. Only what can be asked again belongs inside."""
        self._channels.add(channel)
        try:
            self._check()
            yield
        finally:
            self._channels.discard(channel)
            self._check()

    def run(self, step: Callable[[Visit], bool], visits: Sequence[Visit], at_once: int) -> None:
        """`step` says whether its node got through. No thread outlasts this call."""

        def attempt(visit: Visit) -> bool:
            with suppress(LeftBehind):
                self._check()
                return step(visit)
            return False

        began, patience = time.monotonic(), None
        end = began + self._first
        try:
            with ThreadPoolExecutor(at_once) as pool:
                futures = [pool.submit(attempt, visit) for visit in visits]
                pending = set(futures)
                try:
                    while pending:
                        seconds = max(0, min(LOOK_SECONDS, end - time.monotonic()))
                        done, pending = wait(pending, seconds, FIRST_COMPLETED)
                        if sum(future.result() for future in done):
                            patience = patience or max(self._patience, self._slack * (time.monotonic() - began))
                            end = time.monotonic() + patience
                        elif pending and (time.monotonic() >= end or self._is_wanted()):
                            break
                finally:
                    self._hang_up()
            for future in futures:
                future.result()
        finally:
            self._is_over = False

    def _hang_up(self) -> None:
        self._is_over = True
        for channel in list(self._channels):
            with suppress(OSError):
                channel.shutdown(socket.SHUT_RDWR)
