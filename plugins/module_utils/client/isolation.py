"""A client of the isolation service."""

import http.client
import json
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any
from urllib.parse import urlsplit

from ..errors import BoltedError, printable
from .home import SiteConfig

TIMEOUT = 600
RESTART_SECONDS = 10
BATCH = 1024


@dataclass(frozen=True)
class Node:
    state: str
    mine: bool
    label: str
    vlan: int | None
    reason: str
    mac: str
    by_name_only: bool
    ek: str | None
    baselines: list[dict[str, str]]
    candidate: dict[str, str] | None


@dataclass(frozen=True)
class Outcome:
    nodes: dict[str, Node]
    errors: dict[str, str]


def _nodes(views: Mapping[str, Mapping[str, Any]]) -> dict[str, Node]:
    return {name: Node(**{key.name: view[key.name] for key in fields(Node)}) for name, view in views.items()}


class Isolation:
    def __init__(self, site: SiteConfig) -> None:
        self._site, self._url = site, urlsplit(site.url)
        if self._url.scheme != "https":
            raise BoltedError(f"the url of site {site.name} must start with https://")
        self._token = site.token.read_text(encoding="utf-8-sig", errors="replace").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise BoltedError(f"{site.token} does not hold a token: unpack the bundle again")
        try:
            self._tls = ssl.create_default_context(cafile=site.ca)
        except ssl.SSLError:
            raise BoltedError(f"{site.ca} does not hold a certificate: unpack the bundle again") from None

    def _connect(self) -> http.client.HTTPSConnection:
        """Wait out a restart. Nothing has been sent yet, so trying again is safe."""
        deadline = time.monotonic() + RESTART_SECONDS
        while True:
            connection = http.client.HTTPSConnection(self._url.netloc, timeout=15, context=self._tls)
            try:
                connection.connect()
                connection.sock.settimeout(TIMEOUT)
                return connection
            except ConnectionError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.25)

    def _call(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        service = f"the isolation service of site {self._site.name}"
        try:
            connection = self._connect()
            try:
                data = None if body is None else json.dumps(body)
                connection.request(method, f"{self._url.path.rstrip('/')}/v1/{path}", data, headers)
                response = connection.getresponse()
                answer = json.loads(response.read())
            finally:
                connection.close()
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise BoltedError(f"{service} at {self._site.url} does not answer: {error}") from None
        if response.status == 401:
            raise BoltedError(
                f"{service} does not accept the token in {self._site.token}: ask the provider for a new bundle"
            )
        if response.status != 200:
            raise BoltedError(f"{service} refused: {printable(answer.get('message', response.reason))}")
        return answer

    def _batched(self, path: str, nodes: Mapping[str, object] | list[str]) -> Outcome:
        outcome, names = Outcome({}, {}), list(nodes)
        for start in range(0, len(names), BATCH):
            part = names[start : start + BATCH]
            answer = self._call(
                "POST", path, {"nodes": part if isinstance(nodes, list) else {n: nodes[n] for n in part}}
            )
            outcome.nodes.update(_nodes(answer["nodes"]))
            outcome.errors.update({name: printable(error["message"]) for name, error in answer["errors"].items()})
        return outcome

    def require_provider(self, playbook: str) -> None:
        caller = self._call("GET", "caller")
        if not caller["provider"]:
            raise BoltedError(f"{playbook} needs the provider's bundle as BOLTED_HOME, not that of {caller['project']}")

    def nodes(self) -> dict[str, Node]:
        return _nodes(self._call("GET", "nodes"))

    def move(self, moves: Mapping[str, Mapping[str, str]]) -> Outcome:
        return self._batched("moves", moves)

    def power_on(self, nodes: list[str]) -> Outcome:
        return self._batched("power", nodes)

    def powered(self, label: str) -> dict[str, bool | None]:
        return dict(self._call("GET", f"power?label={label}"))

    def ensure_network(self, name: str) -> int:
        return int(self._call("PUT", f"networks/{name}")["vlan"])

    def delete_network(self, name: str) -> None:
        self._call("DELETE", f"networks/{name}")

    def enrol(self, node: str, ek: str, baselines: list[dict[str, str]], candidate: dict[str, str] | None) -> None:
        self._call("PUT", f"nodes/{node}/enrolment", {"ek": ek, "baselines": baselines, "candidate": candidate})
