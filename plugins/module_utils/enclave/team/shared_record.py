"""Writes a team's record to Ceph, and believes one from there only if it is its admins' and is not an old one."""

import base64
import json
import time
import zlib
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from ... import check_mode, files
from ...client.home import home
from ...client.site import Site
from ...errors import BoltedError, printable
from ..state import freshness, record
from ..state.enclave import Enclave
from ..watch import allowlist
from . import admin_key, shared_files
from .admin_key import AdminKey
from .roster import Roster
from .seen import DELETED, Seen

MAX_RECORD = 256 << 20  # unpacked


class Unbelievable(BoltedError):
    """Ceph has answered, and what it has is not the team's latest record."""


def _packed(data: bytes, admins: Collection[str]) -> bytes:
    return admin_key.encrypt(zlib.compress(data, 1, wbits=31), admins)


def _unpacked(site: Site, key: str, part: str, me: AdminKey) -> bytes | None:
    try:
        data = me.decrypt(base64.b64decode(site.warden.record_read(key, part)))
        return data and zlib.decompressobj(wbits=31).decompress(data, MAX_RECORD)
    except (ValueError, zlib.error):
        return None


def can_open(site: Site, key: str) -> bool:
    return admin_key.path().exists() and bool(_unpacked(site, key, "record", AdminKey()))


def publish(site: Site, token: str, enclave: Enclave, over: int | None = None) -> None:
    """Write the record, if it has changed. It replaces the version that was last seen, or else that numbered `over`."""
    key, admins = enclave.ceph_name, enclave.spec.admins
    seen, contents = Seen.of(key) or Seen(key), shared_files.gather(enclave)
    if seen.number == DELETED:  # Only this controller's own files are left to go.
        return
    digest = files.sha256(json.dumps(contents, sort_keys=True).encode())
    if seen.contents == digest and over is None:
        return
    me, is_rekeyed = AdminKey(), admins != seen.roster.admins or over is not None
    if not seen.number:
        seen.save()  # so that a run after a kill looks in Ceph
    seen.roster.update(key, admins, me)
    follows = seen.number if over is None else over
    number = max(seen.number + 1, follows + 1, time.time_ns() // 1_000_000)
    text = json.dumps({"format": 1, "enclave": key, "number": number, "roster": asdict(seen.roster), **contents})
    signed = {"text": text, "signer": me.public, "signature": me.sign("record", text)}
    data, listed = _packed(json.dumps(signed).encode(), admins), b""
    wanted = enclave.watch["allowlist"] if enclave.watch else ""
    if (is_rekeyed or seen.allowlist != wanted) and (listed := allowlist.current(enclave)):
        listed, seen.allowlist = _packed(listed, admins), wanted
    site.warden.record_write(data + listed, key=key, token=token, follows=follows, number=number, split=len(data))
    seen.number, seen.digest, seen.contents = number, files.sha256(text.encode()), digest
    seen.save()


def delete(site: Site, token: str, enclave: Enclave) -> None:
    site.warden.record_delete(enclave.ceph_name, token)
    Seen(enclave.ceph_name, DELETED).save()


def _refusal(name: str, why: str) -> Unbelievable:
    return Unbelievable(
        f"the record of {name} in Ceph {why}, so it was not used. Ask your colleagues. Whoever has the newest copy "
        f"can put that back with enclave_create -e enclave_name={name} -e enclave_republish={name}"
    )


def _verified(data: bytes, key: str) -> tuple[dict[str, Any], Seen]:
    """Return a record's contents, and what this controller would have seen of it."""
    name = key.rpartition(".")[0]
    try:
        signed = json.loads(data)
        contents = files.versioned(json.loads(signed["text"]), f"the team's record of {name}")
        found = Seen(contents.pop("enclave"), int(contents.pop("number")), files.sha256(signed["text"].encode()))
        found.roster = Roster(**contents.pop("roster"))
        if (
            found.key == key
            and found.roster.is_sound(key)
            and signed["signer"] in found.roster.admins
            and admin_key.is_signed(signed["signer"], "record", signed["text"], signed["signature"])
            and shared_files.opened(contents).ceph_name == key
        ):
            found.contents = files.sha256(json.dumps(contents, sort_keys=True).encode())
            return contents, found
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
        pass
    raise _refusal(name, "is not signed by one of its admins")


def _check_is_ours(site: Site, found: Seen, enclave: Enclave, own: Enclave | None, trusted: Collection[str]) -> None:
    """Anybody can encrypt a record to an admin's key. So the first needs the word of a key that is known."""
    name, seen = enclave.name, Seen.of(found.key)
    if seen and seen.number:
        if found.number < seen.number or (found.number == seen.number and found.digest != seen.digest):
            raise _refusal(name, "is older than one that this controller has seen")
        if not found.roster.follows(seen.roster):
            raise _refusal(name, "has other admins than its own have chosen")
        return
    knows_its_keys = own and own.signing_key == enclave.signing_key
    gateway_does = site.config.own_gateway and site.warden.describe()["enclaves"].get(name) == enclave.fingerprint
    if not (found.roster.is_vouched_for(trusted) or knows_its_keys or gateway_does):
        signers = ", ".join(admin_key.shown(one) for one in found.roster.vouchers.keys() & found.roster.admins)
        raise Unbelievable(
            f"this controller has not met {name} before, and cannot tell its record from one that the provider made. "
            f"Give enclave_admins, as your colleagues have it. The record claims to be from {printable(signers, 600)}"
        )


def _is_stale(site: Site, enclave: Enclave) -> bool:
    try:
        freshness.check(site.warden.describe(), enclave)
    except freshness.StaleCopy:
        return True
    return False


def _take(site: Site, key: str, own: Enclave | None, admins: Collection[str], me: AdminKey) -> bool:
    """Return whether this admin can open the record."""
    if not (data := _unpacked(site, key, "record", me)):
        return False
    contents, found = _verified(data, key)
    enclave = shared_files.opened(contents)
    _check_is_ours(site, found, enclave, own, [me.public, *admins])
    if own and not own.spec.admins and _is_stale(site, enclave) and not _is_stale(site, own):
        found.save()  # The enclave's move into Ceph was interrupted, and this copy has gone on since.
        return True
    if enclave.watch:
        listed = allowlist.current(enclave) or _unpacked(site, key, "allowlist", me) or b""
        if files.sha256(listed) == enclave.watch["allowlist"]:
            files.write(enclave.folder / allowlist.FILE, listed)
            found.allowlist = enclave.watch["allowlist"]
    shared_files.spread(contents, own)
    found.save()
    return True


def _is_gone(site: Site, own: Enclave) -> bool:
    is_known = site.warden.describe()["enclaves"].get(own.name) == own.fingerprint
    return not (is_known or own.ceph_name in site.warden.memos() or site.warden.disks(own.fingerprint))


def _put_aside(site: Site, own: Enclave) -> None:
    """The keys are kept, since it is only the provider's word that nothing is left for them to open."""
    place = home() / "deleted" / f"{own.ceph_name}.{int(time.time())}"
    if not check_mode.active:
        files.private_directory(place.parent)
        own.folder.rename(place)
        site.say(f"{own.name}: a colleague has deleted it. This controller's copy is now in {place}")


def fetch(site: Site, name: str, admins: Collection[str], only_news: bool = False) -> None:
    """Bring this controller's copy up to date, if the enclave is a team's. `admins` are as the user gives them."""
    own, numbers = record.find(name), site.warden.records()
    if own and own.ceph_name in numbers:
        if only_news and (seen := Seen.of(own.ceph_name)) and seen.number == numbers[own.ceph_name]:
            return
        if not _take(site, own.ceph_name, own, admins, me := AdminKey()):
            raise _refusal(name, f"does not open with your key, {admin_key.shown(me.public)}, as if you were no admin")
        return
    if own and (seen := Seen.of(own.ceph_name)):
        if seen.number in (0, DELETED) or not _is_gone(site, own):
            return
        _put_aside(site, own)
    elif own:
        return
    running = site.warden.describe()["enclaves"].get(name, "")[:8] if numbers else ""
    keys = [key for key in numbers if key.rpartition(".")[0] == name and key.endswith(running)]
    for key in sorted(keys, key=lambda one: -numbers[one]) if admin_key.path().exists() else ():
        if _take(site, key, None, admins, AdminKey()):
            return
    if keys:
        site.say(
            f"{name}: it is a team's, and {admin_key.path()} is no admin's key. {admin_key.VARIABLE} names another"
        )
