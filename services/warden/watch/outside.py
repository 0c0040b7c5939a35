"""What the watch says to those outside the gateway: the isolation service, and the tenant's webhook."""

import json
import ssl
import time
import urllib.request
from http.client import HTTPException
from typing import Any

from ..authority import Issuer
from ..host import Refused
from ..model import Enclave, Settings, site_and_name


class _StayPut(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _post(url: str, body: object, tls: ssl.SSLContext, timeout: int, **headers: str) -> bytes:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    with urllib.request.build_opener(urllib.request.HTTPSHandler(context=tls), _StayPut).open(
        request, timeout=timeout
    ) as response:
        return bytes(response.read(1 << 20))


def ask_service(
    settings: Settings, enclave: Enclave, route: str, nodes: list[str], **fields: str
) -> dict[str, dict[str, str]]:
    """Ask the isolation service of the site that has these nodes. Return its problems, by the nodes' names here."""
    lender = site_and_name(nodes[0])[0]
    names = {site_and_name(node)[1]: node for node in nodes}
    try:
        if not lender:
            url, ca, token = settings.service_url, settings.service_ca.read_text(), settings.hold_token.read_text()
        elif loan := enclave.loans.get(lender):
            url, ca, token = loan.service_url, loan.service_ca, loan.hold_token
        else:
            return {}  # the loan has ended
        body, tls = {"nodes": list(names), **fields}, ssl.create_default_context(cadata=ca)
        answer = _post(f"{url.rstrip('/')}/v1/{route}", body, tls, 300, Authorization=f"Bearer {token.strip()}")
        return {
            names[node]: {"code": str(problem["code"]), "message": str(problem["message"])}
            for node, problem in json.loads(answer).items()
        }
    except (OSError, HTTPException, ValueError, KeyError, TypeError, AttributeError) as error:
        raise Refused(f"the isolation service does not answer: {error}") from None


def tell_webhook(enclave: Enclave, notice: dict[str, object]) -> None:
    if enclave.webhook:
        message = Issuer(enclave.authority, time.time()).signed("revocation", notice)
        try:
            _post(enclave.webhook.url, message, ssl.create_default_context(cadata=enclave.webhook.ca), 20)
        except (OSError, HTTPException, ValueError) as error:
            raise Refused(f"the webhook does not answer: {error}") from None
