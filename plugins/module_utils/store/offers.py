"""Offers an image to other projects, and takes one that is offered."""

import base64
import shutil
from pathlib import Path

from .. import check_mode, files, values
from ..client.site import Site
from ..client.warden.answers import OpenedOffer
from ..errors import BoltedError
from ..image import scratch
from . import images, transfer


def _need_the_sites_ceph(site: Site) -> None:
    if site.config.own_ceph:
        raise BoltedError("offers go through the provider's Ceph, and you use your own: pass the image on as a file")


def share(site: Site, name: str, projects: list[str]) -> bool:
    _need_the_sites_ceph(site)
    if not projects:
        raise BoltedError("image_share_with names no project: say who may take the image")
    ours = site.warden.images(public=False)
    if name not in ours and name in site.warden.images(public=True):
        raise BoltedError(f"image {name} is public, so every project has it already")
    values.choice(name, "image_share_name", ours)
    changed = False
    made = [
        one["project"]
        for one in site.warden.offers_made()
        if one["sha256"] == ours[name]["sha256"] and one["name"] == name
    ]
    for project in projects:
        if project in made or check_mode.skips(f"offer {name} to {project}"):
            continue
        with transfer.work(site) as token:
            numbers = site.warden.offer_begin(token=token, name=name, recipient=project)
            if numbers is not None:
                progress = transfer.Progress(site.say, f"{name}: making a copy for {project}", len(numbers))
                for done, number in enumerate(numbers, 1):
                    site.warden.offer_copy(token=token, number=number)
                    progress.reach(done)
                site.warden.offer_finish(token=token)
                changed = True
    return changed


def withdraw(site: Site, name: str, projects: list[str]) -> bool:
    """Withdraw an image's offers to the named projects, or to all if none is named."""
    _need_the_sites_ceph(site)
    changed = False
    made = [one["project"] for one in site.warden.offers_made() if one["name"] == name]
    for project in projects or made:
        if project in made:
            check_mode.skips(f"withdraw the offer of {name} to {project}")
        if check_mode.active:
            continue
        if site.warden.offer_withdraw(name=name, recipient=project):
            site.say(f"{name}: no longer offered to {project}")
            changed = True
    return changed


def take(site: Site, name: str, owner: str, offered: str, checksum: str | None, public: bool) -> bool:
    """Nothing that the owner says of the image is kept: it is read anew, like any file."""
    _need_the_sites_ceph(site)
    offer = site.warden.offer_open(owner=owner, name=offered)
    with scratch.folder() as folder:
        path = folder / f"{offered}-from-{owner}"
        _download(site, owner, offer, path)
        return images.import_source(site, name, str(path), checksum, public)


def _download(site: Site, owner: str, offer: OpenedOffer, path: Path) -> None:
    name, numbers = offer["name"], offer["chunks"]
    if shutil.disk_usage(path.parent).free < len(numbers) * offer["chunk_size"]:
        raise BoltedError(f"{path.parents[1]} has no room for image {name}: set TMPDIR to a folder that has")
    progress = transfer.Progress(site.say, f"{name}: fetching it from {owner}", len(numbers))
    with path.open("wb") as file:
        for done, number in enumerate(numbers, 1):
            file.seek(number * offer["chunk_size"])
            file.write(base64.b64decode(site.warden.offer_read(owner=owner, token=offer["token"], number=number)))
            progress.reach(done)
        file.truncate(offer["size"])
    if files.sha256_file(path) != offer["sha256"]:
        raise BoltedError(
            f"the offer of {name} does not match its digest: ask {owner} to withdraw it and make it again"
        )
