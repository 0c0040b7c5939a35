"""The provider's folder of secrets, and the files for hosts and projects that are made from it."""

import base64
import io
import secrets
import struct
import tarfile
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml

from .. import files, keys
from ..errors import BoltedError
from .inventory import PROVIDER, Inventory

PUBLIC_POOL = "bolted.public"


def _cephx_key() -> str:
    """An AES key as Ceph encodes it: type, time of creation, length, bytes."""
    return base64.b64encode(struct.pack("<HIIH", 1, 0, 0, 16) + secrets.token_bytes(16)).decode()


def _keyring(entity: str, key: str, **caps: str) -> str:
    return f"[{entity}]\n\tkey = {key}\n" + "".join(f'\tcaps {daemon} = "{cap}"\n' for daemon, cap in caps.items())


class StateFolder:
    """A secret is made once and then kept. All else here is derived."""

    def __init__(self, root: Path) -> None:
        self.root, self.changed = root, False

    def write(self, name: str, data: str | bytes) -> None:
        self.changed |= files.write(self.root / name, data)

    def secret(self, name: str, make: Callable[[], str]) -> str:
        path = self.root / "secrets" / name
        if not path.exists():
            self.write(f"secrets/{name}", make())
        return path.read_text()

    def prepare(
        self, site: Inventory, addresses: Mapping[str, str], hosts: Mapping[str, list[str]], airlock_timeout: int
    ) -> dict[str, Any]:
        """Write what the hosts need, and return the rest, in which nothing is secret."""
        if unplaced := [host for host, address in addresses.items() if not address]:
            raise BoltedError(f"{', '.join(unplaced)} has no ansible_host: set it to the address that the others use")
        if (self.root / "site.json").exists():
            files.read_document(self.root / "site.json")
        fsid = self.secret("ceph-fsid", lambda: str(uuid.uuid4()))
        self.changed |= files.write_document(self.root / "site.json", {"name": site.name})
        everything = dict.fromkeys(("mon", "osd", "mds", "mgr"), "allow *")
        admin = _keyring("client.admin", self.secret("ceph-admin", _cephx_key), **everything)
        self.write("ceph/admin.keyring", admin)
        self.write("ceph/mon.keyring", _keyring("mon.", self.secret("ceph-mon", _cephx_key), mon="allow *") + admin)

        projects = {}
        gateways: dict[str, dict[str, Any]] = {}
        for host, name in site.gateways.items():
            token = self.secret(f"{name}/token", lambda: secrets.token_urlsafe(32))
            projects[name] = {**site.projects[name], "token_sha256": files.sha256(token.encode())}
            user, pool = f"bolted-{name}", f"bolted-{name}"
            public = "rbd" if name == PROVIDER else "rbd-read-only"
            keyring = _keyring(
                f"client.{user}",
                self.secret(f"{name}/ceph", _cephx_key),
                # Not "profile rbd", which would let one project put another's clients on Ceph's blocklist.
                mon="allow service mon r, allow service osd r",
                osd=f"profile rbd pool={pool}, profile {public} pool={PUBLIC_POOL}",
            )
            self.write(f"ceph/{name}.keyring", keyring)
            gateways[host] = {
                "project": name,
                "login_key": keys.public_ssh(self.secret(f"{name}/gateway_key", keys.generate)),
                "ceph": {
                    "fsid": fsid, "monitors": [addresses[one] for one in hosts["ceph"]], "user": user, "pool": pool,
                    "public_pool": PUBLIC_POOL, "keyring": str(self.root / f"ceph/{name}.keyring"),
                },
            }  # fmt: skip
        service = {"vlans": site.vlans, "airlock_timeout": airlock_timeout, "nodes": site.nodes, "projects": projects}
        self.changed |= files.write_document(self.root / "isolation/site.json", service)
        return {
            "name": site.name,
            "folder": str(self.root),
            "fsid": fsid,
            "gateways": gateways,
            "switch_key": keys.public_ssh(self.secret("switch_key", keys.generate)),
            "switch_ports": {switch: site.ports(switch) for switch in hosts["switches"]},
            "pools": [PUBLIC_POOL, *(gateway["ceph"]["pool"] for gateway in gateways.values())],
        }

    def bundle(self, project: str, site: str, entry: Mapping[str, Any], host_key: str) -> Path:
        """Write a project's bundle. `entry` is its site in sites.yml, less the names of the bundle's own files."""
        contents = {
            f"{site}/ca.pem": (self.root / "tls/ca.pem").read_text(),
            f"{site}/token": (self.root / f"secrets/{project}/token").read_text(),
            f"{site}/gateway_key": (self.root / f"secrets/{project}/gateway_key").read_text(),
            f"{site}/gateway_host_key": f"bolted-gateway {' '.join(host_key.split()[:2])}\n",
            f"{site}/ceph.keyring": (self.root / f"ceph/{project}.keyring").read_text(),
        }
        full = {
            **entry,
            "ca": f"{site}/ca.pem",
            "token": f"{site}/token",
            "gateway": {**entry["gateway"], "key": f"{site}/gateway_key", "host_key": f"{site}/gateway_host_key"},
            "ceph": {**entry["ceph"], "keyring": f"{site}/ceph.keyring"},
        }
        contents["sites.yml"] = yaml.safe_dump({"format": files.FORMAT, "sites": {site: full}})
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            folder = tarfile.TarInfo(site)
            folder.type, folder.mode = tarfile.DIRTYPE, 0o700
            archive.addfile(folder)
            for name, text in contents.items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(text.encode()), 0o600
                archive.addfile(member, io.BytesIO(text.encode()))
        self.write(f"bundles/{project}.tar", packed.getvalue())
        return self.root / f"bundles/{project}.tar"
