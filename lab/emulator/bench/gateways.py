"""Gateways as machines: a member's pause when their host dies, their memory, and what adding a project takes."""

import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from .. import controller, faults
from .. import gateway_machines as machines
from ..paths import GATEWAY_IMAGE, RUN, LabError
from ..processes import run, wait_for
from .runs import ROUNDS, Runs, mebibytes
from .trial import Trial

Result = TypeVar("Result")
PROJECT, MOST = "genomics", 10
# It prints how long the first write took that had to wait.
WRITER = """import os, time
with open("/root/ledger", "w") as ledger:
    print("writing", flush=True)
    while True:
        began = time.monotonic()
        print(began, file=ledger, flush=True); os.fsync(ledger.fileno())
        if time.monotonic() - began > 15:
            break
        time.sleep(0.2)
os.write(1, b"%f" % (time.monotonic() - began))
"""


def _is_ready(address: str) -> bool:
    login = [
        "-i",
        str(RUN / "site/secrets/machine_key"),
        "-oUserKnownHostsFile=/dev/null",
        "-oStrictHostKeyChecking=no",
    ]
    command = ["ssh", *login, "-oConnectTimeout=3", f"root@{address}", "cd /opt/bolted && python3 -m machine ready"]
    return not subprocess.run(command, input=b"", capture_output=True, check=False).returncode


def _patiently(job: Callable[[], Result]) -> Result:
    """Until its gateway serves its disk again, a member answers no login."""
    deadline = time.monotonic() + 600
    while time.monotonic() < deadline:
        with suppress(LabError):
            return job()
    return job()


def _fail_over(runs: Runs, trial: Trial) -> None:
    """The boot runs from the start of the new QEMU until the gateway's daemons answer."""
    with trial.site() as site:
        address = site.config.gateway_address
    dead, written = machines.where(PROJECT), [*trial.ssh(), "-o", "ServerAliveInterval=0"]
    run(
        *written,
        "cat > /run/writer.py && systemd-run -p StandardOutput=truncate:/run/pause python3 /run/writer.py",
        stdin=WRITER,
    )
    wait_for(lambda: run(*written, "cat /run/pause; true") == "writing\n", "the member to write", 60)
    faults.inject(dead, "crash")
    wait_for(lambda: [host for host, _ in machines.processes(PROJECT)] == [machines.other(dead)], "a new machine", 300)
    began = time.monotonic()
    wait_for(lambda: _is_ready(address), "the machine to boot", 600)
    runs.add("gateway boot", time.monotonic() - began)
    pause = _patiently(lambda: run(*written, "until grep '^[0-9]' /run/pause; do sleep 1; done"))
    runs.add("gateway pause", float(pause))
    machines.await_whole()


@contextmanager
def _frozen(projects: list[str]) -> Iterator[None]:
    """An idle machine takes a sixth of a core to emulate, which says nothing of what a deploy costs."""
    pids = [pid for name in projects for _, pid in machines.processes(name)]
    machines.in_lab("kill", "-STOP", *pids)
    try:
        yield
    finally:
        machines.in_lab("kill", "-CONT", *pids)


def _add(have: list[str], more: list[str]) -> float:
    with _frozen(have):
        began = time.monotonic()
        machines.deploy(*have, *more)
        return time.monotonic() - began


def measure(runs: Runs) -> None:
    if not (GATEWAY_IMAGE / "gateway.json").exists():
        raise LabError("this part needs the gateways' image: run 'lab/emulate gateway' first")
    names = [PROJECT, *(f"p{number}-{secrets.token_hex(2)}" for number in range(2, MOST + 1))]
    try:
        with Trial(["node2"], PROJECT, profile="open") as trial:
            trial.play("create")
            machines.deploy(PROJECT)
            _patiently(lambda: trial.play("status"))
            for _ in range(ROUNDS):
                _fail_over(runs, trial)
            ((_, pid),) = machines.processes(PROJECT)
            runs.add("MiB of a gateway's machine", mebibytes(machines.in_lab("cat", f"/proc/{pid}/smaps_rollup")))
        runs.add("second project", _add(names[:1], names[1:2]))
        _add(names[:2], names[2:6])
        _add(names[:6], names[6:-1])
        runs.add("tenth project", _add(names[:-1], names[-1:]))
    finally:
        machines.take_away(PROJECT)
        for name in names[1:]:
            removal = ["ansible", "ceph1", "--module-name=bolted.metal.ceph_removal", f"--args=project={name}"]
            subprocess.run(removal, env=controller.environment("provider"), input=b"", capture_output=True, check=True)
