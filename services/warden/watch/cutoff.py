"""Cuts a member off. Each measure has a thread of its own, so none waits for another or fails with it."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from .. import changes
from ..bulletins import Bulletins
from ..host import Refused
from ..model import CutOff, Settings, State, site_and_name
from ..reconcile.reconciler import Reconciler
from ..state_store import StateStore
from ..storage.disks import Disks
from . import outside
from .watcher import Watched, watched

LONGEST_PAUSE = {"hold": 10, "snapshot": 60, "webhook": 300}
MAX_REASON = 1000

log = logging.getLogger("warden")


def _start(job: Callable[[], object]) -> None:
    threading.Thread(target=job, daemon=True).start()


def _note(state: State, one: Watched, verdict: dict[str, Any]) -> None:
    assert one.member.export and one.member.launch
    state.cut_offs.setdefault(one.serial, CutOff.model_validate({
        "enclave": one.enclave, "member": one.name, "node": one.member.node, "disk": one.member.export.disk,
        "agent_id": one.agent_id, **{key: verdict[key] for key in ("trust", "time", "reason", "todo")},
        "ak": one.member.launch.ak if state.enclaves[one.enclave].host_of(one.member.node) else "",
    }))  # fmt: skip


class Cutter:
    """`keep` stores an enclave's cut-offs where they outlive the gateway."""

    def __init__(
        self,
        settings: Settings,
        store: StateStore,
        reconciler: Reconciler,
        bulletins: Bulletins,
        disks: Disks,
        keep: Callable[[str], None],
    ) -> None:
        self._settings, self._store, self._reconciler = settings, store, reconciler
        self._bulletins, self._disks, self._keep = bulletins, disks, keep
        self._under_way: set[tuple[str, str]] = set()
        self._lock = threading.Lock()

    def cut(self, one: Watched, verdict: dict[str, Any]) -> None:
        """Its guests go with it, in the same step."""
        reason = verdict["reason"][:MAX_REASON].encode("ascii", "backslashreplace").decode()
        guests = [
            other
            for other in watched(self._store.state)
            if (other.enclave, site_and_name(other.member.node)[0]) == (one.enclave, one.name)
        ]
        with self._store.noting(enforce=partial(self._enforce, one.enclave)) as state:
            todo = ["snapshot"] if verdict["trust"] == "revoked" else []
            if state.enclaves[one.enclave].webhook:
                todo.append("webhook")
            _note(state, one, verdict | {"reason": reason, "todo": ["hold", *todo]})
            for guest in guests:
                _note(state, guest, verdict | {"reason": f"its member {one.name} was cut off", "todo": todo})
        log.warning("%s is cut off as %s: %a", one.name, verdict["trust"], verdict["reason"][:MAX_REASON])

    def _enforce(self, enclave: str) -> None:
        _start(self._bulletins.announce)
        for part in ("firewall", "exports", "tunnels", "lines"):
            _start(partial(self._reconciler.apply_part, part))
        self.resume()
        _start(partial(self._keep, enclave))

    def resume(self) -> None:
        """Start what is still to do. After a restart, that is whatever was not confirmed before it."""
        with self._lock:
            for serial, cut in self._store.state.cut_offs.items():
                for task in cut.todo:
                    if (serial, task) not in self._under_way:
                        self._under_way.add((serial, task))
                        _start(partial(self._pursue, serial, task))

    def _pursue(self, serial: str, task: str) -> None:
        do, pause = {"hold": self._hold, "snapshot": self._snapshot, "webhook": self._webhook}[task], 1
        try:
            while (cut := self._store.state.cut_offs.get(serial)) and task in cut.todo:
                try:
                    do(serial, cut)
                    with self._store.noting() as state:
                        if serial in state.cut_offs:
                            state.cut_offs[serial].todo = [one for one in state.cut_offs[serial].todo if one != task]
                        changes.forget_settled(state)
                except (Refused, OSError) as error:
                    log.error("%s of %s failed, and is tried again: %a", task, cut.member, str(error))
                    time.sleep(pause)
                    pause = min(2 * pause, LONGEST_PAUSE[task])
        finally:
            with self._lock:
                self._under_way.discard((serial, task))

    def _hold(self, serial: str, cut: CutOff) -> None:
        """The service logs the reason, so a controller can learn of a revocation there too. It names no file."""
        enclave, reason = self._store.state.enclaves[cut.enclave], f"{cut.trust} {serial} at {int(cut.time)}"
        if cut.ak:
            outside.stop_guest(enclave, cut)
            return
        problems = outside.ask_service(self._settings, enclave, "holds", [cut.node], label=cut.enclave, reason=reason)
        for problem in problems.values():
            if problem["code"] != "forbidden":  # which says that the node is no longer the enclave's
                raise Refused(problem["message"])

    def _snapshot(self, _: str, cut: CutOff) -> None:
        self._reconciler.apply_part("exports")
        self._disks.snapshot_take(cut.disk, f"revoked-{int(cut.time)}")

    def _webhook(self, serial: str, cut: CutOff) -> None:
        outside.tell_webhook(self._store.state.enclaves[cut.enclave], cut.notice(serial))
