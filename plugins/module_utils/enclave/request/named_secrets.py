"""Secrets, as a tenant gives them to members or to a container."""

import base64
import re
from collections.abc import Mapping

from ...client.agent import encode
from ...errors import BoltedError

MAX_SECRETS = 256
MAX_BYTES = 512 << 10


def parse(value: object, what: str) -> dict[str, str]:
    """Return each secret's bytes, in base64. No error quotes a secret."""
    if not isinstance(value, Mapping):
        raise BoltedError(f"{what} must map each file's name to its contents")
    found = {str(name).strip(): _contents(str(name).strip(), content, what) for name, content in value.items()}
    if len(found) > MAX_SECRETS or sum(map(len, found.values())) > MAX_BYTES:
        raise BoltedError(f"{what} is over the limit of {MAX_SECRETS} files and {MAX_BYTES >> 10} KiB in all")
    return {name: encode(data) for name, data in sorted(found.items())}


def _contents(name: str, content: object, variable: str) -> bytes:
    if not re.fullmatch(r"\w[\w.-]{0,79}", name, re.ASCII):
        raise BoltedError(f"a name in {variable} is no plain file name: use up to 80 letters, digits, '.', '-', '_'")
    what = f"{name} in {variable}"
    if isinstance(content, Mapping) and list(content) == ["base64"] and isinstance(content["base64"], str):
        try:
            return base64.b64decode("".join(content["base64"].split()), validate=True)
        except ValueError:
            raise BoltedError(f"{what} is not valid base64") from None
    if not isinstance(content, str):
        raise BoltedError(f"{what} must be text in quotes, or {{base64: ...}}")
    return content.encode(errors="surrogateescape")
