"""Starts an enclave's servers, with none of the powers that it took to mount their files."""

import errno
import os
import socket
import time
from pathlib import Path

import seccomp

from . import encrypted, layers, settings
from .order import GUEST, Order, node_id, port
from .programs import Programs
from .settings import SAMBA, SCRATCH, place

POWERLESS = ["setpriv", "--inh-caps=-all", "--ambient-caps=-all"]
# On a local filesystem, NFS-Ganesha opens files by their handles, and acts as each caller.
AS_EACH_CALLER = "--bounding-set=-all,+chown,+dac_override,+dac_read_search,+fowner,+fsetid,+setuid,+setgid"
LISTENING = "0A"
CLONE_NEWUSER = 0x10000000


def _listens(number: int) -> bool:
    rows = (line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines())
    return any(row[1].endswith(f":{number:04X}") and row[3] == LISTENING for row in rows)


def take_turn(order: Order) -> socket.socket:
    """Wait until this enclave's last filer has gone."""
    lock = socket.socket(socket.AF_UNIX)
    while True:
        try:
            lock.bind(f"\0bolted-filer-{order.number}")
            return lock
        except OSError:
            time.sleep(0.2)


def _mount(programs: Programs, order: Order, protocol: str) -> list[str]:
    """Return the words that go before the server's command."""
    commands = []
    for name, share in order.served_by(protocol).items():
        if share.encryption:
            image = encrypted.image(programs, order, name, share.encryption, GUEST if protocol == "smb" else 0)
            commands += image.mounting(place("served", name))
        elif protocol == "smb":
            layers.cephfs(programs, order, name, place("served", name))
    return layers.privately(commands) if commands else []


def _allow_no_more_namespaces() -> None:
    """In a user namespace of its own making, a server would have every capability again."""
    rules, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)
    for call in ("unshare", "clone"):  # The unit refuses clone3.
        rules.add_rule(refuse, call, seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER))
    rules.load()


def start(programs: Programs, order: Order) -> None:
    is_root = os.getuid() == 0
    before = {protocol: _mount(programs, order, protocol) for protocol in ("nfs", "smb")}
    if not is_root:
        _allow_no_more_namespaces()
    if order.served_by("nfs"):
        (conf := SCRATCH / "ganesha.conf").write_text(settings.ganesha(order))
        programs.start(
            "NFS-Ganesha", *before["nfs"], *POWERLESS, *[AS_EACH_CALLER] * is_root,
            "ganesha.nfsd", "-F", "-x", "-L", "STDERR", "-I", str(node_id(order.folder)),
            "-f", conf, "-p", SCRATCH / "ganesha.pid",
            ready=lambda: _listens(port(order.number, "nfs")),
        )  # fmt: skip
    if order.served_by("smb"):
        (conf := SCRATCH / "smb.conf").write_text(settings.samba(order))
        SAMBA.mkdir()
        os.chown(SAMBA, GUEST, GUEST)
        as_guest = [f"--reuid={GUEST}", f"--regid={GUEST}", "--clear-groups"] * is_root
        programs.start(
            "Samba", *before["smb"], *POWERLESS, *as_guest,
            "smbd", "--foreground", "--no-process-group", "--debug-stdout", "-s", conf, "-l", SAMBA,
            ready=lambda: _listens(port(order.number, "smb")),
        )  # fmt: skip
