"""The lifecycle's own steps leave the bundles."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.airlock.airlocks import Airlocks
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Stage
from ansible_collections.bolted.metal.plugins.module_utils.client.isolation import BatchResult
from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import access, first_answer
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import admission, departure, launching
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps.session import Session
from ansible_collections.bolted.metal.plugins.module_utils.enclave.watch import revocations
from support.node import sha256

FREE = SimpleNamespace(state="free", mine=False, isolation="done")


@pytest.fixture
def session(controller, monkeypatch):
    """Its gateway and switch do as they are told."""
    site, enclave = controller.site, controller.enclave
    site.lenders, site.service.reaches = {}, bool
    site.service.move = lambda moves: BatchResult(dict.fromkeys(moves, FREE), {})
    monkeypatch.setattr(Session, "declare_and_hold_cut_offs", lambda self: None)
    monkeypatch.setattr(Airlocks, "declare", lambda self: None)
    enclave.members["research-1"].node, enclave.run.leaving = "node1", ["research-1"]
    return Session(site, enclave)


def test_a_launch(controller, session, monkeypatch):
    for name in ("write_config", "write_crl"):
        monkeypatch.setattr(access, name, lambda *arguments: True)
    monkeypatch.setattr(first_answer.FirstAnswers, "wait", lambda *arguments: None)
    monkeypatch.setattr(Airlocks, "agent", lambda self, visit: SimpleNamespace(ask=lambda *a, **k: {}))
    controller.prepare()
    admission.judge(session)
    assert list(controller.folder.glob("*.json")) == []
    controller.visit.stage = Stage.JOINED
    session.member(controller.visit).give_keys("node1", "mac", {"serial": "1"})
    session.member(controller.visit).export_disk()
    launching.launch(session)
    assert controller.check(controller.only("admission")).problem == ""


def test_a_node_that_is_turned_away(controller, session):
    controller.prepare(boot={0: [sha256(b"implant")]})
    admission.judge(session)
    assert "does not meet your policy: PCR 0" in " ".join(controller.check(controller.only("refusal")).proved)


@pytest.mark.parametrize(("boot", "proved"), [({}, "zeroes memory"), ({0: []}, "does not meet your policy")])
def test_a_scrub(controller, session, monkeypatch, boot, proved):
    def await_agents(self):
        controller.prepare(boot=boot, visit=self.visits["node1"])
        return {}

    controller.site.keylime = SimpleNamespace(verify=lambda *arguments: None)
    monkeypatch.setattr(Airlocks, "enter", lambda self, moves: {})
    monkeypatch.setattr(Airlocks, "power_on", lambda self: {})
    monkeypatch.setattr(Airlocks, "await_agents", await_agents)
    departure.scrub(session)
    assert proved in " ".join(controller.check(controller.only("release")).proved)


def test_a_node_has_no_release_until_it_is_handed_back(controller, session):
    controller.enclave.spec = type(controller.enclave.spec)("research", "debian", 1, profile="open")
    working, controller.site.service.move = session.site.service.move, lambda moves: BatchResult({}, {"node1": "stuck"})
    departure.free(session)
    assert list(controller.folder.glob("*.json")) == []
    controller.site.service.move = working
    departure.free(session)
    assert controller.check(controller.only("release")).bundle.member == "research-1"


def test_a_revocation(controller):
    revocations.record_cut_offs(controller.site, controller.enclave, {"1": controller.condemn()})
    assert controller.enclave.members["research-1"].observed.revocation["evidence"] == str(
        controller.only("revocation")
    )
    assert "/tmp/miner" in " ".join(controller.check(controller.only("revocation")).proved)
