"""Puts a disk image into Ceph, through the gateway, and records the digests of the tenant's own copy."""

from pathlib import Path
from typing import Any

from .. import check_mode, files
from ..airlock import tenant_trust
from ..client.site import Site
from ..errors import BoltedError
from ..image import disk, scratch, source
from ..image.sparse import chunks
from . import transfer


def import_source(site: Site, name: str, given: str, checksum: str | None, public: bool) -> bool:
    """`given` is a path or a URL."""
    with source.raw(given, checksum, site.say) as path:
        return import_image(site, name, path, public)


def import_image(site: Site, name: str, path: Path, public: bool) -> bool:
    """Import a raw file. An image never changes under its name, since disks are clones of it."""
    described, boot_files = disk.describe(path, site.say)
    site.say(f"{name}: computing its digests")
    digest, old = files.sha256_file(path), site.warden.images(public=public).get(name)
    if old and old["sha256"] != digest:
        raise BoltedError(f"image {name} exists with other contents: choose another image_import_name")
    # A public image that is the same as the tenant's copy is not stored twice.
    old = old or site.warden.images(public=True).get(name)
    stored = old and old["sha256"] == digest
    if not stored and check_mode.skips(f"import {name}, a disk of {path.stat().st_size >> 20:,} MiB"):
        return True
    with scratch.folder() as folder:
        record = {
            **described, "format": files.FORMAT, "sha256": digest, "size": path.stat().st_size,
            "verity": disk.hash_tree(path, folder / "tree"),
            **{key: files.describe(data) for key, data in boot_files.items()},
        }  # fmt: skip
        if not stored:
            _send(site, name, public, record, {"image": path, "hashes": folder / "tree"}, boot_files)
    # Another release or compressor makes other bytes of the same modules, so the tenant's own are stored in any case.
    if old and stored and not check_mode.active:
        for key, data in boot_files.items():
            if old["public"] == public or old.get(key) != record[key]:
                site.warden.file_store(data, holder=f"image.{name}", public=public)
    if recorded := tenant_trust.record_image(site.config, name, record):
        check_mode.skips(f"record the digests of your copy of {name}")
    return recorded or not stored


def _send(
    site: Site, name: str, public: bool, record: dict[str, Any], parts: dict[str, Path], boot_files: dict[str, bytes]
) -> None:
    sizes, sent = {part: path.stat().st_size for part, path in parts.items()}, 0
    with transfer.work(site) as token:
        site.warden.import_begin(token=token, name=name, public=public, sha256=record["sha256"], sizes=sizes)
        for data in boot_files.values():
            site.warden.import_file(data, token=token)
        for part, path in parts.items():
            progress = transfer.Progress(site.say, f"{name}: sending the {part}", sizes[part])
            for offset, data in chunks(path):
                site.warden.import_write(data, token=token, part=part, offset=offset)
                progress.reach(offset + len(data))
                sent += len(data)
        site.warden.import_finish(token=token, boot=record)
    site.say(f"{name}: imported, with {sent >> 20:,} MiB sent for a disk of {sizes['image'] >> 20:,} MiB")
