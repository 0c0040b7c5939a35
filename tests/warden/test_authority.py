"""The enclave's CA: what it issues, and what it takes back."""

import base64
import time
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from cryptography.x509.verification import PolicyBuilder, Store, VerificationError

from ansible_collections.bolted.metal.plugins.module_utils.certificates import new_authority
from warden.authority import Issuer

LIFETIME = 3000
START = int(time.time()) // LIFETIME * LIFETIME


def issue(enclave, when, name="a-1"):
    member = enclave.members[name]
    issuer = Issuer(enclave.authority, when)
    pem = issuer.certificate(name, member, member.identity, issuer.period)
    return x509.load_pem_x509_certificate(pem.encode())


def crl(enclave, when, retired):
    return x509.load_pem_x509_crl(Issuer(enclave.authority, when).crl(retired).encode())


def policy(authority, when):
    store = Store([x509.load_pem_x509_certificate(authority.encode())])
    return PolicyBuilder().store(store).time(datetime.fromtimestamp(when, UTC))


def test_a_certificate_serves_both_ends_of_tls_for_its_member_in_its_enclave(enclave):
    certificate, member = issue(enclave, START), enclave.members["a-1"]
    ours, names = policy(enclave.authority.certificate, START), [x509.DNSName("a-1"), x509.IPAddress(member.address)]
    assert certificate.public_key() == load_pem_public_key(member.identity.tls_key.encode())
    assert ours.build_client_verifier().verify(certificate, []).subjects == names
    assert [ours.build_server_verifier(name).verify(certificate, [])[0] for name in names] == [certificate] * 2
    with pytest.raises(VerificationError):
        ours.build_server_verifier(x509.DNSName("a-2")).verify(certificate, [])
    with pytest.raises(VerificationError):
        policy(new_authority("a")["certificate"], START).build_client_verifier().verify(certificate, [])


@pytest.mark.parametrize("late", [0, 999, 1000, 2999])
def test_a_certificate_is_good_on_a_slow_clock_and_has_a_successor_long_before_it_ends(enclave, late):
    now = START + late
    first, second = issue(enclave, now), issue(enclave, now + LIFETIME / 3)
    assert first.not_valid_before_utc.timestamp() <= now - 60
    assert now + LIFETIME * 2 / 3 < first.not_valid_after_utc.timestamp() <= now + LIFETIME
    assert second.not_valid_after_utc > first.not_valid_after_utc
    assert second.serial_number != first.serial_number


@pytest.mark.parametrize("since", [0, 1, 1000, 2000, 2499])
def test_every_unexpired_certificate_of_a_retired_admission_is_on_the_crl_and_no_others(enclave, since):
    retired, now = START + 500, START + 500 + since
    listed = crl(enclave, now, {enclave.members["a-1"].identity.serial: retired})
    had = {name: [issue(enclave, retired - ago, name) for ago in range(0, 5000, 500)] for name in ("a-1", "a-2")}
    unexpired = {one.serial_number for one in had["a-1"] if one.not_valid_after_utc.timestamp() > now}
    serials = {entry.serial_number for entry in listed}
    assert unexpired and unexpired <= serials
    assert not serials & {one.serial_number for one in had["a-2"]}
    assert listed.is_signature_valid(
        x509.load_pem_x509_certificate(enclave.authority.certificate.encode()).public_key()
    )
    assert listed.last_update_utc.timestamp() < now < listed.next_update_utc.timestamp() - LIFETIME / 3


def test_the_crl_forgets_an_admission_whose_certificates_have_long_expired(enclave):
    retired = {enclave.members["a-1"].identity.serial: START}
    assert [bool(len(crl(enclave, START + lives * LIFETIME, retired))) for lives in (1, 2)] == [True, False]


def test_a_signed_message_passes_only_whole_and_as_its_own_kind(enclave, opened):
    message = Issuer(enclave.authority, START).signed("revocation", {"member": "a-1"})
    assert opened("revocation", message) == {"format": 1, "member": "a-1"}
    with pytest.raises(InvalidSignature):
        opened("bulletin", message)
    with pytest.raises(InvalidSignature):
        opened("revocation", message | {"body": base64.b64encode(b'{"format": 1, "member": "a-2"}')})
