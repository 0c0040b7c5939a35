"""`configure` runs at each boot. The provider's controller runs `ready` and `move-in` through SSH."""

import socket
import sys
import time
from pathlib import Path

from . import settings

SETTINGS = Path("/dev/vdc")
STATE = Path("/var/lib/bolted-state")
WARDEN = "/run/bolted-warden/socket"
PORTS = (80, 8881, 8891)  # the web server, the first verifier and the registrar
SECONDS = 300


def _listens(family: int, address: str | tuple[str, int]) -> bool:
    with socket.socket(family) as connection:
        if connection.connect_ex(address):
            return False
        if family == socket.AF_UNIX:  # The warden answers even an empty call.
            connection.shutdown(socket.SHUT_WR)
            connection.recv(4096)
        return True


def ready() -> None:
    """Print the digest of the settings that are in force, once the daemons answer."""
    digest, given = settings.read(SETTINGS.read_bytes())
    if settings.applied(Path("/"))["digest"] != digest:
        settings.run("systemctl", "start", "bolted-machine")
    settings.run("systemctl", "start", *given["units"])  # which waits for those that are being restarted
    deadline = time.monotonic() + SECONDS
    while not (_listens(socket.AF_UNIX, WARDEN) and all(_listens(socket.AF_INET, ("127.0.0.1", n)) for n in PORTS)):
        if time.monotonic() > deadline:
            sys.exit("its daemons did not start")
        time.sleep(1)
    print(settings.applied(Path("/"))["digest"])


def move_in() -> None:
    """Take the state of the project's old gateway, once. It is a tar file on the standard input."""
    if (STATE / "moved-in").exists():
        return
    settings.run("systemctl", "stop", "bolted-warden")
    settings.run("tar", "--extract", "--directory=/var/lib", "bolted-warden", "bolted-watch")
    settings.run("sync", "--file-system", STATE)
    (STATE / "moved-in").touch()
    settings.run("sync", STATE)
    settings.run("systemctl", "start", "bolted-warden")


if __name__ == "__main__":
    commands = {"configure": lambda: settings.apply(SETTINGS.read_bytes(), Path("/")), "ready": ready}
    (commands | {"move-in": move_in})[sys.argv[1]]()
