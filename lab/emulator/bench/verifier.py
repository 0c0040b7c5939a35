"""How many nodes one core of the verifier could ask for a quote each second: its quotes for each second of CPU time."""

import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import plan, shelf
from ..processes import wait_for
from .runs import ROUNDS, Runs
from .trial import Trial

NODES = 16
SECONDS = 10
READING = """systemctl show --value --property=CPUUsageNSec bolted-verifier; python3 -c "import sqlite3
records = sqlite3.connect('/run/keylime/verifier.sqlite', 30)
print(*records.execute('SELECT sum(attestation_count) FROM verifiermain').fetchone())"
"""


def _sample(runs: Runs, trial: Trial, name: str) -> None:
    readings = []
    for _ in range(ROUNDS + 1):
        time.sleep(SECONDS)
        readings.append([int(word) for word in trial.on_gateway(READING).split()])
    for (spent, quotes), (then_spent, then_quotes) in zip(readings[1:], readings, strict=False):
        runs.add(name, (quotes - then_quotes) / (spent - then_spent) * 1e9)


def measure(runs: Runs) -> None:
    """Without IMA is how it asks at the gate, so the create is held there for a while."""
    shelf.add(NODES)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        hook, there = Path(scratch, "hook.yml"), Path(scratch, "there")
        hook.write_text(json.dumps([
            {"ansible.builtin.file": {"path": str(there), "state": "touch"}},
            {"ansible.builtin.wait_for": {"path": str(there), "state": "absent"}},
        ]))  # fmt: skip
        settings = {"watch": True, "watch_interval": 1, "disk_size": "1G", "before_admission": str(hook)}
        with Trial(list(plan.shelf())[:NODES], "physics", "bench", **settings) as trial:
            creating = pool.submit(trial.create)
            wait_for(lambda: there.exists() or creating.done(), "the gate", 600)
            _sample(runs, trial, "nodes a verifier core, without IMA")
            there.unlink()
            creating.result()
            _sample(runs, trial, "nodes a verifier core, with IMA")
