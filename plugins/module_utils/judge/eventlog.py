"""Reads and replays a TCG PC Client event log."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from .reader import BadEvidence, Reader

MAX_SIZE = 4 << 20

EV_NO_ACTION = 3
BANKS = {0x4: "sha1", 0xB: "sha256", 0xC: "sha384", 0xD: "sha512"}
SPEC_ID = b"Spec ID Event03\0"
STARTUP_LOCALITY = b"StartupLocality\0"


@dataclass(frozen=True)
class Event:
    """A PCR proves an event's digest and order. It proves neither its type nor its data."""

    pcr: int
    type: int
    digests: dict[str, bytes]
    data: bytes


def parse(log: bytes) -> list[Event]:
    if len(log) > MAX_SIZE:
        raise BadEvidence(f"the event log is larger than {MAX_SIZE >> 20} MiB")
    reader = Reader(log, "the event log", "little")
    events = [_sha1_event(reader)]
    sizes = _digest_sizes(events[0].data) if events[0].data.startswith(SPEC_ID) else None
    end = len(log.rstrip(log[-1:])) if log[-1] in (0x00, 0xFF) else len(log)  # firmware may pad its buffer
    while reader.position < end:
        events.append(_sha1_event(reader) if sizes is None else _agile_event(reader, sizes))
    return events


def _sha1_event(reader: Reader) -> Event:
    return Event(reader.number(4), reader.number(4), {"sha1": reader.take(20)}, reader.sized(4))


def _digest_sizes(header: bytes) -> dict[int, int]:
    reader = Reader(header, "the event log's header", "little")
    reader.take(len(SPEC_ID) + 8)
    sizes = {reader.number(2): reader.number(2) for _ in range(reader.number(4))}
    if any(hashlib.new(BANKS[bank]).digest_size != size for bank, size in sizes.items() if bank in BANKS):
        raise BadEvidence("the event log's header gives a digest the wrong size")
    return sizes


def _agile_event(reader: Reader, sizes: dict[int, int]) -> Event:
    pcr, kind, digests = reader.number(4), reader.number(4), {}
    for _ in range(reader.number(4)):
        bank = reader.number(2)
        if bank not in sizes:
            raise BadEvidence(f"the event log uses hash algorithm {bank:#x}, which its header does not list")
        digest = reader.take(sizes[bank])
        if bank in BANKS:
            digests[BANKS[bank]] = digest
    return Event(pcr, kind, digests, reader.sized(4))


def measured(events: Iterable[Event], bank: str = "sha256") -> dict[int, list[bytes]]:
    """The digests that were extended into each PCR, in order."""
    found: dict[int, list[bytes]] = {}
    for event in events:
        if event.type != EV_NO_ACTION and bank in event.digests:
            found.setdefault(event.pcr, []).append(event.digests[bank])
    return found


def extend(digests: Iterable[bytes], bank: str = "sha256", locality: int = 0) -> str:
    value = locality.to_bytes(hashlib.new(bank).digest_size, "big")
    for digest in digests:
        value = hashlib.new(bank, value + digest).digest()
    return value.hex()


def replay(events: list[Event], bank: str = "sha256") -> dict[int, str]:
    """The value of each PCR that the log extends. PCR 0 starts at the locality that started the TPM."""
    notes = (event.data for event in events if event.type == EV_NO_ACTION and event.pcr == 0)
    locality = next((note[16] for note in notes if note.startswith(STARTUP_LOCALITY) and len(note) > 16), 0)
    return {pcr: extend(digests, bank, locality if pcr == 0 else 0) for pcr, digests in measured(events, bank).items()}
