"""The systemd units by which members mount shares: in the payload at each boot, and over SSH while they run."""

import json
import shlex

from ... import files
from ...client.site import Site
from ..state.enclave import Enclave
from ..state.member import Member
from . import access

FOLDER = "/run/systemd/system.control"  # as in the early userspace
LIST = "multi-user.target.d/bolted-shares.conf"
OPTIONS = {
    "nfs": "vers=4.2,hard,addr={gateway},clientaddr={member}",
    "smb": "vers=3.1.1,hard,ip={gateway},sec=none,mfsymlinks,noperm,file_mode=0777,dir_mode=0777",
}
SECONDS = 240


def units(enclave: Enclave, member: Member) -> dict[str, str]:
    """The kernel takes these options itself, so an image needs no mount helper."""
    found, gateway = {}, enclave.subnet[1]
    for share in enclave.spec.shares:
        nfs = share["protocol"] == "nfs"
        found[share["path"][1:].replace("-", r"\x2d").replace("/", "-") + ".mount"] = f"""\
[Unit]
Description=Share {share["name"]}
[Mount]
What={f"{gateway}:/" if nfs else f"//{gateway}/share-"}{share["name"]}
Where={share["path"]}
Type={"nfs4" if nfs else "cifs"}
Options=nosuid,nodev,{OPTIONS[share["protocol"]].format(gateway=gateway, member=member.address)}
TimeoutSec={SECONDS - 60}
"""
    return found | {LIST: f"[Unit]\nWants={' '.join(found)}\n"} if found else {}


def digest(enclave: Enclave, member: Member) -> str:
    wanted = units(enclave, member)
    return files.sha256(json.dumps(wanted).encode()) if wanted else ""


def behind(enclave: Enclave) -> list[Member]:
    return [
        member
        for member in enclave.placed()
        if member.admitted and member.observed.mounts_digest != digest(enclave, member)
    ]


def _script(wanted: dict[str, str]) -> str:
    """Return a script that mounts exactly these units. It fails rather than unmount a share that is in use."""
    lines = ["set -e", f"mkdir -p {FOLDER}/multi-user.target.d", f"cd {FOLDER}", "new=$(mktemp -d -p /run)", "reload="]
    lines += ["mkdir $new/multi-user.target.d"]
    lines += [f"printf %s {shlex.quote(text)} > $new/{shlex.quote(name)}" for name, text in wanted.items()]
    lines += [
        'for old in *.mount; do [ ! -f "$old" ] || cmp -s "$old" "$new/$old" || '
        '{ systemctl stop "$old"; rm "$old"; reload=yes; }; done',
        f"cmp -s {LIST} $new/{LIST} || {{ rm -f {LIST}; reload=yes; }}",
        '[ -z "$reload" ] || { cp -r $new/* .; systemctl daemon-reload; }',
        "rm -r $new",
    ]
    mounts = [name for name in wanted if name != LIST]
    if mounts:
        lines.append(shlex.join(["systemctl", "start", *mounts]))
    return "\n".join([*lines, ""])


def update(site: Site, enclave: Enclave, member: Member) -> None:
    """A member whose shares fail stays a member, and the next create tries again."""
    if member.observed.mounts_digest == digest(enclave, member):
        return
    if done := access.run(site, enclave, member, "sh", _script(units(enclave, member)).encode(), SECONDS):
        member.note_mounts_digest(digest(enclave, member))
        site.say(f"{member.name}: has {', '.join(one['path'] for one in enclave.spec.shares) or 'no share'} mounted")
    else:
        enclave.run.problems.append(
            f"{member.name} could not mount a share, or unmount one that is in use ({done.reason}): see "
            "'journalctl -u \"*.mount\"' and dmesg there, and run enclave_create again"
        )
