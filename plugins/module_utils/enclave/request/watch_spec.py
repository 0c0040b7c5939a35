"""The variables that say how an enclave is watched: normalised, then checked."""

import os
import re
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ... import values
from ...client.warden.arguments import Webhook
from ...errors import BoltedError

DEFAULTS: dict[str, Any] = {
    "watch_interval": 2.0,
    "watch_grace": "120 seconds",
    "watch_mode": "enforce",
    "watch_scope": "all",
}
KEYS = (*DEFAULTS, "watch_files", "allow", "webhook", "on_revocation", "replace_revoked")
ALLOW_KINDS = ("files", "packages", "containers")
MAX_FILES = 256


def parse(given: Mapping[str, Any], watch: bool) -> dict[str, Any]:
    """Normalise the watch's variables. Parsing the result again changes nothing."""
    said = DEFAULTS | {key: given[key] for key in KEYS if given.get(key) not in (None, "")}
    interval = re.fullmatch(
        r"(\d{1,3}(?:\.\d{1,3})?) *(?:s|secs?|seconds?)?", str(said["watch_interval"]).strip().lower()
    )
    if not interval or not 0.5 <= float(interval[1]) <= 300:
        raise BoltedError("enclave_watch_interval must be a number of seconds from 0.5 to 300")
    grace = values.duration(said["watch_grace"], "enclave_watch_grace")
    if not max(10, 3 * float(interval[1])) <= grace <= 86400:
        raise BoltedError("enclave_watch_grace must be at least 10 seconds and three intervals, and at most a day")
    allow = values.fields(said.get("allow", {}), "enclave_allow", (), ALLOW_KINDS)
    found = {
        "watch_interval": float(interval[1]),
        "watch_grace": f"{grace} seconds",
        "watch_mode": values.choice(said["watch_mode"], "enclave_watch_mode", ("enforce", "report")),
        "watch_scope": values.choice(said["watch_scope"], "enclave_watch_scope", ("all", "system")),
        "watch_files": _files(said.get("watch_files", {})),
        "allow": {kind: _paths(paths, f"{kind} in enclave_allow") for kind, paths in allow.items()},
        "webhook": _webhook(said["webhook"]) if "webhook" in said else None,
        "on_revocation": said.get("on_revocation"),
        "replace_revoked": values.flag(said.get("replace_revoked", False), "enclave_replace_revoked"),
    }
    for key, value in found.items():
        if not watch and value and value != DEFAULTS.get(key):
            raise BoltedError(f"enclave_{key} does nothing without enclave_watch: turn that on, or leave this out")
    return found


def _paths(value: object, what: str) -> list[str]:
    texts = [str(one).strip() for one in values.items(value)]
    if "" in texts:  # which would stand for the whole working directory
        raise BoltedError(f"{what} has an empty path: fill it in, or leave it out")
    # Unlike pathlib's, these raise nothing for an unknown user or an overlong name.
    paths = [str(Path(os.path.expanduser(text)).absolute()) for text in texts]
    for path in paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            raise BoltedError(f"{what} names {path[:200]}, which does not exist on the controller: correct the path")
    return list(dict.fromkeys(paths))


def _files(value: object) -> dict[str, list[str]]:
    """Return each watched path on a member, with the controller's files that it may be the same as."""
    given = value if isinstance(value, Mapping) else dict.fromkeys(map(str, values.items(value)))
    if len(given) > MAX_FILES:
        raise BoltedError(f"enclave_watch_files has more than {MAX_FILES} entries")
    for path in given:
        if not re.fullmatch(r"(/(?!\.\.?(/|$))[!-.0-~]+)+", str(path).strip()):
            raise BoltedError(f"{str(path)[:80]!r} in enclave_watch_files must be a full, plain path with no spaces")
    return {str(path).strip(): _paths(copies, f"{path} in enclave_watch_files") for path, copies in given.items()}


def _webhook(value: object) -> Webhook:
    hook = values.fields({"url": value} if isinstance(value, str) else value, "enclave_webhook", ["url"], ["ca"])
    url, ca = str(hook["url"]).strip(), str(hook["ca"]).strip("\ufeff \r\n") if hook.get("ca") else None
    if not re.fullmatch(r"https?://[\w.-]+(:\d{1,5})?([/?][!-~]*)?", url, re.ASCII):
        raise BoltedError("enclave_webhook must be an http:// or https:// URL, with no user name or spaces")
    try:
        if ca:
            ssl.create_default_context(cadata=ca)
    except (ssl.SSLError, ValueError, TypeError):
        raise BoltedError("ca in enclave_webhook must be the text of a PEM certificate") from None
    return {"url": url, "ca": ca}
