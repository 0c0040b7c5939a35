"""What a run does about members that an interrupted one had launched."""

import threading
from types import SimpleNamespace

from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Stage
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import session


def test_they_are_ordered_to_stop_side_by_side_and_only_on_nodes_that_are_still_ours(monkeypatch):
    members = {node: SimpleNamespace(name=node, node=node, exported=True) for node in ("silent", "well", "lost")}
    visits = {node: SimpleNamespace(member=node, stage=Stage.LAUNCHED) for node in members}
    both, ordered, awaited = threading.Barrier(2, timeout=10), [], []

    def order(site, enclave, member):
        ordered.append(member.name)
        both.wait()
        return "SSH failed" if member.name == "silent" else ""

    monkeypatch.setattr(session.shutdown, "order", order)
    monkeypatch.setattr(session.shutdown, "wait", lambda *_, forced: awaited.extend(forced))
    run = object.__new__(session.Session)
    run.site, run.enclave = None, SimpleNamespace(members=members, run=SimpleNamespace(visits=visits))
    run._stop_the_launched({"silent", "well"})
    assert (sorted(ordered), awaited) == (["silent", "well"], ["well"])
