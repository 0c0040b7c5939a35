"""Records what the warden has cut off."""

from collections.abc import Mapping
from typing import Any

from ...client.site import Site
from ...client.warden.answers import CutOff
from ...errors import not_none, printable
from ...text import moment
from ..member import evidence_bundles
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
    news = {
        serial: cut
        for serial, cut in cut_offs.items()
        if enclave.members[cut["member"]].observed.last_cut_off != serial
    }
    for serial, cut in news.items():
        member = enclave.members[cut["member"]]
        reason = f"it was cut off at {moment(cut['time'])}: {printable(cut['reason'])}"
        member.note_cut_off(serial)
        if cut["trust"] == "revoked":
            revocation = describe(site, enclave, serial, cut)
            member.revoke(revocation, reason)
            if enclave.spec.on_revocation:
                enclave.observed.unreported_revocations.append(revocation)
        else:
            member.disconnect(reason)
        site.say(f"{member.name}: {cut['trust']}; {reason}")
    return bool(news)


def refusal(member: Member) -> str:
    return (
        f"{member.name} was revoked {not_none(member.observed.revocation)['reason']}. Choose its next disk with "
        f"-e enclave_replace={member.name} for a fresh one, or enclave_replace={member.name}:SNAPSHOT"
    )
