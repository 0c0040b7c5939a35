"""A gateway that may be behind any one of several switches."""

import pytest

from isolation.switch import Report, SwitchError


class Spread:
    """The gateways of red and blue have a port on each of the switches a and b."""

    def __init__(self, rack):
        self.rack, self.dead, self.asked, self.ports = rack, set(), [], {"a": {}, "b": {}}
        site, self._core = rack.description, rack.switch
        site["switches"] += ["a", "b"]
        ends = [(near, far) for one in "ab" for near, far in (("sw", one), (one, "sw"))]
        site["uplinks"] = [{"port": {"switch": near, "name": f"to-{far}"}, "to": far} for near, far in ends]
        for name in ("red", "blue"):
            site["projects"][name] |= {"gateway": {"switch": "a", "name": name}}
            site["projects"][name] |= {"more_links": [{"switch": "b", "name": name}]}
        rack.switch, rack.check_wire = self.switch, lambda: None
        rack.start()

    def switch(self, name, wanted, change):
        self.asked.append(name)
        if name in self.dead:
            raise SwitchError("it does not answer", untouched=True)
        if name == "sw":
            return self._core(name, wanted, change)
        self.ports[name] = {port: setting["vlans"] for port, setting in wanted["ports"].items()}
        return Report(carried=self.ports[name])


@pytest.fixture
def spread(build_rack):
    return Spread(build_rack(vlans=4))


def test_each_of_its_ports_carries_its_vlans(spread):
    vlan = spread.rack.admit("red", "n1")
    assert spread.ports["a"] == spread.ports["b"] == {"red": [vlan], "blue": [], "to-sw": [vlan]}


@pytest.mark.parametrize("dead", "ab")
def test_work_goes_on_with_one_switch_dead_and_waits_for_it_once(spread, dead):
    spread.dead, spread.asked = {dead}, []
    vlan = spread.rack.admit("red", "n1")
    assert spread.asked.count(dead) == 1
    spread.dead = set()
    spread.rack.tidy()
    assert spread.ports[dead]["red"] == [vlan]


def test_with_both_dead_it_fails(spread):
    spread.dead = {"a", "b"}
    assert spread.rack.move("red", "take", "n1", label="net") == {"n1": "switch"}


def test_a_vlan_that_the_dead_switch_still_has_goes_to_no_other_project(spread):
    def networks(count):
        answers = [spread.rack.client("blue").put(f"/v1/networks/net{number}") for number in range(count)]
        return {one.json()["vlan"] for one in answers if one.is_success}

    vlan = spread.rack.client("red").put("/v1/networks/net").json()["vlan"]
    spread.dead = {"b"}
    spread.rack.tidy()
    spread.rack.client("red").delete("/v1/networks/net")
    assert len(taken := networks(4)) == 3 and vlan not in taken and spread.ports["b"]["red"] == [vlan]
    spread.dead = set()
    spread.rack.tidy()
    assert vlan in networks(4) and spread.ports["b"]["red"] == []
