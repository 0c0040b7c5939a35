"""Times creates of 1, 16 and 64 light nodes, and counts what each asks of the switch."""

import json
import os
import signal
import subprocess
import time

from .. import controller, faults, plan, shelf
from ..paths import LabError
from ..processes import run
from .runs import ROUNDS, Runs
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
    began, variables = time.monotonic(), json.dumps(trial.variables)
    command = ["ansible-playbook", "bolted.metal.enclave_create", "--extra-vars", variables]
    wanted = {f"{trial.name}-{number}" for number in range(1, good + 1)}
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, env=controller.environment(trial.project),
        start_new_session=True,
    ) as creating:  # fmt: skip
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
