"""The warden's standing jobs, and what a controller may ask of it."""

import base64
import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import IPv4Network
from typing import Any, Literal

from . import answers, changes
from .authority import Issuer
from .bulletins import Bulletins
from .host import Refused, write
from .keylime import Keylime, Server
from .model import FIRST_LINE_PORT, Airlock, Digest, Enclave, Lending, LineKeys, Name, PortNumber, Settings, State
from .reconcile import boot, filers, ports, site_links, tunnels
from .reconcile.reconciler import Reconciler
from .state_store import StateStore
from .storage import Storage
from .subnets import Subnets
from .succession import Succession
from .waiting import WaitingNodes
from .watch.cutoff import Cutter
from .watch.sentry import Sentry
from .watch.spool import Spool


def _served(enclave: Enclave | None) -> set[tuple[str, str, int]]:
    """Return each disk that is to be served, with what would make it a new export: its login, and a volume's size."""
    found = [one.export for one in enclave.members.values() if one.export] if enclave else []
    volumes = {(volume.disk, one.user, volume.size) for one in found for volume in one.volumes}
    return {(one.disk, one.user, 0) for one in found} | volumes


class Warden:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._store, self._subnets = settings, StateStore(settings), Subnets()
        self.storage = Storage(settings, lambda: self._reconciler.exports.ports())
        self._succession = Succession(self._store, self.storage.memos)
        self._reconciler: Reconciler = Reconciler(settings, self._store, self._succession.unsure)
        self._keylime = Keylime(settings.keylime_tls, settings.verifiers)
        self._spool = Spool(settings.spool, settings.live_spool)
        self._bulletins = Bulletins(self._store, self._vouched_until)
        cutter = Cutter(
            settings, self._store, self._reconciler, self._bulletins, self.storage.disks, self._succession.try_keeping
        )
        self.sentry = Sentry(settings, self._store, self._spool, self._keylime, cutter, self._network_trouble)
        self._waiting = WaitingNodes(settings, lambda: self._state, self.set_airlocks, self._network_trouble)

    def jobs(self) -> list[tuple[Callable[[], None], float]]:
        """Return the standing jobs, each with the seconds between its rounds."""
        return [
            (self._succession.keep_all, 1),
            (self._reconciler.apply, 3),
            # Apart too, so that peers stay dropped while another part hangs.
            (lambda: self._reconciler.insist("tunnels"), 10),
            (lambda: self._reconciler.insist("firewall"), 10),
            (self._reconciler.look_up_destinations, 5),
            (self._announce, 0.5),
            *self.sentry.jobs(),
            (self._store.catch_up, 3),
            (lambda: boot.forget_files(self._settings, self._state), 60),
            (self._waiting.tend, 5),
            (self.storage.sweep, 15),
            (self.storage.ceph.make_trash, 15),
        ]

    @property
    def _state(self) -> State:
        return self._store.state

    def _announce(self) -> None:
        self._bulletins.announce()
        self._bulletins.store_versions()

    def _vouched_until(self, enclave: Enclave, serial: str) -> float:
        last = enclave.watch and (self._spool.last(serial, "heard") or self._spool.last(serial, "watched"))
        return time.time() + (last + enclave.watch.grace - time.monotonic() if enclave.watch and last else 0)

    def _network_trouble(self) -> str:
        troubles = [self._reconciler.trouble.get(part, "") for part in ("ports", "tunnels", "firewall")]
        return "; ".join(filter(None, [*troubles, ports.trunk_trouble(self._settings)]))

    @contextmanager
    def _changing(self) -> Iterator[State]:
        self.sentry.cut_the_condemned()  # before a controller can retire the admission that a verdict names
        with self._store.changing() as state:
            yield state
        self._apply()

    def _apply(self) -> None:
        self.sentry.expect_leftovers()
        self._reconciler.apply()

    def _reserved(self) -> changes.Reserved:
        return changes.Reserved([self._settings.airlock_subnet, *ports.uplink_networks()], self._settings.ssh_port)

    # What follows is the controller's interface.

    def describe(self) -> answers.Description:
        """The firmware that this gateway should serve, and each enclave's key and revision."""
        enclaves = self._state.enclaves
        return {
            "firmware": json.loads((self._settings.firmware / "firmware.json").read_bytes()),
            "enclaves": {name: enclave.key for name, enclave in enclaves.items()},
            "revisions": {name: enclave.revision for name, enclave in enclaves.items()},
        }

    def holdings(self) -> dict[str, answers.Holding]:
        return {
            name: {
                "key": one.key,
                "made": one.made,
                "members": {key: one.members[key].node if key in one.members else None for key in one.names},
                "share_bytes": one.share_bytes,
            }
            for name, one in self._state.enclaves.items()
        }

    def trouble(self, name: Name) -> answers.Trouble:
        """Say what is wrong with the gateway itself, as far as it concerns an enclave."""
        enclave = self._state.enclaves.get(name)
        unserved = self._reconciler.exports.unserved([disk for disk, _, _ in _served(enclave)])
        others = [self._store.trouble, *(self._reconciler.trouble.get(part, "") for part in ("exports", "boot"))]
        if why := self._succession.trouble.get(name):
            others.append(f"the gateway cannot keep its memo of {name} in Ceph: {why}")
        unknown = {way.to for way in enclave.egress if isinstance(way.to, str)} if enclave and enclave.vlan else set()
        for host in sorted(one for one in unknown if not self._reconciler.destinations.latest.get(one)):
            others.append(f"the gateway finds no IPv4 address for {host} in enclave_egress, so members cannot reach it")
        return {"network": self._network_trouble(), "unserved": unserved, "others": list(filter(None, others))}

    def offer_subnet(self, name: Name) -> str:
        """Ceph knows of the enclaves that a rebuilt gateway has yet to be given."""
        known = [one.subnet for other, one in self._state.enclaves.items() if other != name]
        used = [*self._reserved().subnets, *known, *self.storage.memos.subnets(name)]
        return str(self._subnets.offer(name, used, time.monotonic()))

    def subnet_is_taken(self, name: Name, subnet: IPv4Network) -> bool:
        used = [*self._reserved().subnets, *(one.subnet for one in changes.rivals(self._state, name).values())]
        return any(subnet.overlaps(other) for other in used)

    def set_airlocks(self, owner: Name, airlocks: dict[Name, Airlock]) -> dict[str, str]:
        """Return each node's address in its airlock."""
        subnet = self._settings.airlock_subnet
        self.fetch_files([digest for airlock in airlocks.values() for digest in airlock.files])
        with self._changing() as state:
            changes.set_airlocks(state, owner, airlocks, subnet)
        return {node: str(state.airlock_link(one, subnet).peers[one.mac]) for node, one in airlocks.items()}

    def fetch_files(self, digests: list[Digest]) -> None:
        """Have boot files at hand. No airlock is served one until it is named for that airlock."""
        for digest in dict.fromkeys(digests):
            if not self.has_file(digest):
                early = (self._settings.firmware / "early.cpio.gz").read_bytes()
                data = early if hashlib.sha256(early).hexdigest() == digest else self.storage.read_file(digest)
                write(boot.cached_file(self._settings, digest), data)

    def check_copy(self, name: Name, enclave: Enclave, follows: list[Digest], generation: int) -> list[str]:
        """Refuse a record that is older than one which an earlier gateway was given. Return that one's cut-offs."""
        memo = self._succession.inherit(name, enclave, follows, generation)
        return list(memo.cut_offs) if memo else []

    def check_enclave(self, name: Name, enclave: Enclave, follows: list[Digest]) -> None:
        changes.check_keys(self._state, name, enclave, follows)
        changes.check_room(self._state, name, enclave, self._reserved())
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

    def set_enclave(self, name: Name, enclave: Enclave, follows: list[Digest], generation: int = 0) -> answers.Declared:
        """Have the gateway match a declaration. `generation` is the last that the controller was told."""
        old = self._store.stored.enclaves.get(name)
        memo = None if old else self._succession.inherit(name, enclave, follows, generation)
        if name in self._succession.unsure():
            self._succession.try_keeping(name)
        self.sentry.cut_the_condemned()  # before a controller can retire the admission that a verdict names
        with self._store.changing() as state:
            changed = state.enclaves.get(name) != enclave
            if name not in state.enclaves:
                state.generations[name] = generation
                if memo:
                    changes.learn(state, name, enclave, memo)
            changes.set_enclave(state, name, enclave, self._reserved(), follows)
        if old:
            self._bulletins.store_versions()  # so that Ceph has the one in a payload before that is launched
            self._succession.try_keeping(name)
        else:
            with suppress(Refused):
                self._succession.keep(name)
        if enclave.egress != (old.egress if old and old.vlan else []):
            self._reconciler.look_up_destinations()
        self._apply()
        opening = [disk for disk, _, _ in _served(self._state.enclaves.get(name)) - _served(old)]
        return {
            "changed": changed,
            "generation": state.generations.get(name, 0),
            "unserved": self._reconciler.exports.wait_until_served(opening),
            "cut_offs": self.sentry.cut_offs(name),
            "lacks_allowlist": bool(enclave.watch and not self._spool.allowlist(enclave.watch.allowlist).exists()),
        }

    def set_lending(self, name: Name, lending: Lending) -> int:
        """Return the UDP port where the enclave's own gateway should call."""
        with self._changing() as state:
            changes.set_lending(state, name, lending)
        return FIRST_LINE_PORT + state.lines[name]

    def far_end(self, keys: LineKeys, port: PortNumber) -> str:
        return site_links.listening(keys, port).decode()

    def end_lending(self, name: Name) -> None:
        with self._changing() as state:
            state.lendings.pop(name, None)
            changes.number_lines(state)

    def has_file(self, digest: Digest) -> bool:
        return boot.has_file(self._settings, digest)

    def put_file(self, digest: Digest, offset: int, last: bool, data: bytes) -> None:
        """A part of a boot file that is not kept in Ceph."""
        boot.put_file(self._settings, digest, offset, last, data)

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

    def forget_enclave(self, name: Name, deleted: Digest | None = None) -> None:
        """`deleted` is the fingerprint of an enclave whose disks are gone. Ceph keeps its memo of any other."""
        self._subnets.withdraw(name)
        self.sentry.cut_the_condemned()
        self._succession.forget(name, deleted, self._settings.airlock_subnet)
        self._apply()

    def heard(self, seconds: int) -> dict[int, list[str]]:
        """The MACs that have sent anything to the gateway lately, by VLAN."""
        return ports.heard(self._settings.bridge, seconds)

    def keylime(
        self, server: Server, method: Literal["GET", "POST", "DELETE"], agent_id: Name | Literal[""], body: Any = None
    ) -> tuple[int, dict[str, Any]]:
        """Pass a request to Keylime. An empty id means all agents."""
        return self._keylime.agents(server, method, agent_id, body)
