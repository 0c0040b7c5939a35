"""`make lab LAB_SWITCH=…` never reports switches that it has not fitted and deployed."""

import pytest

from emulator import lifecycle, plan, prerequisites, processes, shelf, switches
from emulator.paths import LabError


@pytest.fixture
def lab(lab, monkeypatch, tmp_path):
    """A ready lab on Open vSwitch, in which nobody has a network."""
    for module, name in ((lifecycle, "READY"), (switches, "HALF_FITTED")):
        monkeypatch.setattr(module, name, tmp_path / name)
    for module in (lifecycle, switches):
        monkeypatch.setattr(module, "RUN", tmp_path)
    for name in ("built", "READY"):
        (tmp_path / name).touch()
    switches.FITTED.write_text("ovs")
    monkeypatch.setattr(processes, "alive", lambda pidfile: 1)
    monkeypatch.setattr(processes, "run", lambda *words: "")
    monkeypatch.setattr(prerequisites, "check", lambda: None)
    monkeypatch.setattr(switches, "_shell", lambda name, command: "")
    monkeypatch.setattr(switches, "_start_simulator", lambda name: lab.step(f"{switches.make(name)} on {name}"))
    monkeypatch.setattr(lifecycle, "_deploy", lambda: lab.step("deploy all"))
    return lab


def test_switches_are_replaced_once(lab):
    assert lab.up(LAB_SWITCH="mixed") == ["ios on switch1", "eos on switch2", "site_deploy"]
    assert lab.up(LAB_SWITCH="mixed") == lab.up() == []


@pytest.mark.parametrize("again", ["mixed", ""])
@pytest.mark.parametrize(
    ("broken", "left"),
    [("eos on switch2", ["ios on switch1", "eos on switch2", "deploy all"]), ("site_deploy", ["deploy all"])],
)
def test_the_next_run_carries_on_after_a_failure(lab, broken, left, again):
    with pytest.raises(LabError, match=f"{broken} failed"):
        lab.up(broken, LAB_SWITCH="mixed")
    assert lab.up(LAB_SWITCH=again) == left
    assert lab.up(LAB_SWITCH=again) == []


def test_more_light_nodes_are_refused_on_switches_that_have_no_ports_for_them(lab):
    refusal = "the ios switches have no ports for more light nodes: use LAB_SWITCH=ovs"
    with pytest.raises(LabError, match=refusal):
        lab.up(LAB_SWITCH="ios", LAB_LIGHT=1)
    lab.up(LAB_SWITCH="ios")
    with pytest.raises(LabError, match=refusal):
        lab.up(LAB_LIGHT=1)
    lab.up(LAB_SWITCH="ovs")
    plan.SHELF.write_text("1")
    with pytest.raises(LabError, match=refusal):
        lab.up(LAB_SWITCH="ios")
    assert (lab.steps, switches.fitted()) == ([], "ovs")


def test_benchmarks_and_scenarios_meet_the_same_refusal(lab):
    lab.up(LAB_SWITCH="eos")
    with pytest.raises(LabError, match="the eos switches have no ports"):
        shelf.add(1)
    assert plan.shelf() == {}
    lab.up(LAB_SWITCH="ovs")
    plan.SHELF.write_text("1")
    with pytest.raises(LabError, match="the eos switches have no ports"):
        lifecycle.refit("eos")
    assert switches.fitted() == "ovs"
