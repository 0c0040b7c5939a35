"""The lines that carry loans, at the lender's end and at home."""

from ipaddress import IPv4Network

import pytest
from pydantic import ValidationError

from ansible_collections.bolted.metal.plugins.module_utils.airlock.site_link import Loan
from ansible_collections.bolted.metal.plugins.module_utils.certificates import new_authority
from warden import changes
from warden.host import Refused
from warden.model import Airlock, Enclave, Lending, State
from warden.reconcile import site_links

SUBNET = IPv4Network("100.127.0.0/24")
OWN = changes.Reserved([], 22)
KEYS = Loan.new()
TERMS = {
    "keys": KEYS.home_keys, "address": "192.0.2.1", "port": 4600, "vlan": 200,
    "service_url": "https://east", "service_ca": "", "hold_token": "t",
}  # fmt: skip


def enclave(**more):
    authority = new_authority("a") | {"lifetime": 3000}
    return Enclave(key="a" * 64, revision="1" * 64, subnet="10.128.0.0/22", vlan=100, authority=authority, **more)


def airlock(vlan, number, lender=None):
    return Airlock(owner="a", vlan=vlan, mac=f"52:54:00:00:00:0{number}", agent_id="agent", claim="", lender=lender)


def lending(*vlans, key="a" * 64):
    return Lending(key=key, keys=KEYS.lender_keys, vlans=vlans)


def test_a_lenders_vlan_id_means_nothing_at_home():
    state = State()
    with pytest.raises(Refused, match="has no line to site east"):
        changes.set_airlocks(state, "a", {"east.n1": airlock(100, 1, "east")}, SUBNET)
    changes.set_enclave(state, "a", enclave(loans={"east": TERMS}), OWN, [])
    changes.set_airlocks(state, "a", {"east.n1": airlock(100, 1, "east"), "n1": airlock(200, 2)}, SUBNET)
    assert {(link.bridge, link.vlan) for link in state.links(SUBNET)} == {("loan0", 100), ("", 200), ("", 100)}
    changes.set_enclave(state, "a", enclave(), OWN, [])
    assert (list(state.airlocks), state.lines) == (["n1"], {})


def test_a_lender_stops_carrying_a_vlan_that_is_used_for_something_else():
    state = State()
    changes.set_lending(state, "b", lending(100, 101))
    changes.set_airlocks(state, "a", {"n1": airlock(101, 1)}, SUBNET)
    assert "trunks=100" in site_links.cabling("br", "system", state)
    changes.set_enclave(state, "a", enclave(), OWN, [])
    assert "trunks=4095" in site_links.cabling("br", "system", state)


def test_a_name_belongs_to_one_enclave():
    state = State()
    changes.set_lending(state, "a", lending(100))
    changes.set_lending(state, "a", lending(101))
    with pytest.raises(Refused, match="has another enclave named a"):
        changes.set_lending(state, "a", lending(100, key="b" * 64))
    with pytest.raises(Refused, match="borrows from this one"):
        changes.set_enclave(state, "a", enclave(), OWN, [])


def test_two_enclaves_cannot_have_a_member_of_one_name():
    state = State(enclaves={"a": enclave(names=["a-b-1"])})
    with pytest.raises(Refused, match="enclave a has a member named a-b-1 too"):
        changes.check_room(state, "a-b", enclave(names=["a-b-1"]), OWN)


def test_a_lenders_bundle_cannot_add_to_the_lines_configuration():
    with pytest.raises(ValidationError):
        enclave(loans={"east": TERMS | {"address": "192.0.2.1\nup /bin/sh"}})
