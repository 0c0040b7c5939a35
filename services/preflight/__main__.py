"""Prints what the BMCs of a site.json say as JSON, after making any changes that it is given."""

import argparse
import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from isolation.bmc import Controller, each, patiently
from isolation.config import Site
from isolation.redfish import Redfish
from isolation.states import Refused
from isolation.survey import connect, describe


def change(controller: Controller, changes: dict[str, Any]) -> None:
    if not isinstance(controller, Redfish):
        raise Refused("bmc", "only Redfish can change settings")
    if changes.get("ipmi"):
        patiently(controller.enable_ipmi)
    if changes.get("secure_boot") is False:
        patiently(controller.disable_secure_boot)
    if changes.get("bios"):
        patiently(lambda: controller.set_bios(changes["bios"]))


def rented(database: Path) -> dict[str, str]:
    """Return the project of each node that has one."""
    if not database.exists():
        return {}
    with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
        return dict(db.execute("SELECT name, project FROM nodes WHERE project IS NOT NULL"))


def preflight(site: Site, changes: dict[str, dict[str, Any]], projects: dict[str, str]) -> dict[str, dict[str, Any]]:
    """With changes, only their nodes are asked."""

    def ask(name: str) -> dict[str, Any]:
        controller, unchanged = connect(site.nodes[name].bmc), ""
        if name in changes and name in projects:  # whose next gate it would fail
            unchanged = f"{projects[name]} has it, so nothing was changed"
        elif name in changes:
            try:
                change(controller, changes[name])
            except Refused as error:
                unchanged = error.cause
        return describe(controller, site.nodes[name], whole=True) | {"unchanged": unchanged, "answers": {}}

    found, errors = each(changes or site.nodes, ask)
    return {name: found.get(name) or {"error": errors[name].cause} for name in changes or site.nodes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--change", type=Path, metavar="DATABASE", help="make the changes on standard input, by node")
    options = parser.parse_args()
    changes, projects = (json.load(sys.stdin), rented(options.change)) if options.change else ({}, {})
    json.dump(preflight(Site.model_validate_json(options.site.read_bytes()), changes, projects), sys.stdout)


if __name__ == "__main__":
    main()
