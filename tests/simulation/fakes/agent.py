"""The agent in a node's firmware, from its claim to its launch. docs/formats.md describes its messages."""

import base64
import hmac
import json
from functools import cache, partial
from urllib.parse import parse_qsl

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from support.node import handoff, sha256

HANDOFF_PCR, TRANSPORT_PCR = 15, 16
OAEP = padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA1(), None)


@cache
def _transport_key():
    key = rsa.generate_private_key(65537, 2048)
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    return key, key.public_key().public_bytes(*form).decode()


def encode(data):
    return base64.b64encode(data).decode()


def serve(routes, method, target, body):
    """Answer one HTTP request in Keylime's form. A handler refuses by raising ValueError."""
    path, _, query = target.partition("?")
    if not (handler := routes.get(f"{method} {path}")):
        return 404, b"404 page not found\n"
    try:
        code, status, results = 200, "Success", handler(dict(parse_qsl(query)), body)
    except ValueError as error:
        code, status, results = 400, str(error), None
    return code, json.dumps({"code": code, "status": status, "results": results}).encode()


def answer_quote(tpm, transport_key, query):
    if not (0 < len(query.get("nonce", "")) <= 32 and query.get("mask")):
        raise ValueError("a quote needs a PCR mask and a nonce of 1 to 32 bytes")
    quote = tpm.quote(query["nonce"].encode(), int(query["mask"], 0))
    answer = {"quote": quote, "hash_alg": "sha256", "enc_alg": "ecc", "sign_alg": "ecdsa"}
    return answer if query.get("partial") == "1" else answer | {"pubkey": transport_key}


def stopped(why):
    """What firmware that has stopped serves in the agent's place."""
    return partial(serve, {"GET /bolted/v1/status": lambda *_: {"state": "failed", "error": why}})


def unclaimed():
    return partial(serve, {"GET /bolted/v1/status": lambda *_: {"state": "unclaimed"}})


class Agent:
    """`machine` has `fetch` for the gateway's files, `hears`, `event_log`, `survey`, `erase` and `launch`."""

    def __init__(self, machine, tpm, claim):
        self._machine, self._tpm = machine, tpm
        self.claim = json.loads(claim)
        self.state, self.error = "waiting", ""
        self.address = self.member = None  # both come with the payload
        self._halves, self._key, self._payload_digest = {}, None, ""
        # An RSA key takes longer to make than a whole history, so all boots share one. Its text is each boot's own.
        self.transport_key = f"{_transport_key()[1]}{self.claim['agent_id']} {tpm.resets}\n"
        tpm.extend(HANDOFF_PCR, handoff(b"claim", claim))
        tpm.extend(HANDOFF_PCR, handoff(b"memory", b"none"))
        self._routes = {
            "GET /v2.1/keys/pubkey": lambda *_: {"pubkey": self.transport_key},
            "GET /bolted/v1/status": self._status,
            "POST /v2.1/keys/vkey": self._take_v,
        }
        self.attests, self._erasures = self.claim["mode"] not in ("open", "clean"), None
        if self.attests:
            tpm.extend(TRANSPORT_PCR, sha256(self.transport_key.encode()))
            self._routes["GET /v2.1/quotes/integrity"] = self._quote
            self._routes["POST /bolted/v1/activate"] = self._activate
            self._routes["GET /bolted/v1/eventlog"] = self._event_log
        if self.claim["mode"] in ("open", "attested"):
            self._routes["POST /v2.1/keys/ukey"] = self._take_u
            self._routes["GET /v2.1/keys/verify"] = self._prove_key
            self._routes["POST /bolted/v1/launch"] = self._launch
        else:
            self._routes["GET /bolted/v1/hardware"] = lambda *_: {"hardware": machine.survey()}
            self._routes["GET /bolted/v1/boot-entries"] = lambda *_: {"boot_entries": {}}
            self._routes["POST /bolted/v1/erase"] = self._erase
            self._routes["GET /bolted/v1/erase"] = lambda *_: {"disks": self._erasures or {}}

    def request(self, method, target, body=None):
        return serve(self._routes, method, target, body)

    def _status(self, *_):
        return {"agent_id": self.claim["agent_id"], "state": self.state, "error": self.error}

    def _quote(self, query, _):
        self._machine.hears("quote")
        return answer_quote(self._tpm, self.transport_key, query)

    def _activate(self, _, body):
        self._machine.hears("activate")
        return {"secret": encode(self._tpm.activate(base64.b64decode(json.loads(body)["blob"])))}

    def _event_log(self, *_):
        return {"eventlog": encode(self._machine.event_log)}

    def _open_half(self, body):
        request = json.loads(body)
        return request, _transport_key()[0].decrypt(base64.b64decode(request["encrypted_key"]), OAEP)

    def _take_u(self, _, body):
        if self._key:
            raise ValueError("this boot has had its payload")
        self._machine.hears("payload")
        self._halves["request"], self._halves["u"] = self._open_half(body)
        self._accept()
        return {}

    def _take_v(self, _, body):
        if not self._key:
            self._machine.hears("key half")
            self._halves["v"] = self._open_half(body)[1]
            self._accept()
        return {}

    def _accept(self):
        if not ("u" in self._halves and "v" in self._halves):
            return
        key = bytes(a ^ b for a, b in zip(self._halves["u"], self._halves["v"], strict=True))
        request = self._halves["request"]
        if request["auth_tag"] != hmac.new(key, self.claim["agent_id"].encode(), "sha384").hexdigest():
            return
        self._key, sealed = key, base64.b64decode(request["payload"])
        try:
            signed = AESGCM(key).decrypt(sealed[:16], sealed[16:], None)
            payload = self._open_signed("payload", signed)
        except (ValueError, InvalidTag) as error:
            self.state, self.error = "failed", f"the payload is refused: {error}"
            return
        try:
            self._stage(payload)
        except ValueError as error:
            self.state, self.error = "failed", str(error)
        else:
            self.state, self._payload_digest = "staged", sha256(signed).hex()

    def _stage(self, payload):
        self.member = json.loads(base64.b64decode(payload["files"]["bolted/member.json"]))
        for file in (payload["kernel"], *payload["initrds"]):
            if (data := self._machine.fetch(f"files/{file['sha256']}")) is None:
                raise ValueError(f"/v1/files/{file['sha256']}: not found")
            if sha256(data).hex() != file["sha256"]:
                raise ValueError(f"the gateway's copy of {file['sha256']} has another digest")
        self.address = payload["address"].partition("/")[0]

    def _open_signed(self, kind, raw):
        envelope = json.loads(raw)
        body, signature = (base64.b64decode(envelope[part]) for part in ("body", "signature"))
        try:
            signer = Ed25519PublicKey.from_public_bytes(base64.b64decode(self.claim["key"]))
            signer.verify(signature, f"bolted {kind}\0".encode() + body)
        except InvalidSignature:
            raise ValueError("it is not signed by the claimed key") from None
        message = json.loads(body)
        if message["transport_key"] != sha256(self.transport_key.encode()).hex():
            raise ValueError("it was made for another boot")
        return message

    def _erase(self, _, body):
        try:
            order = self._open_signed("erase", body)
        except ValueError as error:
            raise ValueError(f"the order to erase is refused: {error}") from None
        if self._erasures is not None:
            raise ValueError("this boot has had its order to erase")
        if unknown := set(order["disks"]) - {disk["name"] for disk in self._machine.survey()["disks"]}:
            raise ValueError(f'its survey has no disk "{min(unknown)}", so none is erased')
        self._erasures = {name: {"method": "", "error": ""} for name in order["disks"]}
        for name, erasure in self._erasures.items():
            self._machine.erase(name, order["seconds"], erasure.update)
        return {}

    def _prove_key(self, query, _):
        if not (self._key and query.get("challenge")):
            raise ValueError("this needs a challenge, and both halves of the key")
        return {"hmac": hmac.new(self._key, query["challenge"].encode(), "sha384").hexdigest()}

    def _launch(self, _, body):
        if self.state != "staged":
            raise ValueError(f"nothing can be launched in state {self.state}")
        try:
            order = self._open_signed("launch", body)
            if order["payload"] != self._payload_digest or not order["nonce"]:
                raise ValueError("it needs a nonce and the digest of this boot's payload")
        except ValueError as error:
            raise ValueError(f"the launch is refused: {error}") from None
        self._tpm.extend(HANDOFF_PCR, handoff(b"launch", body.encode()))
        self.state = "launched"
        self._machine.launch(self.member)
        return {}
