"""Ceph's keys, and the script that sets up a cluster that we do not manage."""

import base64
import secrets
import struct
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..machines.disks import IMAGES
from ..machines.machine import HOSTS_USER, POOL
from . import ceph_stamps
from .inventory import Inventory
from .project_entry import PROVIDER
from .state import StateFolder

PUBLIC_POOL = "bolted.public"
FILESYSTEM = "bolted"
# Not "profile rbd", which would let one project put another's clients on Ceph's blocklist.
READS_MAPS = "allow service mon r, allow service osd r, allow service mds r, allow service pg r"
MAKE_FOLDER = """\
import cephfs, contextlib, sys
filesystem, name, pool = sys.argv[1:]
files = cephfs.LibCephFS(conffile="")
files.mount(b"/", filesystem.encode())
with contextlib.suppress(cephfs.ObjectExists):
    files.mkdir(name, 0o755)
files.setxattr(name, "ceph.dir.layout.pool", pool.encode(), 0)
files.setxattr(name, "ceph.dir.layout.pool_namespace", name.encode(), 0)
files.shutdown()
"""


def _key() -> str:
    """An AES key as Ceph encodes it: type, time of creation, length, bytes."""
    return base64.b64encode(struct.pack("<HIIH", 1, 0, 0, 16) + secrets.token_bytes(16)).decode()


def _keyring(entity: str, key: str, **caps: str) -> str:
    return f"[{entity}]\n\tkey = {key}\n" + "".join(f'\tcaps {daemon} = "{cap}"\n' for daemon, cap in caps.items())


def pool(project: str) -> str:
    """Its user has the same name."""
    return f"bolted-{project}"


def quotas(site: Inventory) -> dict[str, int]:
    shared = dict.fromkeys([PUBLIC_POOL, POOL] if site.machines else [PUBLIC_POOL], 0)
    return shared | {pool(name): project.max_storage for name, project in site.projects.items()}


def filesystem(site: Inventory) -> str:
    return str(site.external_ceph["filesystem"]) if site.external_ceph else FILESYSTEM


def shares(site: Inventory) -> dict[str, dict[str, Any]]:
    """For each project that can have shares, by the name of its folder and namespace in CephFS."""
    return {
        pool(name): {"pool": f"bolted.files.{name}", "quota": project.max_share_storage}
        for name, project in site.projects.items()
        if filesystem(site) and name != PROVIDER and project.shares
    }


def keep_shares(folder: StateFolder, site: Inventory) -> None:
    """A project that has had shares keeps them, unless its entry says otherwise. This comes before any rotation."""
    for name, project in site.projects.items():
        keyring = folder.root / f"ceph/projects/{name}.keyring"
        if project.shares is None and keyring.exists() and f"[client.{pool(name)}.filer]" in keyring.read_text():
            site.projects[name] = replace(project, shares=True)


def stamps(site: Inventory, owners: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Return the projects as ceph_stamps takes them."""
    places = shares(site)
    return {
        name: {
            **owner,
            "pools": [pool(name), *([places[pool(name)]["pool"]] if pool(name) in places else [])],
            "filesystem": filesystem(site),
        }
        for name, owner in owners.items()
    }


def machine_key(folder: StateFolder, space: str) -> str:
    return folder.secret(f"machines/{space}/ceph", _key)


def _machine_keys(folder: StateFolder, site: Inventory, owners: Mapping[str, Any]) -> str:
    """No tenant has any of these. A machine's opens its own disks, and reads the image."""
    key = folder.secret("ceph-gateway-hosts", _key)
    keyrings = _keyring(f"client.{HOSTS_USER}", key, mon=READS_MAPS, osd=f"profile rbd pool={POOL}")
    folder.write("machines/ceph.keyring", keyrings)
    for name in (name for name, project in site.projects.items() if project.machine):
        space = f"{name}.{owners[name]['identity']}"
        osd = f"profile rbd pool={POOL} namespace={space}, profile rbd-read-only pool={POOL} namespace={IMAGES}"
        keyrings += _keyring(f"client.{pool(name)}.machine", machine_key(folder, space), mon=READS_MAPS, osd=osd)
    return keyrings


def write_keys(folder: StateFolder, site: Inventory, owners: Mapping[str, Any], departed: list[str]) -> None:
    keyrings, places = "", shares(site)
    for name in site.projects:
        public = "rbd" if name == PROVIDER else "rbd-read-only"
        # The namespace, in any pool, is where that pool's owner puts the images that it offers this project.
        osd = f"profile rbd pool={pool(name)}, profile {public} pool={PUBLIC_POOL}, allow r namespace=for.{name}"
        caps, filer = {"mon": READS_MAPS, "osd": osd}, ""
        if place := places.get(pool(name)):
            # Only the gateway's own key sets sizes (p) and makes or removes snapshots (s).
            objects, path = f"allow rw pool={place['pool']} namespace={pool(name)}", f"path=/{pool(name)}"
            caps |= {"osd": f"{osd}, {objects}", "mds": f"allow rwps fsname={filesystem(site)} {path}"}
            filer = _keyring(
                f"client.{pool(name)}.filer", folder.secret(f"projects/{name}/ceph-filer", _key),
                mon=READS_MAPS, osd=objects, mds=f"allow rw fsname={filesystem(site)} {path}",
            )  # fmt: skip
        keyring = _keyring(f"client.{pool(name)}", folder.secret(f"projects/{name}/ceph", _key), **caps) + filer
        folder.write(f"ceph/projects/{name}.keyring", keyring)
        keyrings += keyring
    if site.machines:
        keyrings += _machine_keys(folder, site, owners)
    if site.external_ceph:
        folder.write("ceph/setup.sh", _script(site, keyrings, owners, departed))
        return
    folder.write("ceph/projects.keyring", keyrings)
    everything = dict.fromkeys(("mon", "osd", "mds", "mgr"), "allow *")
    admin = _keyring("client.admin", folder.secret("ceph-admin", _key), **everything)
    folder.write("ceph/admin.keyring", admin)
    folder.write("ceph/mon.keyring", _keyring("mon.", folder.secret("ceph-mon", _key), mon="allow *") + admin)


def _python(owners: Mapping[str, Any], statement: str) -> list[str]:
    """The lines that run one statement, with `cluster`, `projects` and all of ceph_stamps.py."""
    return [
        "python3 - <<'END'", Path(ceph_stamps.__file__).read_text(), "import rados, sys", f"projects = {owners!r}",
        "with rados.Rados(conffile='') as cluster:", f"    {statement}", "END",
    ]  # fmt: skip


def _create(site: Inventory, name: str) -> list[str]:
    groups, rule = map((site.external_ceph or {}).get, ("placement_groups", "crush_rule"))
    settings = {"crush_rule": rule, "pg_autoscale_mode": groups and "off", "pg_num": groups}
    create = f"ceph osd pool create {name}" + (f" {groups} {groups}" if groups else "")
    return [create, *(f"ceph osd pool set {name} {key} {value}" for key, value in settings.items() if value)]


def _script(site: Inventory, keyrings: str, owners: Mapping[str, Any], departed: list[str]) -> str:
    lines = [
        "#!/bin/sh",
        f"# Makes the pools and users of the Bolted site {site.name}. It holds their keys.",
        "set -eu",
        *(f"ceph auth rm client.{pool(name)}{user}" for name in departed for user in ("", ".filer", ".machine")),
        *_python(owners, "sys.exit('\\n'.join(refusals(cluster, projects).values()) or 0)"),
    ]
    for name, quota in quotas(site).items():
        lines += [*_create(site, name), f"ceph osd pool application enable {name} rbd"]
        lines += [f"ceph osd pool set-quota {name} max_bytes {quota}"]
    for name, place in shares(site).items():
        # Ceph refuses to add a pool twice, and the script is run again for each new project.
        added = f'[ "$(ceph osd pool application get {place["pool"]} cephfs data 2>/dev/null)" = {filesystem(site)} ]'
        lines += _create(site, place["pool"])
        lines += [f"{added} || ceph fs add_data_pool {filesystem(site)} {place['pool']}"]
        lines += [f"ceph osd pool set-quota {place['pool']} max_bytes {place['quota']}"]
        lines += [f"python3 - {filesystem(site)} {name} {place['pool']} <<'END'", MAKE_FOLDER + "END"]
    lines += _python(owners, "stamp(cluster, projects)")
    return "\n".join([*lines, "ceph auth import --in-file - <<'END'", keyrings + "END", ""])
