"""What the watch says to those outside the gateway: the isolation service, a guest's member, and the webhook."""

import json
import ssl
import time
import urllib.request
from http.client import HTTPException
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter

from .. import bulletins
from ..authority import Issuer
from ..host import Refused
from ..model import CutOff, Enclave, Loan, Settings, site_and_name

Answer = TypeVar("Answer")


class Problem(BaseModel):
    code: str
    message: str


PROBLEMS = TypeAdapter(dict[str, Problem])


class _StayPut(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _post(url: str, body: object, tls: ssl.SSLContext, timeout: int, **headers: str) -> bytes:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    with urllib.request.build_opener(urllib.request.HTTPSHandler(context=tls), _StayPut).open(
        request, timeout=timeout
    ) as response:
        return bytes(response.read(1 << 20))


def call_service(
    settings: Settings, route: str, body: object, answer: TypeAdapter[Answer], loan: Loan | None = None
) -> Answer:
    """Ask this site's isolation service, or a lender's."""
    try:
        if loan:
            url, ca, token = loan.service_url, loan.service_ca, loan.hold_token
        else:
            url, ca, token = settings.service_url, settings.service_ca.read_text(), settings.hold_token.read_text()
        tls = ssl.create_default_context(cadata=ca)
        raw = _post(f"{url.rstrip('/')}/v1/{route}", body, tls, 300, Authorization=f"Bearer {token.strip()}")
        return answer.validate_json(raw)
    except (OSError, HTTPException, ValueError) as error:
        raise Refused(f"the isolation service does not answer: {error}") from None


def ask_service(
    settings: Settings, enclave: Enclave, route: str, nodes: list[str], **fields: str
) -> dict[str, dict[str, str]]:
    """Ask the isolation service of the site that has these nodes. Return its problems, by the nodes' names here."""
    lender = site_and_name(nodes[0])[0]
    names = {site_and_name(node)[1]: node for node in nodes}
    if lender and lender not in enclave.loans:
        return {}  # the loan has ended
    problems = call_service(settings, route, {"nodes": list(names), **fields}, PROBLEMS, enclave.loans.get(lender))
    return {names[node]: problem.model_dump() for node, problem in problems.items() if node in names}


def stop_guest(enclave: Enclave, cut: CutOff) -> None:
    """A member that is no longer trusted has lost its line, and so have its guests."""
    host = enclave.host_of(cut.node)
    if host and host.identity:
        order = {"guest": site_and_name(cut.node)[1], "ak": cut.ak}
        signed = Issuer(enclave.authority, time.time()).signed("stop", order)
        if not bulletins.post(str(host.address), dict(signed), "stop-guest"):
            raise Refused("its member has not stopped it")


def tell_webhook(enclave: Enclave, notice: dict[str, object]) -> None:
    if enclave.webhook:
        message = Issuer(enclave.authority, time.time()).signed("revocation", notice)
        try:
            _post(enclave.webhook.url, message, ssl.create_default_context(cadata=enclave.webhook.ca), 20)
        except (OSError, HTTPException, ValueError) as error:
            raise Refused(f"the webhook does not answer: {error}") from None
