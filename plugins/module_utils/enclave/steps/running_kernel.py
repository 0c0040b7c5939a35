"""Records the kernel and microcode that a running member would boot, so that an upgrade counts at its next boot."""

import base64
import secrets
import shlex
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO, Any

from ... import files
from ...airlock.airlocks import THREADS
from ...client.agent import MEMBER_PORT, Agent, NoAnswer
from ...client.site import Site
from ...errors import BoltedError, not_none, printable
from ...image import blobs, kernels
from ...image.tree import MAX_FILE
from ...judge.reader import BadEvidence
from ..member import access, disks
from ..state.enclave import Enclave
from ..state.member import Member
from ..watch import allowlist

SECONDS = 600


class Silent(BoltedError):
    pass


class RemoteTree:
    """A member's files, through one shell. Each answer is a line that starts with a mark, so banners do no harm."""

    def __init__(self, commands: IO[bytes], answers: IO[bytes]) -> None:
        self._commands, self._answers, self._mark = commands, answers, secrets.token_hex(8).encode()
        self.code: dict[str, str] = {}  # the digests of the kernel modules that were read

    def _ask(self, command: str) -> bytes | None:
        mark = self._mark.decode()
        with suppress(OSError, ValueError):
            line = f"echo; printf {mark}; {{ {command} && printf {mark}; }} 2>&- </dev/null | base64 -w0; echo\n"
            self._commands.write(line.encode())
            self._commands.flush()
            while (answer := self._answers.readline(MAX_FILE * 3 // 2)).endswith(b"\n"):
                if answer.startswith(self._mark):
                    data = base64.b64decode(answer[len(mark) :])
                    return data[: -len(mark)] if data.endswith(self._mark) else None
        raise Silent("it stopped answering")

    def _file(self, command: str, path: str) -> bytes:
        data = self._ask(f"[ -f {shlex.quote(path)} ] && {command} {shlex.quote(path)}")
        if data is None or len(data) > MAX_FILE:
            raise BoltedError(f"{printable(path)} is missing, not a regular file, or over {MAX_FILE >> 20} MiB")
        return data

    def digest(self, path: str) -> str:
        return self._file("sha256sum", path)[:64].decode(errors="replace")

    def digests(self, paths: list[str]) -> list[str]:
        said = self._ask(f"sha256sum {shlex.join(paths)}") if paths else b""
        return [line.removeprefix("\\")[:64] for line in (said or b"").decode(errors="replace").splitlines()]

    def read(self, path: str) -> bytes:
        data = self._file(f"head -c {MAX_FILE + 1}", path)
        if ".ko" in path.rpartition("/")[2]:
            self.code[path] = files.sha256(data)
        return data

    def list(self, path: str) -> list[str]:
        return (self._ask(f"ls -1A {shlex.quote(path)}/") or b"").decode(errors="replace").splitlines()


@contextmanager
def _tree(site: Site, enclave: Enclave, member: Member) -> Iterator[RemoteTree]:
    pipe = subprocess.PIPE
    with (
        access.command_line(site, enclave, member) as ssh,
        suppress(BrokenPipeError),
        subprocess.Popen([*ssh, "sh"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as shell,
    ):
        timer = threading.Timer(SECONDS, shell.kill)
        timer.start()
        try:
            yield RemoteTree(not_none(shell.stdin), not_none(shell.stdout))
        finally:
            timer.cancel()
            shell.kill()


def _check_allowed(enclave: Enclave, digests: dict[str, str]) -> None:
    """These run before IMA starts, so an intruder could otherwise outlast a reboot unseen."""
    if enclave.watch and enclave.watch["enforce"]:
        allowed = allowlist.digests_in_force(enclave)
        for path, digest in digests.items():
            if digest not in allowed:
                raise BoltedError(f"{path} is not on the allowlist: add its package to enclave_allow")


def _store(site: Site, member: Member, found: dict[str, bytes]) -> dict[str, Any]:
    for data in found.values():
        site.warden.file_store(data, holder=member.disk)
    return {key: files.describe(data) for key, data in found.items()}


def update(site: Site, enclave: Enclave, member: Member, tree: RemoteTree) -> None:
    boot, kernel = not_none(member.boot), kernels.choose(tree)
    if not kernel or tree.digest(kernel.path) == boot["kernel"]["sha256"]:
        return
    lacks, found = kernels.extract(tree, kernel, {one["filesystem"] for one in (boot, *boot["mounts"])})
    if lacking := sorted(set(lacks) & set(disks.modules(enclave.spec))):
        raise BoltedError(f"{kernel.release} lacks the modules {', '.join(lacking)}")
    _check_allowed(enclave, {kernel.path: files.sha256(found["kernel"])} | tree.code)
    member.use_kernel(_store(site, member, found) | {"release": kernel.release, "lacks": lacks})
    site.say(f"{member.name}: boots kernel {kernel.release} from now on")


def update_firmware(site: Site, enclave: Enclave, member: Member, tree: RemoteTree) -> None:
    found = blobs.Blobs.find(tree)
    if blobs.fingerprint(tree.digests(found.paths())) == not_none(member.boot).get("firmware_files", ""):
        return
    contained = found.read(tree.read)
    digests = {path: files.sha256(data) for path, data in contained.items()}
    _check_allowed(enclave, digests)
    stored = _store(site, member, {"firmware": found.archive(contained)} if contained else {})
    member.use_firmware(stored.get("firmware"), blobs.fingerprint(digests.values()))
    site.say(f"{member.name}: boots with the microcode and NIC firmware that it has now")


def record(site: Site, enclave: Enclave, member: Member) -> bool:
    """Say whether the member answered. One whose new kernel cannot be used keeps the last that could."""
    if not member.boot or enclave.spec.ephemeral or member.rescue:
        return True
    kept = ((update, f"kernel {member.boot['release']}"), (update_firmware, "its microcode and NIC firmware"))
    with _tree(site, enclave, member) as tree:
        for step, what in kept:
            try:
                step(site, enclave, member, tree)
            except Silent:
                return False
            except BoltedError as error:
                site.say(f"Warning: {member.name} keeps {what}, since {printable(error, 500)}")
    return True


def follow_reboots(site: Site, enclave: Enclave) -> bool:
    """Record the kernels that members have rebooted into, for their boot after a crash. Say whether any was new."""

    def follow(member: Member) -> bool:
        known = member.system["kernel"]["sha256"]
        with suppress(NoAnswer, BadEvidence):
            running = Agent(site.gateway, member.address, MEMBER_PORT).ask("/bolted/v1/status", timeout=5).get("kernel")
            if running and running != known:
                record(site, enclave, member)
        return bool(member.system["kernel"]["sha256"] != known)

    with ThreadPoolExecutor(THREADS) as pool:
        return any(list(pool.map(follow, [one for one in enclave.placed() if one.admitted and one.boot])))
