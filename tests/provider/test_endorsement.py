"""Real endorsement certificates and vendors' roots."""

import shutil

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa

from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.judge.reader import BadEvidence
from ansible_collections.bolted.metal.plugins.module_utils.provider import endorsement
from ansible_collections.bolted.metal.plugins.module_utils.provider.endorsement import Roots
from support import captured

IN_2025 = 1_750_000_000


@pytest.fixture(scope="module")
def roots():
    return Roots.load(captured("ca"))


def test_every_root_is_read_though_some_are_not_strict_der(roots):
    assert len(roots.trusted) == len(list(captured("ca").iterdir())) == 18
    nuvoton = captured("ca", "NUVO_2110.pem").read_bytes()
    assert roots.verify(nuvoton, IN_2025)


def test_a_padded_certificate_verifies_over_its_own_bytes_while_it_is_valid(roots):
    stored = captured("ek", "st33-rsa-ff-padded.der").read_bytes()
    assert "STMicroelectronics" in endorsement.issuer(roots.verify(stored, IN_2025))
    with pytest.raises(BadEvidence, match="has expired"):
        roots.verify(stored, 1_900_000_000)
    altered = stored[:400] + bytes([stored[400] ^ 1]) + stored[401:]
    with pytest.raises(BadEvidence, match="signature failure"):
        roots.verify(altered, IN_2025)


@pytest.mark.parametrize(
    ("name", "vendor"),
    [("gce-vtpm-rsa.pem", "Google"), ("hirs-padded.cer", "Nuvoton"), ("hirs-security-assertions.cer", "Infineon")],
)
def test_a_certificate_from_an_unknown_issuer_is_read_and_its_vendor_named(roots, name, vendor):
    with pytest.raises(BadEvidence, match=f"from .*{vendor}.* does not verify against node_enrol_ek_roots"):
        roots.verify(captured("ek", name).read_bytes(), IN_2025)


@pytest.mark.parametrize("stored", [b"", b"\xff" * 1000, b"\x30\x82\x03\x00\x30\x82 cut short"])
def test_a_tpm_with_no_certificate(roots, stored):
    with pytest.raises(BadEvidence, match="holds no endorsement certificate"):
        roots.verify(stored)


def test_a_real_certificate_does_not_vouch_for_another_key(roots, monkeypatch):
    stored = captured("ek", "st33-rsa-ff-padded.der").read_bytes()
    certificate = roots.verify(stored, IN_2025)
    monkeypatch.setattr(Roots, "verify", lambda *_, chain: certificate)
    monkeypatch.setattr(endorsement.tpm, "endorsement_key", lambda key: key)
    assert "STMicroelectronics" in roots.check(stored, x509.load_pem_x509_certificate(certificate).public_key())
    with pytest.raises(BadEvidence, match="is for another key"):
        roots.check(stored, rsa.generate_private_key(65537, 2048).public_key())


def test_no_file_among_the_roots_is_skipped(tmp_path):
    with pytest.raises(BoltedError, match="is empty"):
        Roots.load(tmp_path)
    shutil.copy(captured("ca", "NTC1.pem"), tmp_path)
    saved = b"\xef\xbb\xbf" + (tmp_path / "NTC1.pem").read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    (tmp_path / "from windows.crt").write_bytes(saved * 2)
    assert len(Roots.load(tmp_path).trusted) == 3
    (tmp_path / "notes.txt").write_text("from the vendor's site")
    with pytest.raises(BoltedError, match=r"notes\.txt is not a certificate"):
        Roots.load(tmp_path)
