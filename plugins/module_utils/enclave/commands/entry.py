"""The start of a tenant's run: its variables are read, its lock is taken, and its plan is made."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from ... import check_mode, values, variables
from ...client.gateway import GatewayDown
from ...client.isolation import ServiceDown
from ...client.site import Say, Site, connect
from ...errors import BoltedError
from .. import destruction
from ..member import mounts
from ..request import spec, user_data
from ..state import lock, record
from ..state.changes import WEAKENINGS
from ..state.enclave import enclave_folder
from ..state.freshness import StaleCopy
from ..state.run import Run
from ..steps import ending, member_secrets, status
from ..steps.session import reach
from ..watch import allowlist
from . import create, existing, last_create, reboot, release, snapshots

Result = dict[str, Any]


def begin(intent: str, settings: Mapping[str, Any], playbook: int, say: Say, default_site: str | None = None) -> Result:
    variables.check(settings, [variables.STRICT])
    given = {key.removeprefix("enclave_"): value for key, value in settings.items()}
    name = values.name(given.get("name"), "enclave_name")
    if default_site and not (given.get("site") or record.find(name)):
        given["site"] = default_site
    for hook in ("before_admission", "after_admission", "on_revocation"):
        if given.get(hook):
            given[hook] = str(Path(str(given[hook]).strip()).expanduser().absolute())
            if not Path(given[hook]).is_file():
                raise BoltedError(f"enclave_{hook} names {given[hook]}, which is not a file")
    if intent == "dry_run":
        with reach(record.load(name), say) as site:
            allowlist.dry_run(site, spec.parse(given))
        return {"changed": False}
    if intent == "snapshot":
        with lock.held(name, playbook), reach(record.load(name), say) as site:
            return snapshots.perform(existing.start(site, name)[0], given)
    lock.acquire(name, playbook)
    try:
        result = {"create": _create, "release": _release, "reboot": _reboot}[intent](name, given, say)
    except BaseException as error:
        lock.release(name, playbook)
        if isinstance(error, (ServiceDown, GatewayDown, StaleCopy)):  # The timer's create may be all that looks.
            with suppress(BoltedError, OSError):
                status.observe(name, False, say)
        raise
    enclave = None if check_mode.active else record.find(name)  # so that the plan has no steps in check mode
    run = enclave.run if enclave else Run()
    profile = enclave.spec.profile if enclave else ""
    behind = member_secrets.behind(enclave) if enclave else []
    stranded = len(enclave.stranded) if enclave else 0
    counts = {"entering": len(run.entering), "leaving": len(run.leaving) + stranded, "behind": len(behind)}
    counts["mounting"] = len(mounts.behind(enclave)) + len(run.deleting_shares) if enclave else 0
    result["untold"] = enclave.observed.unreported_revocations if enclave else []
    return {"name": name, "folder": str(enclave_folder(name)), "profile": profile, **counts, **result}


def _connect(name: str, given: Mapping[str, Any], borrow: list[str], say: Say) -> AbstractContextManager[Site]:
    enclave, site = record.find(name), str(given.get("site") or "")
    if enclave:
        return connect(site or enclave.spec.site, say, [*borrow, *enclave.loans])
    return connect(site, say, borrow)


def _create(name: str, given: Mapping[str, Any], say: Say) -> Result:
    wanted = spec.parse(given)
    secrets = None if given.get("secrets") is None else member_secrets.parse_secrets(given["secrets"])
    seed = None if given.get("user_data") is None else user_data.parse(given["user_data"])
    doomed = values.names(given.get("delete_shares"), "a share in enclave_delete_shares")
    accepted = values.names(given.get("accept_rollback"), "a member in enclave_accept_rollback")
    said = [key for key, value in given.items() if value is not None]
    weakened = [
        values.choice(word.lower().removeprefix("enclave_"), "enclave_weaken", WEAKENINGS)
        for word in values.words(given.get("weaken"))
    ]
    extras = create.Extras(secrets, seed, given.get("replace"), doomed, _forced(given), accepted, said, weakened)
    with _connect(name, given, wanted.borrow, say) as site:
        return {"changed": create.plan(site, wanted, extras)}


def _forced(given: Mapping[str, Any]) -> list[str]:
    """Return the members and nodes in enclave_force_off."""
    return [word.lower() for word in values.words(given.get("force_off"))]


def _confirmed(name: str, given: Mapping[str, Any], key: str) -> bool:
    """What cannot be undone is asked for by the enclave's name, so that a stray "true" does nothing."""
    if str(given.get(key) or "").strip().lower() in ("", *values.NO):
        return False
    if str(given[key]).strip().lower() != name:
        raise BoltedError(f"enclave_{key} must be the enclave's name, {name}: nothing was changed")
    return True


def _release(name: str, given: Mapping[str, Any], say: Say) -> Result:
    delete = _confirmed(name, given, "delete_disks")
    abandon, members = _confirmed(name, given, "abandon"), values.names(given.get("members"), "enclave_members' member")
    if members and (delete or abandon):
        raise BoltedError("enclave_delete_disks and enclave_abandon act on a whole enclave: leave out enclave_members")
    forced = _forced(given)
    with _connect(name, given, spec.lenders(given) if abandon else [], say) as site:
        if abandon:
            if delete:
                raise BoltedError("enclave_abandon gives up nodes and keeps disks: leave out enclave_delete_disks")
            if check_mode.skips(f"give up the nodes of {name} unscrubbed, and keep its disks"):
                return {"changed": True, "delete_disks": False}
            changed = _abandon(site, name, forced)
            forced = []
            if not record.find(name):
                return {"changed": changed, "delete_disks": False}
        elif not record.find(name) and (enclave_folder(name) / "status.json").exists():
            existing.check_keys(site, name, None)
            return {"changed": False, "delete_disks": False}  # deleted already
        return {"changed": release.plan(site, name, members, delete, forced), "delete_disks": delete}


def _abandon(site: Site, name: str, forced: list[str]) -> bool:
    enclave = record.find(name)
    nodes = [str(member.node) for member in enclave.placed() if member.name in forced] if enclave else []
    destruction.check_named(site, name, [*forced, *nodes])
    (enclave_folder(name) / last_create.FILE).unlink(missing_ok=True)
    return ending.abandon(site, name, [*forced, *nodes])


def _reboot(name: str, given: Mapping[str, Any], say: Say) -> Result:
    members = values.names(given.get("members"), "enclave_members' member")
    rolling = values.flag(given.get("rolling", False), "enclave_rolling")
    with reach(record.load(name), say) as site:
        return {"changed": False, "groups": reboot.plan(site, name, members, rolling, _forced(given))}
