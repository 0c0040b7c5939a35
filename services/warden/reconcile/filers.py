"""One filer for each running enclave that has shares. systemd runs it, on an order that is written here."""

import configparser
import time
from pathlib import Path
from typing import Any

from filer.order import FIRST_PORT, MAX_FILERS, Job, Order

from ..host import Refused, run, write
from ..model import Enclave, Settings, State

JOB = "bolted-filer-job@"
NO_CEPHFS = (
    "this gateway's Ceph has no CephFS for the project, so it cannot have shares: docs/shares.md says what it needs"
)


def folder(name: str, key: str) -> str:
    """The enclave's key keeps a later one of the same name out."""
    return f"{name}.{key[:8]}"


def _order(settings: Settings, folder: str, **more: Any) -> bytes:
    keyring, user = configparser.ConfigParser(), f"client.{settings.ceph_user}.filer"
    keyring.read(settings.ceph_keyring)
    if not (settings.cephfs and user in keyring):
        raise Refused(NO_CEPHFS)
    order = Order(cluster=settings.cephfs, project=settings.ceph_user, key=keyring[user]["key"], folder=folder, **more)
    return order.model_dump_json().encode()


def _path(settings: Settings, unit: str) -> Path:
    return settings.state.with_name("filers") / f"{unit}.json"


def unit(settings: Settings, name: str, enclave: Enclave) -> str:
    """A key never goes to a filer host."""
    if any(share.encryption for share in enclave.shares.values()):
        return f"bolted-filer-encrypted@{name}"
    return f"bolted-filer-remote@{name}" if settings.filer_host else f"bolted-filer@{name}"


def orders(settings: Settings, state: State) -> dict[str, bytes]:
    found = {}
    for name, number in state.filers.items():
        enclave = state.enclaves[name]
        key = unit(settings, name, enclave)
        host = settings.filer_host if key.startswith("bolted-filer-remote@") else None
        found[key] = _order(settings, folder(name, enclave.key), number=number, shares=enclave.shares, host=host)
    return found


def apply(settings: Settings, state: State) -> None:
    wanted = orders(settings, state)
    for path in _path(settings, "any").parent.glob("bolted-*.json"):
        if not path.name.startswith(JOB) and path.read_bytes() != wanted.get(path.stem):
            run("systemctl", "stop", f"{path.stem}.service")
            path.unlink()
    for name, order in wanted.items():
        write(_path(settings, name), order, 0o600)
    if wanted:
        run("systemctl", "--no-block", "start", *(f"{name}.service" for name in wanted))
        _hang_up(state)


def _hang_up(state: State) -> None:
    """The firewall has silenced a member that left. This ends its connections, and so frees its SMB locks."""
    ours = f"sport >= :{FIRST_PORT} and sport < :{FIRST_PORT + 2 * MAX_FILERS}"
    trusted = {str(one.address) for enclave in state.enclaves.values() for one, _ in enclave.trusted().values()}
    peers = [
        line.split()[3].rpartition(":")[0] for line in run("ss", "-Htn", "state", "established", ours).splitlines()
    ]
    for peer in {peer for peer in peers if peer.strip("[]").removeprefix("::ffff:") not in trusted}:
        run("ss", "--kill", "-tn", f"{ours} and dst {peer}")


def _state(unit: str) -> str:
    return run("systemctl", "show", "--value", "--property=ActiveState", f"{unit}.service").strip()


def _last_words(settings: Settings, unit: str) -> str:
    """Return the filer's latest complaints. What it said about an earlier order does not count."""
    order = _path(settings, unit)
    since = max(order.stat().st_mtime if order.exists() else 0, time.time() - 300)
    said = run("journalctl", "--output=cat", f"--since=@{since:.6f}", f"--unit={unit}.service").splitlines()
    reasons = [line.removeprefix("filer: ") for line in said if line.startswith("filer: ")] or ["it is starting"]
    return f"{'; '.join(dict.fromkeys(reasons[-2:]))} (see 'journalctl -u {unit}' on the gateway)"


def trouble(settings: Settings, unit: str) -> str:
    """Return why a filer is not serving, or an empty string."""
    return "" if _state(unit) == "active" else _last_words(settings, unit)


def _end_other_jobs(settings: Settings, prefix: str) -> None:
    """A killed run can leave a job on the same share, which must not write beside the new one."""
    for path in _path(settings, "any").parent.glob(f"{prefix}*.json"):
        run("systemctl", "stop", f"{path.stem}.service")
        path.unlink()


def work(settings: Settings, folder: str, job: Job) -> bool:
    """Start a job that may take hours, unless it is under way. Return whether it is done."""
    # No snapshot's name ends in a dot.
    name = f"{JOB}{folder}.{job.share}.{job.snapshot or ('conversion.' if job.convert else 'deletion.')}"
    if (state := _state(name)) == "inactive":
        _end_other_jobs(settings, f"{JOB}{folder}.{job.share}.")
        write(_path(settings, name), _order(settings, folder, job=job), 0o600)
        run("systemctl", "--no-block", "start", f"{name}.service")
    if state not in ("active", "failed"):
        return False
    why = _last_words(settings, name) if state == "failed" else ""
    run("systemctl", "reset-failed" if why else "stop", f"{name}.service")
    _path(settings, name).unlink(missing_ok=True)
    if why:
        raise Refused(f"share {job.share}: {why}")
    return True
