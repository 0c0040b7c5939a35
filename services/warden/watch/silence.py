"""Tells a member's own silence from the site's trouble. Only the first is cut off."""

import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..model import site_and_name
from .spool import ANSWER_SECONDS, Spool
from .watcher import AGENT_PORT, Watched

STALL_SECONDS = 2
KNOCK_SECONDS = 3
LOOK_SECONDS = 20
IF_HUNG = "If it has hung instead, run enclave_reboot with its name in enclave_force_off"


def is_dark(address: str) -> bool:
    """Say whether nothing at all comes back from an address. A refusal shows that the way to it works."""
    try:
        socket.create_connection((address, AGENT_PORT), KNOCK_SECONDS).close()
    except OSError as error:
        return not isinstance(error, ConnectionRefusedError)
    return False


@dataclass
class Case:
    """What is known of one admission's silence. Times are on the monotonic clock."""

    able_since: float  # since when it has had no excuse
    asked: float = 0  # as the last round saw it
    looked: float = 0  # when the last look that has ended began
    is_looking: bool = False
    far_trouble: str = ""  # what that look found between the gateway and the member
    excuse: str = ""


class Silence:
    """`ask_site` says what is wrong on the way to a member, given all of its enclave's members that are quiet."""

    def __init__(self, spool: Spool, ask_site: Callable[[Watched, list[Watched]], str]) -> None:
        self._spool, self._ask_site = spool, ask_site
        self._cases: dict[str, Case] = {}

    def length(self, one: Watched) -> float:
        """Return the seconds since a member's last good quote, or since this gateway began to watch it."""
        now = time.monotonic()
        return now - (self._spool.last(one.serial, "heard") or self._spool.last(one.serial, "watched") or now)

    def grace(self, one: Watched) -> int:
        """A member has longer while it boots or reboots, and while the verifier reads its whole list again."""
        is_starting = self._spool.last(one.serial, "heard") <= self._spool.last(one.serial, "paging")
        return max(one.watch.grace, one.watch.boot_grace) if is_starting or self.is_rebooting(one) else one.watch.grace

    def is_rebooting(self, one: Watched) -> bool:
        said = self._spool.last(one.serial, "rebooting")
        return bool(said) and said >= self._spool.last(one.serial, "heard")

    def excuse(self, one: Watched) -> str:
        case = self._cases.get(one.serial)
        return case.excuse if case else ""

    def is_quiet(self, one: Watched) -> bool:
        return self.length(one) > 2 * one.watch.interval + 1

    def overdue(self, members: list[Watched], near_trouble: Callable[[Watched], str]) -> list[Watched]:
        """Return the members that gave no good quote all through their grace. Any excuse starts the grace anew."""
        now, found = time.monotonic(), []
        self._cases = {one.serial: self._cases.get(one.serial) or Case(now) for one in members}
        quiet = {one.serial: one for one in members if self.is_quiet(one)}
        for one in members:
            case, asked = self._cases[one.serial], self._spool.last(one.serial, "asked")
            if asked - (case.asked or asked) > one.watch.interval + ANSWER_SECONDS + STALL_SECONDS:
                case.able_since = now  # the verifier stalled
            case.asked = asked
            if one.serial not in quiet:
                case.excuse = case.far_trouble = ""
                continue
            near, grace = near_trouble(one), self.grace(one)
            if near or case.far_trouble:
                case.able_since = now
            case.excuse = near or case.far_trouble
            end = max(self._spool.last(one.serial, "heard"), case.able_since) + grace
            is_look_due = now > end >= case.looked or now > case.looked + LOOK_SECONDS
            if min(asked, case.looked) > end:
                found.append(one)
            elif is_look_due and self.length(one) > grace / 3 and not (near or case.is_looking):
                case.is_looking = True
                threading.Thread(target=self._look, args=(case, one, members, quiet), daemon=True).start()
        return found

    def _look(self, case: Case, one: Watched, members: list[Watched], quiet: dict[str, Watched]) -> None:
        began = time.monotonic()
        try:
            case.far_trouble = self._why_dark(one, members, quiet) if is_dark(str(one.member.address)) else ""
            case.looked = began
        finally:
            case.is_looking = False

    def _why_dark(self, one: Watched, members: list[Watched], quiet: dict[str, Watched]) -> str:
        peers = [other for other in members if other.enclave == one.enclave]
        for group in (peers, members):
            if len(group) > 1 and all(other.serial in quiet for other in group):
                return f"all the members have fallen silent together, so the fault is taken to be the site's. {IF_HUNG}"
        lender = site_and_name(one.member.node)[0]
        if host := next((other for other in peers if other.name == lender), None):
            return f"its member {lender} is silent too" if host.serial in quiet else ""
        there = [other for other in peers if site_and_name(other.member.node)[0] == lender]
        if lender and all(other.serial in quiet for other in there):
            return f"nothing is heard from site {lender}, so the line to it may be down. {IF_HUNG}"
        return self._ask_site(one, [other for other in there if other.serial in quiet])
