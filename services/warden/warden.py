"""The warden's standing jobs, and what a controller may ask of it."""

import base64
import hashlib
import json
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, Literal, cast

from . import answers, changes
from .authority import Issuer
from .bulletins import Bulletins
from .host import Refused, write
from .keylime import Keylime, Server
from .model import FIRST_LINE_PORT, Airlock, Digest, Enclave, Lending, Name, Serial, Settings, State
from .reconcile import boot, filers, ports, tunnels
from .reconcile.reconciler import Reconciler
from .storage import Storage
from .subnets import Subnets
from .watch.cutoff import Cutter
from .watch.spool import Spool
from .watch.watcher import Watched, Watcher, watched

KEEP_SECONDS = 3600


class Warden:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.storage = Storage(settings)
        self._keylime = Keylime(settings.keylime_tls, settings.verifiers)
        self._reconciler, self._bulletins, self._spool = Reconciler(settings), Bulletins(), Spool(settings.spool)
        self._watcher = Watcher(self._spool, self._keylime)
        self._cutter = Cutter(settings, self._reconciler, self._bulletins, self.storage)
        self._subnets = Subnets()
        self._untidy = threading.Event()
        self._untidy.set()
        self._judging = threading.Lock()

    def jobs(self) -> list[tuple[Callable[[], None], float]]:
        """Return the standing jobs, each with the seconds between its rounds."""
        return [
            (self._reconciler.apply, 3),
            # Apart too, so that peers stay dropped while tgt hangs.
            (lambda: self._reconciler.insist("tunnels"), 10),
            (lambda: self._reconciler.insist("firewall"), 10),
            (self._tidy, 3),
            (self._cutter.resume, 3),
            (lambda: self._bulletins.announce(lambda: self._state), 0.5),
            (lambda: self._watcher.enlist(watched(self._state)), 0.5),
            (self._cut_the_silent, 1),
            (self._cut_the_condemned, 0.05),
            (self.storage.sweep, 15),
        ]

    @property
    def _state(self) -> State:
        return self._reconciler.state

    def _own_trouble(self) -> str:
        troubles = [self._reconciler.trouble.get(part, "") for part in ("ports", "tunnels", "firewall")]
        return "; ".join(troubles).strip("; ")

    def _cut(self, found: list[tuple[Watched, dict[str, Any]]]) -> None:
        for one, verdict in found:
            self._cutter.cut(one, verdict)
            self._untidy.set()

    def _cut_the_condemned(self) -> None:
        with self._judging:
            self._cut(self._watcher.condemned(self._state))

    def _cut_the_silent(self) -> None:
        self._cut(self._watcher.silent(watched(self._state), bool(self._own_trouble())))

    def _agent_ids(self) -> set[str]:
        state = self._state
        return {one.agent_id for one in state.airlocks.values()} | {one.agent_id for one in watched(state)}

    def _tidy(self) -> None:
        """Drop what is kept of agents that have gone. If Keylime is down, the next round does it."""
        state, wanted = self._state, self._agent_ids()
        needed = {one.serial for one in watched(state)} | {cut.agent_id for cut in state.cut_offs.values()}
        needed |= {enclave.watch.allowlist for enclave in state.enclaves.values() if enclave.watch}
        self._spool.clear_all_but(wanted | needed, time.time() - KEEP_SECONDS)
        boot.forget_files(self._settings, state)
        if self._untidy.is_set():
            self._untidy.clear()
            done = False
            try:
                done = self._keylime.forget_all_but(self._agent_ids)
            finally:
                if not done:
                    self._untidy.set()

    @contextmanager
    def _changing(self, disks: Collection[str] = ()) -> Iterator[State]:
        self._cut_the_condemned()  # before a controller can retire the admission that a verdict names
        with self._reconciler.changing() as state:
            yield state
        self._untidy.set()
        self._reconciler.apply(disks)

    def _reserved(self) -> changes.Reserved:
        return changes.Reserved([self._settings.airlock_subnet, *ports.uplink_networks()], self._settings.ssh_port)

    # What follows is the controller's interface.

    def describe(self) -> answers.Description:
        """The firmware that this gateway should serve, and each enclave's key and revision."""
        return {
            "firmware": json.loads((self._settings.firmware / "firmware.json").read_bytes()),
            "enclaves": {name: enclave.key for name, enclave in self._state.enclaves.items()},
            "revisions": {name: enclave.revision for name, enclave in self._state.enclaves.items()},
        }

    def offer_subnet(self, name: Name) -> str:
        return str(self._subnets.offer(name, self._state, self._reserved().subnets, time.monotonic()))

    def set_airlocks(self, owner: Name, airlocks: dict[Name, Airlock]) -> dict[str, str]:
        """Return each node's address in its airlock."""
        subnet = self._settings.airlock_subnet
        for digest in {digest for airlock in airlocks.values() for digest in airlock.files}:
            self._cache(digest)
        with self._changing() as state:
            changes.set_airlocks(state, owner, airlocks, subnet)
        return {node: str(state.airlock_link(one, subnet).peers[one.mac]) for node, one in airlocks.items()}

    def _cache(self, digest: Digest) -> None:
        path = boot.cached_file(self._settings, digest)
        if not self.has_file(digest):
            early = (self._settings.firmware / "early.cpio.gz").read_bytes()
            write(path, early if hashlib.sha256(early).hexdigest() == digest else self.storage.read_file(digest))

    def check_enclave(self, name: Name, enclave: Enclave, follows: list[Digest]) -> None:
        changes.check_enclave(self._state, name, enclave, self._reserved(), follows)
        old = self._state.enclaves.get(name)
        if enclave.share_bytes > (old.share_bytes if old else 0):
            others = sum(one.share_bytes for other, one in self._state.enclaves.items() if other != name)
            if 0 < (quota := self.storage.share_quota()) < others + enclave.share_bytes:
                raise Refused(
                    f"the project's shares would come to {(others + enclave.share_bytes) >> 20}M, and its quota is "
                    f"{quota >> 20}M: lower a size in enclave_shares, delete a share, or ask the provider"
                )

    def filer_trouble(self, name: Name) -> str:
        return filers.trouble(self._settings, filers.unit(self._settings, name, self._enclave(name)))

    def set_enclave(self, name: Name, enclave: Enclave, follows: list[Digest]) -> answers.Declared:
        """Return whether the stored state changed, and the cut-offs that the controller has yet to record."""
        with self._changing([one.export.disk for one in enclave.members.values() if one.export]) as state:
            changed = state.enclaves.get(name) != enclave
            changes.set_enclave(state, name, enclave, self._reserved(), follows)
        missing = bool(enclave.watch and not self._spool.allowlist(enclave.watch.allowlist).exists())
        return {"changed": changed, "cut_offs": self.cut_offs(name), "lacks_allowlist": missing}

    def set_lending(self, name: Name, lending: Lending) -> int:
        """Return the UDP port where the enclave's own gateway should call."""
        with self._changing() as state:
            changes.set_lending(state, name, lending)
        return FIRST_LINE_PORT + state.lines[name]

    def end_lending(self, name: Name) -> None:
        with self._changing() as state:
            state.lendings.pop(name, None)
            changes.number_lines(state)

    def has_file(self, digest: Digest) -> bool:
        return boot.has_file(self._settings, digest)

    def put_file(self, digest: Digest, offset: int, last: bool, data: bytes) -> None:
        """A part of a boot file that is not kept in Ceph."""
        boot.put_file(self._settings, digest, offset, last, data)

    def set_allowlist(self, data: bytes) -> None:
        write(self._spool.allowlist(hashlib.sha256(data).hexdigest()), data)

    def cut_offs(self, name: Name) -> dict[str, answers.CutOff]:
        return {
            serial: cut.answer()
            for serial, cut in self._state.cut_offs.items()
            if cut.enclave == name and not cut.acknowledged
        }

    def evidence(self, serial: Serial) -> answers.Evidence:
        """A cut-off as the enclave's CA signs it, with what the verifier saw."""
        if not (cut := self._state.cut_offs.get(serial)):
            raise Refused("the gateway no longer has that evidence")
        issuer = Issuer(self._enclave(cut.enclave).authority, time.time())
        signed = issuer.signed("revocation", cut.notice(serial))
        return cast(answers.Evidence, self._spool.verdict(cut.agent_id) | {"signed": signed})

    def watching(self, name: Name) -> dict[str, answers.WatchReport]:
        """Return each watched member's last good quote, why nothing is known of it, and what was only reported."""
        trouble = self._own_trouble()
        try:
            self._keylime.agents("verifier", "GET", "none")
        except Refused as error:
            trouble = str(error)
        return {
            one.name: {
                "silence": time.time() - (heard := self._spool.last(one.serial, "heard")),
                "heard": heard,
                "blind": trouble or self._watcher.blind(one),
                "reports": self._spool.reports(one.agent_id),
            }
            for one in watched(self._state)
            if one.enclave == name
        }

    def boot_file(self, digest: Digest) -> str:
        return base64.b64encode(self.storage.read_file(digest)).decode()

    def _enclave(self, name: str) -> Enclave:
        if name not in self._state.enclaves:
            raise Refused(f"the gateway does not know {name}: run enclave_create")
        return self._state.enclaves[name]

    def credentials(self, name: Name) -> answers.Credentials:
        enclave = self._enclave(name)
        mtu = tunnels.mtu(self._settings, enclave.tunnel) if enclave.tunnel else None
        return {**self._bulletins.credentials(name, enclave), "tunnel_mtu": mtu}

    def crl(self, name: Name) -> str | None:
        enclave = self._state.enclaves.get(name)
        return Issuer(enclave.authority, time.time()).crl(enclave.authority.retired) if enclave else None

    def unconfirmed(self, name: Name) -> list[str]:
        """The members that have yet to take the latest bulletin."""
        return self._bulletins.unconfirmed(name, self._enclave(name))

    def forget_enclave(self, name: Name) -> None:
        self._subnets.withdraw(name)
        with self._changing() as state:
            state.enclaves.pop(name, None)
            changes.forget_settled(state)
            changes.number_lines(state)
            changes.number_filers(state)
            changes.set_airlocks(state, name, {}, self._settings.airlock_subnet)

    def heard(self, seconds: int) -> dict[int, list[str]]:
        """The MACs that have sent anything to the gateway lately, by VLAN."""
        return ports.heard(self._settings.bridge, seconds)

    def keylime(
        self, server: Server, method: Literal["GET", "POST", "DELETE"], agent_id: Name | Literal[""], body: Any = None
    ) -> tuple[int, dict[str, Any]]:
        """Pass a request to Keylime. An empty id means all agents."""
        return self._keylime.agents(server, method, agent_id, body)
