"""Plans a reboot: which members go through the gate again, and in which order."""

from ... import check_mode, values
from ...client.site import Site
from ...errors import BoltedError
from ..state import record
from ..watch import revocations
from . import existing


def plan(site: Site, name: str, members: list[str], rolling: bool, forced: list[str]) -> list[list[str]]:
    """Return the members to reboot, in the groups that go together."""
    session, _ = existing.start(site, name)
    session.enclave.run.forced = existing.members(session.enclave, forced, "enclave_force_off")
    if session.enclave.spec.watch:
        session.declare_and_hold_cut_offs()
    for member in session.enclave.placed():
        if not members or member.name in members:
            if member.is_barred:
                raise BoltedError(revocations.refusal(member))
            for node in (None, member.node):  # the first stands for the home site
                if not site.service.reaches(node):
                    raise BoltedError(f"nothing was rebooted, since {site.service.why(node)}")
    placed = [member.name for member in session.enclave.placed()]
    if not placed:
        raise BoltedError(f"{name} has no member on a node: run enclave_create")
    chosen = [values.choice(member, "enclave_members' member", placed) for member in members] or placed
    if check_mode.skips(f"shut down {', '.join(chosen)}, and admit {'each in turn' if rolling else 'them'} again"):
        return []
    record.save(session.enclave)
    chosen = [member for member in chosen if session.enclave.members[member].host not in chosen]  # Those go with it.
    return [[member] for member in chosen] if rolling else [chosen]
