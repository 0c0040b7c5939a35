"""What dnsmasq and nginx tell each VLAN, and whom sshd lets through to one."""

import hashlib
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ..host import Refused, run, write
from ..model import Settings, State

KEEP_SECONDS = 7 * 86400


def apply(settings: Settings, state: State, hosts: Mapping[str, list[str]]) -> None:
    _airlock_folders(settings, state)
    links = state.links(settings.airlock_subnet)
    leases = {mac: address for link in links for mac, address in link.peers.items()}  # an airlock comes last, and wins
    tables = {
        "leases": [f"{mac},{address}" for mac, address in leases.items()],
        "options": [
            line
            for link in links
            for line in (
                f"tag:{link.name},option:netmask,{link.address.netmask}",
                f'tag:{link.name},tag:http,option:bootfile-name,"http://{link.address.ip}/v1/linuxboot.efi"',
            )
        ],
        "names": [
            " ".join([str(member.address), name, *(f"{one}.{name}" for one in member.containers)])
            for enclave in state.enclaves.values()
            for name, member in enclave.members.items()
        ]
        + [f"{address} {name}" for name, addresses in sorted(hosts.items()) for address in addresses],
    }
    write(settings.boot / "visitors", _visitors(state).encode())
    changed = [write(settings.boot / name, "\n".join([*lines, ""]).encode()) for name, lines in tables.items()]
    if any(changed):
        run("systemctl", "--no-block", "try-reload-or-restart", "bolted-dhcp.service", "bolted-resolver.service")


def _visitors(state: State) -> str:
    """Return the authorized keys of the account that only passes connections on. A key with no place gets no line."""
    places = defaultdict(list)
    for enclave in state.enclaves.values():
        for key in enclave.visitors:
            for member, _ in enclave.peers().values():
                places[key].append(f'permitopen="{member.address}:22"')
    return "".join(f"restrict,port-forwarding,{','.join(opened)} {key}\n" for key, opened in places.items())


def _airlock_folders(settings: Settings, state: State) -> None:
    """nginx serves each airlock the folder named for the gateway's address there, and nothing else."""
    root = settings.boot / "airlocks"
    root.mkdir(exist_ok=True)
    wanted = {
        str(state.airlock_link(airlock, settings.airlock_subnet).address.ip): airlock
        for airlock in state.airlocks.values()
    }
    for folder in root.iterdir():
        if folder.name not in wanted or not (folder / "agents" / wanted[folder.name].agent_id).exists():
            shutil.rmtree(folder)
    for address, airlock in wanted.items():
        folder = root / address
        write(folder / "agents" / airlock.agent_id, b"")
        write(folder / "v1" / "claim.json", airlock.claim.encode())
        for digest in airlock.files:
            link = folder / "v1" / "files" / digest
            if not link.is_symlink():
                link.parent.mkdir(exist_ok=True)
                link.symlink_to(cached_file(settings, digest))


def cached_file(settings: Settings, digest: str) -> Path:
    return settings.boot / "files" / digest


def has_file(settings: Settings, digest: str) -> bool:
    """Asking keeps it for another KEEP_SECONDS."""
    try:
        os.utime(cached_file(settings, digest))
    except FileNotFoundError:
        return False
    return True


def put_file(settings: Settings, digest: str, offset: int, last: bool, data: bytes) -> None:
    part = cached_file(settings, f"{digest}.part")
    part.parent.mkdir(exist_ok=True)
    if has_file(settings, digest):
        return
    with open(os.open(part, os.O_RDWR | os.O_CREAT, 0o644), "r+b") as file:
        os.pwrite(file.fileno(), data, offset)
        if last:
            if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                part.unlink()
                raise Refused("a boot file changed while it was being sent: run this again")
            os.fsync(file.fileno())
            part.rename(cached_file(settings, digest))


def forget_files(settings: Settings, state: State) -> None:
    served = {digest for airlock in state.airlocks.values() for digest in airlock.files}
    for path in (settings.boot / "files").glob("[0-9a-f]*"):
        if path.name not in served and path.stat().st_mtime < time.time() - KEEP_SECONDS:
            path.unlink()
