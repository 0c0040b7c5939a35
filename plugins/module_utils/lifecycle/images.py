"""Puts a disk image into Ceph, through the gateway."""

from pathlib import Path

from .. import files
from ..build import disk
from ..client.site import Site
from ..errors import BoltedError


def import_image(site: Site, name: str, path: Path, public: bool) -> bool:
    """An image never changes under its name, since disks are clones of it."""
    if not path.is_file():
        raise BoltedError(f"image_import_file names {path}, which is not a file")
    digest, old = files.sha256_file(path), site.gateway.call("images").get(name)
    if old and old["public"] == public:
        if old["sha256"] != digest:
            raise BoltedError(f"image {name} exists with other contents: choose another image_import_name")
        return False
    boot, size = disk.inspect(path), path.stat().st_size
    site.say(f"{name}: kernel {boot.release}, root on partition {boot.partition}")
    site.gateway.call("import_begin", name=name, public=public, size=size)
    for offset, data in disk.chunks(path):
        site.gateway.call("import_write", data, name=name, public=public, offset=offset)
    for data in (boot.kernel, boot.modules):
        site.gateway.call("import_file", data, public=public)
    site.gateway.call("import_finish", name=name, public=public, record={
        "format": 1, "sha256": digest, "release": boot.release, "partition": boot.partition,
        "filesystem": boot.filesystem, "kernel": files.describe(boot.kernel), "modules": files.describe(boot.modules),
    })  # fmt: skip
    return True
