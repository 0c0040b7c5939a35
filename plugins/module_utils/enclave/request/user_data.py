"""What cloud-init runs at a member's first boot. No error quotes it, since it may hold secrets."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from ...errors import BoltedError

WHAT = "enclave_user_data"
MAX_BYTES = 256 << 10
CONFIG = "#cloud-config"
# cloud-init passes over anything else in silence.
STARTS = (
    "#!",
    CONFIG,
    "#cloud-boothook",
    "#include",
    "#part-handler",
    "## template:",
    "content-type:",
    "mime-version:",
)


def parse(value: object) -> str:
    if isinstance(value, Mapping):
        value = f"{CONFIG}\n{json.dumps(value, default=str, ensure_ascii=False)}\n" if value else ""
    if not isinstance(value, str):
        raise BoltedError(f"{WHAT} must be text, or a mapping of cloud-config keys")
    text = value.lstrip("\ufeff \t\r\n").replace("\r\n", "\n")
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise BoltedError(f"{WHAT} is over the limit of {MAX_BYTES >> 10} KiB")
    if text and not text.lower().startswith(STARTS):
        raise BoltedError(
            f"{WHAT} must start with {CONFIG} or #!, or be a MIME document. For a file, use lookup('file', PATH)"
        )
    if text.partition("\n")[0].strip() == CONFIG:
        config(text)
    return text


def config(text: str) -> dict[str, Any]:
    try:
        found = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise BoltedError(f"{WHAT} is not valid YAML at line {mark.line + 1 if mark else 1}") from None
    except ValueError:
        raise BoltedError(f"{WHAT} has a date or a number that cannot be: correct it, or put it in quotes") from None
    except RecursionError:
        raise BoltedError(f"{WHAT} is nested too deeply") from None
    if not isinstance(found, dict):
        raise BoltedError(f"{WHAT} starts with {CONFIG}, but is not a mapping of keys")
    return found
