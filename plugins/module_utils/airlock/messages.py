"""Signs messages to a node's firmware. docs/formats.md describes them."""

import json
import time

from .. import files, keys
from ..client.agent import encode
from .visit import Visit


def signed(signing_key: str, kind: str, visit: Visit, **fields: object) -> dict[str, str]:
    """Sign a message that only this boot of this node will take."""
    header = {"format": 1, "transport_key": files.sha256(visit.transport_key.encode()), "time": int(time.time())}
    body = json.dumps(header | fields).encode()
    return {"body": encode(body), "signature": encode(keys.sign(signing_key, f"bolted {kind}\0".encode() + body))}
