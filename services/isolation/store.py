"""The database: who has which node, and which VLAN."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from . import leftovers
from .config import Site
from .states import Refused, State

FIRST_SCHEMA = """
BEGIN;
-- An airlock has no network name. A retired VLAN waits here until no switch can still carry it.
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
    expires REAL,
    vlan INTEGER REFERENCES vlans,
    reason TEXT NOT NULL DEFAULT '',
    rejected_by TEXT,
    maintenance TEXT NOT NULL DEFAULT '',
    enrolment TEXT NOT NULL DEFAULT '{}',
    CHECK ((project IS NOT NULL) = (state IN ('airlock', 'allocated', 'held'))),
    CHECK ((vlan IS NOT NULL) = (state IN ('airlock', 'allocated')))
) STRICT;
CREATE INDEX nodes_by_vlan ON nodes (vlan);
CREATE INDEX nodes_by_project ON nodes (project);
-- An allocated node's other networks.
CREATE TABLE attachments (node TEXT REFERENCES nodes, nic INTEGER, vlan INTEGER, PRIMARY KEY (node, vlan)) STRICT;
-- Ports that may carry a VLAN. One that the site no longer names is shut before it is forgotten.
CREATE TABLE ports (switch TEXT, name TEXT, PRIMARY KEY (switch, name)) STRICT;
-- Each VLAN that was sent to a switch, until that switch reads back without it.
CREATE TABLE carried (switch TEXT, vlan INTEGER, PRIMARY KEY (switch, vlan)) STRICT;
CREATE TABLE leases (node TEXT NOT NULL, project TEXT NOT NULL, began REAL NOT NULL, ended REAL) STRICT;
CREATE UNIQUE INDEX open_leases ON leases (node) WHERE ended IS NULL;
CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    project TEXT NOT NULL,
    person TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;
CREATE INDEX log_by_project ON log (project, id);
CREATE TRIGGER log_is_not_changed BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'the log only grows'); END;
CREATE TRIGGER log_is_not_cut BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'the log only grows'); END;
-- It has a row only in a backup, so a service that starts from one knows that it is behind the switches.
CREATE TABLE backup (taken REAL NOT NULL) STRICT;
PRAGMA user_version = 1;
COMMIT;
"""
SECOND_SCHEMA = """
BEGIN;
ALTER TABLE nodes ADD COLUMN data_of TEXT NOT NULL DEFAULT '';
-- Format 1 erased nothing, so a node's disks are those of the last project that admitted it.
UPDATE nodes SET data_of = last.project
FROM (SELECT subject, project, max(id) FROM log WHERE action = 'admit' GROUP BY subject) AS last
WHERE name = last.subject AND (nodes.project NOT NULL OR json_array_length(enrolment, '$.hardware.disks') IS NOT 0);
-- The project that has each name now. It reads nothing of the log, or of the leases, up to these rows.
CREATE TABLE projects (name TEXT PRIMARY KEY, identity TEXT, log INTEGER, lease INTEGER) STRICT;
-- The NIC that a node has booted on, counted from 0, and whether its other links are to stay shut.
ALTER TABLE nodes ADD COLUMN link INTEGER NOT NULL DEFAULT 0;
ALTER TABLE nodes ADD COLUMN alone INTEGER NOT NULL DEFAULT 0;
UPDATE nodes SET alone = 1 WHERE state = 'airlock';
-- A waiting node's airlock, and the LinuxBoot that it answers in. It keeps the second through a take with the power on.
ALTER TABLE nodes ADD COLUMN waits_on INTEGER REFERENCES vlans;
ALTER TABLE nodes ADD COLUMN waiting TEXT NOT NULL DEFAULT '';
-- The ports of paired leaves that were read back as shut, and saved so.
CREATE TABLE closed (switch TEXT, name TEXT, PRIMARY KEY (switch, name)) STRICT;
PRAGMA user_version = 2;
COMMIT;
"""
SCHEMAS = (FIRST_SCHEMA, SECOND_SCHEMA)  # each leads from the format before it to its own
FORMAT = len(SCHEMAS)


class Store:
    def __init__(self, path: Path, site: Site) -> None:
        self.path, self._lock = path, threading.Lock()
        self._db = _open(path)
        for script in SCHEMAS[_format(self._db) :]:
            self._db.executescript(script)
        with self.transaction() as db:
            adopt(db, site)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._db:
            yield self._db

    def backup(self) -> bytes:
        with closing(sqlite3.connect(":memory:")) as copy:
            with self._lock:
                self._db.backup(copy)
            with copy:
                copy.execute("INSERT INTO backup VALUES (?)", (time.time(),))
            return copy.serialize()


def replace_lost(path: Path, site: Site) -> None:
    """Write a backup that knows nothing, so that the service takes every node to have been used."""
    path.touch(0o600, exist_ok=False)
    path.write_bytes(Store(Path(":memory:"), site).backup())


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _open(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, check_same_thread=False)
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA foreign_keys = ON")
    try:
        # With FULL, a power cut can bring a commit's journal back, and so undo the commit.
        db.execute("PRAGMA synchronous = EXTRA")
        found = _format(db)
    except sqlite3.DatabaseError:
        raise SystemExit(f"{path} is not a database: restore a file that site_backup wrote") from None
    if not 0 <= found <= FORMAT:
        raise SystemExit(f"{path} has format {found}, and this service reads {FORMAT}: deploy a later release")
    return db


def check(path: Path, site: Site) -> None:
    """Exit with the reason if the service could not start on this database with this site."""
    if path.exists():
        with closing(_open(path)) as db:
            if _format(db):
                _check(db, site)


def _check(db: sqlite3.Connection, site: Site) -> None:
    """Nothing that is in use may vanish from the site. A backup may name what has gone since."""
    if db.execute("SELECT 1 FROM backup").fetchone():
        return
    for name, project in db.execute("SELECT name, project FROM nodes WHERE project IS NOT NULL"):
        if name not in site.nodes or project not in site.projects:
            raise SystemExit(
                f"{project} still has {name}, so the inventory must name both: have it released, or run node_reclaim"
            )
    pool = set(site.vlans)
    for vlan, project in db.execute("SELECT id, project FROM vlans"):
        if vlan not in pool and project in site.projects:
            raise SystemExit(f"{project} still has VLAN {vlan}, so site_vlans must include it")


def adopt(db: sqlite3.Connection, site: Site) -> None:
    """Match the database to the site."""
    _check(db, site)
    db.executemany("INSERT OR IGNORE INTO nodes (name) VALUES (?)", [(name,) for name in site.nodes])
    _adopt_projects(db, site)
    for row in db.execute("SELECT * FROM nodes WHERE state = 'free'").fetchall():
        if not leftovers.may_be_free(site, row):
            put(db, row["name"], State.REJECTED, reason=leftovers.WAITING)
        elif row["name"] not in site.nodes:
            put(db, row["name"], State.FREE)
    for vlan, project in db.execute("SELECT id, project FROM vlans").fetchall():
        if project not in site.projects:
            retire_vlan(db, vlan)
    borrowed = "SELECT node, a.vlan, project FROM attachments a JOIN nodes ON name = node WHERE a.vlan NOT IN"
    for node, vlan, project in db.execute(borrowed + " (SELECT id FROM vlans)").fetchall():
        if project not in site.projects or vlan not in site.projects[project].granted.values():
            db.execute("DELETE FROM attachments WHERE node = ? AND vlan = ?", (node, vlan))
    for table in ("ports", "carried", "closed"):
        gone = {switch for (switch,) in db.execute(f"SELECT switch FROM {table}")} - set(site.switches)
        db.executemany(f"DELETE FROM {table} WHERE switch = ?", [(switch,) for switch in gone])


def _adopt_projects(db: sqlite3.Connection, site: Site) -> None:
    """A project that takes a departed one's name takes nothing else of it, unless the provider has said so."""
    known = dict(db.execute("SELECT name, identity FROM projects").fetchall())
    ends = db.execute("SELECT (SELECT max(id) FROM log), (SELECT max(rowid) FROM leases)").fetchone()
    for name, project in site.projects.items():
        if project.inherits:
            db.execute("REPLACE INTO projects VALUES (?, ?, 0, 0)", (name, project.identity))
        elif known.get(name, "") != project.identity:
            db.execute("REPLACE INTO projects VALUES (?, ?, ?, ?)", (name, project.identity, *(n or 0 for n in ends)))
            db.execute("UPDATE nodes SET data_of = ? WHERE data_of = ?", (leftovers.UNKNOWN, name))
            db.execute("UPDATE nodes SET rejected_by = NULL WHERE rejected_by = ?", (name,))


def put(
    db: sqlite3.Connection,
    name: str,
    state: State,
    project: str | None = None,
    vlan: int | None = None,
    *,
    reason: str = "",
    rejected_by: str | None = None,
    link: int = 0,
    alone: bool = False,
) -> None:
    """Write a node's state. The airlock that it leaves is retired, and its other networks are dropped."""
    old, now = db.execute("SELECT * FROM nodes WHERE name = ?", (name,)).fetchone(), time.time()
    db.execute(
        "UPDATE nodes SET state = ?, since = ?, project = ?, vlan = ?, reason = ?, rejected_by = ?, link = ?,"
        " alone = ?, waits_on = NULL, waiting = '' WHERE name = ?",
        (state, now, project, vlan, reason, rejected_by, link, alone, name),
    )
    db.execute("DELETE FROM attachments WHERE node = ?", (name,))
    if old["state"] == State.AIRLOCK or old["waits_on"]:
        retire_vlan(db, old["vlan"] or old["waits_on"])
    if project != old["project"]:
        db.execute("UPDATE nodes SET label = '', expires = NULL WHERE name = ?", (name,))
        db.execute("UPDATE leases SET ended = ? WHERE node = ? AND ended IS NULL", (now, name))
        if project:
            db.execute("INSERT INTO leases VALUES (?, ?, ?, NULL)", (name, project, now))


def allocate_vlan(db: sqlite3.Connection, usable: list[int], project: str, network: str | None) -> int:
    used = {row["id"] for row in db.execute("SELECT id FROM vlans")}
    vlan = next((vlan for vlan in usable if vlan not in used), None)
    if vlan is None:
        raise Refused("exhausted", "the site has no VLAN left: ask the provider to run site_audit or widen site_vlans")
    db.execute("INSERT INTO vlans (id, project, network) VALUES (?, ?, ?)", (vlan, project, network))
    return vlan


def retire_vlan(db: sqlite3.Connection, vlan: int) -> None:
    db.execute("UPDATE vlans SET retired = 1, network = NULL WHERE id = ?", (vlan,))


def network_vlan(db: sqlite3.Connection, project: str, network: str) -> int | None:
    row = db.execute("SELECT id FROM vlans WHERE project = ? AND network = ?", (project, network)).fetchone()
    return row["id"] if row else None
