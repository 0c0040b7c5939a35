"""A client of the isolation service."""

import http.client
import json
import ssl
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any
from urllib.parse import urlsplit

from .. import check_mode
from ..errors import BoltedError, printable
from .home import SiteConfig

TIMEOUT = 600
RESTART_SECONDS = 10
BATCH = 1024


@dataclass(frozen=True)
class Node:
    state: str
    mine: bool
    project: str | None
    label: str
    vlan: int | None
    isolation: str
    reason: str
    expires: float | None
    maintenance: str
    macs: list[str]
    bonded: bool
    by_name_only: bool
    labels: dict[str, str]
    hardware: dict[str, Any]
    ek: str | None
    baselines: list[dict[str, Any]]
    candidate: dict[str, Any] | None
    ports: list[str] = field(default_factory=list)
    data_of: str = ""
    keeps_data: bool = False
    keep_disks: list[str] = field(default_factory=list)
    stray_links: list[str] = field(default_factory=list)
    on_dead_leaf: bool = False
    waiting: str = ""  # the LinuxBoot in which it waits for a claim
    counted_by: list[str] = field(default_factory=list)

    @property
    def needs_erasing(self) -> bool:
        return bool(self.data_of) and not self.keeps_data


@dataclass(frozen=True)
class Caller:
    project: str
    provider: bool
    max_nodes: int | None
    max_networks: int | None
    lease: int | None
    networks: dict[str, int]
    granted: dict[str, int]
    mtu: int
    max_labelled: dict[str, int] = field(default_factory=dict)


class InUse(BoltedError):
    pass


class ServiceDown(BoltedError):
    pass


@dataclass(frozen=True)
class BatchResult:
    nodes: dict[str, Node]
    errors: dict[str, str]


def _nodes(views: Mapping[str, Mapping[str, Any]]) -> dict[str, Node]:
    """A later service's fields are left out."""
    known = {key.name for key in fields(Node)}
    return {name: Node(**{key: view[key] for key in known & view.keys()}) for name, view in views.items()}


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

    def call(self, method: str, path: str, body: object = None) -> Any:
        return self._json(self.fetch(method, path, body))

    def _json(self, answer: bytes) -> Any:
        try:
            return json.loads(answer)
        except ValueError:
            raise BoltedError(
                f"the isolation service at {self._site.url} failed: ask the provider to read its journal"
            ) from None

    def fetch(self, method: str, path: str, body: object = None) -> bytes:
        if method != "GET" and path != "audits":
            check_mode.forbid(f"{method} {path} at the isolation service")
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        service = f"the isolation service of site {self._site.name}"
        try:
            connection = self._connect()
            try:
                data = None if body is None else json.dumps(body)
                connection.request(method, f"{self._url.path.rstrip('/')}/v1/{path}", data, headers)
                response = connection.getresponse()
                answer = response.read()
            finally:
                connection.close()
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise ServiceDown(f"{service} at {self._site.url} does not answer: {error}") from None
        if response.status == 401:
            raise BoltedError(
                f"{service} does not accept the token in {self._site.token}: ask the provider for a new bundle"
            )
        if response.status != 200:
            problem = self._json(answer)
            kind = InUse if problem.get("code") == "in-use" else BoltedError
            raise kind(f"{service} refused: {printable(problem.get('message', response.reason), 800)}")
        return answer

    def _batched(self, path: str, nodes: Mapping[str, object] | list[str], **more: object) -> BatchResult:
        outcome, names = BatchResult({}, {}), list(nodes)
        for start in range(0, len(names), BATCH):
            part = names[start : start + BATCH]
            answer = self.call(
                "POST", path, {"nodes": part if isinstance(nodes, list) else {n: nodes[n] for n in part}, **more}
            )
            outcome.nodes.update(_nodes(answer["nodes"]))
            outcome.errors.update({name: printable(error["message"], 800) for name, error in answer["errors"].items()})
        return outcome

    def caller(self) -> Caller:
        answer = self.call("GET", "caller")
        return Caller(**{key.name: answer[key.name] for key in fields(Caller) if key.name in answer})

    def require_provider(self, playbook: str) -> None:
        if not (caller := self.caller()).provider:
            raise BoltedError(f"{playbook} needs the provider's bundle as BOLTED_HOME, not that of {caller.project}")

    def nodes(self) -> dict[str, Node]:
        return _nodes(self.call("GET", "nodes"))

    def move(self, moves: Mapping[str, Mapping[str, Any]]) -> BatchResult:
        return self._batched("moves", moves)

    def power(self, nodes: list[str], on: bool) -> BatchResult:
        return self._batched("power", nodes, on=on)

    def renew(self, nodes: list[str]) -> BatchResult:
        return self._batched("renewals", nodes)

    def console(self, node: str) -> str:
        return str(self.call("GET", f"nodes/{node}/console"))

    def powered(self, label: str) -> dict[str, bool | None]:
        return dict(self.call("GET", f"power?label={label}"))

    def ensure_network(self, name: str) -> int:
        return int(self.call("PUT", f"networks/{name}")["vlan"])

    def delete_network(self, name: str) -> None:
        self.call("DELETE", f"networks/{name}")

    def log(self, **period: int) -> Iterator[dict[str, Any]]:
        """Yield the project's entries in the audit log, from `since` and `until` if those are given."""
        after, query = 0, "".join(f"&{key}={value}" for key, value in period.items())
        while page := self.call("GET", f"log?after={after}{query}"):
            yield from page
            after = page[-1]["id"]

    def logs(self, node: str) -> object:
        return self.call("GET", f"nodes/{node}/logs")

    def enrolment(self, node: str) -> dict[str, Any]:
        return dict(self.call("GET", f"nodes/{node}/enrolment"))

    def enrol(self, node: str, record: Mapping[str, Any]) -> None:
        self.call("PUT", f"nodes/{node}/enrolment", record)
