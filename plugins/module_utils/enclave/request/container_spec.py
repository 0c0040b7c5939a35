"""The variables of the role `container`: normalised, then checked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ... import values
from ...errors import BoltedError
from . import named_secrets, ssh_keys, volume_spec

MAX_NAME = 16
MAX_TEXT = 64 << 10  # of a command and an environment together
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Request:
    name: str
    archive: Path
    digest: str
    command: list[str] | None  # None leaves the image's own
    environment: dict[str, str]
    ports: list[str]
    secrets: dict[str, str]
    volume: dict[str, str] | None
    recipient: str


def name(given: Mapping[str, Any]) -> str:
    return values.name(given.get("name"), "container_name", MAX_NAME)


def parse(given: Mapping[str, Any]) -> Request:
    digest = _digest(given.get("digest"))
    archive = Path(str(given.get("archive") or "").strip()).expanduser().absolute()
    if not archive.is_file():
        raise BoltedError(f"container_archive must be a file from 'docker save' or 'podman save', and {archive} is not")
    command, environment = _command(given.get("command")), _environment(given.get("environment"))
    text = "".join([*(command or ()), *environment, *environment.values()])
    if len(text) > MAX_TEXT or "\0" in text:
        raise BoltedError(f"container_command and container_environment have a NUL, or over {MAX_TEXT >> 10} KiB")
    secrets = named_secrets.parse(given.get("secrets") or {}, "container_secrets")
    ports, volume, recipient = _ports(given.get("ports")), _volume(given.get("volume")), given.get("output_to")
    return Request(name(given), archive, digest, command, environment, ports, secrets, volume, _recipient(recipient))


def _digest(value: object) -> str:
    if not (match := re.fullmatch(r"(?:[^@\s]+@)?(?:sha256:)?([0-9a-f]{64})", str(value).strip().lower())):
        raise BoltedError(
            f"container_digest {str(value or '')[:100]!r} is not a digest, and a tag can be moved to other code: "
            "give what 'podman image inspect --format {{.Id}} IMAGE' prints"
        )
    return match[1]


def _word(value: object, what: str) -> str:
    """YAML has already changed a word such as `no` or 1.10, so only a whole number is taken as it is."""
    return str(value) if type(value) is int else values.text(value, what)


def _command(value: object) -> list[str] | None:
    if value is not None and not isinstance(value, list):
        raise BoltedError("container_command must be a list with one entry for each word, since no shell reads it")
    return None if value is None else [_word(one, "each word of container_command") for one in value]


def _environment(value: object) -> dict[str, str]:
    if not isinstance(given := value or {}, Mapping):
        raise BoltedError("container_environment must map each variable's name to its value")
    for key in given:
        if not re.fullmatch(r"[A-Za-z_][\w.-]*", str(key), re.ASCII):
            raise BoltedError(f"{str(key)[:80]!r} in container_environment is not the name of a variable")
    return {key: _word(one, f"{key} in container_environment") for key, one in given.items()}


def _ports(value: object) -> list[str]:
    found = []
    for word in values.words(value):
        if not (match := re.fullmatch(r"(?:(\d+):)?(\d+)(?:/(tcp|udp))?", word.lower())):
            raise BoltedError(f"{word[:80]!r} in container_ports is not a port: write 8443, '8443:443' or 53/udp")
        ends = match[1] or match[2], match[2]
        outer, inner = (values.number(one, "a port in container_ports", 1, 65535) for one in ends)
        found.append(f"{outer}:{inner}/{match[3] or 'tcp'}")
    return sorted(set(found))


def _volume(value: object) -> dict[str, str] | None:
    if not value:
        return None
    entry = values.fields(value, "container_volume", ("size", "path"))
    path = str(entry["path"]).strip().rstrip("/")
    if not re.fullmatch(r"(?!/(dev|proc|sys|run)(/|$))(/\w[\w.-]*)+", path, re.ASCII) or len(path) > 200:
        raise BoltedError(f"the path in container_volume, {path[:80]!r}, must be a plain folder such as /data")
    return {"size": volume_spec.size(entry["size"], "the size in container_volume"), "path": path}


def _recipient(value: object) -> str:
    text = str(value or "").strip()
    if not text or re.fullmatch(r"age1[02-9ac-hj-np-z]{58}", text):
        return text
    found = ssh_keys.parse(text, "container_output_to")
    if len(found) != 1 or not found[0].startswith(("ssh-ed25519 ", "ssh-rsa ")):
        raise BoltedError("container_output_to must be one age recipient, or one public Ed25519 or RSA key of SSH's")
    return found[0]
