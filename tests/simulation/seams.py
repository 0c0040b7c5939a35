"""Every place where the real code is cut off from this machine, and joined to the simulated site.

Nothing else of the product is replaced. `shortcuts.py` adds what only saves time.
"""

import errno
import os
import pkgutil
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from types import SimpleNamespace

import fastapi.dependencies.utils
import fastapi.routing
import starlette._exception_handler
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ansible_collections.bolted.metal.plugins.module_utils import check_mode, files
from ansible_collections.bolted.metal.plugins.module_utils.airlock import pace
from ansible_collections.bolted.metal.plugins.module_utils.client import gateway, home
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import lock
from ansible_collections.bolted.metal.plugins.module_utils.enclave.team import admin_key, turns
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from isolation.guard import Guard
from warden import host
from warden.reconcile import destinations, tunnels
from warden.watch import outside, silence, verifier

from . import connections, shortcuts, stdlib
from .fakes import rados, rbd, volume
from .fakes.ssh import Ssh

LIBRARY = "ansible_collections.bolted.metal.plugins.module_utils"
PACKAGES = (
    *(f"{LIBRARY}.{name}" for name in ("client", "evidence", "airlock", "enclave", "provider")),
    "warden",
    "isolation",
    "simulation.fakes",
)
_current = None


def site():
    return _current


def scheduler():
    return _current.scheduler


def _host():
    """The machine that the calling code runs on. It is None while the site is being built."""
    process = scheduler().process
    return process and process.host


def _write(path, data, mode=0o600, scratch=False):
    """Both the controller and the warden replace a file in one step, so a kill comes before it or after it."""
    data, name = data.encode() if isinstance(data, str) else data, os.fspath(path)
    getattr(_host(), "written", set()).add(name)
    try:
        with open(name, "rb") as file:
            if file.read() == data:
                files.restrict(path, mode)
                return False
    except FileNotFoundError:
        os.makedirs(os.path.dirname(name), exist_ok=True)
    scheduler().edge(f"write {path.name}")
    if getattr(_host(), "disk_is_full", False) and not name.startswith(tempfile.tempdir) and "/run/" not in name:
        getattr(_host(), "written", set()).discard(name)
        raise OSError(errno.ENOSPC, f"No space left on device: {name}")
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode)
    os.write(descriptor, data)
    os.fchmod(descriptor, mode)
    os.utime(descriptor, (scheduler().now, scheduler().now))
    os.close(descriptor)
    scheduler().edge(f"wrote {path.name}")
    return True


def _run(*command, stdin=""):
    status, output, errors = _host().programs.run(command, stdin)
    if status:
        raise host.Refused(f"{command[0]} failed on the gateway: {errors.strip()}")
    return output


def _acquire(name, playbook):
    for _ in range(2):
        holder = _host().locks.get(name)
        if not (holder and holder[1].alive):
            _host().locks[name] = playbook, scheduler().process
            return
        scheduler().sleep(lock.WAIT_SECONDS)
    raise BoltedError(f"another run (process {holder[0]}) is working on {name}: wait for it to end")


def _held_by(name, playbook):
    return _host().locks.get(name, [None])[0] == playbook


def _release(name, playbook):
    if _held_by(name, playbook):
        del _host().locks[name]


@contextmanager
def _if_free(name):
    holder = _host().locks.get(name)
    yield not (holder and holder[1].alive)


def _keep_renewing(connected, name, token, playbook):
    def renew():
        with suppress(BoltedError):
            while True:
                scheduler().pause(turns.RENEW_SECONDS)
                with suppress(gateway.GatewayDown):
                    if not connected.warden.turn_renew(name, token):
                        return

    scheduler().spawn(scheduler().process, renew)


class _SpoolOfTheGateway:
    def __getattr__(self, name):
        return getattr(_host().spool, name)


@contextmanager
def _charon(settings):
    yield _host().programs.charon()


async def _sleep(seconds):
    if seconds > 0:
        scheduler().sleep(seconds)


async def _in_this_task(job, *arguments, **options):
    return job(*arguments, **options)


def _log(text, *arguments):
    if scheduler().trace is not None:
        scheduler().trace.append(f"         log: {text % arguments}")


def _modules():
    for package in map(import_module, PACKAGES):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not found.name.endswith("__main__"):
                yield import_module(found.name)
    yield import_module(f"{LIBRARY}.text")


@cache
def _replacements():
    """Each is an object, the name of an attribute of it, and what that becomes."""
    ssh = Ssh(connections.system_behind(site), lambda what: scheduler().edge(what))
    tls = SimpleNamespace(load_cert_chain=lambda *_: None)
    wherever_imported = {
        "time": stdlib.clock(scheduler),
        "threading": stdlib.threads(scheduler),
        "ThreadPoolExecutor": stdlib.InlineExecutor,
        "secrets": stdlib.seeded_secrets(lambda: site().random),
        "asyncio": SimpleNamespace(sleep=_sleep),
        "http": connections.http_package(site),
        "ssl": SimpleNamespace(create_default_context=lambda **_: tls, SSLError=OSError),
        "log": SimpleNamespace(info=_log, warning=_log, error=_log),
        "subprocess": ssh,
        "select": ssh,
        "rados": rados,
        "rbd": rbd,
    }
    found = []
    for module in _modules():
        names = {name: new for name, new in wherever_imported.items() if name in vars(module)}
        if module.__name__.startswith("simulation."):
            names = {name: new for name, new in names.items() if name in ("time", "secrets")}
        names |= {name: new for name, new in (("run", _run), ("write", _write)) if _is_the_wardens(module, name)}
        found += [(module, name, new) for name, new in names.items()]
    return [
        *found,
        *zip((pace, pace), ("ThreadPoolExecutor", "wait"), stdlib.overlapping(scheduler), strict=True),
        (files, "write", _write),
        (import_module(f"{LIBRARY}.enclave.destruction"), "volume", volume),
        (home, "os", SimpleNamespace(environ=SimpleNamespace(get=lambda _: _host().home))),
        (gateway, "Login", connections.login(site)),
        (lock, "acquire", _acquire),
        (lock, "held_by", _held_by),
        (lock, "release", _release),
        (lock, "if_free", _if_free),
        (turns, "keep_renewing", _keep_renewing),
        (admin_key, "path", lambda: _host().home / "id_ed25519"),
        (destinations, "look_up", lambda name: site().addresses.get(name, [])),
        (outside, "_post", connections.post(site)),
        (silence, "is_dark", lambda address: _host().is_dark(address)),
        (tunnels, "_charon", _charon),
        (verifier, "_spool", _SpoolOfTheGateway()),
        (Ed25519PrivateKey, "generate", lambda: Ed25519PrivateKey.from_private_bytes(site().random.randbytes(32))),
        (fastapi.routing, "run_in_threadpool", _in_this_task),
        (fastapi.dependencies.utils, "run_in_threadpool", _in_this_task),
        (starlette._exception_handler, "run_in_threadpool", _in_this_task),
        # No event loop runs here, so no request waits its turn.
        (Guard, "_in_turn", lambda guard, actor, *request: guard._app(*request)),
        *shortcuts.replacements(_host),
    ]


def _is_the_wardens(module, name):
    return getattr(module, name, None) is getattr(host, name) and module is not host


@contextmanager
def joined(simulated):
    """Have the real code run in this site, for the length of the block."""
    global _current
    scratch = simulated.folder / "tmp"
    scratch.mkdir()
    with ExitStack() as undo:
        for owner, name, new in [*_replacements(), (tempfile, "tempdir", str(scratch)), (check_mode, "acts", [])]:
            undo.callback(setattr, owner, name, vars(owner)[name])
            setattr(owner, name, new)
        verifier._last_asked.clear()
        verifier._caught_up.clear()
        verifier._allowlist.cache_clear()
        _current = simulated
        try:
            yield
        finally:
            _current = None
