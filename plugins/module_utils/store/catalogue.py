"""Lists a project's images, and deletes them."""

from typing import Any

from .. import check_mode, text
from ..client.home import own_folder
from ..client.site import Site
from ..errors import BoltedError, counted, printable
from . import offers


def listing(site: Site) -> list[dict[str, Any]]:
    made, found = site.warden.offers_made(), []
    for public in (False, True):
        for name, record in sorted(site.warden.images(public=public).items()):
            used = site.warden.image_dependants(name=name, public=public)
            found.append({
                "name": name, "kind": "public" if public else "own", "owner": None,
                "size": record["size"], "release": record["release"], "sha256": record["sha256"],
                "disks": used["disks"], "other_disks": used["others"],
                "offered_to": [one["project"] for one in made if one["name"] == name and not public],
            })  # fmt: skip
    for offer in site.warden.offers_received():
        found.append({
            "name": offer["name"], "kind": "offered", "owner": offer["project"],
            "size": offer["size"], "release": offer["release"], "sha256": offer["sha256"],
            "disks": [], "other_disks": 0, "offered_to": [],
        })  # fmt: skip
    return found


def lines(images: list[dict[str, Any]]) -> list[str]:
    rows = [["IMAGE", "WHOSE", "SIZE", "KERNEL", "DISKS", "OFFERED TO"]]
    for one in images:
        size = text.gibibytes(one["size"]) if one["size"] >> 30 else f"{one['size'] >> 20}M"
        disks = str(len(one["disks"]))
        if one["other_disks"]:
            disks += f" (and {one['other_disks']} of others)"
        rows.append([
            one["name"], f"offered by {one['owner']}" if one["owner"] else one["kind"], size,
            printable(one["release"], 64), "-" if one["owner"] else disks, ",".join(one["offered_to"]) or "-",
        ])  # fmt: skip
    return text.table(rows)


def delete(site: Site, name: str, public: bool) -> bool:
    """Delete an image with its offers, the boot files that only it holds, and the record of the tenant's copy."""
    record = own_folder(site.config.name) / f"images/{name}.json"
    ours = name in site.warden.images(public=False)
    if not (public or ours) and name in site.warden.images(public=True):
        site.say(f"{name}: the public image stays. The provider deletes it with image_delete_public=true")
        if record.exists() and (disks := site.warden.image_dependants(name=name, public=True)["disks"]):
            raise BoltedError(
                f"your record of image {name} was not deleted, because disks depend on it: {', '.join(disks[:10])}. "
                "Delete them with enclave_release and enclave_delete_disks"
            )
    exists = name in site.warden.images(public=True) if public else ours
    if exists or record.exists():
        check_mode.skips(f"delete image {name}" if exists else f"delete your record of image {name}")
    if check_mode.active:
        used = site.warden.image_dependants(name=name, public=public)
        if count := len(used["disks"]) + used["others"]:
            raise BoltedError(f"image {name} would not be deleted, because {counted(count, 'disk')} would lose it")
        return False
    changed = site.warden.image_delete(name=name, public=public)
    if not (public or site.config.own_ceph):
        changed |= offers.withdraw(site, name, [])
    if record.exists() and not (public and ours):
        record.unlink()
        changed = True
    return changed
