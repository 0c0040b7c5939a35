"""Waiting for firmware to answer, and taking a wave through a step."""

import threading
import time
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock import airlocks
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Stage, Visit

STOPPED = "bolted: claimed as {}, mode attested\nbolted: the TPM is locked\nbolted: stopped: the agent\n"


@pytest.mark.parametrize(
    ("console", "said"),
    [
        (STOPPED.format("now"), "never answered: its firmware stopped; its console ends: "),
        (STOPPED.format("before") + "bolted: claimed as now, mode attested", "never answered: no word from its"),
    ],
)
def test_only_firmware_that_stopped_in_this_boot_is_not_waited_for(monkeypatch, console, said):
    monkeypatch.setattr(airlocks, "CONSOLE_SECONDS", -1)
    site = SimpleNamespace(
        service=SimpleNamespace(console=lambda _: console),
        keylime=SimpleNamespace(registered=set),
        config=SimpleNamespace(boot_timeout=1),
        say=print,
    )
    visit = Visit("node1", "attested", stage=Stage.BOOTING, agent_id="now", deadline=time.time() + 1)
    refusal = str(airlocks.Airlocks(site, "", "", {"node1": visit}).await_agents()["node1"])
    assert refusal.startswith(said) and "the TPM is locked" in refusal


def test_a_step_runs_for_as_many_nodes_at_once_as_it_is_allowed():
    visits = {f"node{number}": Visit(f"node{number}", "attested", stage=Stage.PASSED) for number in range(12)}
    together, threads = threading.Barrier(4), set()

    def step(_):
        threads.add(threading.get_ident())
        together.wait(60)

    wave = airlocks.Airlocks(None, "", "", visits)
    assert wave.advance(Stage.PASSED, step, Stage.STAGED, at_once=4) == {}
    assert (len(threads), len(wave.at(Stage.STAGED))) == (4, 12)
