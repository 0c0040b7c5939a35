"""Cuts a member off. Each measure has a thread of its own, so none waits for another or fails with it."""

import json
import logging
import ssl
import threading
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from http.client import HTTPException
from typing import Any

from .. import changes
from ..authority import Issuer
from ..bulletins import Bulletins
from ..host import Refused
from ..model import CutOff, Settings
from ..reconcile.reconciler import Reconciler
from ..storage import Storage
from .watcher import Watched

LONGEST_PAUSE = {"hold": 10, "snapshot": 60, "webhook": 300}
MAX_REASON = 1000

log = logging.getLogger("warden")


def _start(job: Callable[[], object]) -> None:
    threading.Thread(target=job, daemon=True).start()


class _StayPut(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _post(url: str, body: object, tls: ssl.SSLContext, timeout: int, **headers: str) -> bytes:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    with urllib.request.build_opener(urllib.request.HTTPSHandler(context=tls), _StayPut).open(
        request, timeout=timeout
    ) as response:
        return bytes(response.read(1 << 20))


class Cutter:
    def __init__(self, settings: Settings, reconciler: Reconciler, bulletins: Bulletins, storage: Storage) -> None:
        self._settings, self._reconciler, self._bulletins, self._storage = settings, reconciler, bulletins, storage
        self._under_way: set[tuple[str, str]] = set()
        self._lock = threading.Lock()

    def cut(self, one: Watched, verdict: dict[str, Any]) -> None:
        assert one.member.export
        with self._reconciler.changing(urgent=self._act) as state:
            todo = ["hold"]
            if verdict["trust"] == "revoked":
                todo.append("snapshot")
            if state.enclaves[one.enclave].webhook:
                todo.append("webhook")
            state.cut_offs.setdefault(one.serial, CutOff.model_validate({
                "enclave": one.enclave, "member": one.name, "node": one.member.node, "disk": one.member.export.disk,
                "agent_id": one.agent_id, "trust": verdict["trust"], "time": verdict["time"],
                "reason": verdict["reason"][:MAX_REASON].encode("ascii", "backslashreplace").decode(),
                "todo": todo,
            }))  # fmt: skip
        log.warning("%s is cut off as %s: %a", one.name, verdict["trust"], verdict["reason"][:MAX_REASON])

    def _act(self) -> None:
        _start(lambda: self._bulletins.announce(lambda: self._reconciler.state))
        for part in ("firewall", "exports", "tunnels"):
            _start(partial(self._reconciler.apply_part, part))
        self.resume()

    def resume(self) -> None:
        """Start what is still to do. After a restart, that is whatever was not confirmed before it."""
        with self._lock:
            for serial, cut in self._reconciler.state.cut_offs.items():
                for task in cut.todo:
                    if (serial, task) not in self._under_way:
                        self._under_way.add((serial, task))
                        _start(partial(self._pursue, serial, task))

    def _pursue(self, serial: str, task: str) -> None:
        do, pause = {"hold": self._hold, "snapshot": self._snapshot, "webhook": self._webhook}[task], 1
        try:
            while (cut := self._reconciler.state.cut_offs.get(serial)) and task in cut.todo:
                try:
                    do(serial, cut)
                    with self._reconciler.changing() as state:
                        if serial in state.cut_offs:
                            state.cut_offs[serial].todo = [one for one in state.cut_offs[serial].todo if one != task]
                        changes.forget_settled(state)
                except (Refused, OSError, HTTPException, ValueError) as error:
                    log.error("%s of %s failed, and is tried again: %a", task, cut.member, str(error))
                    time.sleep(pause)
                    pause = min(2 * pause, LONGEST_PAUSE[task])
        finally:
            with self._lock:
                self._under_way.discard((serial, task))

    def _hold(self, serial: str, cut: CutOff) -> None:
        settings, (lender, _, node) = self._settings, cut.node.rpartition(".")
        if not lender:
            url, ca, token = settings.service_url, settings.service_ca.read_text(), settings.hold_token.read_text()
        elif loan := self._reconciler.state.enclaves[cut.enclave].loans.get(lender):
            url, ca, token = loan.service_url, loan.service_ca, loan.hold_token
        else:
            return  # the loan has ended
        body, tls = {"nodes": [node], "label": cut.enclave}, ssl.create_default_context(cadata=ca)
        answer = _post(f"{url.rstrip('/')}/v1/holds", body, tls, 300, Authorization=f"Bearer {token.strip()}")
        for problem in json.loads(answer).values():
            if problem["code"] != "forbidden":  # which says that the node is no longer the enclave's
                raise Refused(problem["message"])

    def _snapshot(self, _: str, cut: CutOff) -> None:
        self._reconciler.apply_part("exports")
        self._storage.snapshot_take(cut.disk, f"revoked-{int(cut.time)}")

    def _webhook(self, serial: str, cut: CutOff) -> None:
        enclave = self._reconciler.state.enclaves[cut.enclave]
        if enclave.webhook:
            message = Issuer(enclave.authority, time.time()).signed("revocation", cut.notice(serial))
            _post(enclave.webhook.url, message, ssl.create_default_context(cadata=enclave.webhook.ca), 20)
