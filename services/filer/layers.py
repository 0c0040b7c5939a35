"""The mounts beneath a server."""

import shlex
from pathlib import Path

from .order import Order
from .programs import Programs
from .settings import CEPH_CONF

OPTIONS = "noexec,nosuid,nodev"


def cephfs(programs: Programs, order: Order, share: str, at: Path) -> None:
    at.mkdir(parents=True)
    command = ["ceph-fuse", "-f", f"--conf={CEPH_CONF}", f"--id={order.user}", "-r", order.path(share), "-o", OPTIONS]
    programs.start(f"ceph-fuse for {order.path(share)}", *command, at, ready=at.is_mount)


def privately(commands: list[list[str]]) -> list[str]:
    """Return the words that run these commands, and then the words that follow, in a mount namespace of their own.

    Were a FUSE daemon the last to leave the namespace of an image's mount, the unmounting would wait on it for ever.
    """
    return ["unshare", "--mount", "sh", "-c", " && ".join([*map(shlex.join, commands), 'exec "$@"']), "sh"]
