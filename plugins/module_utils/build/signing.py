"""Signs LinuxBoot for Secure Boot. A signature is not measured, so the signed image has the same policy."""

import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from .. import check_mode, files
from ..errors import BoltedError
from . import efi
from .firmware import OUTPUTS, SIGNED


def check(key: Path, certificate: Path) -> None:
    """sbsign would ask for a passphrase at the terminal, or make a signature that no board takes."""
    try:
        private = serialization.load_pem_private_key(files.read(key), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise BoltedError(f"{key} is not a private key in PEM form with no passphrase") from None
    try:
        public = x509.load_pem_x509_certificate(files.read(certificate)).public_key()
    except (ValueError, UnsupportedAlgorithm):
        raise BoltedError(f"{certificate} is not a certificate in PEM form") from None
    if not isinstance(private, rsa.RSAPrivateKey):
        raise BoltedError(f"{key} is not an RSA key, and Secure Boot takes no other")
    if private.public_key() != public:
        raise BoltedError(f"{certificate} is the certificate of another key than {key}")


def write(output: Path, key: Path, certificate: Path) -> bool:
    """Sign the image that was built in `output`, unless that key already has. A signature holds its own date."""
    image, signed = output / OUTPUTS[0], output / SIGNED
    with suppress(BoltedError):
        files.run("sbverify", "--cert", certificate, signed)
        if efi.same_program(signed.read_bytes(), image.read_bytes()):
            return False
    if check_mode.skips(f"sign {image}"):
        return True
    with tempfile.TemporaryDirectory() as scratch:
        files.run("sbsign", "--key", key, "--cert", certificate, "--output", f"{scratch}/signed", image)
        return files.write(signed, Path(scratch, "signed").read_bytes(), 0o644)
