"""A bundle as a signed JSON file, and back."""

import base64
import json
from collections.abc import Collection
from dataclasses import asdict, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from .. import keys
from ..errors import BoltedError, printable
from .parts import KINDS, Bundle

FORMAT = 2
FORMAT_1_LACKS = {"local_disks": [], "data_left": "release 0.1.0 erased no local disk"}
OF_GUESTS = {"vouching", "host", "host_node"}  # which any other bundle may leave out
MAX_SIZE = 32 << 20
# JSON of many small values takes far more memory than its size. A bundle's bulk is base64, which has none of these.
MAX_PUNCTUATION = 50_000
LAST_SECOND = 253402300799  # of the year 9999


class BadBundle(BoltedError):
    pass


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def plain(part: Any) -> dict[str, Any]:
    return dict(json.loads(json.dumps(asdict(part), default=_base64)))


def _has_all(value: dict[str, Any], hints: dict[str, Any]) -> bool:
    return hints.keys() - OF_GUESTS <= value.keys() <= hints.keys()


def typed(kind: Any, value: object, what: str) -> Any:
    """The reverse of `plain`, for exactly that form."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None else typed(arguments[0], value, what)
    if is_dataclass(kind) and isinstance(value, dict) and _has_all(value, hints := get_type_hints(kind)):
        return kind(**{key: typed(hints[key], value[key], key) for key in value})  # type: ignore[operator]
    if origin is list and isinstance(value, list):
        return [typed(arguments[0], one, what) for one in value]
    if origin is dict and isinstance(value, dict):
        return {key: typed(arguments[1], one, what) for key, one in value.items()}
    if kind is bytes and isinstance(value, str):
        try:
            return base64.b64decode(value, validate=True)
        except ValueError:
            raise BadBundle(f"its {what} is not base64") from None
    if type(value) is not kind:
        raise BadBundle(f"its {what} does not have the form that docs/evidence.md gives")
    return value


def _message(document: dict[str, Any]) -> bytes:
    return b"bolted evidence\0" + json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def sign(signing_key: str, content: dict[str, Any]) -> bytes:
    document = {"format": FORMAT, **content, "signer": _base64(keys.public_raw(signing_key))}
    signature = _base64(keys.sign(signing_key, _message(document)))
    return json.dumps(document | {"signature": signature}, indent=1).encode() + b"\n"


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) != len(pairs):  # a reader would see one value, and the signature cover another
        raise BadBundle("it has a key twice, so it was changed after it was signed")
    return found


def _parse(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_SIZE:
        raise BadBundle(f"it is larger than {MAX_SIZE >> 20} MiB, so it is not a bundle")
    if sum(map(data.count, (b",", b"[", b"{"))) > MAX_PUNCTUATION:
        raise BadBundle("it has more parts than any bundle")
    try:
        document = json.loads(data, object_pairs_hook=_once_each)
    except (ValueError, RecursionError):
        raise BadBundle("it is empty, cut short, padded or not JSON: ask for another copy") from None
    if not isinstance(document, dict) or "format" not in document:
        raise BadBundle("it does not say its format, so it is not a bundle")
    if document["format"] not in (1, FORMAT):
        found = printable(document["format"], 20)
        raise BadBundle(f"it has format {found}, and this release reads up to {FORMAT}: upgrade bolted.metal")
    return document


def opened(data: bytes, signers: Collection[bytes]) -> tuple[Bundle, bytes]:
    """A bundle that one of these keys signed, and that key."""
    document = _parse(data)
    written = document.pop("signature", None)
    signature, signer = typed(bytes, written, "signature"), typed(bytes, document.get("signer"), "signer")
    if signer not in signers:
        raise BadBundle("it is not signed with a key in evidence_verify_signer")
    try:
        if _base64(signature) != written:  # base64 has spare bits
            raise InvalidSignature
        Ed25519PublicKey.from_public_bytes(signer).verify(signature, _message(document))
    except (InvalidSignature, RecursionError):
        raise BadBundle("its signature does not match, so it was changed after it was signed") from None
    if document["format"] == 1:
        document = FORMAT_1_LACKS | document
    bundle = typed(Bundle, {key: one for key, one in document.items() if key not in ("format", "signer")}, "content")
    if bundle.kind not in KINDS or not 0 <= bundle.time <= LAST_SECOND:
        raise BadBundle("its kind or its time is not one that a bundle can have")
    return bundle, signer
