"""What members hold in memory and a tenant can change while they run: SSH keys, each other's host keys, and secrets."""

import base64
import io
import json
import tarfile
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from ... import files, keys
from ...airlock import site_link
from ...airlock.airlocks import THREADS
from ..member import access
from ..state.enclave import Enclave
from ..state.member import UNKNOWN, Member
from .session import Session

IPSEC_OVERHEAD = 100

Made = TypeVar("Made")

# Each file is replaced in one step, so a reader never sees half of one.
INSTALL = """set -e; cd /run/bolted; rm -rf .new; mkdir -m 700 .new .new/secrets; tar -xm -C .new
for old in secrets/* authorized_keys/*; do [ -e ".new/$old" ] || rm -f "$old"; done
cd .new; for new in secrets/* authorized_keys/* known_hosts; do [ ! -e "$new" ] || mv "$new" "../$new"; done
cd ..; rm -r .new
[ -e /etc/ssh/ssh_known_hosts2 ] || ln -s /run/bolted/known_hosts /etc/ssh/ssh_known_hosts2 || true"""
# For a member that was running before the enclave first borrowed a node. The file is for its reboots.
LOWER_MTU = """echo {outer} > /run/bolted/mtu
for mtu in /sys/class/net/bolted0/mtu; do [ ! -e $mtu ] || [ "$(cat $mtu)" -le {inner} ] || echo {inner} >$mtu; done"""


def current(enclave: Enclave, member: Member) -> dict[str, Any]:
    """A member in quarantine gets root's keys alone."""
    quarantined = member.is_quarantined
    members = [] if quarantined else [one for one in enclave.members.values() if not one.revoked]
    return {
        "authorized_keys": [keys.public_ssh(enclave.login_key), *enclave.spec.ssh_keys],
        "users": {} if quarantined else enclave.spec.users,
        "known_hosts": "".join(f"{one.name},{one.address} {keys.public_ssh(one.host_key)}\n" for one in members),
        "secrets": enclave.secrets_of(member),
    }


def _each(members: Iterable[Member], make: Callable[[Member], Made]) -> dict[str, Made]:
    """Return something for each member. It is made once for all that hold the same."""
    made, found = dict[object, Made](), {}
    for member in members:
        if (kind := (member.is_quarantined, member.host and member.name)) not in made:
            made[kind] = make(member)
        found[member.name] = made[kind]
    return found


def digests(enclave: Enclave, members: Iterable[Member]) -> dict[str, str]:
    """Return the digest of what each should hold."""
    borrows = bool(enclave.spec.borrow)
    return _each(members, lambda one: files.sha256(json.dumps([current(enclave, one), borrows]).encode()))


def behind(enclave: Enclave) -> list[Member]:
    """Return the running members with old keys or secrets. A tenant's own kernel gets new ones at its next boot."""
    members = [] if enclave.spec.launch else [one for one in enclave.placed() if one.admitted]
    wanted = digests(enclave, members)
    return [one for one in members if one.observed.secrets_digest != wanted[one.name]]


def _archive(held: Mapping[str, Any]) -> bytes:
    entries = {f"secrets/{name}": (base64.b64decode(data), 0o400) for name, data in held["secrets"].items()}
    for user, authorized in {"root": held["authorized_keys"], **held["users"]}.items():
        entries[f"authorized_keys/{user}"] = "".join(key + "\n" for key in authorized).encode(), 0o644
    entries["known_hosts"] = held["known_hosts"].encode(), 0o644
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, (data, mode) in entries.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(data), mode
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def update(session: Session) -> None:
    site, enclave = session.site, session.enclave
    for member in behind(enclave):
        member.note_secrets_sent(enclave.secrets_of(member))
        member.note_secrets_digest(UNKNOWN)
    session.declare_and_hold_cut_offs()  # which may bring word that one of them is revoked
    members, script = behind(enclave), INSTALL
    wanted, archives = digests(enclave, members), _each(members, lambda one: _archive(current(enclave, one)))
    if enclave.spec.borrow:
        inner = site_link.MTU - IPSEC_OVERHEAD if enclave.spec.ipsec else site_link.MTU
        script += "\n" + LOWER_MTU.format(outer=site_link.MTU, inner=inner)
    with ThreadPoolExecutor(THREADS) as pool:
        done = list(pool.map(lambda one: access.run(site, enclave, one, script, archives[one.name]), members))
    for member, updated in zip(members, done, strict=True):
        if updated:
            member.note_secrets_digest(wanted[member.name])
            site.say(f"{member.name}: has the current SSH keys and secrets")
        elif member.name in (enclave.run.concerns or [member.name]):
            enclave.run.problems.append(
                f"{member.name} does not answer, and still has its old SSH keys and secrets ({updated.reason}): "
                "run this again once it does"
            )
    if all(done):
        enclave.earlier_login_keys = []
