"""Requests to a Redfish BMC that is known by its certificate, and its refusals in its own words."""

import ssl
from collections.abc import Callable, Iterator
from typing import Any

from requests import Response
from requests.adapters import HTTPAdapter
from sushy import connector, exceptions
from urllib3.util.ssl_ import create_urllib3_context

from .bmc import Busy, Fault, Silent
from .config import Bmc

TIMEOUT = 20
MAX_PAGES = 100
# What BMCs say when they are not ready, by HTTP status and by the last part of a message's id.
BUSY_STATUSES = (409, 429, 503)
BUSY = (
    "ServiceTemporarilyUnavailable", "ResourceInUse", "ResourceInStandby",  # the standard's
    "UnableToModifyDuringSystemPOST", "InvalidOperationForSystemState",  # HPE's
    "SYS518",  # Dell's
)  # fmt: skip
# HPE reports these successes in the form of an error.
HARMLESS = ("Success", "Created", "NoOperation", "ResetRequired", "SystemResetRequired", "ResetInProgress")

Json = dict[str, Any]


class Pinned(HTTPAdapter):
    """Checks the certificate's digest in the handshake, so nothing is sent to any other. It stands in for a CA."""

    def __init__(self, sha256: str) -> None:
        self._sha256 = sha256
        super().__init__()

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        # With no context of its own, each connection would first read all the system's CAs, which takes 40 ms.
        context = create_urllib3_context(cert_reqs=ssl.CERT_NONE)
        super().init_poolmanager(*arguments, assert_fingerprint=self._sha256, ssl_context=context, **options)


class Rejection(Fault):
    """The BMC answered, with an HTTP status and messages that say no."""

    def __init__(self, cause: str, status: int, messages: list[Json]) -> None:
        super().__init__(cause)
        self.status, self.messages = status, messages


def message_id(message: Json) -> str:
    return str(message.get("MessageId") or "").rpartition(".")[2]


def _messages(body: Json) -> list[Json]:
    """Some BMCs give one message where the standard has a list."""
    listed = body.get("@Message.ExtendedInfo") or []
    found = [one for one in (listed if isinstance(listed, list) else [listed]) if isinstance(one, dict)]
    if not found and ("code" in body or "message" in body):
        return [{"MessageId": body.get("code"), "Message": body.get("message")}]
    return found


def _complaints(body: Json) -> list[Json]:
    """Return the failures in the body of an answer whose status says that all is well."""
    found = _messages(body["error"]) if isinstance(body.get("error"), dict) else []
    found += [one for one in _messages(body) if one.get("Severity") in ("Warning", "Critical")]
    return [
        one for one in found if message_id(one) not in HARMLESS and one.get("Severity") not in ("OK", "Informational")
    ]


def _words(message: Json) -> str:
    """HPE gives an id and its arguments, and no text."""
    text = message.get("Message") or ", ".join(map(str, message.get("MessageArgs") or []))
    return " ".join(str(part) for part in (text, message.get("MessageId") and f"({message['MessageId']})") if part)


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(
        getattr(error, "strerror", None) or ("timed out" if isinstance(error, TimeoutError) else type(error).__name__)
    )


class Http:
    def __init__(self, bmc: Bmc) -> None:
        self._password = bmc.password.get_secret_value()
        url = f"https://{f'[{bmc.address}]' if ':' in bmc.address else bmc.address}:{bmc.port}"
        # No CA is asked: the adapter below admits one certificate and no other.
        self._connector = connector.Connector(url, verify=False, default_request_timeout=TIMEOUT)
        self._connector.set_http_basic_auth(bmc.username, self._password)
        session = self._connector._session
        session.trust_env = False
        session.adapters.clear()  # A redirect or a link to anywhere else finds no way out.
        session.mount(url + "/", Pinned(bmc.certificate))
        session.mount(url.removesuffix(":443") + "/", Pinned(bmc.certificate))

    def _refusal(self, request: str, status: int, messages: list[Json]) -> Fault:
        said = "; ".join(filter(None, map(_words, messages)))
        said = said.replace(self._password, "***") if self._password else said
        opening = "refuses the service's login" if status == 401 else f"answered {request} with {status}"
        cause = f"{opening}: {said}" if said else opening
        is_busy = status in BUSY_STATUSES or (status == 500 and request.startswith("GET"))
        if is_busy or any(message_id(one) in BUSY for one in messages):
            return Busy(cause)
        return Rejection(cause, status, messages)

    def _exchange(self, request: str, send: Callable[[], Response]) -> tuple[Json, Response]:
        try:
            response = send()
        except exceptions.HTTPError as error:
            raise self._refusal(request, error.status_code, _messages(error.body or {})) from None
        except exceptions.ConnectionError as error:
            if "Fingerprints did not match" in str(error):
                raise Fault("has a certificate that is not the pinned one, so no login was sent") from None
            raise Silent(f"does not answer {request}: {_root_cause(error)}") from None
        try:
            body = response.json()
        except ValueError:
            body = None
        if not isinstance(body, dict):
            if request.startswith("GET"):
                raise Fault(f"answered {request} with something other than a JSON object")
            return {}, response
        if (not request.startswith("GET") or "error" in body) and (complaints := _complaints(body)):
            raise self._refusal(request, response.status_code, complaints)
        return body, response

    def get(self, path: str) -> Json:
        return self._exchange(f"GET {path}", lambda: self._connector.get(path))[0]

    def post(self, path: str, body: Json) -> None:
        self._exchange(f"POST {path}", lambda: self._connector.post(path, data=body))

    def patch(self, path: str, body: Json) -> None:
        """Sushy tries each form of the tag that some BMC insists on."""
        current, response = self._exchange(f"GET {path}", lambda: self._connector.get(path))
        tag = response.headers.get("ETag") or current.get("@odata.etag")
        try:
            self._exchange(f"PATCH {path}", lambda: self._connector.patch(path, data=body, etag=tag))
        except Rejection as rejection:
            if rejection.status != 428:  # It wants a tag, and gave none.
                raise
            self._exchange(f"PATCH {path}", lambda: self._connector.patch(path, data=body, etag="*"))


def link(document: Json, *keys: str) -> str | None:
    for key in keys:
        document = document.get(key) or {}
    path = document.get("@odata.id")
    return path if isinstance(path, str) else None


def members(get: Callable[[str], Json], collection: str | None) -> Iterator[str]:
    """Yield the paths in a collection, from all its pages."""
    for _ in range(MAX_PAGES):
        if not collection:
            return
        page = get(collection)
        yield from (member["@odata.id"] for member in page["Members"])
        collection = page.get("Members@odata.nextLink")
    raise Fault(f"has a collection of more than {MAX_PAGES} pages")
