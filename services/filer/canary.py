"""Notices that CephFS has evicted this filer's clients, which go on running and fail every call.

The canary is one more client, on the same host and network, so it shares their fate.
"""

import threading
import time

from .order import Order
from .programs import Failed
from .settings import CEPH_CONF

ASK_SECONDS, CLOSE_SECONDS = 2, 3
# The metadata server evicts a client after 300 s of silence. A filer that restarts first shows its members no error.
LONGEST_SILENCE = 240


class Canary:
    def __init__(self, order: Order) -> None:
        self._heard, self._error = time.monotonic(), ""
        self._closing, self._asker = threading.Event(), threading.Thread(target=self._ask, args=(order,), daemon=True)
        self._asker.start()

    def _ask(self, order: Order) -> None:
        import cephfs

        try:
            client = cephfs.LibCephFS(conffile=str(CEPH_CONF), auth_id=order.user)
            client.mount(order.path().encode())
            while not self._closing.is_set():
                client.getxattr("/", "ceph.dir.rentries")  # which no client caches
                self._heard = time.monotonic()
                self._closing.wait(ASK_SECONDS)
            client.shutdown()
        except cephfs.Error as error:
            self._error = str(error)

    def close(self) -> None:
        """End its session. If Ceph is out of reach, that expires."""
        self._closing.set()
        self._asker.join(CLOSE_SECONDS)

    def check(self) -> None:
        if self._error:
            raise Failed(f"CephFS has dropped this filer, which starts again: {self._error}")
        if time.monotonic() - self._heard > LONGEST_SILENCE:
            raise Failed(f"CephFS has not answered for {LONGEST_SILENCE} s, so this filer starts again")
