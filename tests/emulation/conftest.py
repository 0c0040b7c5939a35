import pytest

from emulator import controller, inventory, lifecycle, plan, shelf, switches
from emulator.paths import LabError


class Lab:
    """Notes each step of `make lab` in place of taking it, and fails the one that is named in `broken`."""

    def __init__(self, monkeypatch):
        self.monkeypatch, self.steps, self.broken = monkeypatch, [], None

    def step(self, name, nodes=()):
        if name == self.broken:
            raise LabError(f"{name} failed")
        self.steps.append(" ".join([name, *nodes]))

    def up(self, broken=None, purpose="", **options):
        self.steps, self.broken = [], broken
        for name in ("LAB_LIGHT", "LAB_SWITCH", "LAB_CEPH", "LAB_SITES"):
            self.monkeypatch.setenv(name, str(options.get(name, "")))
        lifecycle.up(purpose)
        return self.steps


@pytest.fixture
def lab(monkeypatch, tmp_path):
    lab = Lab(monkeypatch)
    for module, name in ((plan, "SHELF"), (shelf, "CABLED"), (shelf, "ENROLLED"), (switches, "FITTED")):
        monkeypatch.setattr(module, name, tmp_path / name)
    monkeypatch.setattr(inventory, "write", lambda: None)
    monkeypatch.setattr(
        controller, "playbook", lambda project, name, *options, node_enrol_nodes=(): lab.step(name, node_enrol_nodes)
    )
    yield lab
    plan.variables.cache_clear()
