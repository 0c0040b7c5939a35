"""Reads an archive from `docker save` or `podman save`, and holds all of it to one digest. Nothing is run."""

import gzip
import hashlib
import json
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from ..errors import BoltedError
from . import contents

MAX_DOCUMENT = 4 << 20


@dataclass(frozen=True)
class Image:
    id: str  # the digest of its configuration, which has those of its layers
    entrypoint: list[str]
    command: list[str]
    environment: dict[str, str]
    files: list[str]  # the digests of all in its layers


def _open(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    if not (file := archive.extractfile(name)):
        raise KeyError(name)
    return file


def _document(archive: tarfile.TarFile, name: str) -> tuple[str, Any]:
    data = _open(archive, name).read(MAX_DOCUMENT)
    return hashlib.sha256(data).hexdigest(), json.loads(data)


def _blob(descriptor: dict[str, Any]) -> str:
    return "blobs/" + str(descriptor["digest"]).replace(":", "/")


def _described(archive: tarfile.TarFile, document: dict[str, Any], above: list[str]) -> list[dict[str, Any]]:
    """Return the images of an OCI index in Docker's form, each with the digests of the documents that lead to it."""
    found, names = [], set(archive.getnames())
    for descriptor in document["manifests"]:
        if _blob(descriptor) in names and len(above) < 4:  # Other platforms' are listed, and left out.
            digest, inner = _document(archive, _blob(descriptor))
            path = [*above, digest] if descriptor["digest"] == f"sha256:{digest}" else [digest]
            if "manifests" in inner:
                found += _described(archive, inner, path)
            else:
                layers = [_blob(one) for one in inner["layers"]]
                found.append({"Config": _blob(inner["config"]), "Layers": layers, "above": path})
    return found


def _images(archive: tarfile.TarFile) -> list[dict[str, Any]]:
    """Return each image for a member's processor, with its configuration and all the digests that name it."""
    is_oci = "index.json" in archive.getnames()
    listed = _document(archive, "index.json" if is_oci else "manifest.json")[1]
    found = []
    for entry in _described(archive, listed, []) if is_oci else listed:
        digest, config = _document(archive, entry["Config"])
        above = entry["above"] if is_oci and entry["Config"].endswith(digest) else []
        if (config.get("os"), config.get("architecture")) == ("linux", "amd64"):
            found.append({"digests": [digest, *above], "config": config, "layers": entry["Layers"]})
    return found


def _unpacked(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    is_packed = _open(archive, name).read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(_open(archive, name))) if is_packed else _open(archive, name)


def _image(archive: tarfile.TarFile, path: Path, wanted: str) -> Image:
    if not (images := _images(archive)):
        raise BoltedError(f"{path} has no image for Linux on amd64: save one that is")
    if not (image := next((one for one in images if wanted in one["digests"]), None)):
        found = " and ".join(f"sha256:{one['digests'][0]}" for one in images[:3])
        raise BoltedError(
            f"{path} does not have the image sha256:{wanted}. It has {found}: name that only if you trust it"
        )
    files: set[str] = set()
    for name, digest in zip(image["layers"], image["config"]["rootfs"]["diff_ids"], strict=True):
        if "sha256:" + hashlib.file_digest(cast(Any, _unpacked(archive, name)), "sha256").hexdigest() != digest:
            raise BoltedError(f"a layer in {path} has been changed, or is neither plain nor gzip: save the image again")
        files |= contents.of_archive(_unpacked(archive, name))
    settings = image["config"].get("config") or {}
    entrypoint, command, variables = ([*map(str, settings.get(key) or ())] for key in ("Entrypoint", "Cmd", "Env"))
    environment = {name: value for name, _, value in (one.partition("=") for one in variables)}
    return Image(image["digests"][0], entrypoint, command, environment, sorted(files))


def read(path: Path, digest: str) -> Image:
    """`digest` is that of the image's configuration, or of a manifest or an index that leads to it."""
    try:
        with tarfile.open(path) as archive:
            return _image(archive, path, digest)
    except (
        tarfile.TarError,
        gzip.BadGzipFile,
        EOFError,
        zlib.error,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
    ):
        raise BoltedError(f"{path} is not a whole archive from 'docker save' or 'podman save': save it again") from None
