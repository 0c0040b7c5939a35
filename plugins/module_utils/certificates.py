"""The keys by which members and their gateway know each other. The warden issues the certificates."""

import base64
import hmac
import json
import secrets
from datetime import UTC, datetime, timedelta
from typing import TypedDict, cast

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

AUTHORITY_YEARS = 30


class Identity(TypedDict):
    """The public keys of one admission."""

    serial: str
    tls_key: str
    tunnel_key: str


def _generate() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _text(key: ec.EllipticCurvePrivateKey) -> str:
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


def new_key() -> str:
    return _text(_generate())


def derived_key(secret: str, purpose: str) -> str:
    """Return a key that need not be stored, since whoever has the secret can make it again."""
    number = int.from_bytes(hmac.digest(secret.encode(), purpose.encode(), "sha256")[1:]) + 1
    return _text(ec.derive_private_key(number, ec.SECP256R1()))


def public(key: str) -> str:
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    return serialization.load_pem_private_key(key.encode(), None).public_key().public_bytes(*form).decode()


def new_authority(enclave: str) -> dict[str, str]:
    key, now = _generate(), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"Bolted {enclave} {secrets.token_hex(4)}")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=365 * AUTHORITY_YEARS))
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(x509.KeyUsage(True, False, False, False, False, True, True, False, False), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    return {"key": _text(key), "certificate": certificate.public_bytes(serialization.Encoding.PEM).decode()}


def new_admission() -> tuple[Identity, dict[str, str]]:
    """Return a new identity and its private keys. Those go into one payload, and are stored nowhere."""
    private = {"tls_key": new_key(), "tunnel_key": new_key()}
    serial = "1" + secrets.token_hex(12)[1:]
    identity = Identity(serial=serial, tls_key=public(private["tls_key"]), tunnel_key=public(private["tunnel_key"]))
    return identity, private


def signed(authority: dict[str, str], kind: str, **fields: object) -> dict[str, str]:
    """Sign a message to a member, as the warden signs its bulletins."""
    key = cast(ec.EllipticCurvePrivateKey, serialization.load_pem_private_key(authority["key"].encode(), None))
    body = json.dumps({"format": 1, **fields})
    signature = key.sign(f"bolted {kind}\0{body}".encode(), ec.ECDSA(hashes.SHA256()))
    return {"body": base64.b64encode(body.encode()).decode(), "signature": base64.b64encode(signature).decode()}
