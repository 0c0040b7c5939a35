"""`make lab LAB_LIGHT=…` never reports light nodes that it has not enrolled."""

import pytest

from emulator import controller, inventory, lifecycle, plan, shelf
from emulator.paths import LabError


class Lab:
    """Notes each step in place of taking it, and fails the one that is named in `broken`."""

    def __init__(self, monkeypatch):
        self.monkeypatch, self.steps, self.broken = monkeypatch, [], None

    def step(self, name, nodes=()):
        if name == self.broken:
            raise LabError(f"{name} failed")
        self.steps.append(" ".join([name, *nodes]))

    def up(self, count, broken=None):
        self.steps, self.broken = [], broken
        self.monkeypatch.setenv("LAB_LIGHT", str(count))
        lifecycle.up()
        return self.steps


@pytest.fixture
def lab(monkeypatch, tmp_path):
    lab = Lab(monkeypatch)
    for module, name in ((plan, "SHELF"), (shelf, "CABLED"), (shelf, "ENROLLED")):
        monkeypatch.setattr(module, name, tmp_path / name)
    monkeypatch.setattr(lifecycle, "_start", lambda: lab.step("start"))
    monkeypatch.setattr(inventory, "write", lambda: None)
    monkeypatch.setattr(controller, "in_lab", list)
    monkeypatch.setattr(shelf, "run", lambda *words: lab.step("cable", words[3:]))
    monkeypatch.setattr(
        controller, "playbook", lambda project, name, *options, node_enrol_nodes=(): lab.step(name, node_enrol_nodes)
    )
    yield lab
    plan.variables.cache_clear()


def test_only_the_nodes_that_the_lab_lacks_are_added(lab):
    lab.up(1)
    assert lab.up(2) == ["start", "cable light102", "site_deploy", "node_enrol light102", "baseline_publish"]
    assert lab.up(2) == lab.up(1) == ["start"]


@pytest.mark.parametrize("playbook", ["site_deploy", "node_enrol", "baseline_publish"])
def test_the_next_run_carries_on_after_a_playbook_failed(lab, playbook):
    with pytest.raises(LabError, match=f"{playbook} failed"):
        lab.up(2, broken=playbook)
    assert lab.up(2) == ["start", "site_deploy", "node_enrol light101 light102", "baseline_publish"]


def test_half_laid_cables_are_refused_with_the_fix(lab):
    with pytest.raises(LabError, match="cable failed"):
        lab.up(2, broken="cable")
    with pytest.raises(LabError, match="stopped half-way: run 'make lab-down' first"):
        lab.up(2)
    assert lab.steps == ["start"]


@pytest.mark.parametrize("count", ["129", "many", "-1"])
def test_a_bad_count_is_refused_before_the_lab_starts(lab, count):
    with pytest.raises(LabError, match=f"LAB_LIGHT is '{count}': give the number of light nodes to add, at most 128"):
        lab.up(count)
    assert lab.steps == []


def test_the_greatest_count_is_taken(lab):
    assert lab.up(" 128 ")[1].endswith(" light228")
