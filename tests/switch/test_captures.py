"""What real switches printed."""

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.switch import config, names
from ansible_collections.bolted.metal.plugins.module_utils.switch.model import EVERY_VLAN, SwitchError, listed
from support import captured


def text(name):
    return captured("switch", name).read_text()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_ios_list_that_is_continued(ending):
    ports = config.parse(text("ios/running_config_l2_interfaces.cfg").replace("\n", ending), config.IOS).ports
    assert {name: str(port) for name, port in ports.items()} == {
        "GigabitEthernet0/1": "access 10",
        "GigabitEthernet0/2": "trunk 10-20,40 with 10 untagged",
        "TwoGigabitEthernet1/0/1": "access 20",
        "GigabitEthernet0/3": "trunk 11,59,67,75,77,81,100,400-408,411-413,415,418,461,674-675,696,931,935,951-952,"
        "973-974,979,982,986,988,993",
    }


def test_ios_trunks_as_they_operate():
    assert config.operational_trunks(text("ios/show_interfaces_switchport.txt"))["GigabitEthernet0/1"] == EVERY_VLAN
    assert "GigabitEthernet0/2" not in config.operational_trunks(text("ios/show_interfaces_switchport.txt"))
    wrapped = config.operational_trunks(text("ios/show_interfaces_switchport2.txt"))
    assert {name: listed(vlans) for name, vlans in wrapped.items()} == dict.fromkeys(
        ("TenGigabitEthernet5/0/1", "TenGigabitEthernet5/0/2"),
        "1,12,15,31-36,40-42,80,85,101,201,240,410,420,602,604,900,910,920,930,940",
    )


def test_vlan_tables():
    assert tuple(map(listed, config.vlan_table(text("ios/show_vlan.txt")))) == ("1,10,50,60,1002-1005", "1002-1005")
    assert tuple(map(listed, config.vlan_table(text("eos/show_vlan.txt")))) == ("1,10,20,30", "20,30")
    long = text("ios/show_vlan_all_ports.txt")
    rows = {int(line.split()[0]) for line in long.splitlines() if " active " in line + " " or "act/" in line}
    assert config.vlan_table(long)[0] == rows and len(rows) > 50


def test_an_eos_port_channel_with_every_default_printed():
    ports = config.parse(text("eos/running_config_portchannel.txt"), config.EOS).ports
    assert {name: str(port) for name, port in ports.items()} == {
        "Port-Channel1": "access 1",
        "Ethernet5": "access 1 in Port-Channel1",
        "Ethernet6": "access 1 in Port-Channel1",
    }
    assert ports["Ethernet5"].strays == ["channel-group"]  # it is static, and ours use LACP
    assert ports["Port-Channel1"].strays == [] and "spanning-tree bpduguard enable" in ports["Port-Channel1"].lacks


def test_a_whole_eos_configuration_with_its_banners_and_trunk_groups():
    whole = text("eos/show_running_config_all.txt")
    observed = config.parse(whole, config.EOS)
    assert observed.ports["Ethernet1"].strays == ["switchport trunk group foo", "switchport trunk group bar"]
    assert observed.ports["Management1"].carried == set() and observed.ports["Ethernet2"].carried == {1}
    assert [heading for heading, _ in config.stanzas(whole)].count("vlan 1") == 1  # another is in a banner
    assert config.parse(whole.replace("group foo", "group tg1"), config.EOS).ports["Ethernet1"].carried == {1, 10}


@pytest.mark.parametrize(
    ("make", "typed", "full"),
    [
        ("ios", "Gi1/0/1", "GigabitEthernet1/0/1"),
        ("ios", "gig 1/0/01", "GigabitEthernet1/0/1"),
        ("ios", "Te6/4", "TenGigabitEthernet6/4"),
        ("ios", "Tw1/0/1", "TwoGigabitEthernet1/0/1"),
        ("ios", "Twe1/0/1", "TwentyFiveGigE1/0/1"),
        ("ios", "Fa0/1", "FastEthernet0/1"),
        ("ios", "Po13", "Port-channel13"),
        ("eos", "Et54/1", "Ethernet54/1"),
        ("eos", "po2000", "Port-Channel2000"),
    ],
)
def test_a_port_has_one_name(make, typed, full):
    assert names.canonical(typed, make) == names.canonical(full, make) == full


@pytest.mark.parametrize(
    ("make", "typed"), [("ios", "Gi1/0/1\nreload"), ("eos", "Gi1"), ("ovs", "--all"), ("ios", "1")]
)
def test_what_is_not_a_ports_name(make, typed):
    with pytest.raises(SwitchError, match="is not a port's name"):
        names.canonical(typed, make)
