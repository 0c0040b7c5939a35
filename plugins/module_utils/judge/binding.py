"""Ties a virtual TPM, which proves nothing alone, to the hardware TPM of the member that runs it."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from . import eventlog, runtime, tpm
from .policy import HANDOFF_PCR
from .reader import BadEvidence

BINDING_PCR = 23


@dataclass(frozen=True)
class Host:
    """What the gate has shown of a guest's member, and what the tenant allows there."""

    guest: str  # its name on that member
    ak: bytes
    pcrs: Mapping[int, str]  # as its launch left them
    resets: int
    allowed: Collection[str]  # the digests of files, among which the guest's UEFI must be


@dataclass(frozen=True)
class Binding:
    """The member's answer."""

    quote: str
    firmware: str  # the digest of the UEFI that it started the guest with
    reboots: list[str]


def statement(guest: str, ek: bytes, ak: bytes, firmware: str) -> bytes:
    """As firmware/resident/bind.go has it."""
    keys = " ".join(hashlib.sha256(key).hexdigest() for key in (ek, ak))
    return f"bolted guest {guest} {keys} {firmware}".encode()


def check(binding: Binding | None, host: Host, ek: bytes, ak: bytes, nonce: bytes) -> None:
    """`ek` and `ak` are the virtual TPM's, and `nonce` is that of its own quote."""
    if not binding:
        raise BadEvidence("no member vouches for its virtual TPM")
    try:
        quoted = tpm.verify_quote(binding.quote, tpm.attestation_key(host.ak)).pcrs.get(BINDING_PCR, "")
        handoff = runtime.after_reboots(host.pcrs[HANDOFF_PCR], binding.reboots, binding.quote, host.ak)
        expected = {**host.pcrs, HANDOFF_PCR: handoff, BINDING_PCR: quoted}
        runtime.check_quote(binding.quote, host.ak, nonce, expected, host.resets)
    except BadEvidence as error:
        raise BadEvidence(f"its member's TPM does not vouch for it: {error}") from None
    except runtime.Rebooted:
        raise BadEvidence("its member has been reset since that was admitted") from None
    if quoted != eventlog.extend([hashlib.sha256(statement(host.guest, ek, ak, binding.firmware)).digest()]):
        raise BadEvidence("its member vouches for another guest, other keys or other firmware")
    if binding.firmware not in host.allowed:
        raise BadEvidence(f"its member started it with a UEFI that is not allowed, SHA-256 {binding.firmware[:64]!a}")
