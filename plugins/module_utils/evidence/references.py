"""What the auditor brings: endorsement keys, a policy and the enclave's public key. A bundle has no say in them."""

import base64
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import files, values
from ..client import federation
from ..errors import BoltedError, printable
from ..judge import LinuxBoot, Policy
from ..judge.policy import Baseline
from .tenant_policy import TenantPolicy

# An Ed25519 key in OpenSSH's form: a fixed start, and the 32 bytes.
SIGNER = re.compile(r"ssh-ed25519\s+(AAAAC3NzaC1lZDI1NTE5AAAAI[A-P][A-Za-z0-9+/]{42})")


def path(value: object) -> Path:
    return Path(str(value).strip()).expanduser().absolute()


def _file(value: object, what: str) -> Path:
    if not path(value).is_file():
        raise BoltedError(f"{what} names {path(value)}, which is not a file: docs/evidence.md says how to get one")
    return path(value)


def _entry(document: dict[str, Any], site: str, node: str) -> dict[str, Any] | None:
    """A node on loan is SITE.NODE to its borrower, and NODE in the file of the site that lends it."""
    lender, name = federation.lender(node), federation.local(node)
    nodes, of = document.get("nodes"), document.get("site")
    if not isinstance(nodes, dict) or of not in (None, lender or site):
        return None
    entry = nodes.get(node) or nodes.get(name)
    return entry if isinstance(entry, dict) else None


@dataclass(frozen=True)
class References:
    eks: list[dict[str, Any]]
    document: dict[str, Any]
    linuxboot: LinuxBoot
    tenant_policy: TenantPolicy | None
    signers: frozenset[bytes]
    sources: dict[Path, str]  # each file, and what it was read for

    @classmethod
    def read(cls, eks: object, policy: object, signer: object) -> "References":
        lists = [_file(one, "evidence_verify_eks") for one in values.items(eks)]
        documents = [files.read_document(one) for one in lists]
        if not documents or not all(isinstance(one.get("nodes"), dict) for one in documents):
            raise BoltedError("evidence_verify_eks must name files that list nodes, as baseline_publish_file does")
        source = _file(policy, "evidence_verify_policy")
        document = files.read_document(source)
        if not document.get("linuxboot"):
            raise BoltedError(f"the policy is incomplete: {source} has no linuxboot, which firmware.json gives")
        linuxboot = LinuxBoot.parse(document["linuxboot"], f"linuxboot in {source}")
        tenant_policy = TenantPolicy.parse(document) if "baselines" in document else None
        sources = dict.fromkeys(lists, "endorsement keys")
        sources[source] = "endorsement keys and policy" if source in sources else "policy"
        text = str(signer)
        if not text.strip().startswith("ssh-"):
            sources[_file(signer, "evidence_verify_signer")] = "signers"
            text = files.read(path(signer)).decode(errors="replace")
        signers = frozenset(base64.b64decode(key)[-32:] for key in SIGNER.findall(text))
        if not signers:
            raise BoltedError("evidence_verify_signer has no ssh-ed25519 key: give the tenant's signers.pub or a line")
        return cls(documents, document, linuxboot, tenant_policy, signers, sources)

    def policy(self, site: str, node: str, claim: bytes, logs: list[bytes]) -> Policy:
        name = printable(node, 130)
        entry = next(filter(None, (_entry(one, site, node) for one in self.eks)), None)
        if not entry:
            raise BoltedError(f"evidence_verify_eks has no node {name} of site {printable(site, 64)}")
        try:
            ek = base64.b64decode("".join(str(entry.get("ek") or "").split()), validate=True)
        except ValueError:
            raise BoltedError(f"the ek of {name} in evidence_verify_eks is not base64") from None
        listed = (_entry(self.document, site, node) or entry).get("baselines")
        baselines = tuple(Baseline.parse(one, f"a baseline of {name}") for one in values.items(listed))
        return Policy(ek, baselines, self.linuxboot, claim, tuple(logs))
