"""The simulated site's racks, projects, people and image."""

import gzip
import hashlib
from typing import NamedTuple

from ansible_collections.bolted.metal.plugins.module_utils import files
from isolation.config import Site

from .fakes.node import FIRMWARE
from .fakes.system import FILES, RELEASE

SITE = "sim"
SERVICE_ADDRESS = "isolation.test"
CORE, EDGE = SWITCHES = ("sw1", "sw2")  # the gateways are on the first
HOSTS = ("gw1", "gw2")
UPLINK = "uplink"
NODES = {f"n{number}": CORE if number <= 4 else EDGE for number in range(1, 8)}
# Each local disk's name, its serial number, and whether it has to be overwritten.
DISKS = {
    "n2": [("sda", "S2", False)],
    "n5": [("sda", "S5", False), ("sdb", "KEPT", False)],
    "n7": [("sda", "S7", True)],
}
KEPT = "KEPT"
PROJECTS = ("provider", "physics", "clinic")
OWN_GATEWAY = "clinic"  # the project that can have sealed enclaves
PEOPLE = {"provider": "provider", "ann": "physics", "bob": "physics", "cat": "clinic"}
LEASE_SECONDS = 30 * 86400
BOOT_TIMEOUT = 60
PUBLIC_POOL = "bolted-public"


def mac(node, nic=0):
    return f"52:54:00:00:{nic:02x}:{int(node[1:]):02x}"


def leaves(node):
    """Where a node's NICs are cabled once the two switches are a pair."""
    return sorted(SWITCHES, key=lambda switch: switch != NODES[node])


def pool(project):
    return f"bolted-{project}"


def token(holder):
    return f"token-of-{holder}"


def _digest(holder):
    return hashlib.sha256(token(holder).encode()).hexdigest()


DESCRIPTION = Site.model_validate({
    "format": 1,
    "vlans": list(range(100, 124)),
    "airlock_timeout": 3600,
    "switches": SWITCHES,
    "uplinks": [{"port": {"switch": near, "name": UPLINK}, "to": far} for near, far in ((CORE, EDGE), (EDGE, CORE))],
    "nodes": {
        name: {
            "nics": [{"mac": mac(name), "port": {"switch": switch, "name": name}}],
            "bmc": {"address": name, "username": "admin", "password": "secret"},
            "keep_disks": [serial for _, serial, _ in DISKS.get(name, ()) if serial == KEPT],
        }
        for name, switch in NODES.items()
    },
    "projects": {
        name: {
            "tokens": {_digest(person): person for person, project in PEOPLE.items() if project == name},
            "hold_token": _digest(f"warden-{name}"),
            "gateway": {"switch": CORE, "name": name},
            "provider": name == "provider",
            "max_rejections": 2,
            "lease": LEASE_SECONDS if name == "physics" else None,
        }
        for name in PROJECTS
    },
})  # fmt: skip


def _paired():
    """The same site as a pair of leaves, with each node and gateway bonded across both."""
    site = DESCRIPTION.model_dump()
    for uplink in site["uplinks"]:
        uplink["peer"] = True
    for number, (name, node) in enumerate(site["nodes"].items(), 1):
        nics = [{"mac": mac(name, at), "port": {"switch": leaf, "name": name}} for at, leaf in enumerate(leaves(name))]
        node |= {"nics": nics, "channel": number}
    for number, (name, project) in enumerate(site["projects"].items(), 41):
        project |= {"more_links": [{"switch": EDGE, "name": name}], "channel": number}
    return Site.model_validate(site)


def _hosted():
    """The same site with each gateway in a machine, on either of two hosts that hang from the first switch."""
    site = DESCRIPTION.model_dump()
    site["switches"] += HOSTS
    for host in HOSTS:
        site["uplinks"] += [{"port": {"switch": CORE, "name": host}, "to": host}]
        site["uplinks"] += [{"port": {"switch": host, "name": UPLINK}, "to": CORE}]
    for name, project in site["projects"].items():
        project["gateway"], *project["more_links"] = ({"switch": host, "name": name} for host in HOSTS)
    return Site.model_validate(site)


PAIRED, HOSTED = _paired(), _hosted()
EARLY = b"an early userspace"
MANIFEST = {"format": 1, "linuxboot": FIRMWARE, "files": {"early.cpio.gz": files.describe(EARLY)}, "early": []}


class Image(NamedTuple):
    name: str
    record: dict
    boot_files: list
    init: bytes


def image(init):
    """An image named debian, whose first program has these contents."""
    listing = "".join(f"{files.sha256(data)}  {path}\n" for path, data in (FILES | {"/sbin/init": init}).items())
    boot_files = {
        "kernel": FILES[f"/boot/vmlinuz-{RELEASE}"],
        "modules": b"modules",
        "more_modules": b"more modules",
        "contents": gzip.compress(listing.encode(), mtime=0),
    }
    record = {
        "format": 1, "release": RELEASE, "partition": 1, "root_start": 2048, "root_sectors": 0, "filesystem": "ext4",
        "lacks": [], "mounts": [], "fstab": {}, "cloud_init": False, "sha256": files.sha256(init), "size": 8 << 20,
        "verity": {"blocks": 2048, "root_hash": files.sha256(b"tree")},
        **{key: files.describe(data) for key, data in boot_files.items()},
    }  # fmt: skip
    return Image("debian", record, list(boot_files.values()), init)


IMAGE = image(FILES["/sbin/init"])
