"""What dnsmasq and nginx tell each VLAN."""

import shutil
from pathlib import Path

from .host import run, write
from .model import Settings, State


def apply(settings: Settings, state: State) -> None:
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
            f"{member.address} {name}"
            for enclave in state.enclaves.values()
            for name, member in enclave.members.items()
        ],
    }
    changed = [write(settings.boot / name, "\n".join([*lines, ""]).encode()) for name, lines in tables.items()]
    if any(changed):
        run("systemctl", "--no-block", "try-reload-or-restart", "bolted-dhcp.service", "bolted-resolver.service")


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
