"""Checks a TPM's endorsement certificate. OpenSSL does the reading, since many real ones are not strict DER."""

import re
import ssl
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives import serialization

from .. import files
from ..errors import BoltedError, printable
from ..judge import tpm
from ..judge.reader import BadEvidence

MAX_FILE = 1 << 20
MAX_CHAIN = 16
PEM = re.compile(rb"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)
# A certificate opens with two nested sequences. TPM 1.2's storage format puts seven bytes before it.
# With an ECC key, either can be short enough for its length to take one byte.
DER = re.compile(rb"[\x00\xff]*(?:\x10\x01\x00..\x10\x02)?(\x30(\x82..|\x81.))\x30[\x81\x82]", re.DOTALL)


def certificates(data: bytes) -> list[bytes]:
    """Each certificate in PEM, from PEM, or from DER with whatever a TPM pads it with. Its own bytes are kept."""
    found, at = [], 0
    while match := DER.match(data, at):
        at = match.end(1) + int.from_bytes(match[2][1:])
        found.append(ssl.DER_cert_to_PEM_cert(data[match.start(1) : at]).encode())
    return found or [one + b"\n" for one in PEM.findall(data)]


def issuer(certificate: bytes) -> str:
    said = files.run("openssl", "x509", "-noout", "-issuer", "-nameopt", "RFC2253", stdin=certificate)
    return printable(said.decode().strip().removeprefix("issuer="))


def _is_readable(certificate: bytes) -> bool:
    try:
        issuer(certificate)
    except BoltedError:
        return False
    return True


@dataclass(frozen=True)
class Roots:
    """The vendors' certificates that the provider trusts. An intermediate counts as a root."""

    trusted: tuple[bytes, ...]

    @classmethod
    def load(cls, path: Path) -> "Roots":
        found = []
        for file in sorted(one for one in path.rglob("[!.]*") if one.is_file()) if path.is_dir() else [path]:
            if not file.is_file():
                raise BoltedError(f"node_enrol_ek_roots names {file}, which does not exist")
            inside = certificates(file.read_bytes()) if file.stat().st_size <= MAX_FILE else []
            if not (inside and all(map(_is_readable, inside))):
                raise BoltedError(f"{file} is not a certificate in PEM or DER: take it out of {path}")
            found += inside
        if not found:
            raise BoltedError(f"{path} is empty: put your TPM vendors' CA certificates there")
        return cls(tuple(found))

    @classmethod
    def chosen(cls, given: str | None) -> "Roots | None":
        """Read node_enrol_ek_roots. None stands for endorsement keys that are taken on trust."""
        if not (text := (given or "").strip()):
            raise BoltedError(
                "set node_enrol_ek_roots to a folder of your TPM vendors' CA certificates, "
                "or to 'unchecked' to take each endorsement key on trust"
            )
        return None if text.lower() == "unchecked" else cls.load(Path(text).expanduser().absolute())

    def verify(self, stored: bytes, at: int | None = None, chain: bytes = b"") -> bytes:
        """Return the certificate if one of the roots vouches for it. The TPM's `chain` can only link the two."""
        certificate = b"".join(certificates(stored)[:1])
        try:
            vendor = issuer(certificate)
        except BoltedError:
            raise BadEvidence("its TPM holds no endorsement certificate that can be read") from None
        with tempfile.NamedTemporaryFile() as roots, tempfile.NamedTemporaryFile() as links:
            Path(roots.name).write_bytes(b"".join(self.trusted))
            Path(links.name).write_bytes(
                b"".join([certificate, *filter(_is_readable, certificates(chain)[:MAX_CHAIN])])
            )
            options = ["-untrusted", links.name, *(["-attime", str(at)] if at else [])]
            try:
                files.run("openssl", "verify", "-trusted", roots.name, "-partial_chain", *options, stdin=certificate)
            except BoltedError as error:
                why = re.search(r"lookup: ?(.*)", str(error))
                raise BadEvidence(
                    f"its endorsement certificate, from {vendor}, does not verify against node_enrol_ek_roots"
                    + (f": {printable(why[1])}" if why else "")
                ) from None
        return certificate

    def check(self, stored: bytes, ek: bytes, chain: bytes = b"") -> str:
        """Return the vendor that vouches for this very key."""
        certificate = self.verify(stored, chain=chain)
        wanted = tpm.endorsement_key(ek).public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        try:
            certified = files.run("openssl", "x509", "-noout", "-pubkey", stdin=certificate)
        except BoltedError:
            certified = b""
        if certified != wanted:
            raise BadEvidence("its endorsement certificate is for another key")
        return issuer(certificate)
