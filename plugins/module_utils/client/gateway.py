"""The project's gateway, whose SSH login carries every call to the warden and to agents."""

import json
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import files
from ..errors import BoltedError, printable
from .home import SiteConfig
from .login import Login, LoginFailed

WARDEN = "/run/bolted-warden/socket"
FORMAT = 2  # of the warden's calls
RESTART_SECONDS = 45
ALIAS = "bolted-gateway"
ANSWER_SECONDS = 300
# These take as long as a disk is large. The login's keep-alives still notice a gateway that has gone.
UNHURRIED = (
    "snapshot_restore", "snapshot_delete", "disk_delete", "volume_ensure", "image_delete", "check_space",
    "rescue_ensure", "rescue_end",
)  # fmt: skip


def quoted(path: Path) -> str:
    """A path as ssh_config wants it."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def host_entry(alias: str, address: str, user: str, key: Path, known_hosts: Path, **more: object) -> str:
    """An ssh_config entry that trusts one pinned host key and offers one key."""
    options = {
        "HostName": address, "User": user, "HostKeyAlias": alias,
        "IdentityFile": quoted(key), "IdentitiesOnly": "yes",
        "UserKnownHostsFile": quoted(known_hosts), "GlobalKnownHostsFile": "/dev/null",
        "StrictHostKeyChecking": "yes", "UpdateHostKeys": "no", "HostKeyAlgorithms": "ssh-ed25519",
        "ConnectTimeout": 30, **more,
    }  # fmt: skip
    return f"Host {alias}\n" + "".join(f"  {name} {value}\n" for name, value in options.items())


def gateway_entry(site: SiteConfig) -> str:
    return host_entry(
        ALIAS, site.gateway_address, site.gateway_user, site.gateway_key, site.gateway_host_key,
        Port=site.gateway_port, BatchMode="yes", ServerAliveInterval=5, ServerAliveCountMax=4,
    )  # fmt: skip


def request(call: str, arguments: Mapping[str, object], length: int = 0) -> str:
    """The line that asks the warden for a call, after which come `length` bytes of data."""
    return json.dumps({"format": FORMAT, "call": call, "arguments": arguments, "length": length}) + "\n"


class GatewayDown(BoltedError):
    pass


class Gateway:
    def __init__(self, site: SiteConfig) -> None:
        files.restrict(site.gateway_key)
        self._site, self._login, self._answered = site, Login(ALIAS, gateway_entry(site)), False

    def close(self) -> None:
        self._login.close()

    @contextmanager
    def _logging_in(self) -> Iterator[None]:
        try:
            yield
        except LoginFailed as error:
            said = printable(str(error)[-300:])
            raise GatewayDown(f"cannot log in to the gateway {self._site.gateway_address}: {said}") from None

    def proxy_command(self) -> str:
        with self._logging_in():
            return self._login.proxy_command()

    def warden_socket(self) -> Path:
        """Return where a process of this playbook's reaches the warden, once a call has been made."""
        return self._login.socket_for(WARDEN)

    def connect(self, target: str, timeout: float | None) -> socket.socket:
        with self._logging_in():
            connection = self._login.connect(target)
        connection.settimeout(timeout)
        return connection

    def call(self, call: str, data: bytes = b"", /, **arguments: object) -> Any:
        """Carry one call of client.warden. Calls can be repeated, so a gateway that restarts is waited for."""
        line = request(call, arguments, len(data)).encode()
        deadline, patience = None, None if call in UNHURRIED else ANSWER_SECONDS
        while True:
            try:
                with self.connect(WARDEN, patience) as connection, connection.makefile("rb") as answers:
                    connection.sendall(line + data)
                    answer = json.loads(answers.readline())
                break
            except GatewayDown:
                deadline = deadline or time.monotonic() + RESTART_SECONDS
                if not self._answered or time.monotonic() > deadline:
                    raise
            except (OSError, ValueError) as error:
                deadline = deadline or time.monotonic() + RESTART_SECONDS
                if isinstance(error, TimeoutError) or time.monotonic() > deadline:
                    raise GatewayDown(
                        f"the warden on {self._site.gateway_address} does not answer: "
                        "see 'systemctl status bolted-warden' there"
                    ) from None
            time.sleep(0.5)
        self._answered = True
        if answer.get("format", 1) < FORMAT:
            fix = "run firmware_build and gateway_deploy" if self._site.own_gateway else "ask the provider to upgrade"
            raise GatewayDown(f"the gateway {self._site.gateway_address} has an earlier release of bolted.metal: {fix}")
        if "error" in answer:
            raise BoltedError(printable(answer["error"], 1000))
        return answer["result"]
