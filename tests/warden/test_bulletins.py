"""What running members are told, and who has yet to hear it."""

import pytest
from cryptography import x509

from warden.host import Refused


def announce(gateway, *unconfirmed):
    gateway.until(lambda: gateway.round() or gateway.warden.unconfirmed("a") == list(unconfirmed))


def certificate(gateway, name):
    return x509.load_pem_x509_certificate(gateway.done[name]["certificate"].encode())


def peers(bulletin):
    return [peer["id"].partition(".")[0] for peer in bulletin["peers"]]


def test_only_trusted_members_are_peers_and_are_sent_certificates(gateway, opened):
    gateway.enclave.members["a-2"].export = None
    gateway.enclave.members["a-3"].identity = None
    gateway.declare()
    announce(gateway)
    assert gateway.tries.keys() & gateway.enclave.members.keys() == {"a-1"}
    assert certificate(gateway, "a-1").subject.rfc4514_string() == "CN=a-1"
    assert peers(opened("bulletin", gateway.done["a-1"]["bulletin"])) == ["a-1"]
    assert list(gateway.warden.credentials("a")["certificates"]) == ["a-2"]


def test_a_certificate_is_renewed_each_period_and_never_after_a_cut_off(gateway):
    announce(gateway)
    first = certificate(gateway, "a-1")
    gateway.round()
    assert gateway.warden.unconfirmed("a") == []
    assert gateway.tries["a-1"] == 1
    gateway.condemn("a-2")
    gateway.until(lambda: not gateway.warden.unconfirmed("a"))
    gateway.now += gateway.enclave.authority.lifetime / 3
    for name in ("a-1", "a-3"):
        gateway.pulse(name, "heard")
    assert gateway.warden.unconfirmed("a") == ["a-1", "a-3"]
    announce(gateway)
    assert certificate(gateway, "a-1").not_valid_after_utc > first.not_valid_after_utc
    assert gateway.tries["a-2"] == 0
    assert gateway.warden.credentials("a")["certificates"] == {}


@pytest.mark.parametrize("fault", [Refused("down"), "hangs"])
def test_a_peer_that_is_down_is_unconfirmed_delays_no_other_and_hears_when_it_is_back(gateway, opened, fault):
    announce(gateway)
    before, revoked = opened("bulletin", gateway.done["a-1"]["bulletin"]), certificate(gateway, "a-2").serial_number
    gateway.faults["a-1"] = fault
    gateway.condemn("a-2")
    gateway.until(lambda: gateway.warden.unconfirmed("a") == ["a-1"] and gateway.tries["a-1"])
    assert "a-1" not in gateway.done
    gateway.faults.clear()
    announce(gateway)
    for name in ("a-1", "a-3"):
        bulletin = opened("bulletin", gateway.done[name]["bulletin"])
        assert peers(bulletin) == ["a-1", "a-3"]
        assert bulletin["version"] > before["version"]
        assert revoked in [entry.serial_number for entry in x509.load_pem_x509_crl(bulletin["crl"].encode())]


def test_without_tunnels_there_are_no_peers_and_the_crl_still_follows_a_cut_off(gateway, opened):
    gateway.declare(tunnel=None)
    announce(gateway)
    gateway.condemn("a-2")
    gateway.until(lambda: "a-1" in gateway.done)
    bulletin = opened("bulletin", gateway.done["a-1"]["bulletin"])
    assert bulletin["peers"] == []
    assert len(x509.load_pem_x509_crl(bulletin["crl"].encode())) == 3
