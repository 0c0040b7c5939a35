"""Changes the volume key in a LUKS2 header. cryptsetup does that only by encrypting anew, and never with integrity."""

import base64
import hashlib
import json
import secrets
import struct
from typing import Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from .storage import PAGE, SECTOR

CHECKSUM = slice(448, 512)


def _derived(settings: dict[str, Any], secret: bytes, size: int) -> bytes:
    """PBKDF2, with a new salt that goes into `settings`."""
    salt = secrets.token_bytes(32)
    settings["salt"] = base64.b64encode(salt).decode()
    return hashlib.pbkdf2_hmac(settings["hash"], secret, salt, settings["iterations"], size)


def _xor(one: bytes, other: bytes) -> bytes:
    return (int.from_bytes(one) ^ int.from_bytes(other)).to_bytes(len(one))


def _split(key: bytes, stripes: int, algorithm: str) -> bytes:
    """LUKS's anti-forensic form of a key."""
    size, mixed = hashlib.new(algorithm).digest_size, bytes(len(key))
    noise = [secrets.token_bytes(len(key)) for _ in range(stripes - 1)]
    for stripe in noise:
        mixed = _xor(mixed, stripe)
        parts = enumerate(mixed[at : at + size] for at in range(0, len(key), size))
        mixed = b"".join(hashlib.new(algorithm, n.to_bytes(4) + part).digest()[: len(part)] for n, part in parts)
    return b"".join([*noise, _xor(mixed, key)])


def with_key(header: bytes, key: bytes) -> bytes:
    """`header` is one that a member made, with one key slot. The key is also that slot's passphrase."""
    (size,) = struct.unpack_from(">Q", header, 8)
    metadata, made = json.loads(header[PAGE:size].rstrip(b"\0")), bytearray(header)
    (slot,), (digest,) = metadata["keyslots"].values(), metadata["digests"].values()
    digest["digest"] = base64.b64encode(_derived(digest, key, len(base64.b64decode(digest["digest"])))).decode()
    aes = algorithms.AES(_derived(slot["kdf"], key, slot["area"]["key_size"]))
    split, start = _split(key, slot["af"]["stripes"], slot["af"]["hash"]), int(slot["area"]["offset"])
    for sector, at in enumerate(range(0, len(split), SECTOR)):
        cipher = Cipher(aes, modes.XTS(sector.to_bytes(16, "little"))).encryptor()
        made[start + at : start + at + SECTOR] = cipher.update(split[at : at + SECTOR].ljust(SECTOR, b"\0"))
    for at in (0, size):
        copy = made[at : at + PAGE] + json.dumps(metadata, separators=(",", ":")).encode().ljust(size - PAGE, b"\0")
        copy[CHECKSUM] = bytes(64)
        copy[CHECKSUM] = hashlib.sha256(copy).digest().ljust(64, b"\0")
        made[at : at + size] = copy
    return bytes(made)
