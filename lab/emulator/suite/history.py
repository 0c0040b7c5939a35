"""The scenarios that have passed on a commit, so that a long run can be resumed."""

import json
import subprocess
from pathlib import Path

from .results import Result


def clean_commit(checkout: Path) -> str | None:
    """The commit that is checked out. It is None if any file differs from that commit, or if git cannot tell."""
    try:
        commit, changes = (
            subprocess.run(["git", "-C", checkout, *words], capture_output=True, text=True, check=True).stdout
            for words in (["rev-parse", "HEAD"], ["status", "--porcelain", "--untracked-files=normal"])
        )
    except (FileNotFoundError, subprocess.CalledProcessError):
        return None
    return None if changes else commit.strip()


class History:
    """A pass counts only for the commit that it ran on, and for a lab that was made with the same settings."""

    def __init__(self, checkout: Path, folder: Path, settings: dict[str, str]) -> None:
        self._checkout, self._settings = checkout, settings
        self.commit = clean_commit(checkout)
        self._folder = folder / self.commit if self.commit else None

    def recall(self, scenario: str) -> Result | None:
        if not self._folder:
            return None
        try:
            stored = json.loads((self._folder / f"{scenario}.json").read_text())
        except (FileNotFoundError, json.JSONDecodeError):
            return None
        if stored["settings"] != self._settings:
            return None
        return Result(scenario, "passed earlier", stored["tests"], stored["tests"], stored["seconds"])

    def forget(self, scenario: str) -> None:
        if self._folder:
            (self._folder / f"{scenario}.json").unlink(missing_ok=True)

    def note(self, result: Result) -> None:
        """Once the tree has changed under a run, the lab may hold that change, so nothing more is noted."""
        if clean_commit(self._checkout) != self.commit:
            self._folder = None
        if self._folder and result.passed:
            self._folder.mkdir(parents=True, exist_ok=True)
            stored = {"settings": self._settings, "tests": result.tests, "seconds": result.seconds}
            (self._folder / f"{result.scenario}.json").write_text(json.dumps(stored))
