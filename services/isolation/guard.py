"""Checks the token and the size of every request, and has it wait its turn, before any route sees it."""

import hashlib
from asyncio import Semaphore
from collections import Counter
from typing import Annotated

from anyio import to_thread
from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .ledger import MONITOR, WARDEN, Actor
from .service import Service
from .states import Refused

MAX_BODY = 1 << 20
# How many of one project's requests are worked on at once: those that only compute, and those that wait for hardware.
QUICK, SLOW = 1, 16
MAX_WAITING = 256
THREADS = 4096  # so that projects do not wait for each other's

Lane = tuple[str, bool, bool]


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        self._turns, self._waiting = dict[Lane, Semaphore](), Counter[Lane]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        self._service.follow_projects()
        # Only digests are compared, so timing says nothing about a token.
        actor = self._service.actors.get(hashlib.sha256(token.encode()).hexdigest())
        if scheme.lower() != "bearer" or actor is None:
            await problem(401, "token", "the token is not one of this site's")(scope, receive, send)
        elif "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY:
            message = f"a request needs a Content-Length of at most {MAX_BODY} bytes"
            await problem(413, "size", message)(scope, receive, send)
        else:
            await self._in_turn(actor, {**scope, "actor": actor}, receive, send)

    async def _in_turn(self, actor: Actor, scope: Scope, receive: Receive, send: Send) -> None:
        """A warden has lanes of its own, so that its project's load does not hold up a revocation."""
        is_slow = scope["method"] != "GET" or scope["path"].endswith(("/power", "/bmc", "/switch"))
        lane = actor.project, actor.person == WARDEN, is_slow
        if self._waiting[lane] >= MAX_WAITING:
            return await problem(429, "busy", f"the project has {MAX_WAITING} requests waiting")(scope, receive, send)
        to_thread.current_default_thread_limiter().total_tokens = THREADS
        self._waiting[lane] += 1
        try:
            async with self._turns.setdefault(lane, Semaphore(SLOW if is_slow else QUICK)):
                await self._app(scope, receive, send)
        finally:
            self._waiting[lane] -= 1


def problem(status: int, code: str, message: str) -> JSONResponse:
    return JSONResponse({"code": code, "message": message}, status)


def _person(request: Request) -> Actor:
    actor: Actor = request.scope["actor"]
    if actor is MONITOR:
        raise Refused("forbidden", "the monitor's token reads only health and metrics")
    if actor.person == WARDEN:
        raise Refused("forbidden", "a warden's token can only hold nodes, check their ways, and keep nodes waiting")
    return actor


def _holder(request: Request) -> Actor:
    actor: Actor = request.scope["actor"]
    return actor if actor.person == WARDEN else _person(request)


def provider(request: Request) -> Actor:
    if not _person(request).provider:
        raise Refused("forbidden", "only the provider may do that: use its bundle as BOLTED_HOME")
    return _person(request)


def watcher(request: Request) -> None:
    if request.scope["actor"] is not MONITOR:
        provider(request)


Person = Annotated[Actor, Depends(_person)]
Provider = Annotated[Actor, Depends(provider)]
Holder = Annotated[Actor, Depends(_holder)]
