"""Keeps each running member up to date: who its peers are, the CRL, and its own renewed certificate."""

import http.client
import json
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from .answers import Issued, Signed
from .authority import Issuer
from .model import Enclave, State

PORT = 9003
TIMEOUT = 5


@dataclass(frozen=True)
class Bulletin:
    news: object  # what it was made from
    version: int
    signed: Signed
    issuer: Issuer


def post(address: str, message: dict[str, Any]) -> bool:
    with (
        suppress(OSError, http.client.HTTPException),
        closing(http.client.HTTPConnection(address, PORT, timeout=TIMEOUT)) as connection,
    ):
        connection.request("POST", "/bolted/v1/bulletin", json.dumps(message), {"Content-Type": "application/json"})
        return connection.getresponse().status == 200
    return False


class Bulletins:
    def __init__(self, send: Callable[[str, dict[str, Any]], bool] = post) -> None:
        self._send = send
        self._lock = threading.RLock()
        self._latest: dict[str, Bulletin] = {}
        self._confirmed: dict[str, int] = {}  # by admission
        self._sending: set[tuple[str, int]] = set()

    def _bulletin(self, name: str, enclave: Enclave) -> Bulletin:
        issuer, old = Issuer(enclave.authority, time.time()), self._latest.get(name)
        peers = [
            {"id": f"{peer}.{identity.serial}", "address": str(member.address), "key": identity.tunnel_key}
            for peer, (member, identity) in enclave.trusted().items()
            if enclave.tunnel
        ]
        news = (enclave.authority, issuer.period, peers)
        if not old or old.news != news:
            version = max(time.time_ns() // 1000, old.version + 1 if old else 0)
            fields = {"version": version, "peers": peers, "crl": issuer.crl(enclave.authority.retired)}
            self._latest[name] = Bulletin(news, version, issuer.signed("bulletin", fields), issuer)
        return self._latest[name]

    def credentials(self, name: str, enclave: Enclave) -> Issued:
        """Return what goes into the payloads of the members that have keys and are still in their airlocks."""
        with self._lock:
            bulletin = self._bulletin(name, enclave)
        return {
            "bulletin": bulletin.signed,
            "certificates": {
                key: bulletin.issuer.certificate(key, member, member.identity)
                for key, member in enclave.members.items()
                if member.identity and not member.export
            },
        }

    def unconfirmed(self, name: str, enclave: Enclave) -> list[str]:
        with self._lock:
            version = self._bulletin(name, enclave).version
            return [key for key, (_, one) in enclave.trusted().items() if self._confirmed.get(one.serial) != version]

    def announce(self, latest: Callable[[], State]) -> None:
        """Each member is told in a thread of its own, so that one that is down delays no other."""
        with self._lock:
            state = latest()  # only now, or an older state could go out as the newer bulletin
            current = {one.serial for enclave in state.enclaves.values() for _, one in enclave.trusted().values()}
            self._confirmed = {serial: version for serial, version in self._confirmed.items() if serial in current}
            for name, enclave in state.enclaves.items():
                trusted = enclave.trusted()
                for key in self.unconfirmed(name, enclave):
                    (member, identity), bulletin = trusted[key], self._latest[name]
                    if (job := (identity.serial, bulletin.version)) not in self._sending:
                        self._sending.add(job)
                        certificate = bulletin.issuer.certificate(key, member, identity)
                        message = {"bulletin": bulletin.signed, "certificate": certificate}
                        threading.Thread(target=self._tell, args=(job, member.address, message), daemon=True).start()

    def _tell(self, job: tuple[str, int], address: object, message: dict[str, Any]) -> None:
        heard, (serial, version) = self._send(str(address), message), job
        with self._lock:
            self._sending.discard(job)
            if heard:
                self._confirmed[serial] = max(version, self._confirmed.get(serial, 0))
