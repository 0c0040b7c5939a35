"""Trust rule 12: whose data a node's local disks may hold. Until they are erased, no other project gets the node."""

import sqlite3

from .config import Site
from .states import Refused

UNKNOWN = "?"
WAITING = "its local disks are yet to be erased by node_recover"


def sole_user(site: Site, name: str) -> str:
    """The one project that a node is reserved for, or an empty string."""
    reserved = set(site.nodes[name].reserved_for) if name in site.nodes else set()
    return reserved.pop() if len(reserved) == 1 else ""


def keeps_data(site: Site, row: sqlite3.Row) -> bool:
    return bool(row["data_of"]) and row["data_of"] == sole_user(site, row["name"])


def may_be_free(site: Site, row: sqlite3.Row) -> bool:
    return not row["data_of"] or keeps_data(site, row)


def mark(db: sqlite3.Connection, name: str, project: str) -> None:
    db.execute("UPDATE nodes SET data_of = ? WHERE name = ?", (project, name))


def follow_renaming(db: sqlite3.Connection, name: str, ek: str) -> None:
    """A node that comes back under another name is known by its TPM, and its disks hold what they did."""
    former = "SELECT name, data_of FROM nodes WHERE data_of != '' AND name != ? AND enrolment ->> '$.ek' = ?"
    for old, project in db.execute(former, (name, ek)).fetchall():
        mark(db, old, "")
        mark(db, name, project)


def hand_over(db: sqlite3.Connection, row: sqlite3.Row, project: str) -> None:
    """Come before an admission. Only the provider can have a node that holds another project's data."""
    if row["data_of"] not in ("", project):
        raise Refused("illegal", "its local disks hold another project's data: run node_recover_wipe_disks first")
    mark(db, row["name"], project)
