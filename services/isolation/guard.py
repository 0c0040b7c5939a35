"""Checks the token and the size of every request before any route sees it."""

import hashlib
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .config import Site
from .ledger import Actor
from .states import Refused

MAX_BODY = 1 << 20
MONITOR = Actor("", "monitor")
WARDEN = "(warden)"  # no person can have this name


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._actors = {site.monitor_token: MONITOR} | {
            digest: Actor(name, person, project.provider)
            for name, project in site.projects.items()
            for digest, person in project.tokens.items()
        }
        self._actors |= {project.hold_token: Actor(name, WARDEN) for name, project in site.projects.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        # Only digests are compared, so timing says nothing about a token.
        actor = self._actors.get(hashlib.sha256(token.encode()).hexdigest())
        app = self._app
        if scheme.lower() != "bearer" or actor is None:
            app = problem(401, "token", "the token is not one of this site's")
        elif "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY:
            app = problem(413, "size", f"a request needs a Content-Length of at most {MAX_BODY} bytes")
        await app({**scope, "actor": actor}, receive, send)


def problem(status: int, code: str, message: str) -> JSONResponse:
    return JSONResponse({"code": code, "message": message}, status)


def _person(request: Request) -> Actor:
    actor: Actor = request.scope["actor"]
    if actor is MONITOR:
        raise Refused("forbidden", "the monitor's token reads only health and metrics")
    if actor.person == WARDEN:
        raise Refused("forbidden", "a warden's token can only put its project's nodes on hold, and check their ways")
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
