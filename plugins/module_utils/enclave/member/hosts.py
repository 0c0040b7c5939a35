"""A member as the isolation service of its guests. firmware/guests does the work there.

The member keeps no state: a guest's follows from the enclave's record, and only its power is asked.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ... import files
from ...client.gateway import GatewayDown
from ...client.isolation import BatchResult, Node
from ...client.site import Site
from ...errors import BoltedError
from ..state.declaration import GUESTS_VLAN, LINE_PORT
from ..state.enclave import Enclave
from ..state.member import Member
from . import access

PROGRAM = "/run/initramfs/bolted-guest"
SECONDS = 600
FIRST_AIRLOCK = 100
STATES = {"take": "airlock", "isolate": "airlock", "admit": "allocated", "hold": "held"}  # Any other move frees it.


class GuestHost:
    def __init__(self, site: Site, enclave: Enclave, host: Member) -> None:
        self._site, self._enclave, self._host = site, enclave, host
        self._guests = {one.guest_name: one for one in enclave.guests_of([host.name])}
        self._freed: set[str] = set()  # which the record may have yet to learn

    def _view(self, guest: Member, state: str) -> Node:
        unique = files.sha256(f"{self._enclave.fingerprint} {guest.name}".encode())
        mac = ":".join(["02", *(unique[at : at + 2] for at in range(0, 10, 2))])
        vlan, is_ours = {"airlock": FIRST_AIRLOCK + guest.number, "allocated": GUESTS_VLAN}.get(state), state != "free"
        return Node(
            state, is_ours, project=None, label=self._enclave.name * is_ours, vlan=vlan, isolation="done", reason="",
            expires=None, maintenance="", macs=[mac], bonded=False, by_name_only=True, labels={}, hardware={}, ek=None,
            baselines=[], candidate=None,
        )  # fmt: skip

    def _state(self, guest: Member) -> str:
        if guest.guest_name in self._freed:
            return "free"
        if visit := self._enclave.run.visits.get(guest.guest_node):
            return "allocated" if visit.moved else "airlock"
        return "allocated" if guest.exported else "held" if guest.node else "free"

    def _ask(self, verb: str, order: object = None) -> bytes:
        if not self._host.admitted:
            raise BoltedError(f"its member {self._host.name} is not running")
        done = access.run(
            self._site, self._enclave, self._host, f"{PROGRAM} {verb}", json.dumps(order).encode(), SECONDS
        )
        if not done:
            raise BoltedError(f"its member {self._host.name} says: {done.reason}")
        return done.output

    def _order(self, verb: str, views: dict[str, Node], more: Mapping[str, Any]) -> BatchResult:
        """A member whose admission has ended has lost its line, so its guests are cut off already."""
        wanted = [
            {"name": name, "number": self._guests[name].number, "mac": view.macs[0], "vlan": view.vlan or 0}
            | {
                key: self._enclave.spec.guests.get(self._guests[name].name, {}).get(key, 0)
                for key in ("memory", "cpus")
            }
            for name, view in views.items()
        ]
        try:
            if self._host.admitted or any(view.vlan for view in views.values()):
                self._ask(verb, {"guests": wanted, **more})
        except GatewayDown:
            raise
        except BoltedError as error:
            unsure = {name: replace(view, isolation="pending") for name, view in views.items()}
            return BatchResult(unsure, dict.fromkeys(views, str(error)))
        return BatchResult(views, {})

    def nodes(self) -> dict[str, Node]:
        return {name: self._view(guest, self._state(guest)) for name, guest in self._guests.items()}

    def powered(self, label: str) -> dict[str, bool | None]:
        if not (names := [name for name, guest in self._guests.items() if self._state(guest) != "free"]):
            return {}
        try:
            running = self._ask("list").decode(errors="replace").split()
        except BoltedError:
            return dict.fromkeys(names, None if self._host.admitted else False)
        return {name: name in running for name in names}

    def move(self, moves: Mapping[str, Mapping[str, Any]]) -> BatchResult:
        """Every move but `admit` cuts the power."""
        views = {name: self._view(self._guests[name], STATES.get(one["move"], "free")) for name, one in moves.items()}
        done = self._order("admit" if {one["move"] for one in moves.values()} == {"admit"} else "stop", views, {})
        self._freed -= views.keys()
        self._freed |= {name for name, view in views.items() if not view.mine and name not in done.errors}
        return done

    def power(self, nodes: list[str], on: bool) -> BatchResult:
        views = {name: view for name, view in self.nodes().items() if name in nodes}
        if not on:
            return self._order("stop", views, {})
        line = self._site.warden.far_end(self._enclave.lines[self._host.name].lender_keys, LINE_PORT)
        return self._order("start", views, {"line": line})

    def console(self, node: str) -> str:
        return self._ask("console", {"guests": [{"name": node}]}).decode(errors="replace")


def attach(site: Site, enclave: Enclave) -> None:
    """Have the site's service list and move the enclave's guests too."""
    site.service.hosts = {name: GuestHost(site, enclave, enclave.members[name]) for name in enclave.lines}
