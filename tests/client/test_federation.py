"""Several sites' services as one. A lender is believed only about its own nodes."""

from types import SimpleNamespace

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.client.federation import Federation
from ansible_collections.bolted.metal.plugins.module_utils.client.isolation import BatchResult
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError


def node(mac, mine=False):
    return SimpleNamespace(macs=[mac], mine=mine)


def service(nodes, answer=None):
    moved = []
    return SimpleNamespace(nodes=lambda: nodes, moved=moved, move=lambda moves: moved.append(moves) or answer)


def federation(home, east):
    found = Federation.__new__(Federation)
    found.sites, found.down, found._site = {"": home, "east": east}, {}, SimpleNamespace(name="lab")
    found.running, found.label, found.hosts = tuple, "team", {}
    return found


def test_a_lenders_node_cannot_take_the_mac_of_another():
    both = federation(service({"n1": node("a")}), service({"n1": node("b"), "twin": node("a")}))
    assert list(both.nodes()) == ["n1", "east.n1"]


def test_a_site_cannot_list_a_node_as_anothers():
    with pytest.raises(BoltedError, match="site lab lists a node whose name reads as another"):
        federation(service({"east.n1": node("a")}), service({})).nodes()


def test_each_site_hears_of_its_own_nodes_and_speaks_of_no_other():
    home = service({}, BatchResult({"n1": "home's"}, {}))
    east = service({}, BatchResult({"n1": "east's", "n2": "unasked"}, {"n3": "unasked"}))
    outcome = federation(home, east).move({"n1": {"move": "a"}, "east.n1": {"move": "b"}})
    assert (home.moved, east.moved) == tuple([{"n1": {"label": "team", "move": one}}] for one in "ab")
    assert outcome == BatchResult({"n1": "home's", "east.n1": "east's"}, {})


def test_the_node_of_a_running_member_is_not_moved():
    home = service({}, BatchResult({}, {}))
    both = federation(home, service({}))
    both.running = lambda: ["n1"]
    with pytest.raises(BoltedError, match="n1 runs a member, so it was not moved"):
        both.move({"n1": {}, "n2": {}})
    both.move({"n2": {}})
    assert home.moved == [{"n2": {"label": "team"}}]


def test_a_site_that_is_down_is_not_asked():
    home, east = service({"n1": node("a")}, BatchResult({}, {})), service({"n1": node("b")})
    both = federation(home, east)
    both.down["east"] = "it is down"
    assert list(both.nodes()) == ["n1"]
    assert both.move({"n1": {}, "east.n1": {}}).errors == {"east.n1": "it is down"}
    assert east.moved == []
