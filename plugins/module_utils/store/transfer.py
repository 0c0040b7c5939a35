"""Long copies through the gateway: their progress, and the tidying after them."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..client.gateway import GatewayDown
from ..client.site import Say, Site
from ..errors import BoltedError

PROGRESS_SECONDS = 5


@contextmanager
def work(site: Site) -> Iterator[str]:
    """Give a token that keeps this run's writes apart from others. If tidying fails, the warden's sweep does it."""
    token, reachable = secrets.token_hex(16), True
    try:
        yield token
    except GatewayDown:
        reachable = False
        raise
    finally:
        if reachable:
            with suppress(BoltedError):
                site.warden.work_end(token=token)


class Progress:
    def __init__(self, say: Say, doing: str, total: int) -> None:
        self._say, self._doing, self._total, self._said = say, doing, total, time.monotonic()
        say(doing)

    def reach(self, done: int) -> None:
        if time.monotonic() - self._said >= PROGRESS_SECONDS:
            self._say(f"{self._doing}: {100 * done // self._total}%")
            self._said = time.monotonic()
