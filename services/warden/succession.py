"""Trust rule 13: keeps in Ceph what must outlive this gateway, and learns there what an earlier one knew."""

import threading
from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Network

from . import changes
from .host import Refused
from .model import Enclave, Memo
from .state_store import StateStore
from .storage.memos import Memos


class Succession:
    def __init__(self, store: StateStore, memos: Memos) -> None:
        self._store, self._memos = store, memos
        self._in_ceph: dict[str, Memo | None] = {}  # by fingerprint, for each enclave whose memo has been read
        self._lock = threading.RLock()
        self.trouble: dict[str, str] = {}  # why Ceph is behind, by enclave

    def unsure(self) -> set[str]:
        """Return the watched enclaves whose memo is unread. A reboot may have lost a verdict that only Ceph took."""
        enclaves = self._store.state.enclaves
        return {name for name, one in enclaves.items() if one.watch and one.key not in self._in_ceph}

    def inherit(self, name: str, enclave: Enclave, follows: Collection[str], generation: int) -> Memo | None:
        """Return the memo of an enclave that is new to this gateway. A record from before that memo is refused."""
        try:
            memo, is_taken = self._memos.read(name, enclave), self._memos.has_namesake(name, enclave.key)
        except Refused as error:
            raise Refused(f"the gateway does not know {name}, and cannot learn its past from Ceph: {error}") from None
        if is_taken:
            raise changes.other_keys(name)
        if memo and memo.revision not in (enclave.revision, *follows) and generation <= memo.generation:
            raise changes.stale_copy(name)
        return memo

    def keep(self, name: str) -> None:
        """Bring an enclave's memo up to date. It is read first, once, so that nothing in it is overwritten unheard."""
        with self._lock:
            try:
                if enclave := self._store.stored.enclaves.get(name):
                    self._recall(name, enclave)
                    self._write(name)
            except Refused as error:
                self.trouble[name] = str(error)
                raise
            self.trouble.pop(name, None)

    def _recall(self, name: str, enclave: Enclave) -> None:
        if enclave.key not in self._in_ceph:
            memo = self._memos.read(name, enclave)
            if memo and memo != self._store.stored.memo(name):
                with self._store.noting() as state:
                    changes.learn(state, name, state.enclaves[name], memo)
            self._in_ceph[enclave.key] = None  # so that it is written once, which also takes its name again

    def _write(self, name: str) -> None:
        state = self._store.stored
        enclave, memo = state.enclaves[name], state.memo(name)
        if memo != self._in_ceph[enclave.key]:
            self._memos.write(name, enclave, memo)
            self._in_ceph[enclave.key] = memo

    def try_keeping(self, name: str) -> None:
        """While Ceph fails, only the standing job waits for it."""
        if not self.trouble:
            with suppress(Refused):
                self.keep(name)

    def keep_all(self) -> None:
        for name in {*self._store.stored.enclaves, *self.trouble}:
            with suppress(Refused):
                self.keep(name)
        if errors := set(self.trouble.values()):
            raise Refused("; ".join(errors))

    def forget(self, name: str, deleted: str | None, airlock_subnet: IPv4Network) -> None:
        """Drop an enclave from the state. Its memo stays, unless `deleted` is its fingerprint."""
        with self._lock:
            state = self._store.stored
            if not deleted and (name in self.unsure() or any(cut.enclave == name for cut in state.cut_offs.values())):
                self.keep(name)
            with self._store.changing() as changed:
                changes.forget_enclave(changed, name, airlock_subnet)
            if name in state.enclaves:
                self._in_ceph.pop(state.enclaves[name].key, None)
            if deleted:
                self._memos.drop(name, deleted)
            else:
                self._memos.free_name(name)
