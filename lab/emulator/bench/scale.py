"""Times creates of many light nodes or networks, and counts what they ask of the switch and of the controller."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from .. import controller, faults, plan, shelf
from ..paths import LOGS, LabError
from ..processes import run
from .runs import ROUNDS, Runs, mebibytes
from .trial import Trial, memory

COUNTS = (1, 16, 64)


def _since(host: str, began: float, text: str) -> int:
    return run(*controller.on_host(host), f"journalctl --output=cat --since=@{began:.0f}").count(text)


def measure(runs: Runs) -> None:
    shelf.add(max(COUNTS))
    nodes = list(plan.shelf())
    runs.add("gateway MiB, idle", memory("gateway-physics"))
    for _ in range(ROUNDS):
        for fault, suffix in (("slow", ""), ("none", ", no waits")):
            for node in nodes:
                faults.inject(node, fault)
            for count in COUNTS:
                with Trial(nodes[:count], disk_size="1G") as trial:
                    began = time.time()
                    runs.add_phases(f"{count} light{suffix}", trial.create())
                    runs.add(f"switch runs for {count}", _since("isolation", began, "switch switch1: a run"))
                    runs.add(f"gateway MiB with {count}", memory("gateway-physics"))


def _until_good_members_answer(trial: Trial, good: int) -> float:
    """With a node dead, the create would go on until its time-out, so it is interrupted."""
    began, wanted = time.monotonic(), {f"{trial.name}-{number}" for number in range(1, good + 1)}
    with trial.start_create(subprocess.PIPE) as creating:
        for line in creating.stdout or ():
            if ": SSH answers" in line:
                wanted.discard(line.partition(":")[0].strip())
            if not wanted:
                seconds = time.monotonic() - began
                os.killpg(creating.pid, signal.SIGKILL)
                return seconds
    raise LabError(f"{', '.join(sorted(wanted))} did not answer")


def measure_one_dead(runs: Runs) -> None:
    shelf.add(16)
    *good, last = list(plan.shelf())[:16]
    for node in good:
        faults.inject(node, "slow")
    for _ in range(ROUNDS):
        for name, fault in (("one dead", "dead"), ("none dead", "slow")):
            faults.inject(last, fault)
            with Trial([*good, last], disk_size="1G") as trial:
                runs.add(name, _until_good_members_answer(trial, len(good)))
    for node in (*good, last):
        faults.inject(node, "none")


def _controllers_memory(trial: Trial) -> float:
    """The MiB of all the processes that have the project's BOLTED_HOME, which its SSH clients inherit."""
    home, rollups = f"BOLTED_HOME={controller.home(trial.project)}".encode(), []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if home in (process / "environ").read_bytes().split(b"\0"):
                rollups.append((process / "smaps_rollup").read_text())
    return mebibytes("".join(rollups))


def measure_controller(runs: Runs) -> None:
    shelf.add(plan.MAX_SHELF)
    with Trial(list(plan.shelf()), disk_size="1G") as trial, (LOGS / "enclave_create.log").open("w") as log:
        with trial.start_create(log) as creating:
            peak = 0.0
            while creating.poll() is None:
                peak = max(peak, _controllers_memory(trial))
                time.sleep(0.5)
        if creating.returncode:
            raise LabError(f"the create failed: see {log.name}")
        runs.add(f"controller MiB with {plan.MAX_SHELF}", peak)


def measure_networks(runs: Runs) -> None:
    """It takes a QEMU node, since a light one has the machine's kernel, which may have no VLANs."""
    for _ in range(ROUNDS):
        for count in (1, 17):
            with Trial(["node1"], networks=[f"net{n}" for n in range(1, count)]) as trial:
                runs.add_phases(f"networks: {count}", trial.create())
