"""One file workload for 1 to 10 projects, whose filers are containers on one host, and then a machine for each.

The workstation plays every project's gateway and member: it orders the filers, and copies files over SMB.
"""

import configparser
import json
import secrets
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .. import controller, inventory, machines, plan
from ..paths import LOGS, RUN, LabError
from ..processes import run
from .runs import Runs, memory_of
from .trial import memory

PROJECTS = [f"bench{number}" for number in range(10)]
FILES, MEBIBYTES = 8, 1  # each project writes so many of this size, and reads them back
SITE = RUN / "site"
FOLDERS = """import cephfs, sys
files = cephfs.LibCephFS(conffile=""); files.mount()
for path in sys.argv[1:]:
    files.mkdirs(path, 0o777); files.chown(path, 65534, 65534)
"""


def _deploy(projects: list[str], address: str, hosts: str) -> float:
    def change(variables: dict[str, Any], groups: dict[str, Any]) -> None:
        groups["bolted_filers"] = groups.pop("lab_filers")
        groups["bolted_filers"]["hosts"]["filer1"]["ansible_host"] = address
        for number, name in enumerate(projects):
            port = {"switch": "switch2", "port": f"swp{30 + number}"}
            variables["site_projects"][name] = {"gateway": "own", "filers": "filer1", **port}

    inventory.write(change)
    began = time.monotonic()
    controller.playbook("provider", "site_deploy", f"--limit=localhost,{hosts}", site_adopt=projects)
    return time.monotonic() - began


@contextmanager
def filer(project: str, address: str, folder: str) -> Iterator[int]:
    """Start a project's filer, with a share of each protocol. Give the workstation's port for SMB."""
    user, number = f"bolted-{project}", json.loads((SITE / "filers.json").read_text())["numbers"][project]
    (keyring := configparser.ConfigParser()).read(SITE / f"ceph/projects/{project}.keyring")
    shares = {"nfs": {"number": 1, "protocol": "nfs"}, "smb": {"number": 2, "protocol": "smb"}}
    cluster = {
        "fsid": (SITE / "secrets/ceph-fsid").read_text().strip(),
        "monitors": [one.address for one in plan.hosts("ceph")],
        "filesystem": "bolted",
        "pool": f"bolted.files.{project}",
    }
    order = {"cluster": cluster, "project": user, "folder": folder, "number": number, "shares": shares}
    paths = " ".join(f"/{user}/{folder}/{name}" for name in shares)
    run(*controller.on_host("ceph1"), f"python3 - {paths}", stdin=FOLDERS)
    key, port = (SITE / f"secrets/projects/{project}/filer_key").read_text(), 20001 + 2 * number
    run(*controller.on_host("workstation"), f"umask 077; cat > {project}.key", stdin=key)
    ssh = (
        f"ssh -T -i {project}.key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error "
        f"-c aes256-gcm@openssh.com -L {port}:127.0.0.1:{port} -p {2200 + number} nobody@{address}"
    )
    command, log, pipe = [*controller.on_host("workstation"), ssh], LOGS / f"filer-{project}.log", subprocess.PIPE
    with (
        log.open("w") as said,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=said, text=True, bufsize=1) as session,
    ):
        assert session.stdin and session.stdout
        session.stdin.write(json.dumps(order | {"key": keyring[f"client.{user}.filer"]["key"]}) + "\n")
        if session.stdout.readline() != "ready\n":
            raise LabError(f"the filer of {project} did not start on {address}: see {log}")
        yield port


def prepare_workstation() -> None:
    installing = "apt-get update && apt-get install --yes --no-install-recommends smbclient"
    run(*controller.on_host("workstation"), f"{installing} && head -c {MEBIBYTES}M /dev/urandom > noise")


def work(port: int) -> None:
    script = "".join(f"put noise {n}; " for n in range(FILES)) + "".join(f"get {n} {port}.{n}; " for n in range(FILES))
    copying = f"smbclient //127.0.0.1/share-smb --port={port} --timeout=300 -N -c {shlex.quote(script)}"
    checking = f"for n in $(seq 0 {FILES - 1}); do cmp noise {port}.$n && rm {port}.$n || exit; done"
    run(*controller.on_host("workstation"), f"{copying} && {checking}")


def _grow(runs: Runs, kind: str, host: Callable[[ExitStack, int], str], used: Callable[[], float]) -> None:
    ports, folder = [], f"{kind}-{secrets.token_hex(4)}"
    with ExitStack() as stack, ThreadPoolExecutor(len(PROJECTS)) as pool:
        for count, project in enumerate(PROJECTS, 1):
            began = time.monotonic()
            ports.append(stack.enter_context(filer(project, host(stack, count), folder)))
            ready = time.monotonic()
            list(pool.map(work, ports))
            runs.add(f"MiB/s of {count} in {kind}", 2 * count * FILES * MEBIBYTES / (time.monotonic() - ready))
            runs.add(f"seconds to add one in {kind}", ready - began)
            runs.add(f"MiB of {count} in {kind}", used())


def measure(runs: Runs) -> None:
    machines.fill()
    prepare_workstation()
    address, started = plan.hosts("filers")[0].address, list[machines.Machine]()
    try:
        _deploy(PROJECTS[:-1], address, "ceph1,filer1")
        runs.add("seconds of site_deploy for the tenth", _deploy(PROJECTS, address, "ceph1,filer1"))
        _grow(runs, "containers", lambda *_: address, lambda: memory("filer1"))
        with tempfile.TemporaryDirectory(dir=RUN) as scratch:
            with machines.started(11) as first:
                _deploy(PROJECTS, first.address, "filer1")
                run(*first.ssh(), "sync; fsfreeze --freeze /")
                template = shutil.move(first.disk, scratch)

            def another(stack: ExitStack, number: int) -> str:
                started.append(stack.enter_context(machines.started(number, Path(template), "512M")))
                return started[-1].address

            _grow(runs, "machines", another, lambda: sum(memory_of(one.pid) for one in started))
    finally:
        inventory.write()
        controller.playbook("provider", "site_deploy", "--limit=localhost,ceph1")
