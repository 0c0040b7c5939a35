"""Times revocations in an enclave of four QEMU nodes with IPsec, at one quote a second.

Three members in turn run an unlisted program, each at another point between two quotes. All times are this machine's.
"""

import json
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from .. import controller
from ..paths import LabError
from .runs import Runs
from .trial import Trial

INTERVAL = 1
PHASES = {2: 1 / 6, 3: 3 / 6, 4: 5 / 6}  # by member
SPOOL = "/run/bolted-watch"
# It prints when an address has no iSCSI connection left.
DISK = """import socket, sys, time
pair = " " + socket.inet_aton(sys.argv[1])[::-1].hex().upper()
def connected():
    rows = [line.split() for line in open("/proc/net/tcp") if pair in line]
    return any(row[3] == "01" and 21000 <= int(row[1][-4:], 16) < 32768 for row in rows)
print("ready" if connected() else "no disk", flush=True)
while connected():
    time.sleep(0.01)
print("closed", time.time())
"""


def _await(lines: IO[str], start: str) -> str:
    for line in lines:
        if line.startswith(start):
            return line
    raise LabError(f"the benchmark never saw {start!r}")


@contextmanager
def _started(command: list[str]) -> Iterator[tuple[IO[str], IO[str]]]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        assert process.stdin and process.stdout
        try:
            _await(process.stdout, "ready")
            yield process.stdin, process.stdout
        finally:
            process.kill()


def _revoke(trial: Trial, number: int) -> dict[str, float]:
    member = trial.read("enclave.json")["members"][f"{trial.name}-{number}"]
    address, serial = member["address"], member["identity"]["serial"]
    plant = "(cat /usr/bin/echo; echo) > /tmp/unlisted; chmod +x /tmp/unlisted; echo ready; read go; /tmp/unlisted ran"
    greet = f"for try in $(seq 30); do ping -c 1 {address} && break; sleep 1; done"
    monitor = "nsenter --net --target $(pgrep -f ^@charon) timeout 60 ip xfrm monitor SA & sleep 2; echo ready; wait"
    with (
        _started([*trial.ssh(), f"{greet}; {monitor}"]) as (_, peer),
        _started([*trial.ssh(number), plant]) as (trigger, violator),
        _started([*controller.on_host("gateway-physics"), f"python3 -c {shlex.quote(DISK)} {address}"]) as (_, disk),
    ):
        quoted = float(trial.on_gateway(f"stat --format %.3Y {SPOOL}/pulses/{serial}.heard"))
        time.sleep(1 + (quoted + PHASES[number] - time.time()) % 1)
        trigger.write("go\n")
        _await(violator, "ran")
        violated = time.time()
        _await(peer, f"Deleted src {address} ")
        times = {"peer": time.time(), "disk": float(_await(disk, "closed").split()[1])}
    times["detection"] = json.loads(trial.on_gateway(f"cat {SPOOL}/verdicts/{serial}-*"))["time"]
    times["cutoff"] = max(times["peer"], times["disk"])
    return {key: when - violated for key, when in times.items()}


def measure(runs: Runs) -> None:
    """The seconds from each violation until Keylime's verdict, and until the peer, the disk, and both, dropped it."""
    with Trial(["node1", "node2", "node3", "node4"], ipsec=True, watch=True, watch_interval=INTERVAL) as trial:
        trial.play("create")
        for number in PHASES:
            for name, seconds in _revoke(trial, number).items():
                runs.add(name, seconds)
