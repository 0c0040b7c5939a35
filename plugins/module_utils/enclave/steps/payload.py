"""The signed payload and launch, and Keylime's way of carrying them. docs/formats.md describes both."""

import hmac
import json
import secrets
from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ... import certificates
from ...airlock import messages
from ...airlock.visit import Visit
from ...client.agent import encode
from ...client.warden.answers import Credentials
from ...errors import not_none
from ...judge.reader import BadEvidence
from ..member import disks, mounts, open_volumes
from ..request import cmdline, encrypted_memory
from ..state.enclave import Enclave
from ..state.member import Member
from . import member_secrets


@dataclass(frozen=True)
class Parts:
    """What a payload needs besides the enclave's record."""

    files: list[dict[str, Any]]  # the kernel, and then the initrds
    arguments: str
    links: dict[str, Any]
    private_keys: dict[str, str]
    credentials: Credentials


def boot_files(enclave: Enclave, boot: dict[str, Any], early: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the kernel, and then the initrds. Microcode counts only in the first of those."""
    more = boot["more_modules"] if disks.needs_more_modules(enclave.spec) else None
    return list(filter(None, [boot["kernel"], boot.get("firmware"), early, boot["modules"], more]))


def _tunnel(enclave: Enclave, member: Member, parts: Parts) -> dict[str, Any] | None:
    if not (enclave.spec.ipsec and member.identity):
        return None
    gateway = {
        "id": f"gateway.{enclave.fingerprint[:16]}",
        "address": str(enclave.subnet[1]),
        "key": certificates.public(enclave.tunnel_key),
    }
    return {
        "id": f"{member.name}.{member.identity['serial']}",
        "key": parts.private_keys["tunnel_key"],
        "public_key": member.identity["tunnel_key"],
        "gateway": gateway,
        "gateway_mtu": min(
            not_none(parts.credentials["tunnel_mtu"]), parts.links["mtu"] - member_secrets.IPSEC_OVERHEAD
        ),
        "padding": enclave.spec.ipsec_padding,
    }


def _system(enclave: Enclave, member: Member, parts: Parts) -> dict[str, Any]:
    """Return what the early userspace needs to boot an image."""
    spec, (root, rescue) = enclave.spec, disks.layouts(member)
    return {
        "modules": disks.modules(spec) + disks.optional_modules(spec),
        "tunnel": _tunnel(enclave, member, parts),
        "scratch": spec.scratch and not (rescue or member.host),
        "watch": {"scope": spec.watch_scope, "files": list(spec.watch_files)} if spec.watch else None,
        "user_data": _user_data(enclave, member),
        "units": mounts.units(enclave, member),
        "disk": {
            "target": disks.IQN + member.disk,
            "initiator": disks.IQN + member.name,
            **(member.chap or {}),
            **root,
        },
        "volumes": open_volumes.described(enclave, member),
        "reboot": disks.reboot_needs(spec, member.system),
        "rescue": rescue,
    }


def _user_data(enclave: Enclave, member: Member) -> str:
    return "" if member.rescue or member.host else enclave.user_data


def _cmdline(enclave: Enclave, member: Member, parts: Parts, sme: bool) -> str:
    spec, own = enclave.spec, enclave.group(member).kernel_arguments
    if spec.launch:
        return f"{spec.launch['cmdline']} {own}".strip()
    for_memory = encrypted_memory.SME_ARGUMENTS if sme else ""
    return cmdline.build(spec.profile == "sealed", bool(_user_data(enclave, member)), parts.arguments, own, for_memory)


def build(enclave: Enclave, member: Member, visit: Visit, parts: Parts) -> bytes:
    network = {"address": f"{member.address}/{enclave.subnet.prefixlen}", "gateway": str(enclave.subnet[1])}
    sme = encrypted_memory.up_to_the_kernel(enclave.spec, visit.memory_encryption)
    description = {
        "format": 1,
        "name": member.name,
        "machine_id": member.machine_id,
        "mac": member.mac,
        **network,
        **parts.links,
        **({"address": f"{member.address}/32", "networks": []} if member.is_quarantined else {}),
        "host_key": member.host_key,
        "sme": sme,
        **member_secrets.current(enclave, member),
        "identity": {
            "authority": enclave.authority["certificate"],
            "key": parts.private_keys["tls_key"],
            "certificate": parts.credentials["certificates"][member.name],
            "bulletin": parts.credentials["bulletin"],
        },
        **({} if enclave.spec.launch else _system(enclave, member, parts)),
    }
    kernel, *initrds = parts.files
    message = messages.signed(
        enclave.signing_key, "payload", visit, **network,
        cmdline=_cmdline(enclave, member, parts, sme),
        kernel=kernel,
        initrds=initrds,
        files={"bolted/member.json": encode(json.dumps(description).encode())},
    )  # fmt: skip
    return json.dumps(message).encode()


def proof(visit: Visit, challenge: str) -> str:
    """Return the answer to a challenge, which only a holder of the whole key can give."""
    return hmac.new(visit.key(), challenge.encode(), "sha384").hexdigest()


def half(visit: Visit, value: str) -> dict[str, str]:
    """Encrypt one half of the key for this boot's transport key alone."""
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
