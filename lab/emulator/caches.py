"""All that the lab downloads or builds. It has no route out, so this happens outside it, and once."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import debian, firmware

from . import controller
from .paths import BASE, CACHE, CHECKOUT, FIRMWARE, GATEWAY_IMAGE, IMAGE, IPMI_SIM, MIRROR
from .processes import run, together

# A new Debian host, as a provider would hand it to site_deploy.
BASE_PACKAGES = ("systemd-sysv", "dbus", "openssh-server", "python3", "python3-apt", "iproute2", "curl", "tcpdump")
LAB_PACKAGES = {"python3-asyncssh", "smbclient", "fio", "iperf3"}  # for the switch simulator and the benchmarks
BUILD = CACHE / "build"
LIGHT_NODE = CACHE / "lightnode"


def fill() -> None:
    """What the hosts need to start."""
    together(_firmware, _debian, _ipmi_sim)


def go() -> Path:
    return firmware.toolchain(CHECKOUT / "firmware", BUILD)


def unpacked(pins: dict[str, dict[str, str]]) -> Path:
    return debian.unpack(pins, BUILD, None)


def compile_go(package: str, output: Path) -> None:
    settings = {
        "CGO_ENABLED": "0",
        "GOTOOLCHAIN": "local",
        "GOCACHE": str(BUILD / "go"),
        "GOROOT": str(go().parents[1]),
    }
    options = ["-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", str(output)]
    files.run(go(), "build", *options, package, cwd=CHECKOUT / "lab/lightnode", env=settings)


def _firmware() -> None:
    controller.playbook(None, "firmware_build", firmware_build_output=str(FIRMWARE), firmware_build_cache=str(BUILD))
    compile_go(".", LIGHT_NODE)


def image() -> None:
    if not IMAGE.exists():
        controller.playbook(None, "image_build", image_build_output=str(IMAGE))


def gateway_image() -> None:
    controller.playbook(None, "gateway_build", gateway_build_output=str(GATEWAY_IMAGE), gateway_firmware=str(FIRMWARE))


def _ipmi_sim() -> None:
    """Unpacked, because installing its package would add a service to the machine."""
    if not IPMI_SIM.exists():
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["apt-get", "-qq", "download", "openipmi"], cwd=scratch, check=True, capture_output=True)
            run("dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), IPMI_SIM.parents[2])


def _debian() -> None:
    """The hosts' root, and a mirror of just what the roles ask for."""
    settings = [yaml.safe_load(path.read_bytes()) for path in CHECKOUT.glob("roles/*/vars/main.yml")]
    wanted = sorted(
        {name for one in settings for key, names in one.items() if key.endswith("_packages") for name in names}
        | LAB_PACKAGES
    )
    requirements = sorted(CHECKOUT.glob("roles/*/files/requirements.txt"))
    stamp, recipe = BASE.parent / "recipe", " ".join([*BASE_PACKAGES, *wanted, *map(Path.read_text, requirements)])
    if stamp.exists() and stamp.read_text() == recipe:
        return
    shutil.rmtree(BASE.parent, ignore_errors=True)
    MIRROR.mkdir(parents=True)
    os.environ["LAB_MIRROR"] = str(MIRROR)
    debian.bootstrap(
        BASE, BASE_PACKAGES, None,
        "--dpkgopt=force-unsafe-io",
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        "--dpkgopt=path-exclude=/usr/share/locale/*",
        "--customize-hook=APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install --yes --download-only " + " ".join(wanted),
        '--customize-hook=mv "$1"/var/cache/apt/archives/*.deb "$LAB_MIRROR"',
    )  # fmt: skip
    (MIRROR / "Packages").write_bytes(files.run("apt-ftparchive", "packages", ".", cwd=MIRROR))
    (MIRROR / "Release").write_bytes(files.run("apt-ftparchive", "release", ".", cwd=MIRROR))
    for path in requirements:
        run(
            sys.executable,
            "-m",
            "pip",
            "download",
            "--no-deps",
            "--require-hashes",
            "--dest",
            MIRROR / "wheels",
            "-r",
            path,
        )
    stamp.write_text(recipe)
