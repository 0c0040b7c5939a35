"""Finds out how each member is. Trust rule 13: none is called trusted on old knowledge."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ...airlock.airlocks import THREADS
from ...client.federation import HOME, lender
from ...client.gateway import GatewayDown
from ...client.isolation import Node, ServiceDown
from ...client.site import Site
from ...errors import BoltedError, printable
from ..member import access, hosts
from ..state.enclave import Enclave
from ..state.member import Member
from ..watch import watch_status
from .session import whereabouts

ADMITTED = ("trusted", "unattested")


class Observation:
    def __init__(self, site: Site, enclave: Enclave) -> None:
        self._site, self._enclave = site, enclave
        hosts.attach(site, enclave)
        try:
            nodes, self._powered = site.service.nodes(), site.service.powered(enclave.name)
        except ServiceDown as error:
            site.service.down[HOME] = str(error)
            nodes, self._powered = site.service.nodes(), site.service.powered(enclave.name)
        self.nodes: dict[str, Node] = {key: one for key, one in nodes.items() if one.mine and one.label == enclave.name}
        self.watch = watch_status.observe(site, enclave)
        self.warnings: list[str] = []
        self._network_trouble = self._ask_gateway() if enclave.placed() else ""

    def _ask_gateway(self) -> str:
        try:
            trouble = self._site.warden.trouble(self._enclave.name)
        except BoltedError as error:
            return str(error)
        self.warnings += [printable(line, 600) for line in trouble["others"]]
        self.warnings += [
            printable(f"the gateway does not serve {disk}, so its member waits: see 'journalctl -u {unit}' there")
            for disk, unit in trouble["unserved"].items()
        ]
        return printable(trouble["network"], 600)

    def members(self, last_seen: dict[str, float | None]) -> list[dict[str, Any]]:
        """Return the members as status.json has them."""

        def describe(member: Member) -> dict[str, Any]:
            state = self.nodes[member.node].state if member.node in self.nodes else "unavailable"
            trust, reason = self._assess(member, state)
            if member.rescue and trust in ADMITTED:
                trust, reason = (
                    "rescue",
                    f"it runs a clean copy of {member.rescue.image}, until the next enclave_create",
                )
            seen = time.time() if trust in ADMITTED else last_seen.get(member.name)
            return {
                "name": member.name, "group": "" if member.host else member.group, "host": member.host or None,
                **whereabouts(self._site, str(member.node)),
                "state": state, "trust": trust, "reason": reason, "address": member.address,
                "rescue": bool(member.rescue and member.admitted), "seen": self.watch.heard.get(member.name, seen),
            }  # fmt: skip

        with ThreadPoolExecutor(THREADS) as pool:
            found = {one["name"]: one for one in pool.map(describe, self._enclave.placed())}
        self.watch = watch_status.observe(self._site, self._enclave)  # again, since one silent member takes a minute
        for name, verdict in (self.watch.doubts | self.watch.cut_off).items():
            if name in found and (found[name]["trust"] in ADMITTED or name in self.watch.cut_off):
                found[name]["trust"], found[name]["reason"] = verdict
        for one in found.values():
            if one["host"] and one["trust"] in ADMITTED and found.get(one["host"], {}).get("trust") not in ADMITTED:
                one.update(trust="stale", reason=f"its member {one['host']} is not known to be trusted")
        return list(found.values())

    def _assess(self, member: Member, state: str) -> tuple[str, str]:
        service, enclave = self._site.service, self._enclave
        if verdict := self.watch.cut_off.get(member.name):
            return verdict
        if not service.reaches(member.node):
            is_watched = member.admitted and member.name in self.watch.heard and member.name not in self.watch.doubts
            if is_watched and not lender(member.node) and self._by_ssh(member)[0] in ADMITTED:
                return "trusted", ""
            return "stale", service.why(member.node)
        if state == "unavailable":
            return "unreachable", f"{member.node} is no longer this enclave's (site_log says why): run enclave_create"
        if member.node in enclave.run.visits:
            return "pending", "a run is taking it through an airlock, or was interrupted"
        if not member.admitted or state != "allocated":
            return "unreachable", member.observed.reason or f"its node is {state}: run enclave_create"
        if self._powered.get(str(member.node)) is False:
            return "unreachable", "its power is off: run enclave_create"
        return self.watch.doubts.get(member.name) or self._by_ssh(member)

    def _by_ssh(self, member: Member) -> tuple[str, str]:
        spec = self._enclave.spec
        if spec.launch and self._powered.get(str(member.node)) is None:
            return "stale", "its BMC does not say whether its power is on"
        try:
            if not spec.launch and not (done := access.run(self._site, self._enclave, member, "true")):
                if self._network_trouble:
                    return "stale", self._network_trouble
                return "unreachable", (
                    f"SSH does not answer with its host key ({done.reason}). If it is not rebooting, shutting down or "
                    f"waiting for storage, run enclave_reboot -e enclave_members={member.name} "
                    f"-e enclave_force_off={member.name}. If its disk needs mending, run enclave_rescue"
                )
        except GatewayDown as error:
            return "stale", str(error)
        return "unattested" if spec.profile == "open" else "trusted", ""
