"""What the isolation service relies on in a run of the `switch` role, and what the ports then pass."""

import pytest

from isolation.switch import Report, SwitchError
from support.switches import SHUT, access, trunk, uplink


def wanted(channels=(), **ports):
    vlans = sorted({vlan for setting in ports.values() for vlan in setting["vlans"]})
    return {"ports": ports, "channels": list(channels), "vlans": vlans, "pool": list(range(100, 105)), "mtu": 1500}


def passes(switch, port):
    return switch.vlans(port), switch.untagged(port)


def test_each_kind_of_port_passes_what_is_wanted_until_it_is_changed_or_shut(switch):
    first = wanted(swp1=access(100), swp2=trunk(100, 101), swp3=trunk(101, 102, native=102), swp4=SHUT)
    carried = {"swp1": [100], "swp2": [100, 101], "swp3": [101, 102], "swp4": []}
    assert switch.run(first, True) == Report(carried=carried)
    assert [passes(switch, port) for port in carried] == [
        ({100}, 100),
        ({100, 101}, None),
        ({101, 102}, 102),
        (set(), None),
    ]
    second = wanted(swp1=access(103), swp2=SHUT, swp3=access(101), swp4=SHUT)
    assert switch.run(second, True) == Report(carried={"swp1": [103], "swp2": [], "swp3": [101], "swp4": []})
    assert [passes(switch, port) for port in carried] == [({103}, 103), (set(), None), ({101}, 101), (set(), None)]


def test_a_reading_changes_nothing_and_says_what_differs(switch):
    switch.set_by_hand("swp1", "access", 104)
    switch.set_by_hand("swp2", "trunk", 100, 101, 102)
    switch.set_by_hand("swp4", "trunk", 10, 103)
    report = switch.run(wanted(swp1=access(100), swp2=SHUT, swp3=trunk(100, 101, native=101), swp4=uplink(100)), False)
    assert report.model_copy(update={"printed": {}}) == Report(
        differences=[
            "swp1 is access 104, and should be access 100",
            "swp2 is trunk 100-102, and should be shut",
            "swp3 is shut, and should be trunk 100-101 with 101 untagged",
            "swp4 carries the tenant VLANs 103, and should carry 100",
        ],
        wrong={"swp1", "swp2", "swp3", "swp4"},
        lacking={100},
        busy={102, 103, 104},
        carried={"swp1": [104], "swp2": [100, 101, 102], "swp3": [], "swp4": [10, 103]},
    )
    assert (switch.vlans("swp1"), switch.vlans("swp3")) == ({104}, set())


def test_an_uplink_keeps_the_vlans_that_are_not_ours(switch):
    switch.set_by_hand("swp4", "trunk", 10, 20, 103)
    assert switch.run(wanted(swp4=uplink(100, 101)), True) == Report(carried={"swp4": [10, 20, 100, 101]})
    assert passes(switch, "swp4") == ({10, 20, 100, 101}, None)


def test_an_uplink_with_no_vlans_is_open_and_passes_none(switch):
    assert switch.run(wanted(swp4=uplink()), False).differences == ["swp4 is shut, and an uplink must be a trunk"]
    assert switch.run(wanted(swp4=uplink()), True) == Report(carried={"swp4": []})
    assert switch.vlans("swp4") == set()


def test_an_uplink_that_is_not_a_trunk_is_left_for_the_provider(switch):
    switch.set_by_hand("swp4", "access", 10)
    problem = "swp4 is access 10, and an uplink must be a trunk"
    assert switch.run(wanted(swp4=uplink(100)), True) == Report(
        differences=[problem], manual=[problem], wrong={"swp4"}, lacking={100}, carried={"swp4": [10]}
    )
    assert passes(switch, "swp4") == ({10}, 10)


def test_a_port_that_is_not_named_is_left_alone_and_its_untagged_vlan_is_not_to_be_had(switch):
    switch.set_by_hand("swp1", "access", 100)
    switch.set_by_hand("swp2", "access", 104)
    switch.set_by_hand("swp4", "trunk", 103, 104)
    report = switch.run(wanted(swp3=access(100), swp4=uplink(100)), True)
    assert sorted(report.outside) == [
        "swp1 is not in the inventory, and carries the tenant VLANs 100",
        "swp2 is not in the inventory, and carries the tenant VLANs 104",
    ]
    assert (report.differences, report.lacking, report.busy) == ([], {100}, {104})
    assert (switch.vlans("swp1"), switch.vlans("swp4")) == ({100}, {100, 104})


def test_the_links_of_a_channel_carry_its_vlans_until_they_leave_it(switch):
    bundled = access(100, channel=1)
    assert switch.run(wanted([1], swp1=bundled, swp2=bundled), True) == Report(carried={"swp1": [100], "swp2": [100]})
    assert switch.run(wanted([1], swp1=access(101), swp2=SHUT), True) == Report(carried={"swp1": [101], "swp2": []})
    assert (switch.vlans("swp1"), switch.vlans("swp2")) == ({101}, set())


def test_a_trunk_of_nothing_is_refused_before_any_change(switch):
    with pytest.raises(SwitchError, match=r"^a port cannot be trunk with VLANs none$"):
        switch.run(wanted(swp1=access(100), swp2=trunk()), True)
    assert (switch.vlans("swp1"), switch.vlans("swp2")) == (set(), set())


def test_a_switch_that_cannot_be_reached_goes_on_forwarding(switch):
    switch.set_by_hand("swp1", "access", 100)
    with switch.down():
        for change in (True, False):
            with pytest.raises(SwitchError) as error:
                switch.run(wanted(swp1=SHUT), change)
            assert error.value.untouched
        assert switch.vlans("swp1") == {100}
    assert switch.run(wanted(swp1=SHUT), True) == Report(carried={"swp1": []})
