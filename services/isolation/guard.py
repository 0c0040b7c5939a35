"""Checks the token and the size of every request before any route sees it."""

import hashlib

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .config import Site

MAX_BODY = 1 << 20


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._projects = {project.token_sha256: name for name, project in site.projects.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        # Only digests are compared, so timing says nothing about a token.
        project = self._projects.get(hashlib.sha256(token.encode()).hexdigest())
        app = self._app
        if scheme.lower() != "bearer" or project is None:
            app = problem(401, "token", "the token is not one of this site's")
        elif "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY:
            app = problem(413, "size", f"a request needs a Content-Length of at most {MAX_BODY} bytes")
        await app({**scope, "project": project}, receive, send)


def problem(status: int, code: str, message: str) -> JSONResponse:
    return JSONResponse({"code": code, "message": message}, status)
