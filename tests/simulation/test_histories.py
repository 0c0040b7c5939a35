import os
import subprocess
import sys

from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import networks
from simulation.histories import Chooser, Step
from simulation.shrinking import shrink
from simulation.simulation import Fault, simulation
from support import CHECKOUT


def test_the_first_histories_break_no_rule():
    done = subprocess.run(
        [sys.executable, "-m", "simulation", "--histories=20"],
        env=os.environ | {"PYTHONPATH": "collections:services:tests"},
        cwd=CHECKOUT,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["20 histories pass, and 0 fail"]), done


def trace(seed):
    with simulation() as site:
        chooser, site.site.scheduler.trace = Chooser(seed, site), []
        for _ in range(12):
            chooser.next().take(site)
    return site.site.scheduler.trace


def test_a_seed_crosses_the_same_edges_at_the_same_times_and_another_does_not():
    first = trace(3)
    assert len(first) > 100
    assert trace(3) == first != trace(4)


def test_a_history_shrinks_to_the_steps_that_matter(monkeypatch):
    monkeypatch.setattr(networks, "close", lambda *_: None)
    create = Step("create", ("ann", "a", 1, "open"))
    faulty = create._replace(options={"fault": Fault("lose answer", "hear warden")})
    steps = [Step("wait", (20,)), faulty, Step("kill", ("service",)), Step("converge")]
    assert shrink(steps, "a VLAN is left behind") == [create, Step("converge")]
    assert str(faulty) == (
        "site.create('ann', 'a', 1, 'open', fault=Fault(what='lose answer', at='hear warden', nth=1))"
    )
