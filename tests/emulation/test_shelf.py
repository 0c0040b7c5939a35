"""`make lab LAB_LIGHT=…` never reports light nodes that it has not enrolled."""

import pytest

from emulator import controller, lifecycle, processes, shelf
from emulator.paths import LabError


@pytest.fixture
def lab(lab, monkeypatch):
    monkeypatch.setattr(lifecycle, "_start", lambda kind, running, purpose: lab.step("start"))
    monkeypatch.setattr(processes, "alive", lambda pidfile: None)
    monkeypatch.setattr(controller, "in_lab", list)
    monkeypatch.setattr(shelf, "run", lambda *words: lab.step("cable", words[3:]))
    return lab


def test_only_the_nodes_that_the_lab_lacks_are_added(lab):
    lab.up(LAB_LIGHT=1)
    assert lab.up(LAB_LIGHT=2) == ["start", "cable light102", "site_deploy", "node_enrol light102", "baseline_publish"]
    assert lab.up(LAB_LIGHT=2) == lab.up(LAB_LIGHT=1) == ["start"]


@pytest.mark.parametrize("playbook", ["site_deploy", "node_enrol", "baseline_publish"])
def test_the_next_run_carries_on_after_a_playbook_failed(lab, playbook):
    with pytest.raises(LabError, match=f"{playbook} failed"):
        lab.up(playbook, LAB_LIGHT=2)
    assert lab.up(LAB_LIGHT=2) == ["start", "site_deploy", "node_enrol light101 light102", "baseline_publish"]


def test_half_laid_cables_are_refused_with_the_fix(lab):
    with pytest.raises(LabError, match="cable failed"):
        lab.up("cable", LAB_LIGHT=2)
    with pytest.raises(LabError, match="stopped half-way: run 'make lab-down' first"):
        lab.up(LAB_LIGHT=2)
    assert lab.steps == ["start"]


@pytest.mark.parametrize("count", ["129", "many", "-1"])
def test_a_bad_count_is_refused_before_the_lab_starts(lab, count):
    with pytest.raises(LabError, match=f"LAB_LIGHT is '{count}': give the number of light nodes to add, at most 128"):
        lab.up(LAB_LIGHT=count)
    assert lab.steps == []


def test_the_greatest_count_is_taken(lab):
    assert lab.up(LAB_LIGHT=" 128 ")[1].endswith(" light228")
