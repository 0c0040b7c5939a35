"""What earlier releases stored, as tests/promises keeps it."""

import sqlite3
import tarfile
from contextlib import closing

from isolation.config import Site
from isolation.store import Store

from . import CHECKOUT


def unpack(name, folder):
    with tarfile.open(CHECKOUT / "tests/promises" / name) as archive:
        archive.extractall(folder)
    return folder


def lost(old, new, path=""):
    """What `old` holds and `new` does not. A release may add."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [place for key in old for place in lost(old[key], new.get(key), f"{path}/{key}")]
    return [] if old == new else [path]


def rows_before_and_after(folder, tables):
    """Return a sample database's rows, and the same columns once the isolation service has opened it."""

    def rows(db):
        return [[tuple(row) for row in db.execute(query)] for query in queries]

    with closing(sqlite3.connect(folder / "database")) as db:
        db.executescript((folder / "isolation.sql").read_text())
        queries = [
            f"SELECT {', '.join(column[1] for column in db.execute(f'PRAGMA table_info({table})'))} FROM {table}"
            for table in tables
        ]
        before = rows(db)
    site = Site.model_validate_json((folder / "site.json").read_text())
    with Store(folder / "database", site).transaction() as db:
        return before, rows(db)
