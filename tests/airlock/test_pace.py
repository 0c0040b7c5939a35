"""Leaving nodes behind, with real threads and sockets."""

import socket
from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock.airlocks import Airlocks
from ansible_collections.bolted.metal.plugins.module_utils.airlock.pace import Pace
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Refusal, Stage, Visit
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.evidence.outcome import Outcome


@pytest.fixture
def wave():
    """Every agent takes a connection, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        gateway = SimpleNamespace(connect=lambda *_: socket.create_connection(deaf.getsockname()))
        visits = {name: Visit(name, "attested", stage=Stage.ANSWERING) for name in ("good", "hung", "slow")}
        yield Airlocks(SimpleNamespace(gateway=gateway), "", "", visits)


def step(wave, good=lambda: None):
    def act(visit):
        if visit.node == "hung":
            wave.agent(visit).ask("/", timeout=3600)
        while visit.node == "slow":
            wave.pace.pause(0.01)
        good()

    return act


def stages(wave):
    return {name: visit.stage for name, visit in wave.visits.items()}


def test_those_that_lag_are_neither_waited_for_nor_refused(wave):
    wave.pace = Pace(patience=0.05)
    assert wave.advance(Stage.ANSWERING, step(wave)) == {}
    assert stages(wave) == {"good": Stage.JUDGED, "hung": Stage.ANSWERING, "slow": Stage.ANSWERING}
    assert wave.advance(Stage.ANSWERING, lambda _: None) == {}
    assert set(stages(wave).values()) == {Stage.JUDGED}


def test_a_refusal_does_not_hurry_the_others(wave):
    looks = []

    def refuse():
        raise Refusal(Outcome.FAILED, "no")

    wave.pace = Pace(patience=0.01, is_wanted=lambda: looks.append(1) or len(looks) == 3)
    assert list(wave.advance(Stage.ANSWERING, step(wave, refuse))) == ["good"]
    assert len(looks) == 3


def test_an_error_ends_the_step_for_all(wave):
    def fail():
        raise BoltedError("the gateway is down")

    with pytest.raises(BoltedError, match="is down"):
        wave.advance(Stage.ANSWERING, step(wave, fail))
    assert set(stages(wave).values()) == {Stage.ANSWERING}
