"""An enclave's CA. All that it issues follows from the enclave and the time, so a rebuilt gateway forgets nothing.

Time is cut into periods, each a third of a certificate's life. An admission gets one certificate in each, whose serial
number is the admission's followed by the period's.
"""

import base64
import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key, load_pem_public_key
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from .answers import Signed
from .model import Authority, Container, Identity, Member

PERIODS = 3
CLOCK_SLACK = 300
CONTAINER_SECONDS = 3600  # No CRL lists a container's certificate, so it lasts no longer than this.
SIGNING_ONLY = x509.KeyUsage(True, *[False] * 8)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def _serial(admission: str, period: int) -> int:
    return int(admission, 16) << 32 | period


def period_at(authority: Authority, moment: float) -> int:
    return int(moment // (authority.lifetime // PERIODS))


def for_containers(authority: Authority) -> Authority:
    return authority.model_copy(update={"lifetime": min(authority.lifetime, CONTAINER_SECONDS)})


class Issuer:
    def __init__(self, authority: Authority, now: float) -> None:
        key = load_pem_private_key(authority.key.encode(), None)
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        self._key, self._authority, self._now = key, authority, now
        self._name = x509.load_pem_x509_certificate(authority.certificate.encode()).subject
        self._key_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key())
        self._length, self.period = authority.lifetime // PERIODS, period_at(authority, now)

    def _end(self, period: int) -> datetime:
        return _moment((period + PERIODS) * self._length)

    def certificate(self, name: str, member: Member, identity: Identity, period: int) -> str:
        """A member in quarantine gets one that ended long ago, so that nobody takes it."""
        period = 1 + CLOCK_SLACK // self._length if member.quarantined else period
        serial, address = _serial(identity.serial, period), x509.IPAddress(member.address)
        return self._issue(name, address, identity.tls_key, serial, period)

    def for_container(self, name: str, container: Container, period: int) -> str:
        """It does not have the member's address, with which it could pass for the member."""
        serial = int.from_bytes(hashlib.sha256(f"{container.key}{period}".encode()).digest()[:19])
        image = x509.UniformResourceIdentifier(f"oci://{name}/sha256:{container.image}")
        return self._issue(name, image, container.key, serial, period)

    def _issue(self, name: str, also: x509.GeneralName, public_key: str, serial: int, period: int) -> str:
        key = load_pem_public_key(public_key.encode())
        assert isinstance(key, ec.EllipticCurvePublicKey)
        uses = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH])
        builder = (
            x509.CertificateBuilder()
            .issuer_name(self._name)
            .subject_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)]))
            .public_key(key)
            .serial_number(serial)
            .not_valid_before(_moment(period * self._length - CLOCK_SLACK))
            .not_valid_after(self._end(period))
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(SIGNING_ONLY, critical=True)
            .add_extension(uses, critical=False)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(name), also]), critical=False)
            .add_extension(self._key_id, critical=False)
        )
        return builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM).decode()

    def crl(self, retired: dict[str, int]) -> str:
        """Return a CRL of every unexpired certificate that a retired admission can have had."""
        revoked = [
            x509.RevokedCertificateBuilder(_serial(admission, period), _moment(when)).build()
            for admission, when in retired.items()
            if when + 2 * self._authority.lifetime > self._now
            for period in range(self.period - PERIODS + 1, self.period + 1)
        ]
        builder = (
            x509.CertificateRevocationListBuilder(revoked_certificates=revoked)
            .issuer_name(self._name)
            .last_update(_moment(self._now - CLOCK_SLACK))
            .next_update(self._end(self.period))
            .add_extension(x509.CRLNumber(int(self._now * 1000)), critical=False)
            .add_extension(self._key_id, critical=False)
        )
        return builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM).decode()

    def signed(self, kind: str, fields: dict[str, Any]) -> Signed:
        body = json.dumps({"format": 1, **fields}).encode()
        signature = self._key.sign(f"bolted {kind}\0".encode() + body, ec.ECDSA(hashes.SHA256()))
        return {"body": base64.b64encode(body).decode(), "signature": base64.b64encode(signature).decode()}
