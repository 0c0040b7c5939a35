"""Carries out one order.

On a gateway, the order is a credential of the unit. If it names a filer host, it is passed on through SSH, which then
carries the members' connections too. There it is the first line of input, and holds until the input ends.
"""

import os
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn

from pydantic import ValidationError

from . import encrypted, layers, servers, sessions, settings
from .canary import Canary
from .order import Host, Job, Order
from .programs import Failed, Programs, run

MAX_ORDER = 64 << 10
READY = b"ready\n"


def _tell_systemd() -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
        connection.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])


def _pass_on(order: Order, host: Host, credentials: Path) -> NoReturn:
    (known_hosts := settings.SCRATCH / "known_hosts").write_text(f"filers {host.host_key}\n")
    options = {
        "HostKeyAlias": "filers", "UserKnownHostsFile": known_hosts, "StrictHostKeyChecking": "yes",
        "BatchMode": "yes", "ConnectTimeout": 15, "ServerAliveInterval": 5,
        "Ciphers": "aes256-gcm@openssh.com", "IdentityFile": credentials / "key", "User": "nobody", "Port": host.port,
        "ControlPath": settings.SCRATCH / "control",
    }  # fmt: skip
    command = ["ssh", "-T", "-F", "none", *(f"-o{name}={value}" for name, value in options.items())]
    ssh = subprocess.Popen([*command, "-M", host.address], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    assert ssh.stdin and ssh.stdout
    ssh.stdin.write(order.model_dump_json(exclude={"host"}).encode() + b"\n")
    if ssh.stdout.readline(len(READY)) == READY:
        # Not before: a member that is let in and then dropped tries again at once, hundreds of times a second.
        run(*command, "-Oforward", *(f"-L0.0.0.0:{port}:127.0.0.1:{port}" for port in order.ports()), host.address)
        _tell_systemd()
    raise Failed(f"the filer on {host.address} ended with status {ssh.wait()}")


def _do(programs: Programs, order: Order, job: Job) -> None:
    if job.convert:
        return encrypted.convert(programs, order, job.share, job.convert)
    layers.cephfs(programs, order, "", folder := settings.SCRATCH / "enclave")
    share = folder / job.share
    if job.snapshot:
        options = ["--archive", "--hard-links", "--xattrs", "--sparse", "--numeric-ids", "--ignore-times", "--inplace"]
        run("find", share, "-mindepth", "1", "-delete")
        run("rsync", *options, f"{share}/.snap/{job.snapshot}/", share)
    else:
        run("rm", "-rf", share)
    run("sync", "--file-system", folder)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    os.umask(0o022)
    credentials = Path(sys.argv[1]) if sys.argv[1:] else None
    text = (credentials / "order").read_bytes() if credentials else sys.stdin.buffer.readline(MAX_ORDER)
    order = Order.model_validate_json(text)
    if credentials and order.host:
        _pass_on(order, order.host, credentials)
    settings.CEPH_CONF.touch(0o600)
    settings.CEPH_CONF.write_text(settings.ceph(order))
    if order.job:
        with closing(Programs()) as programs:
            return _do(programs, order, order.job)
    with servers.take_turn(order), sessions.ended(order), closing(Programs()) as programs:
        servers.start(programs, order)
        with closing(Canary(order)) as canary:
            if credentials:
                _tell_systemd()
            else:
                os.write(1, READY)
            while credentials or not select.select([sys.stdin], [], [], 0)[0]:
                programs.check()
                canary.check()
                time.sleep(0.5)


if __name__ == "__main__":
    status = 0
    try:
        with suppress(SystemExit):
            main()
    except (Failed, ValidationError, OSError) as error:
        print(f"filer: {error}", file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # Ceph's library would be torn down under the canary.
