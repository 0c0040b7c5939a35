"""A client of a node's agent. Until the gate has passed it, whatever answers may be hostile."""

import base64
import http.client
import json
import socket
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from ..errors import printable
from ..judge.reader import BadEvidence
from .gateway import Gateway

PORT = 9002
MEMBER_PORT = 9003  # of the early userspace, after the launch
WATCH_PORT = 9004  # of its agent, in an enclave that is watched
KEYLIME = "/v2.1"
TIMEOUT = 20
MAX_ANSWER = 6 << 20  # the largest event log, in base64


class NoAnswer(Exception):
    pass


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def text(results: dict[str, Any], key: str) -> str:
    value = results.get(key)
    if not isinstance(value, str) or not value.isascii():
        raise BadEvidence(f"its agent sent no {key}")
    return value


def binary(results: dict[str, Any], key: str) -> bytes:
    try:
        return base64.b64decode(text(results, key), validate=True)
    except ValueError:
        raise BadEvidence(f"its agent sent a {key} that is not base64") from None


class Agent:
    """`during` is given each connection for as long as it is in use."""

    def __init__(
        self,
        gateway: Gateway,
        address: str,
        port: int = PORT,
        during: Callable[[socket.socket], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._gateway, self._address, self._port, self._during = gateway, address, port, during

    def ask(self, path: str, body: object = None, timeout: float = TIMEOUT) -> dict[str, Any]:
        """GET, or POST a body. The whole exchange ends within `timeout`, however slowly the agent drips."""
        status, raw = self._exchange(path, None if body is None else json.dumps(body), timeout)
        if len(raw) > MAX_ANSWER:
            raise BadEvidence(f"its agent sent more than {MAX_ANSWER >> 20} MiB")
        try:
            answer = json.loads(raw)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise BadEvidence(f"its agent does not speak Keylime's protocol at {path.partition('?')[0]}")
        if status != 200 or not isinstance(answer.get("results"), dict):
            raise BadEvidence(f"its agent says: {printable(answer.get('status'))}")
        return dict(answer["results"])

    def _exchange(self, path: str, body: str | None, timeout: float) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection(self._address, self._port)
        late = threading.Event()

        def hang_up(channel: socket.socket) -> None:
            late.set()
            with suppress(OSError):
                channel.shutdown(socket.SHUT_RDWR)

        try:
            with self._gateway.connect(f"{self._address}:{self._port}", timeout) as channel, self._during(channel):
                connection.sock = channel.dup()
                timer = threading.Timer(timeout, hang_up, [channel])
                timer.start()
                try:
                    connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
                    response = connection.getresponse()
                    raw = response.read(MAX_ANSWER + 1)
                finally:
                    timer.cancel()
                    connection.close()
            if late.is_set():
                raise TimeoutError
        except (OSError, http.client.HTTPException) as error:
            hung = late.is_set() or isinstance(error, TimeoutError)
            raise NoAnswer(
                f"its agent hung for {timeout:.0f} s" if hung else "its agent does not take connections"
            ) from None
        return response.status, raw
