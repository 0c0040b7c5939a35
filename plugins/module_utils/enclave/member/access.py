"""SSH to members: through the gateway, and only to the host key that was in the payload."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from ... import check_mode, files, keys
from ...airlock.visit import Refusal
from ...client.agent import MEMBER_PORT, Agent, NoAnswer
from ...client.gateway import ALIAS, GatewayDown, gateway_entry, host_entry
from ...client.site import Site
from ...errors import printable
from ...evidence.outcome import Outcome
from ...judge.reader import BadEvidence
from ...text import Waiting
from ..state.enclave import Enclave
from ..state.member import Member

# Between looks for a boot that has failed. Each takes the time of a member that is busy booting.
LOOK_SECONDS = 5

SSH_FAILED = 255
KEPT_BYTES = 4096


@dataclass(frozen=True)
class Result:
    """What came of a command on a member. It is true if the command succeeded."""

    status: int | None  # None if it did not end in time
    output: bytes
    reason: str  # why it failed, in the words of SSH or of the command

    def __bool__(self) -> bool:
        return self.status == 0


def _write(site: Site, enclave: Enclave, members: Iterable[Member], folder: Path) -> Path:
    config, known_hosts, members = folder / "ssh_config", folder / "known_hosts", list(members)
    jump = f"ssh -F {shlex.quote(str(config)).replace('%', '%%')} -W %h:%p {ALIAS}"
    key = enclave.login_file
    files.write(key, enclave.login_key, scratch=True)
    entries = [host_entry(one.name, one.address, "root", key, known_hosts, ProxyCommand=jump) for one in members]
    files.write(known_hosts, "".join(f"{one.name} {keys.public_ssh(one.host_key)}\n" for one in members), scratch=True)
    files.write(
        config, "\n".join(["# Rewritten by every run. Format 1.\n", *entries, gateway_entry(site.config)]), scratch=True
    )
    return config


def write_config(site: Site, enclave: Enclave) -> None:
    if check_mode.active:
        return
    _write(site, enclave, (member for member in enclave.placed() if member.admitted), enclave.folder)
    files.write(enclave.folder / "ca.pem", enclave.authority["certificate"])


def write_crl(site: Site, enclave: Enclave) -> None:
    """Write the enclave's CRL to a file, for the tenant's other systems."""
    with suppress(GatewayDown):
        if crl := site.warden.crl(name=enclave.name):
            files.write(enclave.folder / "crl.pem", crl)


@contextmanager
def command_line(site: Site, enclave: Enclave, member: Member) -> Iterator[list[str]]:
    with TemporaryDirectory() as scratch:
        config = _write(site, enclave, [member], Path(scratch))
        # The open connection carries this one too, so a large enclave cannot flood the gateway with logins.
        proxy = f"ProxyCommand={site.gateway.proxy_command()}"
        yield ["ssh", "-F", str(config), "-o", "BatchMode=yes", "-o", proxy, member.name]


def run(site: Site, enclave: Enclave, member: Member, command: str, stdin: bytes = b"", seconds: int = 60) -> Result:
    """Run a command on the member, which is known by its host key."""
    # The member decides how much it prints, so that goes to files and not into memory.
    with command_line(site, enclave, member) as ssh, TemporaryFile() as output, TemporaryFile() as errors:
        try:
            done = subprocess.run(
                [*ssh, command], input=stdin, stdout=output, stderr=errors, timeout=seconds, check=False
            )
            status, reason = done.returncode, printable(" ".join(_end(errors).decode(errors="replace").split())[-300:])
        except subprocess.TimeoutExpired:
            status, reason = None, f"no answer in {seconds} s"
        return Result(status, _end(output), reason or f"it ended with status {status}")


def _end(file: IO[bytes]) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - KEPT_BYTES))
    return file.read()


def await_ssh(site: Site, enclave: Enclave, member: Member, check: Callable[[], None]) -> bool:
    """A member may have no console, so its early userspace is asked whether it has stopped, and why."""
    deadline, helper = time.monotonic() + site.config.boot_timeout, Agent(site.gateway, member.address, MEMBER_PORT)
    waiting, look = Waiting(site.say, "SSH"), time.monotonic() + LOOK_SECONDS
    while time.monotonic() < deadline:
        waiting.for_all([member.name])
        with suppress(OSError), site.gateway.connect(f"{member.address}:22", 5) as connection:
            if connection.recv(4) == b"SSH-" and run(site, enclave, member, "true"):
                return True
        if time.monotonic() > look:
            with suppress(NoAnswer, BadEvidence):
                if error := helper.ask("/bolted/v1/status", timeout=5).get("error"):
                    raise Refusal(Outcome.TROUBLE, f"{member.name} stopped while {printable(error, 600)}")
            check()
            look = time.monotonic() + LOOK_SECONDS
        time.sleep(0.3)
    return False
