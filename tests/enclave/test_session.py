"""Which of a session's acts can cut a node's power."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import check_mode
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Visit
from ansible_collections.bolted.metal.plugins.module_utils.client.isolation import BatchResult
from ansible_collections.bolted.metal.plugins.module_utils.enclave.destruction import Grounds
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request.spec import Spec
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import record
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps.session import Session


class Site:
    """Its gateway has cut e-1 off, and says so until a declaration acknowledges that."""

    def __init__(self):
        self.warden = self.service = self
        self.lenders, self.say, self.moves, self.revisions = {}, print, {}, {}
        self.config = SimpleNamespace(name="lab")

    def describe(self):
        return {"revisions": self.revisions}

    def set_enclave(self, name, enclave, follows, generation):
        assert enclave["revision"] in record.load(name).observed.gateway_revisions, "it was not stored first"
        changed, self.revisions[name] = self.revisions.get(name) != enclave["revision"], enclave["revision"]
        cut = {"member": "e-1", "trust": "unreachable", "reason": "silence", "time": 0}
        cut_offs = {} if "serial1" in enclave["acknowledged"] else {"serial1": cut}
        return {"changed": changed, "cut_offs": cut_offs, "lacks_allowlist": False, "generation": 1, "unserved": {}}

    def move(self, moves):
        self.moves |= moves
        return BatchResult({}, {})


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path))
    enclave = Enclave(Spec("e", "debian", 2, subnet="10.1.0.0/24"))
    enclave.add_members()
    for number, member in enumerate(enclave.members.values(), 1):
        member.give_keys(f"node{number}", "mac", {"serial": f"serial{number}"})
        member.admit()
    return Session(Site(), enclave)


def stored_states():
    return [member.state for member in record.load("e").members.values()]


def test_declaring_alone_records_no_cut_off_and_moves_no_node(session):
    assert list(session.store_and_declare()["cut_offs"]) == ["serial1"]
    assert (stored_states(), session.site.moves) == (["admitted", "admitted"], {})


def test_a_cut_off_is_recorded_and_its_node_alone_is_held(session):
    assert session.declare_and_hold_cut_offs()
    assert (stored_states(), session.site.moves) == (
        ["held", "admitted"],
        {"node1": {"move": "hold", "reason": Grounds.CUT_OFF.value}},
    )
    assert record.load("e").members["e-1"].observed.reason.endswith(": silence")
    assert not session.declare_and_hold_cut_offs()


def test_a_node_in_an_airlock_is_not_held_for_an_earlier_cut_off(session):
    session.enclave.run.visits["node1"] = Visit("node1", "attested", "e-1")
    assert session.declare_and_hold_cut_offs()
    assert (stored_states(), session.site.moves) == (["held", "admitted"], {})


def test_check_mode_only_says_whether_the_gateway_is_behind(session, monkeypatch):
    session.store_and_declare()
    monkeypatch.setattr(check_mode, "active", True)
    assert not session.declare_and_hold_cut_offs()
    session.enclave.vlan = 200
    assert session.declare_and_hold_cut_offs()
    assert (record.load("e").vlan, session.site.moves) == (None, {})
