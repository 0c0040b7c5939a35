"""Names one guest of one member, or removes it. The create that follows admits it, or shuts it down."""

import json
from collections.abc import Mapping
from typing import Any

from ... import values
from ...client.site import Say, Site
from ...errors import BoltedError, printable
from ..member import access, hosts
from ..request import guest_spec, named_secrets, spec
from ..state import record
from ..state.enclave import Enclave
from ..state.member import Member
from ..steps.session import reach
from ..team import turns
from . import create, existing, last_create

RESERVE = 256  # the MiB that a member keeps for itself
MAX_ON_A_MEMBER = 64


def _check_member(site: Site, enclave: Enclave, member: Member, guests: Mapping[str, Mapping[str, Any]]) -> None:
    if member.host:
        raise BoltedError(f"{member.name} is a guest, and can have none of its own")
    if enclave.spec.watch_mode != "enforce":
        raise BoltedError(
            f"{enclave.name} only reports what is not allowed, so a guest could run on any hypervisor: set "
            "enclave_watch_mode to enforce"
        )
    if not enclave.can_host(member.name):
        raise BoltedError(f"{member.name} is not running as a trusted member: see enclave_status")
    done = access.run(site, enclave, member, f"{hosts.PROGRAM} survey", seconds=hosts.SECONDS)
    if not done:
        why = "it booted before this release: run enclave_reboot for it" if done.status == 127 else done.reason
        raise BoltedError(f"{member.name} cannot have guests: {why}")
    try:
        has = int(json.loads(done.output)["memory"])
    except (ValueError, TypeError, KeyError):
        raise BoltedError(f"{member.name} does not say how much memory it has: {printable(done.output)}") from None
    own = [one["memory"] for one in guests.values() if one["host"] == member.name]
    if len(own) > MAX_ON_A_MEMBER:
        raise BoltedError(f"a member has at most {MAX_ON_A_MEMBER} guests: remove one from {member.name}")
    if sum(own) > has - RESERVE:
        raise BoltedError(
            f"the guests of {member.name} would have {sum(own)}M of memory, and it has {max(0, has - RESERVE)}M to "
            "spare: lower guest_memory, or remove a guest"
        )


def perform(enclave_name: object, member_name: str, given: Mapping[str, Any], playbook: int, say: Say) -> bool:
    """Return whether anything changed."""
    name, full_name = existing.enclave_of(member_name, enclave_name), guest_spec.names(member_name, given)[1]
    is_wanted = values.choice(given.get("state") or "present", "guest_state", ("present", "absent")) == "present"
    secrets = {full_name: named_secrets.parse(given.get("secrets") or {}, "guest_secrets")}
    with turns.held(name, playbook, say):
        member = existing.watched_member(enclave := record.load(name), member_name)
        guests = {key: one for key, one in enclave.spec.guests.items() if is_wanted or key != full_name}
        with reach(enclave, say) as site:
            if is_wanted:
                own = guests.get(full_name, {})
                given = {**given, "disk_size": given.get("disk_size") or own.get("disk_size")}
                image, is_sealed = own.get("image", member.image), enclave.spec.profile == "sealed"
                guests[full_name] = guest_spec.parse(member.name, given, image, is_sealed)
                _check_member(site, enclave, member, guests)
            parked = [one for one in enclave.spec.parked if one != full_name]
            wanted = spec.parse(last_create.variables(enclave, {"guests": guests}, parked))
            released = [one for one in enclave.released if one in parked]
            extras = create.Extras(guest_secrets=secrets, is_repeat=True, released=released, keeps_rescues=True)
            return create.plan(site, wanted, extras)
