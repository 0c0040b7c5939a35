"""Keeps each running member up to date: who its peers are, the CRL, and its own renewed certificate."""

import http.client
import json
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from .answers import Issued, Signed
from .authority import Issuer, for_containers, period_at
from .model import Enclave, Member, State
from .state_store import StateStore

PORT = 9003
TIMEOUT = 5


@dataclass(frozen=True)
class Bulletin:
    news: object  # what it was made from
    version: int
    signed: Signed
    issuer: Issuer


class Edition(NamedTuple):
    """What one member is told."""

    version: int  # of the bulletin
    period: int  # of its certificate
    containers_period: int  # of its containers' certificates


def post(address: str, message: dict[str, Any], route: str = "bulletin") -> bool:
    with (
        suppress(OSError, http.client.HTTPException),
        closing(http.client.HTTPConnection(address, PORT, timeout=TIMEOUT)) as connection,
    ):
        connection.request("POST", f"/bolted/v1/{route}", json.dumps(message), {"Content-Type": "application/json"})
        return connection.getresponse().status == 200
    return False


def _for_containers(enclave: Enclave, name: str, member: Member, period: int) -> dict[str, str]:
    if not member.containers:
        return {}
    issuer = Issuer(for_containers(enclave.authority), time.time())
    return {key: issuer.for_container(f"{key}.{name}", one, period) for key, one in member.containers.items()}


class Bulletins:
    """`vouched_until` gives the time past which the watch cannot vouch for an admission, so its renewals stop."""

    def __init__(self, store: StateStore, vouched_until: Callable[[Enclave, str], float]) -> None:
        self._store, self._vouched_until = store, vouched_until
        self._lock = threading.RLock()
        self._latest: dict[str, Bulletin] = {}
        self._confirmed: dict[str, Edition] = {}  # by admission
        self._sending: set[tuple[str, Edition]] = set()

    def _bulletin(self, name: str, enclave: Enclave) -> Bulletin:
        now, old = time.time(), self._latest.get(name)
        peers = [
            {"id": f"{peer}.{identity.serial}", "address": str(member.address), "key": identity.tunnel_key}
            for peer, (member, identity) in enclave.peers().items()
            if enclave.tunnel
        ]
        watch = enclave.watch and enclave.watch.model_dump(include={"allowlist", "enforce"})
        containers = {key: member.containers for key, member in enclave.members.items() if member.containers}
        news = (enclave.authority, period_at(enclave.authority, now), peers, watch, containers)
        if not old or old.news != news or old.version < self._store.state.bulletins.get(name, 0):
            issuer = Issuer(enclave.authority, now)
            # Members refuse a lower version, and the clock may have been ahead.
            highest = max(old.version if old else 0, self._store.state.bulletins.get(name, 0))
            version = max(time.time_ns() // 1000, highest + 1)
            fields = {"version": version, "peers": peers, "crl": issuer.crl(enclave.authority.retired), "watch": watch}
            self._latest[name] = Bulletin(news, version, issuer.signed("bulletin", fields), issuer)
        return self._latest[name]

    def credentials(self, name: str, enclave: Enclave) -> Issued:
        """Return what goes into the payloads of the members that have keys and are still in their airlocks."""
        with self._lock:
            bulletin = self._bulletin(name, enclave)
        return {
            "bulletin": bulletin.signed,
            "certificates": {
                key: bulletin.issuer.certificate(key, member, member.identity, bulletin.issuer.period)
                for key, member in enclave.members.items()
                if member.identity and not member.export
            },
        }

    def _due(self, name: str, enclave: Enclave) -> dict[str, Edition]:
        """Return what each member has yet to take."""
        bulletin = self._bulletin(name, enclave)
        due = {}
        for key, (member, identity) in enclave.trusted().items():
            until = self._vouched_until(enclave, identity.serial)
            short = period_at(for_containers(enclave.authority), min(until, time.time())) if member.containers else 0
            edition = Edition(bulletin.version, min(bulletin.issuer.period, period_at(enclave.authority, until)), short)
            if self._confirmed.get(identity.serial) != edition:
                due[key] = edition
        return due

    def unconfirmed(self, name: str, enclave: Enclave) -> list[str]:
        with self._lock:
            return list(self._due(name, enclave))

    def announce(self) -> None:
        """Each member is told in a thread of its own, so that one that is down delays no other."""
        with self._lock:
            state = self._store.state  # only now, or an older state could go out as the newer bulletin
            current = {one.serial for enclave in state.enclaves.values() for _, one in enclave.trusted().values()}
            self._confirmed = {serial: edition for serial, edition in self._confirmed.items() if serial in current}
            for name, enclave in state.enclaves.items():
                trusted = enclave.trusted()
                for key, edition in self._due(name, enclave).items():
                    (member, identity), bulletin = trusted[key], self._latest[name]
                    if (job := (identity.serial, edition)) not in self._sending:
                        self._sending.add(job)
                        certificate = bulletin.issuer.certificate(key, member, identity, edition.period)
                        containers = _for_containers(enclave, key, member, edition.containers_period)
                        message = {"bulletin": bulletin.signed, "certificate": certificate, "containers": containers}
                        threading.Thread(target=self._tell, args=(job, member.address, message), daemon=True).start()

    def _tell(self, job: tuple[str, Edition], address: object, message: dict[str, Any]) -> None:
        heard, (serial, edition) = post(str(address), message), job
        with self._lock:
            self._sending.discard(job)
            if heard:
                self._confirmed[serial] = max(edition, self._confirmed.get(serial, edition))

    def store_versions(self) -> None:
        with self._lock:
            versions = {name: bulletin.version for name, bulletin in self._latest.items()}

        def newer(state: State) -> dict[str, int]:
            running = (name for name, enclave in state.enclaves.items() if enclave.members and name in versions)
            return {name: versions[name] for name in running if versions[name] > state.bulletins.get(name, 0)}

        if newer(self._store.stored):
            with self._store.noting() as state:
                state.bulletins |= newer(state)
