"""SSH to members: through the gateway, and only to the host key that was in the payload."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from ... import check_mode, files, keys
from ...client.gateway import ALIAS, GatewayDown, gateway_entry, host_entry, quoted
from ...client.site import Site
from ...errors import printable
from ..state.enclave import Enclave
from ..state.member import Member
from . import users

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
    more = ""
    for number, earlier in enumerate(enclave.earlier_login_keys, 1):
        files.write(path := key.with_name(f"{key.name}.{number}"), earlier, scratch=True)
        more += f"  IdentityFile {quoted(path)}\n"
    entries = [host_entry(one.name, one.address, "root", key, known_hosts, ProxyCommand=jump) + more for one in members]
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
    users.write_configs(site, enclave)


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


def run(
    site: Site, enclave: Enclave, member: Member, command: str, stdin: bytes | IO[bytes] = b"", seconds: int = 60
) -> Result:
    """Run a command on the member, which is known by its host key."""
    # The member decides how much it prints, so that goes to files and not into memory.
    with command_line(site, enclave, member) as ssh, TemporaryFile() as output, TemporaryFile() as errors:
        try:
            data, file = (stdin, None) if isinstance(stdin, bytes) else (None, stdin)
            done = subprocess.run(
                [*ssh, command], input=data, stdin=file, stdout=output, stderr=errors, timeout=seconds, check=False
            )
            status, reason = done.returncode, printable(" ".join(_end(errors).decode(errors="replace").split())[-300:])
        except subprocess.TimeoutExpired:
            status, reason = None, f"no answer in {seconds} s"
        return Result(status, _end(output), reason or f"it ended with status {status}")


def _end(file: IO[bytes]) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - KEPT_BYTES))
    return file.read()
