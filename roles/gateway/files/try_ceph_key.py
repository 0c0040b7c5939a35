"""Fails if a keyring would take the place of one that Ceph accepts, and Ceph refuses it."""

import sys
from pathlib import Path

import rados

CURRENT = "/etc/bolted/ceph.keyring"


def works(user: str, keyring: str) -> bool:
    settings = {"keyring": keyring, "client_mount_timeout": "15"}
    try:
        with rados.Rados(rados_id=user, conffile="/etc/bolted/ceph.conf", conf=settings):
            return True
    except rados.Error:
        return False


if Path(CURRENT).exists() and not works(*sys.argv[1:]) and works(sys.argv[1], CURRENT):
    sys.exit(
        "Ceph refuses this key, so the gateway keeps the one that it has. A tenant needs its newest bundle. "
        "A provider must deploy Ceph first, or have ceph/setup.sh run."
    )
