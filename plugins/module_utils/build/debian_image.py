"""Builds a Debian 13 disk image: GPT, one ext4 root, and nothing of Bolted's inside."""

import json
import os
import re
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path

from .. import check_mode, files, values
from ..errors import BoltedError
from ..image import partitions
from . import debian

PACKAGES = (
    "linux-image-amd64", "systemd-sysv", "udev", "dbus", "kmod", "e2fsprogs", "openssh-server", "python3",
    "python3-apt", "ca-certificates", "curl", "iproute2", "iputils-ping", "netbase", "procps",
)  # fmt: skip
SETTINGS = {
    "hostname": "debian\n",
    "hosts": "127.0.0.1 localhost\n::1 localhost\n",
    "fstab": "# The early userspace mounts the root.\n",
}

COMPONENTS = ("main", "contrib", "non-free", "non-free-firmware")
MIB = 1 << 20
MIN_SIZE = 1024 * MIB
BYTES_PER_INODE = 16384


def _packages(given: object) -> list[str]:
    found = set()
    for name in sorted({name for item in values.items(given) for name in str(item).replace(",", " ").split()}):
        parts = re.fullmatch(
            rf"([A-Za-z0-9][A-Za-z0-9+.-]+)(?:(=[\w+.:~-]+)|(/(?:{debian.SUITE}-)?backports))?", name, re.ASCII
        )
        if not parts:
            raise BoltedError(
                f"{name[:80]!r} in image_build_packages is not a package: write NAME, NAME=VERSION or NAME/backports"
            )
        found.add(parts[1].lower() + (parts[2] or (f"/{debian.SUITE}-backports" if parts[3] else "")))
    return sorted(found)


def _script(path: Path | None) -> bytes:
    if path and not path.is_file():
        raise BoltedError(f"image_build_script names {str(path)[:200]!r}, which is not a file")
    data = files.read(path) if path else b""
    return data.replace(b"\r\n", b"\n") if data.partition(b"\n")[0].endswith(b"\r") else data


def _recipe(packages: list[str], script: bytes) -> str:
    """The root partition's name, by which a later run knows what went into the image."""
    digest = files.sha256(json.dumps([packages, files.sha256(script)]).encode())
    return f"recipe{files.FORMAT}-{digest[:24]}" if packages or script else ""


def _check_existing(output: Path, recipe: str) -> None:
    fix = "remove it, or choose another image_build_output"
    try:
        found = partitions.read(output)[0].tags["PARTLABEL"]
    except BoltedError as error:
        raise BoltedError(f"{output} exists, but {error}. To build an image, {fix}") from None
    if found != recipe:
        raise BoltedError(f"{output} was built with other packages or another script: {fix}")


def _hooks(script: bytes, scratch: Path) -> list[str]:
    hooks = [f'printf %s {shlex.quote(text)} >"$1/etc/{name}"' for name, text in SETTINGS.items()]
    if script:
        files.write(scratch / "script", script, 0o700)
        hooks += [
            f'cp {shlex.quote(str(scratch / "script"))} "$1/image_build_script"',
            'chroot "$1" env -u TMPDIR -u APT_CONFIG /image_build_script </dev/null >&2',
            'rm "$1/image_build_script"',
        ]
    # What systemd would otherwise do in every member's first boot, reading much of the image for it.
    hooks += ['chroot "$1" sh -c "ldconfig && systemd-sysusers && touch /etc/.updated /var/.updated"']
    return [f"--customize-hook={hook}" for hook in hooks]


def _write(root: Path, disk: Path, recipe: str) -> None:
    used, inodes = (int(files.run("du", "-s", unit, root).split()[0]) for unit in ("--block-size=1", "--inodes"))
    size = max(MIN_SIZE, (max(used, inodes * BYTES_PER_INODE) * 5 // 4 // MIB + 256) * MIB)
    disk.touch()
    os.truncate(disk, size)
    length = size - 2 * MIB
    table = f'label: gpt\nstart=1MiB, size={length // MIB}MiB, type=L, name="{recipe}"\n'
    files.run("sfdisk", "--quiet", disk, stdin=table.encode())
    files.run(
        "mke2fs", "-q", "-t", "ext4", "-b", "4096", "-i", str(BYTES_PER_INODE), "-J", "size=64", "-L", "root",
        "-d", root, "-E", f"offset={MIB}", disk, f"{length // 1024}k",
    )  # fmt: skip


def build(
    output: Path,
    mirror: str | None,
    say: Callable[[str], None],
    packages: object = (),
    script: Path | None = None,
    components: object = (),
) -> bool:
    """An image that was built from the same packages and script is kept: remove it to build a fresh one."""
    extra, text = _packages(packages), _script(script)
    more = sorted(
        {values.choice(one, "image_build_components", COMPONENTS) for one in values.words(components)} - {"main"}
    )
    recipe = _recipe([*extra, *(f"component {one}" for one in more)], text)
    if output.exists():
        _check_existing(output, recipe)
        return False
    if os.geteuid() != 0:
        raise BoltedError("image_build installs packages into a new root, so run it as root")
    if check_mode.skips(f"build a Debian 13 image in {output}"):
        return True
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        root, disk = Path(scratch, "root"), Path(scratch, "disk")
        say("Installing Debian 13")
        usual = [name for name in PACKAGES if name not in {re.split("[=/]", one)[0] for one in extra}]
        debian.bootstrap(root, [*usual, *extra], mirror, *_hooks(text, Path(scratch)), components=more)
        say("Writing the disk")
        _write(root, disk, recipe)
        disk.rename(output)
    return True
