"""A node made of software, whose every claim can be bent. The lab's scenarios put real TPMs to the same judge."""

import base64
import hashlib
import struct
from dataclasses import dataclass, field

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from ansible_collections.bolted.metal.plugins.module_utils.judge import Evidence, LinuxBoot, Policy
from ansible_collections.bolted.metal.plugins.module_utils.judge.policy import Baseline


def sha256(data):
    return hashlib.sha256(data).digest()


def sized(data):
    return struct.pack(">H", len(data)) + data


CLAIM = b'{"format": 1}'
LINUXBOOT = LinuxBoot((sha256(b"image").hex(), sha256(b"kernel").hex()), "init_on_free=1", sha256(b"initrd").hex())
SEPARATOR, CALLING = sha256(bytes(4)), sha256(b"Calling EFI Application from Boot Option")
RESTRICTED = 0x00050472


def handoff(kind, message):
    return sha256(b"bolted " + kind + b" " + sha256(message).hex().encode())


def honest_boot():
    return {
        **{pcr: [sha256(b"firmware %d" % pcr), SEPARATOR] for pcr in (0, 1, 2, 3, 7)},
        4: [CALLING, SEPARATOR, sha256(b"image"), sha256(b"kernel")],
        9: [sha256("init_on_free=1\0".encode("utf-16-le")), sha256(b"initrd")],
        15: [handoff(b"claim", CLAIM)],
        16: [sha256(b"transport key")],
    }


def value(digests, locality=0):
    pcr = locality.to_bytes(32)
    for digest in digests:
        pcr = sha256(pcr + digest)
    return pcr


def event_log(measured):
    header = b"Spec ID Event03\0" + struct.pack("<IBBBBIHHB", 0, 0, 2, 0, 2, 1, 0xB, 32, 0)
    log = struct.pack("<II20sI", 0, 3, bytes(20), len(header)) + header
    for pcr, digests in measured.items():
        log += b"".join(struct.pack("<IIIH32sI", pcr, 0x80000007, 1, 0xB, digest, 0) for digest in digests)
    return log


def policy(*boots):
    baselines = tuple(
        Baseline({pcr: value(boot[pcr]).hex() for pcr in (0, 1, 2, 3, 7)}) for boot in boots or [honest_boot()]
    )
    return Policy(b"ek", baselines, LINUXBOOT, CLAIM)


@dataclass
class Node:
    measured: dict = field(default_factory=honest_boot)
    logged: dict | None = None
    attributes: int = RESTRICTED
    magic: int = 0xFF544347
    resets: int = 0
    locality: int = 0  # that PCR 0 starts from
    signed_pcrs: list | None = None
    signed_values: list | None = None
    key: ec.EllipticCurvePrivateKey = field(default_factory=lambda: ec.generate_private_key(ec.SECP256R1()))

    def ak(self):
        point = self.key.public_key().public_numbers()
        body = struct.pack(">HHIHHHHHH", 0x23, 0xB, self.attributes, 0, 0x10, 0x18, 0xB, 3, 0x10)
        return sized(body + sized(point.x.to_bytes(32)) + sized(point.y.to_bytes(32)))

    def quote(self, nonce):
        def mask(pcrs):
            return sum(1 << pcr for pcr in pcrs).to_bytes(3, "little")

        values = [value(self.measured[pcr], 0 if pcr else self.locality) for pcr in sorted(self.measured)]
        attest = struct.pack(">IH", self.magic, 0x8018) + sized(b"signer") + sized(nonce)
        attest += struct.pack(">QIIBQ", 1000, self.resets, 2, 1, 3)
        attest += struct.pack(">IHB", 1, 0xB, 3) + mask(self.signed_pcrs or self.measured)
        attest += sized(sha256(b"".join(self.signed_values or values)))
        r, s = utils.decode_dss_signature(self.key.sign(attest, ec.ECDSA(hashes.SHA256())))
        signature = struct.pack(">HH", 0x18, 0xB) + sized(r.to_bytes(32)) + sized(s.to_bytes(32))
        lists = [values[start : start + 8] for start in range(0, len(values), 8)]
        dump = (struct.pack("<IHB", 1, 0xB, 3) + mask(self.measured)).ljust(132, b"\0") + struct.pack("<I", len(lists))
        for part in lists:
            dump += struct.pack("<I", len(part)) + b"".join(struct.pack("<H64s", 32, one) for one in part).ljust(
                528, b"\0"
            )
        return "r" + ":".join(base64.b64encode(part).decode() for part in (attest, signature, dump))

    def evidence(self, **changes):
        honest = {
            "ek": b"ek", "ak": self.ak(), "activated": b"secret", "secret": b"secret", "nonce": b"nonce",
            "quote": self.quote(b"nonce"), "transport_key": "transport key",
            "eventlog": event_log(self.logged or self.measured),
        }  # fmt: skip
        return Evidence(**honest | changes)
