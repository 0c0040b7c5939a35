"""Lists and deletes what a project has in Ceph. It runs where Ceph's admin key is, and imports nothing of Bolted's."""

import json
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

ALLOW = "mon_allow_pool_delete"
MACHINES = "bolted.gateways"  # as machines/machine.py has it


def _command(cluster: Any, prefix: str, **arguments: object) -> Any:
    status, output, error = cluster.mon_command(json.dumps({"prefix": prefix, "format": "json", **arguments}), b"")
    if status:
        raise OSError(f"ceph {prefix}: {error}")
    return json.loads(output or "null")


def _pools(cluster: Any, project: str) -> list[str]:
    return [pool for pool in (f"bolted-{project}", f"bolted.files.{project}") if cluster.pool_exists(pool)]


def _filesystems(cluster: Any, project: str) -> list[str]:
    return [one["name"] for one in _command(cluster, "fs ls") if f"bolted.files.{project}" in one["data_pools"]]


@contextmanager
def _mounted(cluster: Any, filesystem: str) -> Iterator[Any]:
    import cephfs

    files = cephfs.LibCephFS(rados_inst=cluster)
    files.mount(b"/", filesystem.encode())
    try:
        with suppress(cephfs.ObjectNotFound):
            yield files
    finally:
        files.shutdown()


def _entries(files: Any, folder: bytes) -> list[bytes]:
    with files.opendir(folder) as listing:
        return [one.d_name for one in iter(lambda: files.readdir(listing), None) if one.d_name not in (b".", b"..")]


def _machines(cluster: Any, project: str) -> list[str]:
    """Return the namespaces of the machines that projects of this name have had."""
    import rbd

    if not cluster.pool_exists(MACHINES):
        return []
    with cluster.open_ioctx(MACHINES) as pool:
        return [name for name in rbd.RBD().namespace_list(pool) if name.startswith(f"{project}.")]


def _remove_machine(cluster: Any, space: str) -> None:
    import rbd

    with cluster.open_ioctx(MACHINES) as pool:
        pool.set_namespace(space)
        try:
            for name in rbd.RBD().list(pool):
                rbd.RBD().remove(pool, name)
        except rbd.ImageBusy:
            raise OSError(
                "the project's machine still runs: run this again once a gateway host has stopped it"
            ) from None
        pool.set_namespace("")
        rbd.RBD().namespace_remove(pool, space)


def holdings(cluster: Any, project: str) -> list[str]:
    import rbd

    found = [f"the pool {pool}" for pool in _pools(cluster, project)]
    found += [f"its gateway's machine, {space}" for space in _machines(cluster, project)]
    if cluster.pool_exists(f"bolted-{project}"):
        with cluster.open_ioctx(f"bolted-{project}") as pool:
            found += [f"the disk or image {name!a}, with its snapshots" for name in sorted(rbd.RBD().list(pool))]
    for filesystem in _filesystems(cluster, project):
        with _mounted(cluster, filesystem) as files:
            size = int(files.getxattr(f"bolted-{project}", "ceph.dir.rbytes"))
            found.append(f"the folder /bolted-{project} of CephFS, with {size >> 20} MiB of shares")
    return found


def _remove_tree(files: Any, root: bytes) -> None:
    folders = [root]
    for folder in folders:
        for snapshot in (name for name in _entries(files, folder + b"/.snap") if not name.startswith(b"_")):
            files.rmdir(folder + b"/.snap/" + snapshot)
        for path in (folder + b"/" + name for name in _entries(files, folder)):
            (folders.append if stat.S_ISDIR(files.lstat(path).st_mode) else files.unlink)(path)
    for folder in reversed(folders):
        files.rmdir(folder)


def delete(cluster: Any, project: str, may_allow: bool) -> None:
    """Ceph deletes a pool only if a setting allows that. With `may_allow`, it is on for as long as this takes."""
    if any(user["entity"] == f"client.bolted-{project}" for user in _command(cluster, "auth ls")["auth_dump"]):
        raise OSError(f"{project} still has its Ceph user, so the site has not let it go, and nothing was deleted")
    for space in _machines(cluster, project):
        _remove_machine(cluster, space)
    for filesystem in _filesystems(cluster, project):
        with _mounted(cluster, filesystem) as files:
            _remove_tree(files, f"/bolted-{project}".encode())
        _command(cluster, "fs rm_data_pool", fs_name=filesystem, pool=f"bolted.files.{project}")
    if may_allow:
        _command(cluster, "config set", who="mon", name=ALLOW, value="true")
    try:
        for pool in _pools(cluster, project):
            _command(cluster, "osd pool rm", pool=pool, pool2=pool, yes_i_really_really_mean_it=True)
    finally:
        if may_allow:
            _command(cluster, "config rm", who="mon", name=ALLOW)
