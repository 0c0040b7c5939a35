"""The signed payload and launch, and Keylime's way of carrying them. docs/formats.md describes both."""

import hmac
import json
import secrets
import time
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from .. import files, keys
from ..client.agent import encode
from ..judge.reader import BadEvidence
from .record import Enclave, Member
from .visit import Visit

IQN = "iqn.2026-12.metal.bolted:"

# Trust rule 6: nothing that a previous tenant could have left on the machine configures this one's system.
CMDLINE = (
    "console=tty0 console=ttyS0,115200 quiet efi=noruntime systemd.import_credentials=no systemd.gpt_auto=no "
    "systemd.ssh_auto=no systemd.getty_auto=no cloud-init=disabled"
)


def signed(signing_key: str, kind: str, visit: Visit, **fields: object) -> dict[str, str]:
    """A message that only this boot of this node will take."""
    header = {"format": 1, "transport_key": files.sha256(visit.transport_key.encode()), "time": int(time.time())}
    body = json.dumps(header | fields).encode()
    return {"body": encode(body), "signature": encode(keys.sign(signing_key, f"bolted {kind}\0".encode() + body))}


def build(
    enclave: Enclave,
    member: Member,
    visit: Visit,
    boot: dict[str, Any],
    early: dict[str, Any],
    links: dict[str, Any],
    arguments: str,
) -> bytes:
    network = {"address": f"{member.address}/{enclave.subnet.prefixlen}", "gateway": str(enclave.subnet[1])}
    identity = {
        "format": 1,
        "name": member.name,
        "machine_id": member.machine_id,
        "mac": member.mac,
        **network,
        **links,
        "host_key": member.host_key,
        "authorized_keys": [keys.public_ssh(keys.ensure(enclave.folder / "id_ed25519")), *enclave.spec.ssh_keys],
        "disk": {
            "target": IQN + member.disk,
            "initiator": IQN + member.name,
            **(member.chap or {}),
            "partition": boot["partition"],
            "filesystem": boot["filesystem"],
        },
    }
    message = signed(
        enclave.signing_key, "payload", visit, **network,
        cmdline=f"{CMDLINE} {arguments}".strip(),
        kernel=boot["kernel"],
        initrds=[early, boot["modules"]],
        files={"bolted/member.json": encode(json.dumps(identity).encode())},
    )  # fmt: skip
    return json.dumps(message).encode()


def proof(visit: Visit, challenge: str) -> str:
    """What only a holder of the whole key can answer."""
    return hmac.new(visit.key(), challenge.encode(), "sha384").hexdigest()


def half(visit: Visit, value: str) -> dict[str, str]:
    """One half of the key, for this boot's transport key alone."""
    try:
        key = serialization.load_pem_public_key(visit.transport_key.encode())
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, rsa.RSAPublicKey) or key.key_size < 2048:
        raise BadEvidence("its transport key is not an RSA key of 2048 bits or more")
    oaep = padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA1(), None)  # as Keylime's protocol has it
    return {"encrypted_key": encode(key.encrypt(bytes.fromhex(value), oaep))}


def sealed(visit: Visit, payload: bytes) -> dict[str, str]:
    """The controller's half, with the payload under the whole key."""
    iv = secrets.token_bytes(16)
    ciphertext = iv + AESGCM(visit.key()).encrypt(iv, payload, None)
    return {**half(visit, visit.u), "auth_tag": proof(visit, visit.agent_id), "payload": encode(ciphertext)}
