"""Waiting for firmware to answer, and taking a wave through a step."""

import threading
import time
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock import airlocks, stops
from ansible_collections.bolted.metal.plugins.module_utils.airlock.lookout import Lookout
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Stage, Visit

STOPPED = "bolted: claimed as one, mode attested\nbolted: stopped: the TPM is locked\n"
PANIC = "[    1.234567] Kernel panic - not syncing: no memory\n"


@pytest.mark.parametrize(
    ("console", "said"),
    [
        (f"{stops.POWER_ON}\n{STOPPED}", "its firmware stopped: the TPM is locked"),
        (PANIC, "its firmware stopped: Kernel panic - not syncing: no memory"),
        (f"{STOPPED}{stops.POWER_ON}\nPXE-E18", "0 s after power-on; its console ends: PXE-E18"),
    ],
)
def test_the_console_tells_why_this_boot_stopped_and_not_an_earlier_one(monkeypatch, console, said):
    monkeypatch.setattr(stops, "told", lambda agent: "")
    site = SimpleNamespace(
        service=SimpleNamespace(console=lambda _: console),
        warden=SimpleNamespace(heard=lambda seconds: {}),
        gateway=None,
    )
    visit = Visit("node1", "attested", stage=Stage.BOOTING, deadline=1, times={"booting": 1})
    assert Lookout(site).given_up([visit])["node1"].detail.endswith(said)


def test_a_node_that_an_earlier_step_heard_still_gets_the_time_to_scrub_much_memory(monkeypatch):
    monkeypatch.setattr(stops, "told", lambda agent: "")
    monkeypatch.setattr(stops, "boot_seconds", lambda *_: 1000)
    heard, service = {1: ["mac1"]}, SimpleNamespace(console=lambda _: "", nodes=lambda: {"node1": None})
    site = SimpleNamespace(service=service, warden=SimpleNamespace(heard=lambda seconds: heard), gateway=None)
    now = time.time()
    visits = [Visit(f"node{n}", "inspect", mac=f"mac{n}", deadline=now + 500, times={"booting": now}) for n in (1, 2)]
    visits[1].deadline = now - 1
    assert list(Lookout(site).given_up(visits)) == ["node2"]
    heard.clear()
    visits[0].deadline = now - 1
    assert list(Lookout(site).given_up(visits)) == ["node2"]


def test_a_step_runs_for_as_many_nodes_at_once_as_it_is_allowed():
    visits = {f"node{number}": Visit(f"node{number}", "attested", stage=Stage.PASSED) for number in range(12)}
    together, threads = threading.Barrier(4), set()

    def step(_):
        threads.add(threading.get_ident())
        together.wait(60)

    wave = airlocks.Airlocks(None, "", "", visits)
    assert wave.advance(Stage.PASSED, step, Stage.STAGED, at_once=4) == {}
    assert (len(threads), len(wave.at(Stage.STAGED))) == (4, 12)
