"""Times creates on a node that waits in its firmware: a QEMU node, and a light one with a real server's waits."""

from .. import faults, warm
from . import baselines
from .runs import ROUNDS, Runs
from .trial import Trial


def create(runs: Runs, name: str, node: str) -> None:
    warm.await_ready([node])
    with Trial([node]) as trial:
        runs.add_phases(name, trial.create())


def measure(runs: Runs) -> None:
    with warm.only(["node1"]):
        for _ in range(ROUNDS):
            create(runs, "warm", "node1")
            with Trial(["node1"], profile="open") as trial:
                warm.await_ready(["node1"])
                trial.play("create")
                runs.add_phases("bare boot beside warm", baselines.bare_boot(trial))
    measure_light(runs)


def measure_light(runs: Runs) -> None:
    """The cold create is on a twin, for which the site has no room among the waiting."""
    for node in ("light1", "light2"):
        faults.inject(node, "slow")
    with warm.only(["light1"]):
        for _ in range(ROUNDS):
            warm.await_ready(["light1"])
            warm.withhold(["light2"], "")
            with Trial(["light2"]) as trial:
                runs.add_phases("cold light", trial.create())
            warm.withhold(["light2"], "it is not to wait")
            create(runs, "warm light", "light1")
    for node in ("light1", "light2"):
        faults.inject(node, "none")
