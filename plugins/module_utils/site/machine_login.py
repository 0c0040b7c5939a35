"""The provider's two visits to a machine. A tenant is root there, so nothing of Ansible's goes to it."""

import subprocess
import tempfile
import time
from pathlib import Path
from typing import IO

from .. import keys
from ..errors import BoltedError, printable
from . import identity, machines
from .state import StateFolder

BOOT_SECONDS = 600
UNREACHABLE = 255  # as ssh ends


def _space(folder: StateFolder, project: str) -> str:
    return machines.space(project, identity.read(folder))


def _visit(folder: StateFolder, project: str, command: str, given: IO[bytes] | int) -> tuple[int, str]:
    """Return how it ended, and the last of what it said. The provider's own ssh_config applies, for its bastion."""
    host_key = (folder.root / f"secrets/machines/{_space(folder, project)}/host_key").read_text()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "known").write_text(f"machine {keys.public_ssh(host_key)}\n")
        Path(scratch, "key").symlink_to(folder.root / "secrets/machine_key")
        options = ["UserKnownHostsFile=known", "HostKeyAlias=machine", "StrictHostKeyChecking=yes", "BatchMode=yes"]
        options += ["IdentityFile=key", "IdentitiesOnly=yes", "ConnectTimeout=10", "ServerAliveInterval=10", "Port=22"]
        options += ["ControlPath=none", "ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "LogLevel=ERROR"]
        ssh = ["timeout", str(BOOT_SECONDS), "ssh", *(f"-o{one}" for one in options)]
        ssh += [
            f"root@{machines.entries(folder)[project]['address']}",
            f"cd /opt/bolted && python3 -m machine {command}",
        ]
        with subprocess.Popen(ssh, cwd=scratch, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as visit:
            said = visit.stdout.read(1 << 16) if visit.stdout else b""
    return visit.returncode, " ".join(said.decode(errors="replace").split())[-300:]


def await_settings(folder: StateFolder, project: str) -> None:
    digest = (folder.root / f"machines/settings/{_space(folder, project)}").read_text().partition("\n")[0]
    deadline = time.monotonic() + BOOT_SECONDS
    while (done := _visit(folder, project, "ready", subprocess.DEVNULL))[0] == UNREACHABLE:
        if time.monotonic() > deadline:
            break
        time.sleep(1)
    if done[0] or not done[1].endswith(digest):
        raise BoltedError(
            f"the gateway of {project} did not take up its settings: {printable(done[1])}. Its console is in "
            f"/var/log/libvirt/qemu on its host. To give it a new system, add -e site_reinstall={project}"
        )


def move_in(folder: StateFolder, project: str, may_be_dead: bool) -> None:
    """It goes without its old host's state only if the provider has said that the host may be dead."""
    packed = folder.root / f"machines/moving/{project}.tar"
    if not (packed.exists() or may_be_dead):
        raise BoltedError(f"{packed} should hold the state of the old gateway of {project}: run site_deploy again")
    if packed.exists():
        with packed.open("rb") as state:
            failed, said = _visit(folder, project, "move-in", state)
        if failed:
            raise BoltedError(f"the gateway of {project} did not take its old host's state: {printable(said)}")
    identity.end_move(folder, project)
    folder.remove(f"machines/moving/{project}.tar")
