"""A run has its enclave to itself: by a lock on its controller, and if that is a team's, by a lease in Ceph too."""

import getpass
import platform
import secrets
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ... import check_mode, files
from ...client.gateway import request
from ...client.home import home
from ...client.site import Say, Site, connect
from ...errors import BoltedError, printable
from ...text import Waiting
from ..state import freshness, lock, record
from ..state.enclave import Enclave
from . import shared_record
from .admin_key import AdminKey
from .seen import Seen

RENEW_SECONDS = 15
# It renews the lease through the playbook's login, also between tasks, and ends with the playbook or its lock.
RENEWER = """
import os, socket, sys, time
playbook, lock, warden, request, seconds = sys.argv[1:]
while True:
    time.sleep(float(seconds))
    os.kill(int(playbook), 0)
    if not os.stat(lock).st_size:
        break
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(60)
            connection.connect(warden)
            connection.sendall(request.encode())
            if b'"result": false' in connection.recv(4096):
                break
    except OSError:
        pass
"""


def _path(name: str) -> Path:
    return home() / "locks" / f"{name}.turn.json"


def _token(name: str) -> str:
    if not _path(name).exists():
        raise BoltedError(f"{name} has become a team's since this run began: run it again")
    return str(files.read_document(_path(name))["token"])


def publish(site: Site, enclave: Enclave) -> None:
    shared_record.publish(site, _token(enclave.name), enclave)


def delete_record(site: Site, enclave: Enclave) -> None:
    if enclave.spec.admins:
        shared_record.delete(site, _token(enclave.name), enclave)


def keep_renewing(site: Site, name: str, token: str, playbook: int) -> None:
    renewal = request("turn_renew", {"name": name, "token": token})
    arguments = [str(playbook), str(lock.path(name)), str(site.gateway.warden_socket()), renewal, str(RENEW_SECONDS)]
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [sys.executable, "-S", "-c", RENEWER, *arguments],
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )


def _is_a_teams(site: Site, name: str, own: Enclave | None, admins: Collection[str]) -> bool:
    if own or admins:
        return True
    with suppress(BoltedError):  # Whatever needs the gateway or Ceph says so itself.
        return any(key.rpartition(".")[0] == name for key in site.warden.records())
    return False


@contextmanager
def _team_site(name: str, site_name: str | None, admins: Collection[str], say: Say) -> Iterator[Site | None]:
    """Give the site whose Ceph has the enclave's record, or is to have it. Give None if only a folder has it."""
    own = record.find(name)
    if own and not (own.spec.admins or admins or Seen.of(own.ceph_name)):
        yield None
        return
    with connect(own.spec.site if own else site_name, say) as site:
        yield site if _is_a_teams(site, name, own, admins) else None


def _await_turn(site: Site, name: str, playbook: int) -> str:
    token, holder = secrets.token_hex(16), f"{getpass.getuser()}@{platform.node()}"[:200]
    if _path(name).exists():  # This controller's last run could not give it back, so there is no need to wait for that.
        site.warden.turn_end(name, _token(name))
    files.write_document(_path(name), {"token": token, "site": site.config.name})
    waiting = None
    while not (turn := site.warden.turn_take(name, token, holder))["is_ours"]:
        if not waiting:
            site.say(f"{name}: waiting for a run by {printable(turn['holder'])} to end")
        waiting = waiting or Waiting(site.say, "a colleague's run to end")
        waiting.for_all([name])
        time.sleep(2)
    keep_renewing(site, name, token, playbook)
    return token


def begin(
    name: str,
    playbook: int,
    say: Say,
    site_name: str | None = None,
    admins: Collection[str] = (),
    republish: bool = False,
) -> None:
    """Wait for the run's turn, and bring the record up to date. With `republish`, this controller's copy is the one."""
    lock.acquire(name, playbook)
    try:
        with _team_site(name, site_name, admins, say) as site:
            if site and admins:
                AdminKey()  # before anybody is waited for
            token = _await_turn(site, name, playbook) if site and not check_mode.active else ""
            numbers = site.warden.records() if site else {}
            if site and not republish:
                shared_record.fetch(site, name, admins)
            own = record.find(name) if token else None
            if site and own and own.spec.admins and (republish or own.ceph_name not in numbers):
                _put_back(site, token, own, numbers.get(own.ceph_name, 0))
    except BaseException:
        end(name, playbook, say)
        raise


def _put_back(site: Site, token: str, own: Enclave, over: int) -> None:
    """A copy that the gateway has moved on from is not the newest."""
    freshness.check(site.warden.describe(), own)
    shared_record.publish(site, token, own, over)
    site.say(f"{own.name}: took this controller's copy of its record for the newest")


def resume(name: str, say: Say) -> None:
    """Come before each step. The answer to the last one's last write may have been lost."""
    if _path(name).exists() and (own := record.find(name)) and own.spec.admins:
        with connect(own.spec.site, say) as site:
            if not site.warden.turn_renew(name, _token(name)):
                raise BoltedError(
                    f"this run fell silent for too long, and another has had its turn on {name}: run it again"
                )
            shared_record.fetch(site, name, (), only_news=True)


def end(name: str, playbook: int, say: Say) -> None:
    """A lease that cannot be given back expires. Its token is kept, so that the next run gives it back."""
    if lock.held_by(name, playbook) and _path(name).exists():
        with suppress(BoltedError, OSError):
            turn = files.read_document(_path(name))
            with connect(turn["site"], say) as site:
                site.warden.turn_end(name, turn["token"])
            _path(name).unlink()
    lock.release(name, playbook)


@contextmanager
def held(name: str, playbook: int, say: Say, site_name: str | None = None) -> Iterator[None]:
    begin(name, playbook, say, site_name)
    try:
        yield
    finally:
        end(name, playbook, say)


def look(name: str, say: Say, site_name: str | None = None, admins: Collection[str] = ()) -> None:
    """Bring the record up to date for a run that takes no turn. One that has the turn here is doing so already."""
    with _team_site(name, site_name, admins, say) as site:
        if site:
            with lock.if_free(name) as is_free:
                if is_free:
                    shared_record.fetch(site, name, admins)
