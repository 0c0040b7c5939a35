"""Trust rule 12: a project's identity, which a later project with its name or its gateway's host does not share."""

import re
import secrets
from collections.abc import Collection, Mapping
from typing import Any, TypedDict

from .. import files, keys, values
from ..errors import BoltedError, printable
from .inventory import Inventory
from .state import StateFolder

FILE = "identities.json"


class Identity(TypedDict):
    id: str
    inherits: bool  # whatever was left under its name: it is from before identities, or the provider has adopted that
    left: bool
    gateway: dict[str, Any] | None  # how the provider last logged in to its host


def read(folder: StateFolder) -> dict[str, Identity]:
    return dict(files.read_document(folder.root / FILE)["projects"]) if (folder.root / FILE).exists() else {}


def settle(
    folder: StateFolder, site: Inventory, logins: Mapping[str, Mapping[str, Any]], adopt: object = None
) -> dict[str, Identity]:
    """Give each new project an identity. This comes before its secrets are made, by which an older one is known."""
    known, adopted = read(folder), {values.choice(one, "site_adopt", site.projects) for one in values.words(adopt)}
    for name, project in site.projects.items():
        if name not in known or known[name]["left"]:
            is_older = name not in known and (folder.root / f"secrets/projects/{name}").exists()
            known[name] = Identity(id=secrets.token_hex(8), inherits=is_older, left=False, gateway=None)
        known[name]["inherits"] |= name in adopted
        if not project.machine:  # One that is moving into a machine has its old host until the move has ended.
            known[name]["gateway"] = dict(logins[project.gateway]) if project.gateway else None
    folder.write_document(FILE, {"projects": known})
    return known


def gateways_left(folder: StateFolder, site: Inventory, known: Mapping[str, Identity]) -> list[dict[str, Any]]:
    """The gateways of the projects that are leaving, each with the keys that open it."""
    return [
        {**one["gateway"], "project": name, "keys": login_keys(folder, name)}
        for name, one in known.items()
        if name not in site.projects and not one["left"] and one["gateway"]
    ]


def login_keys(folder: StateFolder, project: str) -> list[str]:
    current = sorted(folder.root.glob(f"secrets/projects/{project}/people/*/gateway_key"))
    return [*(keys.public_ssh(path.read_text()) for path in current), *folder.retired_keys(project)]


def note_departures(folder: StateFolder, site: Inventory, known: dict[str, Identity]) -> None:
    for name in known.keys() - site.projects.keys():
        known[name]["left"] = True
    folder.write_document(FILE, {"projects": known})


def end_move(folder: StateFolder, project: str) -> None:
    known = read(folder)
    known[project]["gateway"] = None
    folder.write_document(FILE, {"projects": known})


def departed(folder: StateFolder, site: Inventory, known: Collection[str]) -> list[str]:
    return sorted({*known, *(path.name for path in folder.root.glob("retired/*"))} - site.projects.keys())


def check_host(host: str, gateway: Mapping[str, Any], found: Mapping[str, str]) -> None:
    """Refuse a host on which another project has been root. `found` has its stamp, its settings and root's keys.

    A gateway that its tenant has rebuilt, or that is from before identities, has no stamp.
    """
    name, _, stamp = found["stamp"].strip().partition(" ")
    if not name and not found["settings"]:
        return
    if not name and (user := re.search(r'"ceph_user": "bolted-([^"]+)"', found["settings"])):
        name = user[1]
    is_same = stamp == gateway["identity"] if stamp else any(key in found["keys"] for key in gateway["login_keys"])
    if name != gateway["project"] or not (is_same or gateway["inherits"]):
        whose = "an earlier project named" if name == gateway["project"] else "the project"
        also = f" If that is the same project, add -e site_adopt={name}" if name == gateway["project"] else ""
        raise BoltedError(
            f"{host} was the gateway of {whose} {printable(name, 40) or 'of somebody else'}, whose people were root "
            f"there: install the host anew before {gateway['project']} gets it.{also}"
        )
