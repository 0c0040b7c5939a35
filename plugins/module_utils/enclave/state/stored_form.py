"""The record as enclave.json has it. Format 2 only adds names, so what format 1 lacks takes its default.

Each table maps a stored name to the field that holds its value, in the stored order. The stored names are a format, and
never change. To rename or move a field, change only its right-hand side here.
"""

import json
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from ... import files
from ...airlock.site_link import Loan
from ...airlock.visit import Visit
from ..request.spec import Spec
from .container import Container
from .data_volume import DataVolume
from .enclave import Enclave
from .enclave import Observed as EnclaveObserved
from .member import EarlierDisk, Member, Rescue
from .member import Observed as MemberObserved
from .run import Run
from .share import Share
from .volume import Volume

Stored = dict[str, Any]


def _same(*names: str) -> dict[str, str]:
    """Make a table of fields that are stored under their own names."""
    return {name: name for name in names}


ENCLAVE = {
    "spec": "spec",
    "signing_key": "signing_key",
    "login_key": "login_key",
    "earlier_login_keys": "earlier_login_keys",
    "tunnel_key": "tunnel_key",
    "authority": "authority",
    "secrets": "secrets",
    "guest_secrets": "guest_secrets",
    "user_data": "user_data",
    "watch": "watch",
    "untold": "observed.unreported_revocations",
    "declared": "observed.gateway_revisions",
    "generation": "observed.generation",
    "turn": "turn",
    "deleting": "deleting",
    "made": "made",
    "released": "released",
    "vlan": "vlan",
    "members": "members",
    "shares": "shares",
    "last_share": "last_share_number",
    "volumes": "volumes",
    "containers": "containers",
    "visits": "run.visits",
    "loans": "loans",
    "lines": "lines",
    "stranded": "stranded",
    "refused": "observed.refused",
    "boots": "observed.boots",
    "run": "run",
}
MEMBER = {
    "name": "name",
    "address": "address",
    "disk": "disk",
    "group": "group",
    "number": "number",
    "host": "host",
    "host_key": "host_key",
    "machine_id": "machine_id",
    "has_disk": "has_disk",
    "image": "image",
    "size": "size",
    "volume": "volume",
    "boot": "boot",
    "kernels": "kernels",
    "snapshots": "snapshots",
    "node": "node",
    "mac": "mac",
    "chap": "chap",
    "identity": "identity",
    "retired": "retired_serials",
    "launch": "observed.expected_boot",
    "cut_off": "observed.last_cut_off",
    "revoked": "observed.revocation",
    "revoked_serials": "observed.revoked_serials",
    "set_aside": "earlier_disks",
    "restoring": "restoring",
    "rescue": "rescue",
    "host_key_is_known": "host_key_is_known",
    "volumes": "observed.volumes_digest",
    "containers": "observed.containers_digest",
    "images_given": "observed.images_given",
    "has_held": "observed.secrets_held",
    "handouts": "observed.secrets_digest",
    "mounts": "observed.mounts_digest",
    "clean_node": "observed.found_disks_clean",
    "early": "observed.early_userspace",
    "exported": "exported",
    "admitted": "observed.admitted",
    "reason": "observed.reason",
}
RUN = {
    "entering": "entering",
    "leaving": "leaving",
    "replacing": "replacing",
    "rescuing": "rescuing",
    "restoring": "restoring",
    "restoring_members": "restoring_members",
    "restoring_volumes": "restoring_volumes",
    "concerns": "concerns",
    "deleting_volumes": "deleting_volumes",
    "forced": "forced",
    "running_on": "running_on",
    "images": "images",
    "tried": "tried_nodes",
    "dead": "dead_nodes",
    "left": "vacated_nodes",
    "local_disks": "local_disks",
    "down": "sites_down",
    "deleting": "deleting_shares",
    "telling": "reporting",
    "attempts": "first_nodes",
    "waves": "waves",
    "boot_seconds": "boot_seconds",
    "arrived": "arrived",
    "made_ahead": "made_ahead",
    "problems": "problems",
}
SHARE = {
    "number": "number",
    "protocol": "protocol",
    "size": "size",
    "key": "key",
    "made": "made_size",
    "served": "served",
    "checksummed": "checksummed",
    "restoring": "restoring",
    "deleting": "deleting",
}
LOAN = {
    "near": "home_keys",
    "far": "lender_keys",
    "terms": "terms",
}
VOLUME = _same("size", "key", "formatted", "boots", "stamps", "earlier_keys")
DATA_VOLUME = _same("disk", "number", "volume", "is_blank", "size", "holder", "snapshots", "restoring", "deleting")
CONTAINER = _same(
    "name", "member", "number", "archive", "image", "command", "environment", "ports", "volume", "recipient", "secrets",
)  # fmt: skip
RESCUE = _same("image", "boot", "quarantined")
EARLIER_DISK = _same("disk", "volume", "snapshots")
VISIT = _same(
    "node", "mode", "member", "group", "stage", "agent_id", "mac", "vlan", "address", "deadline", "ek", "ak",
    "transport_key", "pcrs", "resets", "memory_encryption", "files", "payload", "times", "u", "v", "warm", "moved",
)  # fmt: skip
# With "enclave_" before them, these are also the variables of a repeated create, and of the preview of check mode.
SPEC = _same(
    "name", "image", "nodes", "profile", "site", "placement", "select", "disk_size", "kernel_arguments", "groups",
    "parked", "borrow", "launch", "ssh_keys", "subnet", "networks", "shares", "egress", "publish", "policy",
    "encrypt_disk", "ephemeral", "scratch", "ipsec", "ipsec_padding", "vault", "require_memory_encryption",
    "certificate_lifetime", "watch", "watch_interval", "watch_grace", "watch_mode", "watch_scope", "watch_files",
    "allow", "webhook", "replace_revoked", "before_admission", "after_admission", "on_revocation", "users", "admins",
    "volumes", "guests",
)  # fmt: skip

# The stored names that are no part of an enclave's revision.
NOT_IN_REVISION = ("declared", "generation", "refused", "boots", "run")


def _write(table: Mapping[str, str], value: object) -> Stored:
    return dict(zip(table, attrgetter(*table.values())(value), strict=True))


def _read(table: Mapping[str, str], stored: Stored) -> dict[str, Any]:
    """Return the values by field. A name that the table lacks is a KeyError."""
    return {table[name]: value for name, value in stored.items()}


def _take_part(fields: dict[str, Any], part: str) -> dict[str, Any]:
    """Take the fields that start with "PART." out of `fields`, and return them by the rest of their names."""
    prefix = f"{part}."
    return {path.removeprefix(prefix): fields.pop(path) for path in list(fields) if path.startswith(prefix)}


def of_spec(spec: Spec) -> Stored:
    return _write(SPEC, spec)


def of_enclave(enclave: Enclave) -> Stored:
    """Return the stored form. It shares lists and mappings with the record, so encode it before either changes."""
    return _write(ENCLAVE, enclave) | {
        "spec": of_spec(enclave.spec),
        "members": {name: _of_member(member) for name, member in enclave.members.items()},
        "shares": {name: _write(SHARE, share) for name, share in enclave.shares.items()},
        "volumes": {
            name: _write(DATA_VOLUME, one) | {"volume": _of_volume(one.volume)} for name, one in enclave.volumes.items()
        },
        "containers": {name: _write(CONTAINER, one) for name, one in enclave.containers.items()},
        "visits": {node: _write(VISIT, visit) for node, visit in enclave.run.visits.items()},
        "loans": {site: _write(LOAN, loan) for site, loan in enclave.loans.items()},
        "lines": {host: _write(LOAN, line) for host, line in enclave.lines.items()},
        "run": _write(RUN, enclave.run),
    }


def _of_member(member: Member) -> Stored:
    return _write(MEMBER, member) | {
        "volume": _of_volume(member.volume),
        "rescue": member.rescue and _write(RESCUE, member.rescue),
        "set_aside": [_write(EARLIER_DISK, old) | {"volume": _of_volume(old.volume)} for old in member.earlier_disks],
    }


def _of_volume(volume: Volume | None) -> Stored | None:
    return _write(VOLUME, volume) if volume else None


def to_enclave(stored: Stored) -> Enclave:
    """Build the record. A damaged form raises KeyError, TypeError or AttributeError."""
    parts = {
        "spec": Spec(**_read(SPEC, stored["spec"])),
        "members": {name: _to_member(one) for name, one in stored["members"].items()},
        "shares": {name: Share(**_read(SHARE, one)) for name, one in stored["shares"].items()},
        "volumes": {
            name: DataVolume(**_read(DATA_VOLUME, one | {"volume": _to_volume(one["volume"])}))
            for name, one in stored.get("volumes", {}).items()
        },
        "containers": {name: Container(**_read(CONTAINER, one)) for name, one in stored.get("containers", {}).items()},
        "visits": {node: Visit(**_read(VISIT, one)) for node, one in stored["visits"].items()},
        "loans": {site: Loan(**_read(LOAN, one)) for site, one in stored["loans"].items()},
        "lines": {host: Loan(**_read(LOAN, one)) for host, one in stored.get("lines", {}).items()},
    }
    fields = _read(ENCLAVE, stored | parts)
    fields["run"] = Run(**_read(RUN, stored["run"]), **_take_part(fields, "run"))
    fields["observed"] = EnclaveObserved(**_take_part(fields, "observed"))
    return Enclave(**fields)


def _to_member(stored: Stored) -> Member:
    parts = {
        "volume": _to_volume(stored.get("volume")),
        "rescue": Rescue(**_read(RESCUE, stored["rescue"])) if stored.get("rescue") else None,
        "set_aside": [_to_earlier_disk(old) for old in stored.get("set_aside", [])],
    }
    fields = _read(MEMBER, stored | parts)
    fields["observed"] = MemberObserved(**_take_part(fields, "observed"))
    return Member(**fields)


def _to_earlier_disk(stored: Stored) -> EarlierDisk:
    return EarlierDisk(**_read(EARLIER_DISK, stored | {"volume": _to_volume(stored["volume"])}))


def _to_volume(stored: Stored | None) -> Volume | None:
    return Volume(**_read(VOLUME, stored)) if stored else None


def revision(enclave: Enclave) -> str:
    """Return a digest of all that outlasts a run. The gateway keeps the latest, so a stale copy is noticed."""
    lasting = {name: value for name, value in of_enclave(enclave).items() if name not in NOT_IN_REVISION}
    return files.sha256(json.dumps(lasting, sort_keys=True).encode())


def comparable(enclave: Enclave) -> str:
    """Return a text that differs whenever anything in the record does. It holds the keys, so never show it."""
    return json.dumps(of_enclave(enclave), sort_keys=True)
