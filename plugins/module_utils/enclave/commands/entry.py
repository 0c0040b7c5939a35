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
from ..member import containers, mounts
from ..request import named_secrets, spec, ssh_keys, user_data
from ..state import record
from ..state.changes import WEAKENINGS
from ..state.enclave import Enclave, enclave_folder
from ..state.freshness import StaleCopy
from ..steps import ending, member_secrets, status, volumes
from ..steps.session import reach
from ..team import turns
from ..watch import allowlist
from . import create, existing, last_create, reboot, release, snapshots

Result = dict[str, Any]


def begin(intent: str, settings: Mapping[str, Any], playbook: int, say: Say, default_site: str | None = None) -> Result:
    variables.check(settings, [variables.STRICT])
    given = {key.removeprefix("enclave_"): value for key, value in settings.items()}
    name = values.name(given.get("name"), "enclave_name")
    if default_site and not (given.get("site") or record.find(name)):
        given["site"] = default_site
    for hook in spec.HOOKS:
        if given.get(hook):
            given[hook] = _hook(hook, given[hook])
    site_name, admins = str(given.get("site") or ""), ssh_keys.admins(given.get("admins"))
    if intent == "dry_run":
        turns.look(name, say, site_name, admins)
        with reach(enclave := record.load(name), say) as site:
            allowlist.dry_run(site, spec.parse(_completed(enclave, given)))
        return {"changed": False}
    try:
        turns.begin(name, playbook, say, site_name, admins, _confirmed(name, given, "republish"))
        result = INTENTS[intent](name, given, say)
        result = _summary(name, given) | result
    except BaseException as error:
        turns.end(name, playbook, say)
        if isinstance(error, (ServiceDown, GatewayDown, StaleCopy)):  # The timer's create may be all that looks.
            with suppress(BoltedError, OSError):
                status.observe(name, False, say)
        raise
    if result["done"]:
        turns.end(name, playbook, say)
    return result


def _hook(hook: str, given: object) -> str:
    if not (path := Path(str(given).strip()).expanduser().absolute()).is_file():
        raise BoltedError(f"enclave_{hook} names {path}, which is not a file")
    return str(path)


def _summary(name: str, given: Mapping[str, Any]) -> Result:
    """Say which steps the run needs. In check mode it needs none."""
    summary = {"name": name, "folder": str(enclave_folder(name)), "done": False}
    if check_mode.active or not (enclave := record.find(name)):
        counts = dict.fromkeys(("entering", "leaving", "behind", "mounting", "attaching", "rescuing", "containing"), 0)
        return summary | counts | {"profile": "", "untold": [], "hooks": {}}
    run = enclave.run
    return summary | {
        "profile": enclave.spec.profile,
        "entering": len(run.entering),
        "leaving": len(run.leaving) + len(enclave.stranded),
        "behind": len(member_secrets.behind(enclave)),
        "mounting": len(mounts.behind(enclave)) + len(run.deleting_shares),
        "attaching": len(volumes.due(enclave)) + len(run.deleting_volumes) + len(enclave.volumes) * len(run.replacing),
        "rescuing": len(run.rescuing),
        "containing": len(containers.behind(enclave)),
        "untold": enclave.observed.unreported_revocations,
        "hooks": {hook: given.get(hook) or getattr(enclave.spec, hook) or "" for hook in spec.HOOKS},
    }


def _check_hooks(enclave: Enclave, given: Mapping[str, Any]) -> None:
    """A run that admits members uses the last create's hooks, unless it is given others."""
    for hook in spec.HOOKS:
        if path := given.get(hook) or getattr(enclave.spec, hook):
            _hook(hook, path)


def _completed(enclave: Enclave | None, given: Mapping[str, Any]) -> Mapping[str, Any]:
    """A request that cannot stand by itself changes the last create."""
    if not (enclave and spec.lacking(given)):
        return {**given, "guests": enclave.spec.guests} if enclave else given
    return last_create.variables(enclave, given, [one for one in enclave.spec.parked if one not in enclave.released])


def _connect(name: str, given: Mapping[str, Any], borrow: list[str], say: Say) -> AbstractContextManager[Site]:
    enclave, site = record.find(name), str(given.get("site") or "")
    if enclave:
        return connect(site or enclave.spec.site, say, [*borrow, *enclave.loans])
    return connect(site, say, borrow)


def _repeat(enclave: Enclave, given: Mapping[str, Any], parked: list[str], rescue: dict[str, str], say: Say) -> Result:
    """Bring an enclave into line with its last create, and leave alone what people have done to it since."""
    _check_hooks(enclave, given)
    wanted = spec.parse(last_create.variables(enclave, {}, parked))
    released = [name for name in parked if name in enclave.released or name not in enclave.spec.parked]
    extras = create.Extras(forced=_forced(given), is_repeat=True, released=released, keeps_rescues=True, rescue=rescue)
    with _connect(enclave.name, {}, wanted.borrow, say) as site:
        return {"changed": create.plan(site, wanted, extras)}


def _rescue(name: str, given: Mapping[str, Any], say: Say) -> Result:
    enclave, what = record.load(name), "a member in enclave_members"
    members = [
        values.choice(one, what, enclave.spec.member_names()) for one in values.names(given.get("members"), what)
    ]
    if not members:
        raise BoltedError("enclave_members must name the member to rescue")
    image = values.image(given["rescue_image"], "enclave_rescue_image") if given.get("rescue_image") else ""
    parked = enclave.spec.parked if record.is_wanted(name) or enclave.placed() else enclave.spec.member_names()
    return _repeat(enclave, given, [one for one in parked if one not in members], dict.fromkeys(members, image), say)


def _create(name: str, given: Mapping[str, Any], say: Say) -> Result:
    if values.flag(given.get("unattended") or False, "enclave_unattended"):
        if not record.is_wanted(name):
            say(f"{name} is not running, so there is nothing to bring back")
            return {"changed": False, "done": True}
        return _repeat(enclave := record.load(name), given, enclave.spec.parked, {}, say)
    wanted = spec.parse(whole := _completed(record.find(name), given))
    for hook in spec.HOOKS:
        if whole.get(hook):
            _hook(hook, whole[hook])
    secrets = None if given.get("secrets") is None else named_secrets.parse(given["secrets"], "enclave_secrets")
    seed = None if given.get("user_data") is None else user_data.parse(given["user_data"])
    doomed = values.names(given.get("delete_shares"), "a share in enclave_delete_shares")
    accepted = values.names(given.get("accept_rollback"), "a member in enclave_accept_rollback")
    said = [key for key, value in given.items() if value is not None]
    weakened = [
        values.choice(word.lower().removeprefix("enclave_"), "enclave_weaken", WEAKENINGS)
        for word in values.words(given.get("weaken"))
    ]
    extras = create.Extras(
        secrets, seed, given.get("replace"), doomed, _forced(given), accepted, said, weakened,
        delete_volumes=values.names(given.get("delete_volumes"), "a volume in enclave_delete_volumes"),
        is_repeat=bool(spec.lacking(given)) and not {"allow", "watch_files"} & {*given},
    )  # fmt: skip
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
                return {"changed": True, "done": True}
            changed = _abandon(site, name, forced)
            forced = []
            if not record.find(name):
                return {"changed": changed, "done": True}
        elif not record.find(name) and (enclave_folder(name) / "status.json").exists():
            existing.check_keys(site, name, None)
            return {"changed": False, "done": True}  # deleted already
        return {"changed": release.plan(site, name, members, delete, forced), "delete_disks": delete}


def _abandon(site: Site, name: str, forced: list[str]) -> bool:
    enclave = record.find(name)
    nodes = [str(member.node) for member in enclave.placed() if member.name in forced] if enclave else []
    destruction.check_named(site, name, [*forced, *nodes])
    record.set_wanted(name, False)
    return ending.abandon(site, name, [*forced, *nodes])


def _reboot(name: str, given: Mapping[str, Any], say: Say) -> Result:
    members = values.names(given.get("members"), "enclave_members' member")
    rolling = values.flag(given.get("rolling", False), "enclave_rolling")
    _check_hooks(enclave := record.load(name), given)
    with reach(enclave, say) as site:
        return {"changed": False, "groups": reboot.plan(site, name, members, rolling, _forced(given))}


def _snapshot(name: str, given: Mapping[str, Any], say: Say) -> Result:
    with reach(record.load(name), say) as site:
        session = existing.start(site, name)[0]
        session.enclave.run.forced = existing.members(session.enclave, _forced(given), "enclave_force_off")
        result = snapshots.perform(session, given)
    if session.enclave.run.entering:
        _check_hooks(session.enclave, given)
    return result | {"done": not session.enclave.run.entering}


INTENTS = {"create": _create, "rescue": _rescue, "release": _release, "reboot": _reboot, "snapshot": _snapshot}
