"""Records what the warden has cut off."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from ...client.federation import lender
from ...client.site import Site
from ...client.warden.answers import CutOff
from ...errors import not_none, printable
from ...text import moment
from ..member import disks, evidence_bundles
from ..state.enclave import Enclave
from ..state.member import Member

SNAPSHOT = "revoked-"  # and the time


def describe(site: Site, enclave: Enclave, serial: str, cut: CutOff) -> dict[str, Any]:
    """A revocation as status.json and the tenant's hook have it. Its evidence is saved beside them."""
    member, path = enclave.members[cut["member"]], evidence_bundles.revoked(site, enclave, serial, cut)
    return {
        "id": serial, "member": member.name, "node": cut["node"], "address": member.address, "time": cut["time"],
        "reason": f"at {moment(cut['time'])}, {printable(cut['reason'], 1000)}",
        "snapshot": f"{SNAPSHOT}{int(cut['time'])}", "evidence": str(path), "rotate": member.observed.secrets_held,
    }  # fmt: skip


def record_cut_offs(site: Site, enclave: Enclave, cut_offs: Mapping[str, CutOff]) -> bool:
    """Put the cut-offs in the record, and return whether any was new. Nothing is stored, and no node is moved."""
    known = {serial for member in enclave.members.values() for serial in member.recorded_cut_offs}
    news = {serial: cut for serial, cut in cut_offs.items() if serial not in known and cut["member"] in enclave.members}
    for cut in list(news.values()):  # The gateway has cut off a member's guests too, unless it has been lost.
        for guest in enclave.guests_of([cut["member"]]):
            if guest.exported and guest.identity and guest.identity["serial"] not in known:
                own: CutOff = {
                    **cut,
                    "member": guest.name,
                    "node": guest.guest_node,
                    "disk": guest.disk,
                    "agent_id": "",
                }
                news.setdefault(guest.identity["serial"], {**own, "reason": f"its member {cut['member']} was cut off"})
    for serial, cut in news.items():
        member = enclave.members[cut["member"]]
        reason = f"it was cut off at {moment(cut['time'])}: {printable(cut['reason'])}"
        if cut["trust"] == "revoked":
            revocation = describe(site, enclave, serial, cut)
            member.revoke(revocation, reason)
            if enclave.spec.on_revocation:
                enclave.observed.unreported_revocations.append(revocation)
        else:
            member.disconnect(reason)
        member.note_cut_off(serial)  # last, since the gateway then forgets it
        site.say(f"{member.name}: {cut['trust']}; {reason}")
    return bool(news)


def from_site_logs(site: Site, enclave: Enclave, known: Collection[str]) -> dict[str, CutOff]:
    """Return the revocations that only an isolation service has kept. The gateway has the serials that are `known`."""
    servers = [one for one in enclave.placed() if not one.host]
    watched = {one.identity["serial"]: one for one in servers if one.identity and one.observed.expected_boot}
    nodes = site.service.nodes() if watched.keys() - {*known} else {}
    running = {name for name, node in nodes.items() if (node.state, node.label) == ("allocated", enclave.name)}
    held = {
        serial: member
        for serial, member in watched.items()
        if serial not in known and member.node not in running and site.service.reaches(member.node)
    }
    found: dict[str, CutOff] = {}
    for place in {lender(member.node) for member in held.values()}:
        for entry in site.service.sites[place].log():
            logged = re.fullmatch(r"revoked (\w+) at (\d{1,12})", entry["detail"])
            if logged and entry["action"] == "hold" and (member := held.get(logged[1])):
                found[logged[1]] = {
                    "enclave": enclave.name, "member": member.name, "node": str(member.node), "disk": member.disk,
                    "agent_id": "", "trust": "revoked", "time": int(logged[2]), "todo": [], "acknowledged": False,
                    "reason": "the site's log says so, and the gateway that knew why has been lost",
                }  # fmt: skip
    return found


def refusal(member: Member) -> str:
    """Say why a member is barred, and how to lift that."""
    if not member.revoked:
        return disks.half_restored(member)
    return (
        f"{member.name} was revoked {not_none(member.observed.revocation)['reason']}. Choose its next disk with "
        f"-e enclave_replace={member.name} for a fresh one, or enclave_replace={member.name}:SNAPSHOT"
    )
