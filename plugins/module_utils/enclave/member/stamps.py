"""Moves the stamps of running members' encrypted disks on, and remembers them.

They are in a file of their own, since a look at a member must not make colleagues' copies of the record stale.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ... import check_mode, files
from ...airlock.airlocks import THREADS
from ...client.agent import MEMBER_PORT, Agent, NoAnswer
from ...client.site import Site
from ...judge.reader import BadEvidence
from ..state.enclave import Enclave
from ..state.member import Member
from ..state.volume import LAST_STAMP

FILE = "stamps.json"


def _known(enclave: Enclave) -> dict[str, int]:
    path = enclave.folder / FILE
    return dict(files.read_document(path)["disks"]) if path.exists() else {}


def advance(site: Site, enclave: Enclave, members: Iterable[Member]) -> dict[str, int]:
    """Return the new stamps, by disk. A member that does not answer keeps the last that is known."""

    def ask(member: Member) -> int | None:
        with suppress(NoAnswer, BadEvidence):
            stamp = Agent(site.gateway, member.address, MEMBER_PORT).ask("/bolted/v1/stamp", {}).get("stamp")
            return stamp if type(stamp) is int and 0 < stamp < LAST_STAMP >> 1 else None
        return None

    stamped = [one for one in members if one.admitted and one.volume and one.volume.key and not check_mode.active]
    with ThreadPoolExecutor(THREADS) as pool:
        found = {one.disk: stamp for one, stamp in zip(stamped, pool.map(ask, stamped), strict=True) if stamp}
    if found:
        files.write_document(enclave.folder / FILE, {"disks": _known(enclave) | found})
    return found


def recall(enclave: Enclave, members: Iterable[Member]) -> None:
    """Put the last stamps that were seen into the record."""
    known = _known(enclave)
    for member in members:
        if member.volume and member.disk in known:
            member.volume.note_stamp(known[member.disk])
