"""The files through which the warden and the verifier talk. Files outlast a restart of either."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..host import SPOOL, write

# How long the verifier waits for a member's answer.
ANSWER_SECONDS = 10
MAX_REPORTS = 100


class Spool:
    def __init__(self, root: Path = SPOOL) -> None:
        self._lists, self._pulses, self._verdicts = root / "lists", root / "pulses", root / "verdicts"

    def allowlist(self, digest: str) -> Path:
        return self._lists / digest

    def touch(self, serial: str, what: str) -> None:
        (self._pulses / f"{serial}.{what}").touch()

    def last(self, serial: str, what: str) -> float:
        """Return when an admission was last `asked` for a quote or `heard` to give a good one, or 0 for never."""
        with suppress(FileNotFoundError):
            return (self._pulses / f"{serial}.{what}").stat().st_mtime
        return 0

    def report(self, agent_id: str, findings: list[str]) -> None:
        known = list(dict.fromkeys([*self.reports(agent_id), *findings]))
        write(self._pulses / f"{agent_id}.report", json.dumps(known[:MAX_REPORTS]).encode())

    def reports(self, agent_id: str) -> list[str]:
        with suppress(FileNotFoundError):
            return list(json.loads((self._pulses / f"{agent_id}.report").read_bytes()))
        return []

    def condemn(self, agent_id: str, verdict: dict[str, Any]) -> None:
        write(self._verdicts / agent_id, json.dumps(verdict).encode())

    def condemned(self) -> set[str]:
        return {path.name for path in self._verdicts.iterdir()}

    def verdict(self, agent_id: str) -> dict[str, Any]:
        with suppress(FileNotFoundError):
            return dict(json.loads((self._verdicts / agent_id).read_bytes()))
        return {}

    def clear_all_but(self, names: set[str], older_than: float) -> None:
        for folder in (self._lists, self._pulses, self._verdicts):
            for path in folder.iterdir():
                with suppress(FileNotFoundError):
                    if path.name.partition(".")[0] not in names and path.stat().st_mtime < older_than:
                        path.unlink()
