"""Trust rule 2 on a pair of simulated leaves, judged by what they would forward after every command."""

import random
import threading

import pytest

from support.switches import PEER_LINK, Bench, driver_of

PROJECTS = {"provider": 41, "red": 42, "blue": 43}
NODES = {"n1": 1, "n2": 2, "n3": 3}


class Pair:
    """Every node and gateway has the same port, and a port channel of that number, on both leaves."""

    def __init__(self, rack, make):
        self.rack, self.leaves, site = rack, {name: Bench(make).pair() for name in "ab"}, rack.description
        link = self.leaves["a"].device.channel(PEER_LINK)

        def ports(number):
            return [{"switch": name, "name": leaf.port(number)} for name, leaf in self.leaves.items()]

        for name, number in NODES.items():
            nics = [{"mac": f"{name}-{port['switch']}", "port": port} for port in ports(number)]
            site["nodes"][name] |= {"nics": nics, "channel": number}
        for name, number in PROJECTS.items():
            site["projects"][name] |= {"gateway": ports(number)[0], "more_links": ports(number)[1:], "channel": number}
        site["switches"] = list(self.leaves)
        site["uplinks"] = [{"port": {"switch": x, "name": link}, "to": y, "peer": True} for x, y in ("ab", "ba")]
        run, one_at_a_time = driver_of(self.leaves), threading.Lock()

        def switch(*order):
            with one_at_a_time:  # so that `check` sees neither leaf in the middle of a command
                return run(*order)

        rack.switch = switch
        rack.start()
        for leaf in self.leaves.values():
            leaf.watch = self.check

    def power(self, name, on):
        """A leaf with no power has only what it saved, and that is what it would forward if it came back."""
        self.leaves[name].dead = not on
        self.leaves[name].device.reload()
        for leaf in self.leaves.values():
            leaf.device.hears_peer = not any(one.dead for one in self.leaves.values())

    def passes(self, number):
        return [leaf.passes(number) for leaf in self.leaves.values()]

    def check(self):
        gateways = {name: set.union(*self.passes(number)) for name, number in PROJECTS.items()}
        if sum(map(len, gateways.values())) != len(set.union(*gateways.values())):
            self.rack.faults.append(f"two gateways share a VLAN: {gateways}")
        with self.rack.store.transaction() as db:
            owners = dict(db.execute("SELECT name, project FROM nodes").fetchall())
        for name, number in NODES.items():
            vlans = set.union(*self.passes(number))
            others = {vlan for project, theirs in gateways.items() if project != owners[name] for vlan in theirs}
            if len(vlans) > 1 or 1 in vlans or (owners[name] and vlans & others):
                self.rack.faults.append(f"{name} of {owners[name]} has {self.passes(number)}, with {gateways}")


@pytest.fixture(params=["eos", "nxos"])
def pair(request, build_rack):
    return Pair(build_rack(nodes=3, cap=9), request.param)


def release(rack, node, project="red"):
    return rack.move(project, "hold", node) | rack.move(project, "release", node, erased=True)


def test_a_node_boots_on_one_link_and_is_then_bundled_across_both_leaves(pair):
    rack = pair.rack
    vlan = rack.client("red").put("/v1/networks/net").json()["vlan"]
    rack.move("red", "take", "n1")
    assert pair.passes(1) == [{rack.view("n1")["vlan"]}, set()]
    assert rack.move("red", "admit", "n1", network="net") == {}
    assert pair.passes(1) == pair.passes(42) == [{vlan}] * 2 and pair.passes(PEER_LINK) == [{10, 20, vlan}] * 2
    for leaf in pair.leaves.values():
        assert [leaf.device.running.interfaces[leaf.device.channel(number)].twin for number in (1, 42)] == [1, 42]
    assert release(rack, "n1") == {} and pair.passes(1) == [set()] * 2
    assert rack.client("provider").post("/v1/audits").json()[0]["fault"] is False  # only its unused network


@pytest.mark.parametrize(("dead", "alive"), ["ab", "ba"])
@pytest.mark.parametrize("restart", [False, True])
def test_a_node_comes_and_goes_with_either_leaf_dead(pair, dead, alive, restart):
    rack = pair.rack
    pair.power(dead, False)
    if restart:
        rack.start()
    for _ in range(2):
        vlan = rack.admit("red", "n1")
        assert pair.leaves[alive].passes(1) == {vlan} and rack.view("n1")["macs"][0] == f"n1-{alive}"
        assert release(rack, "n1") == {} and rack.view("n1")["state"] == "free"
        assert rack.client("red").delete("/v1/networks/net").is_success
    assert rack.admit("blue", "n1") == vlan
    pair.power(dead, True)
    rack.tidy()
    assert pair.passes(1) == pair.passes(43) == [{vlan}] * 2


@pytest.mark.parametrize("stray", [None, 1, 10])
def test_a_leaf_that_comes_back_out_of_date_alarms_a_project_only_if_it_puts_it_on_a_strange_vlan(pair, stray):
    rack, leaf = pair.rack, pair.leaves["b"]
    rack.client("red").put("/v1/networks/other")
    assert rack.move("red", "take", "n2") == rack.move("red", "admit", "n2", network="other") == {}
    pair.power("b", False)
    rack.admit("red", "n1")
    pair.power("b", True)
    if stray:
        leaf.watch = lambda: None
        settings = ("switchport mode access", f"switchport access vlan {stray}", "no shutdown")
        leaf.by_hand(f"interface {leaf.port(1)}", *settings)
    found = [one["message"] for one in rack.client("provider").post("/v1/audits").json()]
    assert any(line.endswith("That is the port of the gateway of red") for line in found)
    told = [one["subject"] for one in rack.client("red").get("/v1/log").json() if one["action"] == "exposed"]
    assert told == ["n1"] * bool(stray)


def test_a_leaf_that_is_dead_at_the_first_take_is_passed_over(pair):
    pair.power("a", False)
    assert pair.rack.move("red", "take", "n1") == {}
    assert pair.passes(1) == [set(), {pair.rack.view("n1")["vlan"]}]


@pytest.mark.parametrize("restart", [False, True])
def test_what_a_dead_leaf_still_has_is_given_to_nobody_until_it_is_back(pair, restart):
    rack = pair.rack
    vlan = rack.admit("red", "n1")
    pair.power("b", False)
    assert rack.move("red", "hold", "n1") == {} and rack.on == set()
    if restart:
        rack.start()
    assert rack.view("n1")["on_dead_leaf"] and rack.move("red", "isolate", "n1") == {"n1": "switch"}
    assert rack.move("red", "release", "n1", erased=True) == {} and rack.view("n1")["state"] == "rejected"
    assert rack.move("provider", "recover", "n1") == {"n1": "switch"}
    assert rack.client("red").delete("/v1/networks/net").is_success
    assert rack.admit("blue", "n2") != vlan
    pair.power("b", True)
    rack.tidy()
    assert pair.passes(1) == [set()] * 2 and rack.move("provider", "recover", "n1") == {}
    assert rack.view("n1")["vlan"] == vlan


def test_a_leaf_that_forwards_but_does_not_answer_is_not_dead(pair):
    pair.leaves["b"].dead = True
    assert pair.rack.move("red", "take", "n1") == {"n1": "switch"}


def test_a_pair_that_is_not_set_up_as_the_inventory_says_carries_nobody(build_rack):
    pair = Pair(rack := build_rack(nodes=3), "eos")
    settings = pair.leaves["b"].device.running.stanzas["mlag configuration"]
    for node, lines, finding in (
        ("n1", ["domain-id other", settings[1]], "its pair is 'rack1', and that of b is 'other'"),
        ("n2", [], "it is not set up as a leaf of a pair whose peer link is Port-Channel47"),
    ):
        settings[:] = lines
        assert rack.move("red", "take", node) == {node: "switch"}
        assert finding in str(rack.client("provider").post("/v1/audits").json())


@pytest.mark.parametrize("seed", range(3))
def test_random_moves_while_connections_drop_and_leaves_die_and_come_back(pair, seed):
    rack, dice, done = pair.rack, random.Random(seed), set()
    onward = {"free": "take", "airlock": "admit", "allocated": "hold", "held": "release", "rejected": "recover"}
    for _ in range(70):
        name, node, roll = dice.choice("ab"), dice.choice(list(NODES)), dice.random()
        leaf, view = pair.leaves[name], rack.view(node)
        if roll < 0.12:
            pair.power(name, leaf.dead)
        elif roll < 0.2:
            (rack.start if roll < 0.15 else rack.tidy)()
        elif roll < 0.3:
            rack.client(dice.choice(list(PROJECTS))).delete("/v1/networks/net")
        else:
            project = view["project"] or ("provider" if view["state"] == "rejected" else dice.choice(["red", "blue"]))
            move = "isolate" if view["project"] and roll > 0.9 else onward[view["state"]]
            rack.client(project).put("/v1/networks/net")
            leaf.drop_after = len(leaf.commands) + dice.randrange(40) if dice.random() < 0.25 else None
            done |= set() if rack.move(project, move, node, network="net", erased=True) else {move}
            leaf.drop_after = None
        pair.check()
    assert {"take", "admit", "release"} <= done
    for name in pair.leaves:
        pair.power(name, True)
    rack.start()
    for node, number in NODES.items():
        view = rack.view(node)
        assert set.union(*pair.passes(number)) == {view["vlan"]} - {None}
        assert view["state"] != "allocated" or pair.passes(number) == [{view["vlan"]}] * 2


def test_a_take_among_six_racks_touches_only_the_switches_on_its_way(build_rack):
    rack, runs = build_rack(nodes=180, vlans=50), []
    site, leaves = rack.description, {f"{number}{side}": Bench("eos").pair() for number in range(1, 7) for side in "ab"}
    benches, site["uplinks"] = {**leaves, "spine": Bench("eos")}, []
    for name, leaf in leaves.items():
        number, peer = int(name[0]), name[0] + "ba"[name[1] == "b"]
        site["uplinks"] += [
            {"port": {"switch": name, "name": leaf.device.channel(PEER_LINK)}, "to": peer, "peer": True},
            {"port": {"switch": name, "name": leaf.port(48)}, "to": "spine"},
            *[{"port": {"switch": "spine", "name": leaf.port(number)}, "to": name}] * (name[1] == "a"),
        ]
        benches["spine"].plug_in(number, "switchport trunk allowed vlan none", "switchport mode trunk")
    for at, node in enumerate(site["nodes"].values()):
        ports = [{"switch": f"{at // 30 + 1}{side}", "name": f"Ethernet{at % 30 + 1}"} for side in "ab"]
        node |= {"nics": [{"mac": f"{at}{port['switch']}", "port": port} for port in ports], "channel": at % 30 + 1}
    for name, number in PROJECTS.items():
        site["projects"][name]["gateway"] = {"switch": "1a", "name": f"Ethernet{number}"}
    site["switches"], run = list(benches), driver_of(benches)
    rack.switch = lambda name, *more: runs.append(name) or run(name, *more)
    rack.start()
    runs.clear()
    leaves["6a"].dead = True
    assert rack.move("red", "take", "n31") == {}
    assert sorted(runs) == ["1a", "1b", "2a", "2b", "spine"]
