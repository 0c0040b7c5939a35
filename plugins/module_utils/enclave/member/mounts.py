"""The systemd units that mount shares and volumes: in the payload at each boot, and over SSH while a member runs."""

import json
import shlex
from typing import Any

from ... import files
from ...client.site import Site
from ..state.data_volume import DataVolume
from ..state.enclave import Enclave
from ..state.member import UNKNOWN, Member
from . import access

FOLDER = "/run/systemd/system.control"  # as in the early userspace
LIST = "multi-user.target.d/bolted-shares.conf"
VOLUME_LIST = "local-fs.target.d/bolted-volumes.conf"  # so that they are there before any service
KEPT = "/run/bolted/units"  # from where a reboot takes them
VOLUMES = "/run/bolted/volumes"
OPTIONS = {
    "nfs": "vers=4.2,hard,addr={gateway},clientaddr={member}",
    "smb": "vers=3.1.1,hard,ip={gateway},sec=none,mfsymlinks,noperm,file_mode=0777,dir_mode=0777",
}
SECONDS = 240


def _unit(path: str, description: str, settings: str) -> dict[str, str]:
    name = path[1:].replace("-", r"\x2d").replace("/", "-") + ".mount"
    return {name: f"[Unit]\nDescription={description}\n[Mount]\n{settings}\nTimeoutSec={SECONDS - 60}\n"}


def units(enclave: Enclave, member: Member) -> dict[str, str]:
    """The kernel takes these options itself, so an image needs no mount helper."""
    shares, volumes, gateway = dict[str, str](), dict[str, str](), enclave.subnet[1]
    for share in () if member.is_quarantined or member.host else enclave.spec.shares:
        name, nfs = share["name"], share["protocol"] == "nfs"
        options = OPTIONS[share["protocol"]].format(gateway=gateway, member=member.address)
        what = f"{gateway}:/{name}" if nfs else f"//{gateway}/share-{name}"
        settings = (
            f"What={what}\nWhere={share['path']}\nType={'nfs4' if nfs else 'cifs'}\nOptions=nosuid,nodev,{options}"
        )
        shares |= _unit(share["path"], f"Share {name}", settings)
    for entry, volume in volumes_wanted(enclave, member):
        if entry["path"]:
            options = "nodev" if volume.volume else "nodev,discard"
            settings = f"What={VOLUMES}/{entry['name']}\nWhere={entry['path']}\nOptions={options}"
            volumes |= _unit(entry["path"], f"Volume {entry['name']}", settings)
    lists = {LIST: shares, VOLUME_LIST: volumes}
    return shares | volumes | {name: f"[Unit]\nWants={' '.join(found)}\n" for name, found in lists.items() if found}


def volumes_wanted(enclave: Enclave, member: Member) -> list[tuple[dict[str, Any], DataVolume]]:
    """Return the volumes that a member has and is to keep, each with its entry in enclave_volumes."""
    served = enclave.volumes_of(member)
    entries = [one for one in enclave.wanted_volumes() if one["member"] == member.name] if served else []
    return [(entry, served[entry["name"]]) for entry in entries if entry["name"] in served]


def digest(enclave: Enclave, member: Member) -> str:
    wanted = units(enclave, member)
    return files.sha256(json.dumps(wanted).encode()) if wanted else ""


def behind(enclave: Enclave) -> list[Member]:
    return [
        member
        for member in enclave.placed()
        if member.admitted and member.observed.mounts_digest != digest(enclave, member)
    ]


def expect_change(enclave: Enclave) -> None:
    """Come before the record is saved, and that before `update`."""
    for member in behind(enclave):
        member.note_mounts_digest(UNKNOWN)


def _script(wanted: dict[str, str], start: bool = True) -> str:
    """Return a script that mounts exactly these units. It fails rather than unmount what is in use."""
    folders = " ".join(name.partition("/")[0] for name in (LIST, VOLUME_LIST))
    lines = ["set -e", "new=$(mktemp -d -p /run)", f"cd $new; mkdir {folders}", f"mkdir -p {FOLDER}", f"cd {FOLDER}"]
    lines += [f"printf %s {shlex.quote(text)} > $new/{shlex.quote(name)}" for name, text in wanted.items()]
    lines += [
        "reload=",
        'for old in *.mount; do [ ! -f "$old" ] || cmp -s "$old" "$new/$old" || '
        '{ systemctl stop "$old"; rm "$old"; reload=yes; }; done',
        f"for list in {LIST} {VOLUME_LIST}; do [ ! -e $list ] && [ ! -e $new/$list ] || cmp -s $list $new/$list || "
        "{ rm -f $list; reload=yes; }; done",
        '[ -z "$reload" ] || { cp -r $new/* .; systemctl daemon-reload; }',
        f"rm -rf {KEPT}; cp -r $new {KEPT}; rm -r $new",
    ]
    if start and (mounts := [name for name in wanted if name.endswith(".mount")]):
        lines.append(shlex.join(["systemctl", "start", *mounts]))
    return "\n".join([*lines, ""])


def _run(site: Site, enclave: Enclave, member: Member, start: bool) -> bool:
    if not (done := access.run(site, enclave, member, "sh", _script(units(enclave, member), start).encode(), SECONDS)):
        member.note_mounts_digest(UNKNOWN)
        enclave.run.problems.append(
            f"{member.name} could not mount a share or a volume, or unmount one that is in use ({done.reason}): see "
            "'journalctl -u \"*.mount\"' and dmesg there, and run enclave_create again"
        )
    return bool(done)


def unmount_others(site: Site, enclave: Enclave, member: Member) -> bool:
    """Mount nothing yet, since a volume that it gains may not be open."""
    return member.observed.mounts_digest == digest(enclave, member) or _run(site, enclave, member, start=False)


def update(site: Site, enclave: Enclave, member: Member) -> bool:
    """Say whether it has the right mounts. If not, it stays a member, and the next create tries again."""
    if member.observed.mounts_digest == digest(enclave, member):
        return True
    if done := _run(site, enclave, member, start=True):
        member.note_mounts_digest(digest(enclave, member))
        entries = [*enclave.spec.shares, *(entry for entry, _ in volumes_wanted(enclave, member))]
        site.say(f"{member.name}: has {', '.join(one['path'] for one in entries if one['path']) or 'no share'} mounted")
    return done
