"""A Redfish BMC. It serves the documents that it is given, and keeps their power, boot and BIOS settings."""

import base64
import hashlib
import json
import ssl
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from . import redfish_documents
from .paths import RUN, inside, node_folder
from .processes import run
from .redfish_documents import BIOS, ROOT, Json, link
from .redfish_quirks import MODE, TIMES, Answer, error, refusal

CERTIFICATE = RUN / "bmc.pem"


def key(path: str) -> str:
    """iLO's own links differ in their case and their last slash."""
    return path.lower().rstrip("/")


class Bmc:
    """`power` reads the power, after setting it if given a state. `memory` is a file of BIOS settings and accounts."""

    def __init__(self, documents: Iterable[Json], power: Callable[[bool | None], bool], memory: Path) -> None:
        self.documents, self.power, self.memory = {key(one["@odata.id"]): one for one in documents}, power, memory
        self.systems = self.documents[key(f"{ROOT}/Systems")]
        self.system = self.documents[key(self.systems["Members"][0]["@odata.id"])]
        self.bios = self.documents[key(self.system["Bios"]["@odata.id"])]
        self._pending = key(self.bios["@Redfish.Settings"]["SettingsObject"]["@odata.id"])
        self.quirks: set[str] = set()  # of redfish_quirks.QUIRKS
        self.read_only: set[str] = set()  # BIOS settings
        self.reset_types = ["On", "ForceOff", "GracefulShutdown"]
        self.requests: list[str] = []
        self._left, self._next_boot = Counter({"null-power": TIMES, "in-post": TIMES}), dict[str, str]()

    def _stored(self, **changes: Json) -> Json:
        stored = dict(json.loads(self.memory.read_text())) | changes
        if changes:
            self.memory.write_text(json.dumps(stored))
        return stored

    def _document(self, path: str) -> Json | None:
        system, stored, quirks = key(self.system["@odata.id"]), self._stored(), self.quirks
        accounts = {
            key(f"{ROOT}/AccountService/Accounts/{n}"): name for n, name in enumerate(["", *stored["accounts"]])
        }
        info = self.system["Actions"]["#ComputerSystem.Reset"].get("@Redfish.ActionInfo", "")
        documents: dict[str, Json] = {
            key(info): {"Parameters": [{"Name": "ResetType", "AllowableValues": self.reset_types}]},
            key(f"{ROOT}/AccountService"): {"Accounts": link(f"{ROOT}/AccountService/Accounts")},
            key(f"{ROOT}/AccountService/Accounts"): {"Members": [link(one) for one in accounts]},
            **{one: {"UserName": name} for one, name in accounts.items()},
            **({f"{system}/sd": {"Boot": self._next_boot}} if "override-pending" in quirks else {}),
            **self.documents,
        }
        found = documents.get(path)
        if found and path == system:
            later = {"@Redfish.Settings": {"SettingsObject": link(f"{system}/SD")}}
            return found | (later if "override-pending" in quirks else {})
        if found and path == self._pending:
            is_whole = bool(found.get("Attributes"))  # as iLO's is
            return (
                None
                if "in-place" in quirks
                else found | {"Attributes": (stored["bios"] if is_whole else {}) | stored["pending"]}
            )
        if found and found is self.bios:
            hidden = "@Redfish.Settings" if quirks & {"no-settings-link", "in-place"} else ""
            return {name: one for name, one in found.items() if name != hidden} | {"Attributes": stored["bios"]}
        return found

    def etag(self, path: str) -> str | None:
        if "if-match" not in self.quirks:
            return None
        return f'"{hashlib.sha256(json.dumps(self._document(key(path))).encode()).hexdigest()[:16]}"'

    def answer(self, method: str, target: str, body: Json, if_match: str | None) -> Answer:
        path, _, skip = key(target).partition("?$skip=")
        if refused := refusal(self.quirks, self._left, method, path, body):
            return refused
        if method == "GET":
            return self._get(path, int(skip or 0))
        if (
            method == "PATCH"
            and self.quirks & {"if-match", "if-match-any"}
            and if_match not in ("*", self.etag(path) or "*")
        ):
            return error(412 if if_match else 428, "Base.1.8.PreconditionRequired", "The request needs If-Match.")
        answer = self._patch(path, body) if method == "PATCH" else self._reset(path, body)
        return error(200, "Base.1.4.Success") if answer[0] == 204 and "success-as-error" in self.quirks else answer

    def _get(self, path: str, skip: int) -> Answer:
        if not (found := self._document(path)):
            return error(404, "Base.1.8.ResourceMissingAtURI", "The resource was not found.")
        if path == key(self.system["@odata.id"]):
            is_unknown = "null-power" in self.quirks and self._left["null-power"] > 0
            self._left["null-power"] -= is_unknown
            found = found | {"PowerState": None if is_unknown else "On" if self.power(None) else "Off"}
        if "paged" in self.quirks and "Members" in found:
            more = {"Members@odata.nextLink": f"{path}?$skip={skip + 1}"} if found["Members"][skip + 1 :] else {}
            found = found | {"Members": found["Members"][skip : skip + 1]} | more
        if self.quirks & {"if-match", "if-match-any"}:
            found = {name: one for name, one in found.items() if name != "@odata.etag"}
        return 200, found

    def _patch(self, path: str, body: Json) -> Answer:
        place = key(self.bios["@odata.id"]) if "in-place" in self.quirks else self._pending
        if boot := body.get("Boot"):
            if "stays-legacy" in self.quirks or ("resets-mode" in self.quirks and MODE not in boot):
                boot[MODE] = "Legacy"
            (self._next_boot if path.endswith("/sd") else self.system["Boot"]).update(boot)
        elif path == place:
            for name in sorted(body["Attributes"].keys() & self.read_only):
                return error(400, "Base.1.8.PropertyNotWritable", f"The property {name} is a read only property.", name)
            times = self.bios["@Redfish.Settings"].get("SupportedApplyTimes")
            if "@Redfish.SettingsApplyTime" in body and not times:
                return error(400, "Base.1.8.PropertyUnknown", "The property is not in the list of valid properties.")
            self._stored(pending=self._stored()["pending"] | body["Attributes"])
        elif path in self.documents and "Attributes" not in body:
            for name, value in body.items():
                old = self.documents[path][name]
                self.documents[path][name] = old | value if isinstance(old, dict) else value
        else:
            return error(405, "Base.1.8.OperationNotAllowed", "The HTTP method is not allowed on this resource.")
        return 204, None

    def _reset(self, path: str, body: Json) -> Answer:
        reset = self.system["Actions"]["#ComputerSystem.Reset"]
        if path != key(reset["target"]) or body["ResetType"] not in reset.get(
            "ResetType@Redfish.AllowableValues", self.reset_types
        ):
            return error(400, "Base.1.8.ActionParameterNotSupported", "The parameter is not supported.")
        if on := body["ResetType"] in ("On", "ForceOn"):  # first, since the node reads them as it starts
            stored = self._stored()
            self._stored(bios=stored["bios"] | stored["pending"], pending={})
            self.system["Boot"] |= self._next_boot
        self.power(on)
        self._left["null-power"], self._left["conflict"] = TIMES, 0 if on else 1
        return 204, None


def serve(bmc: Bmc, address: tuple[str, int], login: str, certificate: Path) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            path, size = self.path.rstrip("/"), int(self.headers.get("Content-Length", 0))
            bmc.requests.append(f"{self.command} {path}")
            known = self.headers.get("Authorization") == "Basic " + base64.b64encode(login.encode()).decode()
            body = json.loads(self.rfile.read(size) or "{}")
            if known or path == ROOT:
                status, answer = bmc.answer(self.command, path, body, self.headers.get("If-Match"))
            else:
                status, answer = error(401, "Base.1.8.NoValidSession", "There is no valid session.")
            data = json.dumps(answer).encode() if answer else b""
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            if tag := bmc.etag(path):
                self.send_header("ETag", tag)
            self.end_headers()
            self.wfile.write(data)

        do_POST = do_PATCH = do_GET

    server, tls = ThreadingHTTPServer(address, Handler), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    return server


def make_certificate(path: Path) -> str:
    """Write a key with its self-signed certificate, and return the fingerprint as OpenSSL prints it."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", "-"]
    path.write_text(run("openssl", "req", "-x509", *key, "-subj", "/CN=bmc"))
    return run("openssl", "x509", "-in", path, "-noout", "-fingerprint", "-sha256").strip()


def factory_settings(memory: Path, account: str, bios: Json = BIOS) -> None:
    memory.write_text(json.dumps({"bios": bios, "pending": {}, "accounts": [account]}))


def main(name: str) -> None:
    folder = inside(node_folder(name))
    node = json.loads((folder / "node.json").read_text())
    login, macs = node["bmc"], [nic["mac"] for nic in node["nics"]]

    def power(on: bool | None) -> bool:
        if on is not None:
            run(folder / "chassis", "set", "power", int(on))
        return "power:1" in run(folder / "chassis", "get", "power")

    bmc = Bmc(redfish_documents.own(macs), power, folder / "redfish.json")
    serve(bmc, (login["address"], 443), "{username}:{password}".format(**login), inside(CERTIFICATE)).serve_forever()


if __name__ == "__main__":
    main(sys.argv[1])
