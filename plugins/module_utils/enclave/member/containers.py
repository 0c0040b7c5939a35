"""Brings a running member its containers' images and grants, over SSH. firmware/containers does the rest."""

import json
from pathlib import Path
from typing import Any

from ... import files
from ...client.site import Site
from ..state.container import Container
from ..state.enclave import Enclave
from ..state.member import UNKNOWN, Member
from . import access

PROGRAM = "/run/initramfs/bolted-container"
SECONDS, LOAD_SECONDS = 600, 3600


def grant(enclave: Enclave, one: Container) -> dict[str, Any]:
    return {
        "name": one.name, "number": one.number, "image": one.image, "command": one.command,
        "environment": one.environment, "ports": one.ports, "data": one.volume["path"] if one.volume else "",
        "recipient": one.recipient, "secrets": one.secrets, "key": enclave.container_key(one),
    }  # fmt: skip


def _order(enclave: Enclave, containers: list[Container]) -> bytes:
    return json.dumps([grant(enclave, one) for one in containers], sort_keys=True).encode()


def _digest(enclave: Enclave, containers: list[Container]) -> str:
    return files.sha256(_order(enclave, containers)) if containers else ""


def behind(enclave: Enclave) -> list[Member]:
    running = [one for one in enclave.placed() if one.admitted]
    return [one for one in running if one.observed.containers_digest != _digest(enclave, enclave.containers_of(one))]


def _ready(enclave: Enclave, member: Member) -> list[Container]:
    """A container waits until its member has opened its volume."""
    opened = {name for name, volume in enclave.volumes_of(member).items() if not volume.is_blank}
    return [one for one in enclave.containers_of(member) if not one.volume or one.volume["name"] in opened]


def due(enclave: Enclave) -> list[Member]:
    """Return those of the members that are behind for which something can be done now."""
    return [one for one in behind(enclave) if one.observed.containers_digest != _digest(enclave, _ready(enclave, one))]


def expect_change(enclave: Enclave, member: Member) -> None:
    """Come before the record is saved, and that before `update`."""
    wanted = enclave.containers_of(member)
    member.note_secrets_sent(f"{name} of container {one.name}" for one in wanted for name in one.secrets)
    member.note_images_given(one.image for one in wanted)
    member.note_containers_digest(UNKNOWN if wanted or member.observed.containers_digest else "")


def _load(site: Site, enclave: Enclave, member: Member, one: Container) -> str:
    """Return why the member lacks the image. podman checks each layer as it loads it."""
    exists = f"podman image exists sha256:{one.image}"
    if access.run(site, enclave, member, exists, seconds=SECONDS):
        return ""
    if not Path(one.archive).is_file():
        return f"{one.archive} is not on this controller"
    with Path(one.archive).open("rb") as archive:
        done = access.run(site, enclave, member, f"podman load --quiet && {exists}", archive, LOAD_SECONDS)
    return "" if done else done.reason


def update(site: Site, enclave: Enclave, member: Member) -> None:
    ready, given = _ready(enclave, member), []
    for one in ready:
        if why := _load(site, enclave, member, one):
            enclave.run.problems.append(
                f"{member.name} lacks the image of container {one.name} ({why}): run its role again"
            )
        else:
            given.append(one)
    if done := access.run(site, enclave, member, f"{PROGRAM} converge", _order(enclave, given), SECONDS):
        member.note_containers_digest(_digest(enclave, given))
        site.say(f"{member.name}: runs {', '.join(one.name for one in given) or 'no container'}")
    else:
        enclave.run.problems.append(f"{member.name} did not take its containers ({done.reason}): run this again")
