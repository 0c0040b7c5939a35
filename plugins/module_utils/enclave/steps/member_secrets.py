"""What members hold in memory and a tenant can change while they run: root's SSH keys, and secrets."""

import base64
import io
import json
import re
import tarfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from ... import files, keys
from ...airlock import site_link
from ...airlock.airlocks import THREADS
from ...client.agent import encode
from ...errors import BoltedError
from ..member import access
from ..state.enclave import Enclave
from ..state.member import Member
from .session import Session

MAX_SECRETS = 256
MAX_BYTES = 512 << 10
IPSEC_OVERHEAD = 100

# Each file is replaced in one step, so a reader never sees half of one.
INSTALL = """set -e; cd /run/bolted; rm -rf .new; mkdir -m 700 .new .new/secrets; tar -xm -C .new
mv .new/root authorized_keys/root
for old in secrets/*; do [ -e ".new/$old" ] || rm -f "$old"; done
for new in .new/secrets/*; do [ ! -e "$new" ] || mv "$new" secrets/; done
rm -r .new"""
# For a member that was running before the enclave first borrowed a node.
LOWER_MTU = (
    'for mtu in /sys/class/net/bolted0/mtu; do [ ! -e $mtu ] || [ "$(cat $mtu)" -le {0} ] || echo {0} >$mtu; done'
)


def parse_secrets(value: object) -> dict[str, str]:
    """Return each secret's bytes, in base64. No error quotes a secret."""
    if not isinstance(value, Mapping):
        raise BoltedError("enclave_secrets must map each file's name to its contents")
    found = {str(name).strip(): _contents(str(name).strip(), content) for name, content in value.items()}
    if len(found) > MAX_SECRETS or sum(map(len, found.values())) > MAX_BYTES:
        raise BoltedError(f"enclave_secrets is over the limit of {MAX_SECRETS} files and {MAX_BYTES >> 10} KiB in all")
    return {name: encode(data) for name, data in sorted(found.items())}


def _contents(name: str, content: object) -> bytes:
    if not re.fullmatch(r"\w[\w.-]{0,79}", name, re.ASCII):
        raise BoltedError(
            "a name in enclave_secrets is no plain file name: use up to 80 letters, digits, '.', '-', '_'"
        )
    what = f"{name} in enclave_secrets"
    if isinstance(content, Mapping) and list(content) == ["base64"] and isinstance(content["base64"], str):
        try:
            return base64.b64decode("".join(content["base64"].split()), validate=True)
        except ValueError:
            raise BoltedError(f"{what} is not valid base64") from None
    if not isinstance(content, str):
        raise BoltedError(f"{what} must be text in quotes, or {{base64: ...}}")
    return content.encode(errors="surrogateescape")


def current(enclave: Enclave) -> dict[str, object]:
    return {"authorized_keys": _authorized(enclave), "secrets": enclave.secrets}


def _authorized(enclave: Enclave) -> list[str]:
    return [keys.public_ssh(enclave.login_key), *enclave.spec.ssh_keys]


def digest(enclave: Enclave) -> str:
    return files.sha256(json.dumps([current(enclave), bool(enclave.spec.borrow)]).encode())


def behind(enclave: Enclave) -> list[Member]:
    """Return the running members with old keys or secrets. A tenant's own kernel gets new ones at its next boot."""
    wanted, members = digest(enclave), [] if enclave.spec.launch else enclave.placed()
    return [member for member in members if member.admitted and member.observed.secrets_digest != wanted]


def _archive(enclave: Enclave) -> bytes:
    entries = {f"secrets/{name}": (base64.b64decode(data), 0o400) for name, data in enclave.secrets.items()}
    entries["root"] = "".join(key + "\n" for key in _authorized(enclave)).encode(), 0o644
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, (data, mode) in entries.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(data), mode
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def update(session: Session) -> None:
    site, enclave, members, archive = session.site, session.enclave, behind(session.enclave), _archive(session.enclave)
    for member in members:
        member.note_secrets_sent(enclave.secrets)
    session.declare_and_hold_cut_offs()  # which may bring word that one of them is revoked
    members, script = behind(enclave), INSTALL
    if enclave.spec.borrow:
        mtu = site_link.MTU - IPSEC_OVERHEAD if enclave.spec.ipsec else site_link.MTU
        script += "\n" + LOWER_MTU.format(mtu)
    with ThreadPoolExecutor(THREADS) as pool:
        done = list(pool.map(lambda member: access.run(site, enclave, member, script, archive), members))
    for member, updated in zip(members, done, strict=True):
        if updated:
            member.note_secrets_digest(digest(enclave))
            site.say(f"{member.name}: has the current SSH keys and secrets")
        else:
            enclave.run.problems.append(
                f"{member.name} does not answer, and still has its old SSH keys and secrets ({updated.reason}): "
                "run this again once it does"
            )
