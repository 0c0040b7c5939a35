"""A copy of a lab that has just been deployed, from which the next one starts as a site does after a power cut."""

import hashlib
import shutil
import time
from pathlib import Path

from . import controller
from .paths import BASE, CACHE, CHECKOUT, FIRMWARE, IMAGE, RUN
from .processes import run, wait_for

FOLDER = CACHE / "deployed"
SOURCES = ("plugins", "roles", "playbooks", "services", "inventories", "lab/emulator", "lab/switchsim")
MAX_AGE = 7 * 86400  # well within the life of the site's certificates
# What is of this start alone.
FLEETING = ("logs/*", "built", "ready", controller.PIDFILE.name, "nodes/*/power.pid", "hosts/*/work")


def recipe(*settings: str) -> str:
    """A digest of all that a lab is made from."""
    sources = [path for name in SOURCES for path in sorted((CHECKOUT / name).rglob("*")) if path.is_file()]
    made = [(path.name, path.stat().st_mtime_ns) for path in (BASE.parent / "recipe", IMAGE) if path.exists()]
    digest = hashlib.sha256(repr([settings, made]).encode())
    for path in (*sources, FIRMWARE / "firmware.json"):
        if "__pycache__" not in path.parts:
            digest.update(bytes(path) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def has(wanted: str) -> bool:
    stamp = FOLDER / "recipe"
    return stamp.exists() and stamp.read_text() == wanted and time.time() - stamp.stat().st_mtime < MAX_AGE


def save(made_from: str, cgroup: Path) -> None:
    """The lab stands still meanwhile, so that all its disks are of one moment."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(mode=0o700)
    (cgroup / "cgroup.freeze").write_text("1")
    try:
        wait_for(lambda: "frozen 1" in (cgroup / "cgroup.events").read_text(), "the lab to stand still")
        run("cp", "--archive", RUN, FOLDER / "run")
    finally:
        (cgroup / "cgroup.freeze").write_text("0")
    run("rm", "-rf", *(path for pattern in FLEETING for path in (FOLDER / "run").glob(pattern)))
    (FOLDER / "recipe").write_text(made_from)


def restore() -> None:
    run("cp", "--archive", f"{FOLDER}/run/.", RUN)
