"""Ends the CephFS sessions that NFS-Ganesha leaves behind.

It leaves them open even when it stops cleanly, for a successor to end. Until then, or for five minutes, they block any
other use of their folders. Ceph's Python module lacks the call, so this goes to the C library.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from .order import Order
from .settings import CEPH_CONF

RESET = 1  # CEPH_RECLAIM_RESET


@contextmanager
def ended(order: Order) -> Iterator[None]:
    """Before, for a filer that was killed, and after, for this one."""
    _end(order)
    try:
        yield
    finally:
        _end(order)


def _end(order: Order) -> None:
    """There may be none. If Ceph is out of reach, they expire."""
    for share in order.served_by("nfs").values():
        if not share.encryption:
            _reset(order.user, f"ganesha-{order.server_name}-{share.number:04x}")


def _reset(user: str, session: str) -> None:
    ceph, client = ctypes.CDLL("libcephfs.so.2"), ctypes.c_void_p()
    if ceph.ceph_create(ctypes.byref(client), user.encode()):
        return
    if not (ceph.ceph_conf_read_file(client, bytes(CEPH_CONF)) or ceph.ceph_init(client)):
        ceph.ceph_start_reclaim(client, session.encode(), RESET)
        ceph.ceph_finish_reclaim(client)
    ceph.ceph_shutdown(client)
