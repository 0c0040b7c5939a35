"""What a tenant should act on before it bites: leases, maintenance and storage."""

import time
from collections.abc import Mapping
from contextlib import suppress

from ...build import currency
from ...client.isolation import Node
from ...client.site import Site
from ...errors import BoltedError
from ...text import gibibytes, moment
from ..state.enclave import Enclave

WEEK = 7 * 86400
NEARLY_FULL = 0.8


def of_nodes(nodes: Mapping[str, Node], lease: int | None) -> list[str]:
    """A lease is warned of in its last quarter, or its last week if that is less."""
    soon = time.time() + min(WEEK, (lease or 4 * WEEK) / 4)
    found = [
        f"the lease of {name} ends at {moment(node.expires)}, and then its power is cut: run enclave_renew, "
        "or have enclave_timer do that"
        for name, node in nodes.items()
        if node.expires and node.expires < soon
    ]
    return found + [
        f"the provider wants {name} back for maintenance: {node.maintenance}"
        for name, node in nodes.items()
        if node.maintenance
    ]


def storage(site: Site, share: float = NEARLY_FULL) -> list[str]:
    with suppress(BoltedError):  # Whatever needs the gateway or Ceph says so itself.
        used, quota = site.warden.storage_use()
        if quota and used >= share * quota:
            return [
                f"the project stores {gibibytes(used)} of its quota of {gibibytes(quota)}, at which writes stop: "
                "delete disks, or ask the provider"
            ]
    return []


def firmware(site: Site, enclave: Enclave) -> list[str]:
    """Members keep the early userspace that they booted with, and that has their strongSwan and iSCSI."""
    try:
        manifest = site.warden.describe()["firmware"]
    except BoltedError:  # which shows as stale members
        return []
    fix = "run firmware_build and gateway_deploy" if site.config.own_gateway else "ask the provider to upgrade"
    warnings, current = currency.warning(manifest, "the gateway", fix), manifest["files"]["early.cpio.gz"]["sha256"]
    behind = [one.name for one in enclave.placed() if one.admitted and one.observed.early_userspace != current]
    if behind and not enclave.spec.launch:
        named = ", ".join(behind[:8]) + (f" and {len(behind) - 8} more" if len(behind) > 8 else "")
        warnings.append(f"the gateway has replaced the early userspace that runs on {named}: enclave_reboot updates it")
    return warnings
