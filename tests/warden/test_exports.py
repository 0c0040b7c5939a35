"""How long the warden waits for the disks that it has told systemd to serve."""

from math import inf
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.client.gateway import ANSWER_SECONDS
from warden.reconcile import exports


@pytest.fixture
def wait(tmp_path, monkeypatch):
    """Given the second at which each disk opens, it returns those given up on, and how long that took."""

    def waited(opens):
        now, ports = [0.0], dict(enumerate(opens, exports.FIRST_PORT))

        def sleep(seconds):
            now[0] += seconds

        def states():
            return {port: "active" if second <= now[0] else "activating" for port, second in ports.items()}

        (tmp_path / "exports").mkdir()
        for number, port in enumerate(ports):
            (tmp_path / f"exports/{port}").write_text(f"# disk{number} 0\n")
        monkeypatch.setattr(exports, "time", SimpleNamespace(monotonic=lambda: now[0], sleep=sleep))
        monkeypatch.setattr(exports, "_states", states)
        served = exports.Exports(SimpleNamespace(run=tmp_path))
        return served.wait_until_served(list(served.ports())), now[0]

    return waited


@pytest.mark.parametrize("opens", [[1], [20, 40, 60, 80], [100] * 128], ids=["one", "in turn", "together"])
def test_disks_that_are_slow_because_they_are_many_are_waited_for(wait, opens):
    assert wait(opens) == ({}, pytest.approx(max(opens), abs=0.2))


def test_one_stuck_disk_delays_many_others_no_more_than_it_delays_one(wait):
    assert wait([inf] + [5] * 127) == ({"disk0": "bolted-disk@21000"}, pytest.approx(36, abs=0.3))


def test_the_warden_answers_before_a_controller_gives_it_up(wait):
    unserved, seconds = wait(range(10, 500, 10))
    assert "disk0" not in unserved and "disk48" in unserved
    assert seconds < ANSWER_SECONDS
