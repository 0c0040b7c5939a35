"""Trust rule 2 in the Open vSwitch driver."""

import json

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.switch import ovs

NONE = ["set", []]
SHUT = {"mode": "shut", "vlans": []}


def read(*row):
    return ovs.parse(json.dumps({"data": [["swp1", *row], ["uplink", NONE, NONE, NONE]]}), ["swp1", "swp2"])


@pytest.mark.parametrize(
    ("row", "mode", "vlans"),
    [
        ((100, NONE, "access"), "access", [100]),
        ((100, NONE, NONE), "access", [100]),
        ((NONE, 100, "trunk"), "trunk", [100]),
        ((NONE, ["set", [100, 101]], "trunk"), "trunk", [100, 101]),
        ((NONE, NONE, NONE), "trunk", ovs.EVERY_VLAN),
        ((1, 100, "native-untagged"), "native-untagged", [1, 100]),
    ],
)
def test_a_port_is_read_as_what_it_really_carries(row, mode, vlans):
    assert read(*row) == {"swp1": {"mode": mode, "vlans": vlans}, "swp2": SHUT}


@pytest.mark.parametrize(
    ("mode", "vlans"), [("trunk", []), ("access", []), ("access", [1]), ("access", [2, 3]), ("hybrid", [2])]
)
def test_a_setting_that_would_open_a_port_is_never_sent(mode, vlans):
    with pytest.raises(ValueError, match="port swp1 cannot be"):
        ovs.commands("br", {"swp1": SHUT}, {"swp1": {"mode": mode, "vlans": vlans}})


def test_a_move_replaces_every_field_in_one_transaction():
    observed = read(NONE, ["set", [100, 101]], "trunk")
    assert ovs.commands("br", observed, observed) == []
    assert " ".join(ovs.commands("br", observed, {"swp1": {"mode": "access", "vlans": [102]}})) == (
        "-- --may-exist add-port br swp1 -- set port swp1 vlan_mode=access tag=102 trunks=[]"
    )
