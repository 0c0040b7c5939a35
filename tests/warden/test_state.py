"""How requests change a gateway's state, and what that state lets through."""

from ipaddress import IPv4Network

import pytest
from pydantic import ValidationError

from warden import changes, firewall
from warden.host import Refused
from warden.model import Airlock, Enclave, State

SUBNET = IPv4Network("100.127.0.0/29")
OWN = changes.Reserved([IPv4Network("10.128.4.0/24")], 22)
EXPORT = {"disk": "disk.a-1", "user": "a-1", "secret": "0" * 32}


def airlock(owner, vlan, number):
    return Airlock(owner=owner, vlan=vlan, mac=f"52:54:00:00:00:0{number}", agent_id=f"agent-{vlan}", claim="{}")


def enclave(**settings):
    return Enclave(**{"key": "a" * 64, "subnet": "10.128.0.0/22", "vlan": 200} | settings)


def test_an_owner_replaces_its_own_airlocks_and_those_whose_vlan_was_reused():
    state = State()
    changes.set_airlocks(state, "a", {"n1": airlock("a", 100, 1)}, SUBNET)
    changes.set_airlocks(state, "b", {"n2": airlock("b", 101, 2)}, SUBNET)
    assert [str(link.address) for link in state.links(SUBNET)] == ["100.127.0.1/30", "100.127.0.5/30"]
    changes.set_airlocks(state, "b", {"n2": airlock("b", 100, 2)}, SUBNET)
    assert [(link.name, str(link.address)) for link in state.links(SUBNET)] == [("airlock100", "100.127.0.5/30")]
    changes.set_enclave(state, "c", enclave(vlan=100), OWN)
    assert [link.name for link in state.links(SUBNET)] == ["enclave100"]
    with pytest.raises(Refused, match="has no room for more nodes"):
        changes.set_airlocks(state, "a", {"n3": airlock("a", 102, 3)}, SUBNET)


def test_an_enclave_is_changed_only_with_its_key_and_shares_no_subnet():
    state = State()
    changes.set_enclave(state, "a", enclave(), OWN)
    changes.set_enclave(state, "a", enclave(vlan=None), OWN)
    with pytest.raises(Refused, match="keys that this controller does not have"):
        changes.set_enclave(state, "a", enclave(key="b" * 64), OWN)
    with pytest.raises(Refused, match="which enclave a uses"):
        changes.set_enclave(state, "b", enclave(subnet="10.128.1.0/24"), OWN)
    assert str(changes.free_subnet(state, OWN)) == "10.128.8.0/22"


def test_tgt_is_reached_only_by_a_member_whose_disk_is_ready():
    member = {"address": "10.128.0.2", "mac": "52:54:00:00:00:01", "export": EXPORT}
    state = State(enclaves={"a": enclave(members={"a-1": member})})
    assert "add rule" not in firewall.rules(state, set())
    assert [line for line in firewall.rules(state, {"disk.a-1"}).splitlines() if line.startswith("add")] == [
        'add rule inet bolted exports iifname "enclave200" ip saddr 10.128.0.2 ether saddr 52:54:00:00:00:01 accept'
    ]


@pytest.mark.parametrize("text", ["a\n", "a b", "../a", "-a", 'a"'])
def test_text_that_could_change_a_command_or_a_file_is_refused(text):
    with pytest.raises(ValidationError):
        Airlock(**airlock("a", 100, 1).model_dump() | {"agent_id": text})


def test_a_published_port_never_takes_an_airlocks_boot_requests():
    member = {"address": "10.128.0.2", "mac": "52:54:00:00:00:01"}
    door = {"port": 80, "protocol": "tcp", "member": "a-1", "member_port": 80, "sources": ["0.0.0.0/0"]}
    state = State(enclaves={"a": enclave(members={"a-1": member}, publish=[door])})
    assert 'iifname != "enclave*" iifname != "airlock*"' in firewall.rules(state, set()).splitlines()[-1]
