"""Stamps each project's pools with its identity. It runs where Ceph's admin key is, and imports nothing of Bolted's."""

import json
from contextlib import suppress
from typing import Any

STAMP = "bolted.project"
OFFERS = "bolted.offers"  # the object in which a pool's owner lists what it offers to a project


def _command(cluster: Any, prefix: str, **arguments: str) -> Any:
    status, output, error = cluster.mon_command(json.dumps({"prefix": prefix, "format": "json", **arguments}), b"")
    if status:
        raise OSError(f"ceph {prefix}: {error}")
    return json.loads(output or "null")


def _stamps(cluster: Any) -> dict[str, tuple[str, str]]:
    """Each pool's application, and its stamp."""
    return {
        pool["pool_name"]: (application, metadata.get(STAMP, ""))
        for pool in _command(cluster, "osd dump")["pools"]
        for application, metadata in pool["application_metadata"].items()
    }


def _leftovers(cluster: Any, name: str, project: dict[str, Any], stamps: dict[str, tuple[str, str]]) -> list[str]:
    import rados

    found, unstamped = [], [one for one in project["pools"] if stamps.get(one, ("", ""))[1] != project["identity"]]
    for pool in filter(stamps.__contains__, unstamped):
        with cluster.open_ioctx(pool) as place:
            place.set_namespace(rados.LIBRADOS_ALL_NSPACES)
            if next(place.list_objects(), None):
                found.append(f"the pool {pool}")
    if len(unstamped) < len(project["pools"]):
        return found
    for pool in (one for one in stamps if one.startswith("bolted-")):
        with cluster.open_ioctx(pool) as place, suppress(rados.ObjectNotFound):
            place.set_namespace(f"for.{name}")
            place.stat(OFFERS)
            found.append(f"images that {pool.removeprefix('bolted-')} offers")
    if project["filesystem"] in [one["name"] for one in _command(cluster, "fs ls")]:
        import cephfs

        files = cephfs.LibCephFS(rados_inst=cluster)
        files.mount(b"/", project["filesystem"].encode())
        with suppress(cephfs.ObjectNotFound):
            if int(files.getxattr(f"bolted-{name}", "ceph.dir.entries")):
                found.append(f"the folder /bolted-{name} of CephFS")
        files.shutdown()
    return found


def refusals(cluster: Any, projects: dict[str, dict[str, Any]]) -> dict[str, str]:
    """Say why each new project cannot have its key. A project has `identity`, `inherits`, `pools` and `filesystem`."""
    stamps = _stamps(cluster)
    return {
        name: f"Ceph still has what an earlier project named {name} left: {', '.join(found)}. Delete that, choose "
        f"another name, or give it to this project with -e site_adopt={name}"
        for name, project in projects.items()
        if not project["inherits"] and (found := _leftovers(cluster, name, project, stamps))
    }


def stamp(cluster: Any, projects: dict[str, dict[str, Any]], pretend: bool = False) -> bool:
    """Return whether any pool lacked its stamp."""
    stamps = _stamps(cluster)
    due = {
        pool: project["identity"]
        for project in projects.values()
        for pool in project["pools"]
        if pool in stamps and stamps[pool][1] != project["identity"]
    }
    for pool, identity in due.items() if not pretend else ():
        _command(cluster, "osd pool application set", pool=pool, app=stamps[pool][0], key=STAMP, value=identity)
    return bool(due)
