"""The database."""

from isolation.config import Site
from isolation.store import Store


def test_a_commit_is_synced_together_with_the_removal_of_its_journal(tmp_path):
    extra = 3
    site = Site(format=1, vlans=[100], airlock_timeout=1, switches=[], nodes={}, projects={})
    with Store(tmp_path / "database", site).transaction() as db:
        assert db.execute("PRAGMA synchronous").fetchone()[0] == extra
