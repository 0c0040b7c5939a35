"""Builds the image that gateways are cloned from: all that the role gateway installs, and nothing of any site's."""

import gzip
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from .. import check_mode, files
from ..errors import BoltedError
from . import debian

MANIFEST = "gateway.json"
BUILT = ("root.img", "vmlinuz", "initrd")
MIB = 1 << 20


@dataclass(frozen=True)
class Parts:
    packages: list[str]
    requirements: str  # a file of pinned Python packages
    source: bytes  # which is unpacked in /opt/bolted
    copied: dict[str, str]  # files and folders on the controller, by where they go
    commands: list[str]  # which are then run inside

    def files(self) -> dict[str, bytes]:
        found = {"/opt/bolted/warden.txt": Path(self.requirements).read_bytes()}
        for place, source in self.copied.items():
            inside = sorted(Path(source).rglob("*")) if Path(source).is_dir() else [Path(source)]
            found |= {str(place / one.relative_to(source)): one.read_bytes() for one in inside if one.is_file()}
        return found

    def recipe(self) -> str:
        digests = {place: files.sha256(data) for place, data in self.files().items()}
        return files.sha256(json.dumps([self.packages, digests, self.commands]).encode() + gzip.decompress(self.source))


def _wanted(parts: Parts, firmware: Mapping[str, Path]) -> dict[str, str]:
    """A controller that only deploys need not have the firmware."""
    digests = {name: files.sha256_file(path) for name, path in firmware.items() if path.exists()}
    return {"recipe": parts.recipe(), **digests}


def _fault(output: Path, parts: Parts, firmware: Mapping[str, Path]) -> str:
    if not all((output / name).exists() for name in (MANIFEST, *BUILT)):
        return f"there is no gateway image in {output}"
    found = files.read_document(output / MANIFEST)
    for name, digest in _wanted(parts, firmware).items():
        if found.get(name) != digest:
            return f"the image in {output} has {'another release of Bolted' if name == 'recipe' else 'other firmware'}"
    return ""


def check(output: Path, parts: Parts, firmware: Mapping[str, Path]) -> str:
    """Return the image's id."""
    if fault := _fault(output, parts, firmware):
        raise BoltedError(f"{fault}: run gateway_build, or correct site_machines.image")
    return str(files.read_document(output / MANIFEST)["id"])


def _stage(stage: Path, parts: Parts, firmware: Mapping[str, Path]) -> None:
    wanted = parts.files() | {f"/var/lib/bolted-firmware/{name}": path.read_bytes() for name, path in firmware.items()}
    for place, data in (wanted | {"/tmp/source.tar.gz": parts.source}).items():
        (stage / place.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        (stage / place.lstrip("/")).write_bytes(data)
    download = ["download", "--no-deps", "--require-hashes", f"--dest={stage}/tmp/wheels", "-r", parts.requirements]
    files.run(sys.executable, "-m", "pip", *download)


def _hooks(stage: Path, parts: Parts) -> list[str]:
    inside = [
        "tar --extract --no-same-owner --file=/tmp/source.tar.gz --directory=/opt/bolted",
        "python3 -m venv --system-site-packages /opt/bolted/venv",
        "/opt/bolted/venv/bin/pip install --isolated --no-index --no-deps --require-hashes --find-links=/tmp/wheels "
        "-r /opt/bolted/warden.txt",
        "python3 -m compileall -q /opt/bolted",
        *parts.commands,
        "mktirfs -o /boot/initrd -m no -M no --include-modules=virtio_pci,virtio_blk $(ls /lib/modules)",
        "ldconfig && systemd-sysusers && touch /etc/.updated /var/.updated",
    ]
    copy = f'umask 022 && cp --recursive --no-preserve=all {shlex.quote(str(stage))}/. "$1"'
    runs = [f'chroot "$1" env -i PATH=/usr/sbin:/usr/bin sh -ec {shlex.quote("umask 022; " + one)}' for one in inside]
    return [f"--customize-hook={hook}" for hook in (copy, *runs)]


def _write(root: Path, folder: Path) -> None:
    """A machine gets its updates as a new image, so it keeps no source of packages. Its root grows when it boots."""
    (root / "etc/apt/sources.list").write_text("")
    (root / "etc/machine-id").write_text("")
    shutil.move(root / "boot/initrd", folder / "initrd")
    shutil.move(next(root.glob("boot/vmlinuz-*")), folder / "vmlinuz")
    used = int(files.run("du", "-s", "--block-size=1", root).split()[0])
    size = f"{used * 5 // 4 // MIB + 128}M"
    files.run("mke2fs", "-q", "-t", "ext4", "-b", "4096", "-J", "size=64", "-d", root, folder / "root.img", size)


def build(
    output: Path, parts: Parts, firmware: Mapping[str, Path], mirror: str | None, say: Callable[[str], None]
) -> bool:
    if missing := [path for path in firmware.values() if not path.exists()]:
        raise BoltedError(f"there is no firmware in {missing[0].parent}: run firmware_build, or set gateway_firmware")
    if not _fault(output, parts, firmware):
        return False
    if os.geteuid() != 0:
        raise BoltedError("gateway_build installs packages into a new root, so run it as root")
    if check_mode.skips(f"build the gateways' image in {output}"):
        return True
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as name:
        scratch = Path(name)
        _stage(scratch / "stage", parts, firmware)
        say("Installing Debian 13 and the gateway")
        debian.bootstrap(scratch / "root", parts.packages, mirror, *_hooks(scratch / "stage", parts))
        _write(scratch / "root", scratch)
        (output / MANIFEST).unlink(missing_ok=True)
        for built in BUILT:
            (scratch / built).replace(output / built)
    described = {"id": files.sha256_file(output / "root.img")[:12], **_wanted(parts, firmware)}
    files.write_document(output / MANIFEST, described, 0o644)
    return True
