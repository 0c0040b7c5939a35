"""dm-crypt with authenc(hmac(sha256),xts(aes)) and plain64."""

import hmac
from collections.abc import Iterable, Iterator
from itertools import starmap

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from .integrity import Integrity
from .storage import PAGE, SECTOR, damaged


class Keys:
    def __init__(self, key: bytes) -> None:
        self._aes, self._mac_key = algorithms.AES(key[:64]), key[64:]

    def _tag(self, tweak: bytes, data: bytes) -> bytes:
        return hmac.digest(self._mac_key, tweak[:8] + tweak + data, "sha256")

    def opened(self, page: int, data: bytes, tag: bytes) -> bytes | None:
        tweak = (page * PAGE // SECTOR).to_bytes(16, "little")
        if not hmac.compare_digest(tag, self._tag(tweak, data)):
            return None
        return Cipher(self._aes, modes.XTS(tweak)).decryptor().update(data)

    def sealed(self, page: int, plain: bytes) -> tuple[bytes, bytes]:
        """The page's data and its tag."""
        tweak = (page * PAGE // SECTOR).to_bytes(16, "little")
        data = Cipher(self._aes, modes.XTS(tweak)).encryptor().update(plain)
        return data, self._tag(tweak, data)


class Crypt:
    def __init__(self, below: Integrity, key: bytes) -> None:
        self.size = below.size
        self._below, self._keys = below, Keys(key)
        for entry in below.journal.entries():  # One with a damaged address would let an older page show through.
            self._open(*entry)

    def pages(self, numbers: Iterable[int]) -> Iterator[bytes]:
        """Their plaintext. Ask in rising order."""
        return starmap(self._open, self._below.pages(numbers))

    def _open(self, number: int, data: bytes, tag: bytes) -> bytes:
        if (plain := self._keys.opened(number, data, tag)) is None:
            raise damaged(f"sector {number * PAGE // SECTOR} fails its HMAC")
        return plain
