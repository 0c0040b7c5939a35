"""The database: who has which node, and which VLAN."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .config import Site
from .states import Refused

FORMAT = 1

SCHEMA = f"""
BEGIN;
-- An airlock has no network name. A retired VLAN waits here until no switch port can still carry it.
CREATE TABLE vlans (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    network TEXT,
    retired INTEGER NOT NULL DEFAULT 0,
    UNIQUE (project, network)
) STRICT;
CREATE TABLE nodes (
    name TEXT PRIMARY KEY,
    state TEXT NOT NULL DEFAULT 'free',
    since REAL NOT NULL DEFAULT 0,
    project TEXT,
    label TEXT NOT NULL DEFAULT '',
    vlan INTEGER REFERENCES vlans,
    reason TEXT NOT NULL DEFAULT '',
    rejected_by TEXT,
    ek TEXT,
    baselines TEXT NOT NULL DEFAULT '[]',
    candidate TEXT NOT NULL DEFAULT 'null',
    CHECK ((project IS NOT NULL) = (state IN ('airlock', 'allocated', 'held'))),
    CHECK ((vlan IS NOT NULL) = (state IN ('airlock', 'allocated')))
) STRICT;
CREATE INDEX nodes_by_vlan ON nodes (vlan);
-- Ports that may carry a VLAN. One that the site no longer names is shut before it is forgotten.
CREATE TABLE ports (switch TEXT, name TEXT, PRIMARY KEY (switch, name)) STRICT;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Store:
    def __init__(self, path: Path, site: Site) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.row_factory = sqlite3.Row
        self._db.execute("PRAGMA foreign_keys = ON")
        found = self._db.execute("PRAGMA user_version").fetchone()[0]
        if found == 0:
            self._db.executescript(SCHEMA)
        elif found != FORMAT:
            raise SystemExit(f"{path} has format {found}, and this service reads {FORMAT}: deploy a later release")
        with self.transaction() as db:
            _adopt(db, site)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._db:
            yield self._db


def _adopt(db: sqlite3.Connection, site: Site) -> None:
    """Match the database to the site. Nothing that is in use may vanish from it."""
    db.executemany("INSERT OR IGNORE INTO nodes (name) VALUES (?)", [(name,) for name in site.nodes])
    for node in db.execute("SELECT name, project FROM nodes WHERE project IS NOT NULL"):
        if node["name"] not in site.nodes or node["project"] not in site.projects:
            raise SystemExit(
                f"{node['project']} still has {node['name']}, and the inventory must name both until it is released"
            )
    for vlan in db.execute("SELECT id, project FROM vlans").fetchall():
        if vlan["project"] not in site.projects:
            retire_vlan(db, vlan["id"])


def allocate_vlan(db: sqlite3.Connection, site: Site, project: str, network: str | None) -> int:
    used = {row["id"] for row in db.execute("SELECT id FROM vlans")}
    vlan = next((vlan for vlan in site.vlans if vlan not in used), None)
    if vlan is None:
        raise Refused("exhausted", "the site has no VLAN left: ask the provider to widen site_vlans")
    db.execute("INSERT INTO vlans (id, project, network) VALUES (?, ?, ?)", (vlan, project, network))
    return vlan


def retire_vlan(db: sqlite3.Connection, vlan: int) -> None:
    db.execute("UPDATE vlans SET retired = 1, network = NULL WHERE id = ?", (vlan,))


def network_vlan(db: sqlite3.Connection, project: str, network: str) -> int | None:
    row = db.execute("SELECT id FROM vlans WHERE project = ? AND network = ?", (project, network)).fetchone()
    return row["id"] if row else None
