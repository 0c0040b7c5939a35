"""Takes secrets and addresses out of what a server, its BMC and its switch have said, and keeps the rest replayable.

Whatever is hidden keeps its length, so that binary structures stay whole.
"""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..judge import boot_entries, eventlog
from ..judge.eventlog import Event

# The fields whose text says who or where a server is, or lets somebody in.
PRIVATE = re.compile(
    "passw|passphr|secret|token|salt|chap|communit|key$|serial(number)?$|servicetag|assettag|^sku$|uuid|duid|hostname|"
    "fqdn|domain|username|servername|nameserver|dns|ur[il]|proxy|email|phone|contact|^admin|otherinfo|initiator|"
    "targetname|message|primaryos|ipv[46](static)?address",
    re.IGNORECASE,
)
VERSION = re.compile("version|firmware", re.IGNORECASE)
CHOICE = re.compile("(en|dis)abled?|on|off|none|auto|(un)?locked", re.IGNORECASE)
MAC = re.compile(
    r"(?<![0-9a-f])(?:(?:[0-9a-f]{2}[:-]?){5}[0-9a-f]{2}|[0-9a-f]{4}(?:\.[0-9a-f]{4}){2})(?![0-9a-f])", re.I
)
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
HOSTS = re.compile(r"(?<=://)[^/\s]+|[\w.+-]{1,64}@[\w.-]+|(?<![\w.-])(?:[a-z0-9-]{1,63}\.){2,8}[a-z]{2,}(?![\w.-])")
IPV4 = re.compile(r"(?<![\d.])\d{1,3}(\.\d{1,3}){3}(?!\.?\d)")
IPV6 = re.compile(r"(?<![\w:])[0-9a-f]{0,4}(:[0-9a-f]{0,4}){2,7}(?![\w:])", re.IGNORECASE)
SHORTEST = 4  # of the words that are hidden wherever they stand
# Nodes of a device path: a MAC, and the addresses of IPv4 and IPv6.
MAC_NODE = re.compile(rb"(?<=\x03\x0b\x25\x00).{6}", re.DOTALL)
IP_NODE = re.compile(rb"(?<=\x03\x0c\x1b\x00).{23}|(?<=\x03\x0c\x13\x00).{15}|(?<=\x03\x0d\x3c\x00).{56}", re.DOTALL)
TEXTS = {"utf-16-le": re.compile(rb"(?:[ -~]\x00){4,}"), "ascii": re.compile(rb"[ -~]{4,}")}
SECURE_BOOT_PCR = 7  # whose events are public certificates


def _masked(match: re.Match[str]) -> str:
    return re.sub(r"\w", "x", match[0])


def _masked_ipv6(match: re.Match[str]) -> str:
    try:
        return _masked(match) if int(ipaddress.IPv6Address(match[0])) else match[0]
    except ValueError:
        return match[0]


def private_words(document: Any, is_private: bool = False) -> Iterator[str]:
    """Yield the values of a document's private fields, which may also stand in other places."""
    if isinstance(document, dict):
        for key, value in document.items():
            yield from private_words(value, key[:1] not in "@/#" and (is_private or bool(PRIVATE.search(key))))
    elif isinstance(document, list):
        for value in document:
            yield from private_words(value, is_private)
    elif is_private and isinstance(document, str) and not CHOICE.fullmatch(document):
        yield document


class Redactor:
    """Under one `secret`, a MAC always gets the same stand-in. Its last byte stays, so a card's ports stay in a row."""

    def __init__(self, secret: bytes, words: Iterable[str]) -> None:
        hidden = sorted({word for word in words if len(word) >= SHORTEST}, key=len, reverse=True)
        self._secret = secret
        self._words = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, hidden)) or '(?!)'})(?![A-Za-z0-9])")

    def _mac(self, mac: bytes) -> bytes:
        return b"\2" + hmac.digest(self._secret, mac[:5], "sha256")[:4] + mac[5:]

    def _written_mac(self, match: re.Match[str]) -> str:
        digits = self._mac(bytes.fromhex(re.sub("[:.-]", "", match[0]))).hex()
        letters = iter(digits.upper() if match[0].isupper() else digits)
        return re.sub(r"\w", lambda _: next(letters), match[0])

    def text(self, text: str, is_version: bool = False) -> str:
        """A version can look like an IPv4 address."""
        text = MAC.sub(self._written_mac, IPV6.sub(_masked_ipv6, UUID.sub(_masked, text)))
        text = HOSTS.sub(_masked, self._words.sub(_masked, text))
        return (
            text if is_version else IPV4.sub(lambda match: match[0] if match[0] == "0.0.0.0" else _masked(match), text)
        )

    def document(self, value: Any, key: str = "", is_private: bool = False) -> Any:
        """Makers put anything at all under Oem, so that is left out."""
        if isinstance(value, dict):
            return {
                self.text(name): self.document(
                    one, name, name[:1] not in "@/#" and (is_private or bool(PRIVATE.search(name)))
                )
                for name, one in value.items()
                if name != "Oem"
            }
        if isinstance(value, list):
            return [self.document(one, key, is_private) for one in value]
        if not isinstance(value, str) or not value or CHOICE.fullmatch(value):
            return value
        return "hidden" if is_private else self.text(value, bool(VERSION.search(key)))

    def _event(self, event: Event) -> Event:
        """A digest of data that changes is made again, so the log replays to PCR values of its own."""
        data = IP_NODE.sub(lambda node: bytes(len(node[0])), MAC_NODE.sub(lambda node: self._mac(node[0]), event.data))
        for encoding, runs in TEXTS.items():
            for run in runs.finditer(data):
                data = data[: run.start()] + self.text(run[0].decode(encoding)).encode(encoding) + data[run.end() :]
        if data == event.data or event.pcr == SECURE_BOOT_PCR:
            return event
        variable = boot_entries.variable(event)
        if not (variable or event.covered):
            return replace(event, data=data)
        start = 0 if event.covered or not variable else 32 + 2 * len(variable[0])
        end = len(data) if event.covered or not variable else start + len(variable[1])
        return replace(event, data=data, digests={"sha256": hashlib.sha256(data[start:end]).digest()})

    def event_log(self, log: bytes) -> bytes:
        return eventlog.pack(map(self._event, eventlog.parse(log)[1:]))
