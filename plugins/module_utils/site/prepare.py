"""The files for hosts and projects that are made from the inventory and the provider's secrets."""

import io
import json
import secrets
import tarfile
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from .. import files, keys
from ..switch.makes import MAKES
from . import ceph, filers, identity, machines
from .inventory import Inventory
from .state import StateFolder, bundle_name

# The address of each host, by its kind and name.
Hosts = Mapping[str, Mapping[str, str]]


def _token() -> str:
    return secrets.token_urlsafe(32)


def prepare(
    folder: StateFolder,
    site: Inventory,
    hosts: Hosts,
    timers: Mapping[str, int],
    identities: Mapping[str, identity.Identity],
) -> dict[str, Any]:
    """Write what the hosts need, and return the rest, in which nothing is secret."""
    folder.write_document("site.json", {"name": site.name})
    given = site.external_ceph or {
        "fsid": folder.secret("ceph-fsid", lambda: str(uuid.uuid4())),
        "monitors": list(hosts["ceph"].values()),
    }
    cluster, shares = {key: given[key] for key in ("fsid", "monitors")}, ceph.shares(site)
    containers = filers.numbers(folder, site)
    owners = {
        name: {"identity": identities[name]["id"], "inherits": identities[name]["inherits"]} for name in site.projects
    }
    stamps = ceph.stamps(site, owners)
    ceph.write_keys(folder, site, stamps, identity.departed(folder, site, identities))

    projects, gateways, own_gateways, in_machines = {}, {}, [], {}
    for name, project in site.projects.items():
        people = {person: f"projects/{name}/people/{person}" for person in project.people}
        tokens = {files.sha256(folder.secret(f"{at}/token", _token).encode()): person for person, at in people.items()}
        logins = [folder.secret(f"{at}/gateway_key", keys.generate) for at in people.values()]
        hold_token = files.sha256(folder.secret(f"projects/{name}/hold_token", _token).encode())
        projects[name] = {**project.service, **owners[name], "tokens": tokens, "hold_token": hold_token}
        sharing: dict[str, Any] = {}
        if place := shares.get(ceph.pool(name)):
            sharing = {"filesystem": ceph.filesystem(site), "files_pool": place["pool"]}
        if project.filer_host:
            sharing |= filers.access(folder, name, hosts["filers"][project.filer_host], containers[name])
        gateway = {
            "project": name,
            **owners[name],
            "hold_token": str(folder.root / f"secrets/projects/{name}/hold_token"),
            "login_keys": [keys.public_ssh(key) for key in logins],
            "retired_keys": folder.retired_keys(name),
            "ceph": {
                **cluster, "user": ceph.pool(name), "pool": ceph.pool(name), "public_pool": ceph.PUBLIC_POOL,
                "keyring": str(folder.root / f"ceph/projects/{name}.keyring"), **sharing,
            },
        }  # fmt: skip
        if project.gateway:
            gateways[project.gateway] = gateway
        elif project.machine:
            in_machines[name] = gateway
        else:
            own_gateways.append(gateway)
    layout = {
        "vlans": site.vlans, "mtu": site.mtu, **timers, "switches": list(site.switches), "uplinks": site.uplinks,
        "monitor_token": files.sha256(folder.secret("monitor_token", _token).encode()), "nodes": site.nodes,
        "warm_nodes": site.warm_nodes,
    }  # fmt: skip
    folder.write_document("isolation/site.json", {**layout, "projects": projects})
    # The service is restarted when this changes. It takes up new projects and people as it runs.
    folder.write("isolation/layout.sha256", files.sha256(json.dumps(layout, sort_keys=True).encode()))
    folder.write("isolation/switches.json", switch_inventory(site.switches))
    cluster_facts = machines.prepare(folder, site, hosts, identities, in_machines)
    return {
        "name": site.name,
        "folder": str(folder.root),
        "mtu": site.mtu,
        "fsid": cluster["fsid"],
        "pools": ceph.quotas(site),
        "filesystem": ceph.filesystem(site),
        "shares": shares,
        "stamps": stamps,
        "gateways_left": identity.gateways_left(folder, site, identities),
        "ceph_hosts": list(hosts["ceph"].values()),
        "first_filer_port": filers.FIRST_PORT,
        "filers": {
            host: {name: number for name, number in containers.items() if site.projects[name].filer_host == host}
            for host in hosts.get("filers", ())
        },
        "gateways": gateways,
        "own_gateways": own_gateways,
        "machines": cluster_facts,
        "switch_key": keys.public_ssh(folder.secret("switch_key", keys.generate)),
        "switches": {
            name: {
                "driver": login["switch_driver"],
                "collections": list(MAKES[login["switch_driver"]].collections),
                "known_as": known_as(login),
                "host_key": login.get("host_key"),
                "ports": cluster_facts.get("ports", {}).get(name) or site.ports(name),
            }
            for name, login in site.switches.items()
        },
    }


def known_as(login: Mapping[str, Any]) -> str:
    return str(
        login["ansible_host"] if login["ansible_port"] == 22 else "[{ansible_host}]:{ansible_port}".format(**login)
    )


def switch_inventory(switches: Mapping[str, Mapping[str, Any]]) -> str:
    """For the isolation service's Ansible, which must not take a password for a template."""
    hosts = {}
    for name, login in switches.items():
        hosts[name] = {
            key: {"__ansible_unsafe": text} if isinstance(text, str) else text for key, text in login.items()
        }
        hosts[name] |= MAKES[login["switch_driver"]].variables
    return json.dumps({"all": {"hosts": hosts}}, indent=1) + "\n"


def bundles(folder: StateFolder, project: str, site: str, entry: Mapping[str, Any], host_key: str | None) -> list[str]:
    """Write each person's bundle. `entry` is the site in sites.yml, less the names of the bundle's own files."""
    root, written = folder.root, []
    full = {
        **entry,
        "ca": f"{site}/ca.pem",
        "token": f"{site}/token",
        "hold_token": f"{site}/hold_token",
        "ceph": {**entry["ceph"], "keyring": f"{site}/ceph.keyring"},
    }
    if filer_key := entry["ceph"].get("filer_key"):
        full["ceph"]["filer_key"] = f"{site}/filer_key"
    if host_key:
        full["gateway"] = {**entry["gateway"], "key": f"{site}/gateway_key", "host_key": f"{site}/gateway_host_key"}
    for person in sorted(root.glob(f"secrets/projects/{project}/people/*")):
        contents = {
            f"{site}/ca.pem": (root / "tls/ca.pem").read_text(),
            f"{site}/token": (person / "token").read_text(),
            f"{site}/hold_token": (root / f"secrets/projects/{project}/hold_token").read_text(),
            f"{site}/ceph.keyring": (root / f"ceph/projects/{project}.keyring").read_text(),
            "sites.yml": yaml.safe_dump({"format": files.FORMAT, "sites": {site: full}}),
        }
        if filer_key:
            contents[f"{site}/filer_key"] = Path(filer_key).read_text()
        if host_key:
            contents[f"{site}/gateway_key"] = (person / "gateway_key").read_text()
            contents[f"{site}/gateway_host_key"] = f"bolted-gateway {' '.join(host_key.split()[:2])}\n"
        folder.write(bundle_name(project, person.name), _archive(site, contents))
        written.append(str(root / bundle_name(project, person.name)))
    return written


def _archive(subfolder: str, contents: Mapping[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        folder = tarfile.TarInfo(subfolder)
        folder.type, folder.mode = tarfile.DIRTYPE, 0o700
        archive.addfile(folder)
        for name, text in contents.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text.encode()), 0o600
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()
