"""Leaves a signed bundle for each admission, refusal, revocation and release."""

import secrets
import time
from pathlib import Path
from typing import Any

from ...airlock.erasure import Erasure
from ...airlock.visit import Refusal, Refusals, Visit
from ...client.federation import lender
from ...client.site import Site
from ...client.warden.answers import CutOff
from ...errors import printable
from ...evidence import store
from ...evidence.parts import Bundle, Watch
from ..state.enclave import Enclave

MAX_REASON = 1500


def _write(site: Site, enclave: Enclave, kind: str, node: str, when: float, tag: str = "", **more: Any) -> Path:
    if host := enclave.members.get(lender(node)):
        more |= {"host_node": host.node or "", "host": store.kept(enclave.folder, str(host.node))}
    bundle = Bundle(kind, int(when), site.config.name, enclave.name, enclave.spec.profile, node, **more)
    return store.write(enclave.folder, enclave.signing_key, bundle, tag or secrets.token_hex(4))


def _visited(
    site: Site, enclave: Enclave, kind: str, visit: Visit, refusal: Refusal | None = None, **more: Any
) -> None:
    _write(
        site, enclave, kind, visit.node, time.time(), member=visit.member or "", boot_files=visit.files,
        outcome=str(refusal.outcome) if refusal else "",
        reason=printable(refusal.detail, MAX_REASON) if refusal else "",
        attestation=store.kept(enclave.folder, visit.node, visit.agent_id), **more,
    )  # fmt: skip


def admitted(site: Site, enclave: Enclave, visit: Visit) -> None:
    _visited(site, enclave, "admission", visit)


def refused(site: Site, enclave: Enclave, refusals: Refusals) -> None:
    """Write a bundle for each refusal. Call this while the nodes still have their visits."""
    for node, refusal in refusals.items():
        _visited(site, enclave, "refusal", enclave.run.visits[node], refusal)
        if not enclave.run.visits[node].member:  # or its revocation may still be on the way
            store.forget(enclave.folder, node)


def released(site: Site, enclave: Enclave, visit: Visit, refusal: Refusal | None, erasure: Erasure) -> None:
    """The visit is that of its scrub, and the refusal says why the scrub is not proven."""
    disks, left = list(erasure.disks.values()), printable(erasure.problem, MAX_REASON)
    _visited(site, enclave, "release", visit, refusal, local_disks=disks, data_left=left)
    store.forget(enclave.folder, visit.node)


def revoked(site: Site, enclave: Enclave, serial: str, cut: CutOff) -> Path:
    """Write a revocation's bundle. It includes the admission, which ties the last quote's key to a TPM."""
    path = store.path(enclave.folder, int(cut["time"]), cut["node"], "revocation", serial)
    if path.exists():
        return path
    verdict = site.warden.evidence(serial=serial) if cut["agent_id"] else None  # Otherwise no gateway knows of it.
    return _write(
        site, enclave, "revocation", cut["node"], cut["time"], serial, member=cut["member"],
        reason=printable(cut["reason"], MAX_REASON), attestation=store.kept(enclave.folder, cut["node"]),
        watch=Watch.of(verdict) if verdict and "evidence" in verdict else None,
    )  # fmt: skip
