"""Debian's archive, reached through the mirror that the machine already uses."""

import re
import shutil
import tempfile
import urllib.request
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from .. import files
from ..errors import BoltedError

SUITE = "trixie"
SECURITY_POOL = "pool/updates/"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def configured(label: str = "Debian") -> str | None:
    """The URL of the machine's apt source with this label."""
    found = files.run("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Label: {label}").decode().split()
    return found[0].rstrip("/") if found else None


def mirror(given: str | None) -> str:
    url = given or configured()
    if not url:
        raise BoltedError("apt knows no Debian mirror: run apt-get update, or set the role's mirror variable")
    if url.startswith("mirror+file:"):  # a list of mirrors, as Debian's cloud images have
        url = Path(url.removeprefix("mirror+file:")).read_text().split()[0]
    return url.rstrip("/")


def security_mirror(given: str | None) -> str:
    """Debian's mirrors and its snapshots have the security updates beside the main archive."""
    if not given and (own := configured("Debian-Security")):
        return mirror(own)
    return re.sub(r"/debian(?=/|$)(?!.*/debian(/|$))", "/debian-security", mirror(given))


def sources(
    given: str | None, suite: str = SUITE, components: Iterable[str] = (), backports: bool = False
) -> list[str]:
    """apt lines for a release of Debian. With the machine's own mirror come its security updates."""
    archives = [(mirror(given), suite), *([(mirror(given), f"{suite}-backports")] if backports else [])]
    if not given and (security := configured("Debian-Security")):
        archives.append((mirror(security), f"{suite}-security"))
    return [f"deb [signed-by={KEYRING}] {url} {name} {' '.join(['main', *components])}" for url, name in archives]


def bootstrap(
    root: Path,
    packages: Collection[str],
    given_mirror: str | None,
    *options: str,
    suite: str = SUITE,
    components: Iterable[str] = (),
) -> None:
    """Install a minimal Debian into a directory, with the machine's apt proxy and validity settings."""
    backports = any(name.endswith(f"/{suite}-backports") for name in packages)
    settings = files.run(
        "apt-config", "dump", "Acquire::http", "Acquire::https", "Acquire::Check-Valid-Until", "Acquire::Check-Date"
    )
    files.run(
        "unshare", "--mount", "--propagation=private",
        "mmdebstrap", "--mode=root", "--variant=apt", "--architectures=amd64", f"--include={','.join(packages)}",
        *(f"--aptopt={line}" for line in settings.decode().splitlines()),
        *options,
        '--customize-hook=rm -f "$1/etc/apt/apt.conf.d/99mmdebstrap" "$1/etc/resolv.conf" "$1"/etc/ssh/ssh_host_*',
        suite, root, *sources(given_mirror, suite, components, backports),
        env={"INITRD": "No"},  # every image boots with our initramfs
    )  # fmt: skip


def unpack(pins: Mapping[str, Mapping[str, str]], cache: Path, given_mirror: str | None) -> Path:
    """Return a directory that holds the pinned packages' files. Each is checked against its digest first."""
    root = cache / "unpacked" / files.sha256("".join(sorted(pin["sha256"] for pin in pins.values())).encode())[:16]
    with files.locked(root.parent):
        if not root.exists():
            with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
                for pin in pins.values():
                    files.run("dpkg-deb", "--extract", download(pin, cache, given_mirror), f"{scratch}/root")
                Path(scratch, "root").rename(root)
    return root


def download(pin: Mapping[str, str], cache: Path, given_mirror: str | None) -> Path:
    path = cache / "packages" / Path(pin["file"]).name
    with files.locked(path.parent):
        if not path.exists() or files.sha256_file(path) != pin["sha256"]:
            _fetch(pin, path, given_mirror)
    return path


def _fetch(pin: Mapping[str, str], path: Path, given_mirror: str | None) -> None:
    """A security update moves to the main archive at the next point release."""
    urls, failures = [f"{mirror(given_mirror)}/{pin['file'].replace(SECURITY_POOL, 'pool/')}"], []
    if pin["file"].startswith(SECURITY_POOL):
        urls.insert(0, f"{security_mirror(given_mirror)}/{pin['file']}")
    for url in urls:
        try:
            # Not Ansible's open_url, since the firmware also builds without Ansible.
            with urllib.request.build_opener().open(url, timeout=120) as source, path.open("wb") as file:
                shutil.copyfileobj(source, file)
        except OSError as error:
            failures.append(f"{url}: {error}")
            continue
        if files.sha256_file(path) != pin["sha256"]:
            raise BoltedError(f"{url} does not have its pinned digest: use another mirror")
        return
    raise BoltedError(
        f"cannot fetch {', nor '.join(failures)}. If Debian has replaced it, point firmware_build_mirror at a "
        "snapshot of the archive, or move the pins on with 'make pins'"
    )
