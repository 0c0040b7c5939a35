"""The last release, from this repository's history, for the scenario that upgrades a site from it."""

import shutil
import sys

from ansible_collections.bolted.metal.plugins.module_utils import files

from .paths import CACHE, CHECKOUT
from .processes import run

COMMIT = "df404d5"
FOLDER = CACHE / f"release-{COMMIT}"
SOURCE, BUILD, FIRMWARE = FOLDER / "source", FOLDER / "build", FOLDER / "firmware"
ENVIRONMENT = {"ANSIBLE_COLLECTIONS_PATH": str(SOURCE / "collections")}


def fill() -> None:
    """Its firmware is built once here, so that its builder finds all the inputs when it runs in the lab."""
    if (FIRMWARE / "firmware.json").exists():
        return
    shutil.rmtree(SOURCE, ignore_errors=True)
    SOURCE.mkdir(parents=True)
    run("git", "-C", CHECKOUT, "archive", f"--output={FOLDER}/source.tar", COMMIT)
    run("tar", "--extract", "--file", FOLDER / "source.tar", "--directory", SOURCE)
    files.run(
        sys.executable, "-m", "plugins.module_utils.build", f"--output={FIRMWARE}", f"--cache={BUILD}", cwd=SOURCE
    )
