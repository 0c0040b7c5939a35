"""Names one container on one member, or removes it. Bad input stops here, before anything changes."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from ... import check_mode, files, values
from ...client.site import Say, Site
from ...errors import BoltedError
from ...image import saved_container
from ..member import access, containers, disks
from ..request import container_spec, volume_spec
from ..request.container_spec import Request
from ..state import record
from ..state.container import Container
from ..state.enclave import Enclave
from ..state.member import Member
from ..steps import containing, status, volumes
from ..steps.session import Session, reach
from ..team import turns
from ..watch import allowlist
from . import existing

MAX_ON_A_MEMBER = 64


def _check_programs(site: Site, enclave: Enclave, member: Member, request: Request) -> None:
    if not enclave.can_host(member.name):
        raise BoltedError(f"{member.name} is not running as a trusted member: see enclave_status")
    advice = {name: f"it lacks {name}: add that package to its image" for name in ("podman", "age")}
    advice[containers.PROGRAM] = "it booted before this release: run enclave_reboot for it"
    needed = [containers.PROGRAM, "podman", *["age"] * bool(request.recipient)]
    script = f'for one in {" ".join(needed)}; do command -v "$one" >/dev/null || echo "$one"; done'
    done = access.run(site, enclave, member, script)
    if not done or (lacking := [one for one in needed if one.encode() in done.output.split()]):
        why = advice[lacking[0]] if done else done.reason
        raise BoltedError(f"{member.name} cannot run this container, since {why}")


def _described(enclave: Enclave, member: Member, request: Request, image: saved_container.Image) -> Container:
    others = [one for one in enclave.containers.values() if one.member == member.name and one.name != request.name]
    if len(others) >= MAX_ON_A_MEMBER:
        raise BoltedError(f"a member has at most {MAX_ON_A_MEMBER} containers: remove one from {member.name}")
    taken = {(port.partition(":")[0], port[-3:]): one.name for one in others for port in one.ports}
    for port in request.ports:
        if holder := taken.get(place := (port.partition(":")[0], port[-3:])):
            raise BoltedError(f"port {place[0]} of {member.name} is taken by container {holder}: choose another")
        taken[place] = request.name
    if not (command := [*image.entrypoint, *(image.command if request.command is None else request.command)]):
        raise BoltedError(f"the image in {request.archive} has no command of its own: set container_command")
    environment = {"PATH": container_spec.PATH, "HOSTNAME": request.name} | image.environment | request.environment
    old = enclave.containers.get(f"{request.name}.{member.name}")
    number = old.number if old else next(n for n in count(1) if n not in {one.number for one in others})
    volume = request.volume and request.volume | {"name": f"{request.name}-on-{member.number}"}
    return Container(
        request.name, member.name, number, str(request.archive), image.id, command, environment, request.ports, volume,
        request.recipient, request.secrets,
    )  # fmt: skip


def _check_volumes(site: Site, enclave: Enclave, member: Member) -> None:
    if sum(entry["member"] == member.name for entry in enclave.wanted_volumes()) > volume_spec.MAX_ON_A_MEMBER:
        raise BoltedError(f"a member has at most {volume_spec.MAX_ON_A_MEMBER} volumes, with its containers'")
    volumes.propose(site, enclave, ())


def _carry_out(session: Session) -> None:
    """A container stops before its volume goes, and starts after its volume has come."""
    try:
        containing.update(session)
        if volumes.due(session.enclave):
            volumes.arrange(session)
            containing.update(session)
    finally:
        record.save(session.enclave)
    status.refresh(session.site, session.enclave)
    if problems := session.enclave.run.problems:
        raise BoltedError("\n".join(dict.fromkeys(problems)))


def _change(site: Site, name: str, member_name: str, wanted: tuple[Request, saved_container.Image] | str) -> bool:
    session, changed = existing.start(site, name)
    existing.check_whole(session.enclave)
    enclave = replace(session.enclave, containers={**session.enclave.containers}, volumes={**session.enclave.volumes})
    member, read = existing.watched_member(enclave, member_name), {}
    if isinstance(wanted, str):
        enclave.containers.pop(f"{wanted}.{member.name}", None)
    else:
        request, image = wanted
        _check_programs(site, enclave, member, request)
        container, read = _described(enclave, member, request, image), {image.id: image.files}
        enclave.containers[container.full_name] = container
        _check_volumes(site, enclave, member)
    if enclave.containers == session.enclave.containers and member not in containers.behind(enclave):
        return changed
    allowed = allowlist.prepare(site, enclave, disks.for_new_disks(site, enclave, ()), is_repeat=True, read=read)
    names = ", ".join(one.name for one in enclave.containers_of(member))
    if check_mode.skips(f"have {member.name} run {names or 'no container'}"):
        return True
    files.write(enclave.folder / allowlist.FILE, allowed)
    _carry_out(Session(site, enclave))
    return True


def perform(enclave_name: object, member: str, given: Mapping[str, Any], playbook: int, say: Say) -> bool:
    """Return whether anything changed."""
    name = existing.enclave_of(member, enclave_name)
    wanted: tuple[Request, saved_container.Image] | str = container_spec.name(given)
    if values.choice(given.get("state") or "present", "container_state", ("present", "absent")) == "present":
        request = container_spec.parse(given)
        wanted = request, saved_container.read(request.archive, request.digest)
    with turns.held(name, playbook, say):
        existing.watched_member(enclave := record.load(name), member)
        with reach(enclave, say) as site:
            return _change(site, name, member, wanted)
