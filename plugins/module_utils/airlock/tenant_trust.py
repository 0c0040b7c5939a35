"""Trust rule 10: the tenant's own records of its gateway, its images and the nodes that it has accepted."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .. import files
from ..client.federation import qualified
from ..client.home import SiteConfig, own_folder
from ..client.isolation import Node
from ..errors import BoltedError


def _host(site: SiteConfig) -> str:
    return site.gateway_host_key.read_text().split()[-1]


def record_gateway(site: SiteConfig, firmware: Path) -> bool:
    if not site.own_gateway:
        return False
    deployed = {"host_key": _host(site), "firmware": files.read_document(firmware / "firmware.json")}
    return files.write_document(own_folder(site.name) / "deployed.json", deployed)


def firmware(site: SiteConfig) -> dict[str, Any]:
    """The manifest of the build that the tenant put on its own gateway."""
    if not site.own_gateway:
        raise BoltedError(
            f"enclave_profile sealed needs your own gateway, and the provider runs the one at site {site.name}: "
            "docs/sealed.md says how to attach one"
        )
    path = own_folder(site.name) / "deployed.json"
    deployed = files.read_document(path) if path.exists() else {}
    if deployed.get("host_key") != _host(site):
        raise BoltedError(f"this controller has no record that it deployed {site.gateway_address}: run gateway_deploy")
    return dict(deployed["firmware"])


def record_image(site: SiteConfig, name: str, record: Mapping[str, Any]) -> bool:
    return files.write_document(own_folder(site.name) / f"images/{name}.json", record)


def image(site: SiteConfig, name: str) -> dict[str, Any]:
    path = own_folder(site.name) / f"images/{name}.json"
    if not path.exists():
        raise BoltedError(
            f"a sealed enclave boots only what matches your own copy of image {name}: run image_import on that copy"
        )
    return files.read_document(path)


def published(node: Node) -> dict[str, Any]:
    return {"ek": node.ek, "baselines": sorted(node.baselines, key=lambda one: sorted(one.items()))}


class Consent:
    """The endorsement keys and baselines that the tenant has accepted."""

    def __init__(self, site: SiteConfig, lenders: Iterable[SiteConfig] = ()) -> None:
        self._path = own_folder(site.name) / "accepted.json"
        self.nodes: dict[str, dict[str, Any]] = files.read_document(self._path)["nodes"] if self._path.exists() else {}
        for lender in lenders:
            self.nodes |= {qualified(lender.name, name): node for name, node in Consent(lender).nodes.items()}

    def objection(self, name: str, node: Node) -> str:
        """Return why a sealed enclave cannot take the node, or an empty string."""
        if name not in self.nodes:
            return "you have not accepted it: run node_accept"
        words = {"ek": "endorsement key", "baselines": "baselines"}
        changed = [word for key, word in words.items() if self.nodes[name][key] != published(node)[key]]
        if changed:
            return f"its published {' and '.join(changed)} changed since you accepted it: ask why, then run node_accept"
        return ""

    def save(self) -> bool:
        return files.write_document(self._path, {"nodes": self.nodes})
