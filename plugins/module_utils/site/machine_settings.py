"""Packs what makes a clone of the image into one project's gateway. services/machine reads it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import check_mode, files, keys
from ..errors import BoltedError
from ..machines.disks import SETTINGS_SIZE
from .state import StateFolder

HOST_KEY, NETWORK = "/etc/ssh/ssh_host_ed25519_key", "/etc/systemd/network/10-uplink.network"
TIME = "/etc/chrony/sources.d/bolted.sources"
UPLINK = """\
[Match]
Name=eth0

[Network]
Gateway={router}
LinkLocalAddressing=no

[Address]
Address={inner}/30
Scope=global
"""


def write(
    folder: StateFolder,
    machine: Mapping[str, Any],
    texts: Mapping[str, str],
    secrets: Mapping[str, str],
    units: Mapping[str, Mapping[str, Any]],
) -> str:
    """Return their digest."""
    space = machine["space"]
    public = {
        **texts,
        NETWORK: UPLINK.format(**machine),
        TIME: "".join(f"server {one} iburst\n" for one in machine["time"]),
        "/etc/resolv.conf": "".join(f"nameserver {one}\n" for one in machine["dns"]),
        f"{HOST_KEY}.pub": machine["host_key"] + "\n",
    }
    private = {f"/etc/bolted/{name}": Path(path) for name, path in secrets.items() if path}
    private[HOST_KEY] = folder.root / f"secrets/machines/{space}/host_key"
    started = {name: one.get("reads", []) for name, one in units.items() if not name.endswith("@")}
    document = {
        "format": files.FORMAT,
        "files": {path: {"text": text, "mode": 0o644} for path, text in public.items()}
        | {path: {"text": source.read_text(), "mode": 0o600} for path, source in private.items()},
        "units": {"systemd-networkd": [NETWORK], "ssh": [HOST_KEY], "chrony": [TIME]}
        | {name: [f"/etc/systemd/system/{name}.service", *reads] for name, reads in started.items()},
        "login_keys": [*machine["login_keys"], keys.public_ssh((folder.root / "secrets/machine_key").read_text())],
        "retired_keys": machine["retired_keys"],
        "ceph_user": machine["ceph"]["user"],
    }
    body = json.dumps(document, sort_keys=True).encode()
    packed = files.sha256(body).encode() + b"\n" + body
    if len(packed) > SETTINGS_SIZE:
        raise BoltedError(f"{machine['project']} has had too many people for a machine: their keys pass 1 MiB")
    if not check_mode.active:
        folder.write(f"machines/settings/{space}", packed)
    return files.sha256(body)
