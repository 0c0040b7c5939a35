"""The tenant's BOLTED_HOME, and the sites that it lists."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import files, values
from ..errors import BoltedError


@dataclass(frozen=True)
class SiteConfig:
    name: str
    url: str
    ca: Path
    token: Path
    gateway_address: str
    gateway_port: int
    gateway_user: str
    gateway_key: Path
    gateway_host_key: Path
    boot_timeout: int
    kernel_arguments: str
    # Only gateway_deploy needs these.
    gateway_settings: dict[str, Any]
    ceph: dict[str, Any]


def home() -> Path:
    return Path(os.environ.get("BOLTED_HOME") or "~/.config/bolted").expanduser().absolute()


def site_config(name: str | None) -> SiteConfig:
    """The named site, or the only one."""
    path = home() / "sites.yml"
    if not path.exists():
        raise BoltedError(f"{path} does not exist: unpack your project's bundle there, or set BOLTED_HOME")
    sites = values.fields(files.read_document(path), str(path), ["sites"])["sites"]
    if not isinstance(sites, dict):
        raise BoltedError(f"sites in {path} must map each site's name to its settings")
    if not name and len(sites) > 1:
        raise BoltedError(f"{path} lists several sites: say which, from {', '.join(map(str, sites))}")
    name = values.choice(name or next(iter(sites)), "site", [str(one) for one in sites])
    what = f"site {name} in {path}"
    site = values.fields(
        sites[name], what, ("url", "ca", "token", "gateway"), ("ceph", "boot_timeout", "kernel_arguments")
    )
    gateway = values.fields(
        site["gateway"],
        f"the gateway of {what}",
        ("address", "key", "host_key"),
        ("user", "port", "trunk", "datapath", "airlock_subnet", "mtu"),
    )

    def file(value: object) -> Path:
        found = home() / Path(str(value)).expanduser()
        if not found.is_file():
            raise BoltedError(f"{what} names {found}, which is not a file: unpack the whole bundle")
        return found

    return SiteConfig(
        name=name,
        url=str(site["url"]).strip(),
        ca=file(site["ca"]),
        token=file(site["token"]),
        gateway_address=str(gateway["address"]).strip(),
        gateway_port=values.number(gateway.get("port", 22), f"the gateway port of {what}", 1, 65535),
        gateway_user=str(gateway.get("user", "root")).strip(),
        gateway_key=file(gateway["key"]),
        gateway_host_key=file(gateway["host_key"]),
        boot_timeout=values.number(site.get("boot_timeout", 900), f"boot_timeout of {what}", 1, 86400),
        kernel_arguments=str(site.get("kernel_arguments", "")),
        gateway_settings={key: gateway.get(key) for key in ("trunk", "datapath", "airlock_subnet", "mtu")},
        ceph=site.get("ceph", {}),
    )
