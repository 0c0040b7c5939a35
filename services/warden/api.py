"""The calls that a controller may make, and how one request is answered. Every call can safely be repeated.

A request is a line of JSON, {"format": 2, "call": ..., "arguments": {...}, "length": N}, and then N bytes of data.
The answer is a line of JSON with "format", and "result" or "error". The names of calls and arguments are part of that
format, and a request in any other is refused.
"""

import json
from collections.abc import Callable
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple

from pydantic import ConfigDict, Field, ValidationError, validate_call

from .host import Refused
from .model import Model
from .storage import Storage
from .storage.ceph import Ceph
from .storage.disks import Disks
from .storage.files import Files
from .storage.images import Images
from .storage.imports import Imports
from .storage.memos import Memos
from .storage.offers import Offers
from .storage.records import Records
from .storage.shares import Shares
from .warden import Warden
from .watch.sentry import Sentry

FORMAT = 2
MAX_LINE = 8 << 20
MAX_DATA = 64 << 20


class Call(NamedTuple):
    handler: Callable[..., Any]  # a method of one of the classes in PARTS
    changes: bool  # whether it can change anything that is stored, on the gateway, in Keylime or in Ceph


CALLS = {
    # Enclaves, airlocks and loans
    "describe": Call(Warden.describe, changes=False),
    "offer_subnet": Call(Warden.offer_subnet, changes=False),  # an offer is kept only in memory
    "subnet_is_taken": Call(Warden.subnet_is_taken, changes=False),
    "trouble": Call(Warden.trouble, changes=False),
    "check_copy": Call(Warden.check_copy, changes=False),
    "check_enclave": Call(Warden.check_enclave, changes=False),
    "set_enclave": Call(Warden.set_enclave, changes=True),
    "forget_enclave": Call(Warden.forget_enclave, changes=True),
    "memos": Call(Memos.memos, changes=False),
    "memo_delete": Call(Memos.memo_delete, changes=True),
    "set_airlocks": Call(Warden.set_airlocks, changes=True),
    "set_lending": Call(Warden.set_lending, changes=True),
    "far_end": Call(Warden.far_end, changes=False),
    "end_lending": Call(Warden.end_lending, changes=True),
    "heard": Call(Warden.heard, changes=False),
    "keylime": Call(Warden.keylime, changes=True),
    "holdings": Call(Warden.holdings, changes=False),
    # Teams' records
    "records": Call(Records.records, changes=False),
    "record_read": Call(Records.record_read, changes=False),
    "record_write": Call(Records.record_write, changes=True),
    "record_delete": Call(Records.record_delete, changes=True),
    "turn_take": Call(Records.turn_take, changes=True),
    "turn_renew": Call(Records.turn_renew, changes=True),
    "turn_end": Call(Records.turn_end, changes=True),
    # Certificates and bulletins
    "credentials": Call(Warden.credentials, changes=False),
    "crl": Call(Warden.crl, changes=False),
    "unconfirmed": Call(Warden.unconfirmed, changes=False),
    # The watch
    "set_allowlist": Call(Sentry.set_allowlist, changes=True),
    "watching": Call(Sentry.watching, changes=False),
    "cut_offs": Call(Sentry.cut_offs, changes=False),
    "evidence": Call(Sentry.evidence, changes=False),
    # Boot files
    "boot_file": Call(Warden.boot_file, changes=False),
    "has_file": Call(Warden.has_file, changes=True),  # asking makes the gateway keep the file longer
    "fetch_files": Call(Warden.fetch_files, changes=True),
    "put_file": Call(Warden.put_file, changes=True),
    "file_store": Call(Files.file_store, changes=True),
    # Images
    "storage_use": Call(Ceph.storage_use, changes=False),
    "images": Call(Images.images, changes=False),
    "image_dependants": Call(Images.image_dependants, changes=False),
    "image_delete": Call(Images.image_delete, changes=True),
    "import_begin": Call(Imports.import_begin, changes=True),
    "import_write": Call(Imports.import_write, changes=True),
    "import_file": Call(Imports.import_file, changes=True),
    "import_finish": Call(Imports.import_finish, changes=True),
    "work_end": Call(Storage.work_end, changes=True),
    # Offers of images
    "offers_made": Call(Offers.offers_made, changes=False),
    "offer_begin": Call(Offers.offer_begin, changes=True),
    "offer_copy": Call(Offers.offer_copy, changes=True),
    "offer_finish": Call(Offers.offer_finish, changes=True),
    "offer_withdraw": Call(Offers.offer_withdraw, changes=True),
    "offers_received": Call(Offers.offers_received, changes=False),
    "offer_open": Call(Offers.offer_open, changes=False),
    "offer_read": Call(Offers.offer_read, changes=False),
    # Disks and their snapshots
    "disks": Call(Disks.disks, changes=False),
    "holds_data": Call(Disks.holds_data, changes=False),
    "check_space": Call(Disks.check_space, changes=False),
    "disk_ensure": Call(Disks.disk_ensure, changes=True),
    "drop_blank": Call(Disks.drop_blank, changes=True),
    "volume_ensure": Call(Disks.volume_ensure, changes=True),
    "data_volume_ensure": Call(Disks.data_volume_ensure, changes=True),
    "rescue_ensure": Call(Disks.rescue_ensure, changes=True),
    "rescue_end": Call(Disks.rescue_end, changes=True),
    "disk_sizes": Call(Disks.disk_sizes, changes=False),
    "disk_delete": Call(Disks.disk_delete, changes=True),
    "disk_extents": Call(Disks.disk_extents, changes=False),
    "disk_read": Call(Disks.disk_read, changes=False),
    "disk_write": Call(Disks.disk_write, changes=True),
    "snapshots": Call(Disks.snapshots, changes=False),
    "snapshot_take": Call(Disks.snapshot_take, changes=True),
    "snapshot_restore": Call(Disks.snapshot_restore, changes=True),
    "snapshot_delete": Call(Disks.snapshot_delete, changes=True),
    # Shares
    "filer_trouble": Call(Warden.filer_trouble, changes=False),
    "share_use": Call(Shares.share_use, changes=False),
    "share_ensure": Call(Shares.share_ensure, changes=True),
    "share_snapshots": Call(Shares.share_snapshots, changes=False),
    "share_snapshot": Call(Shares.share_snapshot, changes=True),
    "share_restore": Call(Shares.share_restore, changes=True),
    "share_convert": Call(Shares.share_convert, changes=True),
    "share_delete": Call(Shares.share_delete, changes=True),
    "shares_end": Call(Shares.shares_end, changes=True),
}

# Where a warden keeps the instance of each class that has handlers.
PARTS: dict[str, Callable[[Warden], object]] = {
    "Warden": lambda warden: warden,
    "Sentry": attrgetter("sentry"),
    "Storage": attrgetter("storage"),
    "Ceph": attrgetter("storage.ceph"),
    "Disks": attrgetter("storage.disks"),
    "Files": attrgetter("storage.files"),
    "Images": attrgetter("storage.images"),
    "Imports": attrgetter("storage.imports"),
    "Memos": attrgetter("storage.memos"),
    "Offers": attrgetter("storage.offers"),
    "Records": attrgetter("storage.records"),
    "Shares": attrgetter("storage.shares"),
}


class Request(Model):
    format: int
    call: str
    arguments: dict[str, Any]
    length: int = Field(0, ge=0, le=MAX_DATA)


def _with_checked_arguments(handler: Callable[..., Any]) -> Callable[[Warden, dict[str, Any]], Any]:
    part_of = PARTS[handler.__qualname__.partition(".")[0]]
    checked = validate_call(config=ConfigDict(hide_input_in_errors=True))(handler)
    return lambda warden, arguments: checked(part_of(warden), **arguments)


_CHECKED = {name: _with_checked_arguments(call.handler) for name, call in CALLS.items()}


def respond(warden: Warden, request: BinaryIO) -> bytes:
    """Read one request, carry it out, and return the answer's line."""
    try:
        answer = {"result": _carry_out(warden, request)}
    except (Refused, ValidationError) as error:
        answer = {"error": str(error)}
    except OSError as error:
        answer = {"error": str(error if error.filename else error.strerror or error)}
    return json.dumps({"format": FORMAT, **answer}).encode() + b"\n"


def _carry_out(warden: Warden, stream: BinaryIO) -> Any:
    request = Request.model_validate_json(stream.readline(MAX_LINE))
    if request.format < FORMAT:
        raise Refused("the gateway has a later release than this controller, so it did nothing: upgrade bolted.metal")
    if request.format > FORMAT:
        raise Refused("the gateway has an earlier release than this controller: deploy it again from this release")
    if request.call not in CALLS:
        raise Refused(f"this gateway does not know {request.call!r}: deploy it again from this release")
    if request.length:
        request.arguments["data"] = stream.read(request.length)
        if len(request.arguments["data"]) != request.length:
            raise Refused("the request was cut short")
    return _CHECKED[request.call](warden, request.arguments)
