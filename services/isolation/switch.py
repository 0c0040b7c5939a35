"""Reads and changes a switch by running the collection's `switch` role."""

import json
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from .wiring import Wanted

TIMEOUT = 120  # seconds in which a run gets no further


class SwitchError(Exception):
    def __init__(self, message: str, untouched: bool = False) -> None:
        super().__init__(message)
        self.untouched = untouched  # The run is known to have sent no change.


class Report(BaseModel):
    """The switch as it was read back. roles/switch/README.md describes each field."""

    differences: list[str] = []
    manual: list[str] = []
    outside: list[str] = []
    wrong: set[str] = set()
    lacking: set[int] = set()
    busy: set[int] = set()
    carried: dict[str, list[int]] = {}
    refusals: list[str] = []
    printed: dict[str, str] = {}
    unsaved: bool = False
    domain: str = ""
    alone: bool = False
    behind: bool = False  # Not the role's: the switch has been out of reach, and has not been set since.


def _ends(run: subprocess.Popen[bytes], progress: Path) -> bool:
    """Wait for as long as the run goes on sending commands."""
    seen, deadline = 0, time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            run.wait(1)
            return True
        if progress.exists() and (last := progress.stat().st_mtime_ns) != seen:
            seen, deadline = last, time.monotonic() + TIMEOUT
    # Ansible passes this on to its worker, which must send nothing more once we have given up.
    run.terminate()
    with suppress(subprocess.TimeoutExpired):
        run.wait(5)
    with suppress(ProcessLookupError):
        os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    return False


def run_role(directory: Path, switch: str, wanted: Wanted, change: bool) -> Report:
    """`directory` holds ansible.cfg, the switches' inventory and switch.yml."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as output:
        variables, report, key = (Path(scratch, name) for name in ("variables.json", "report", "key"))
        given = {"switch_wanted": wanted, "switch_report": str(report)}
        if text := json.loads((directory / "switches.json").read_text())["all"]["hosts"][switch].get("private_key"):
            key.write_text(text["__ansible_unsafe"])
            given["ansible_private_key_file"] = str(key)
        variables.write_text(json.dumps(given))
        command = ["ansible-playbook", "switch.yml", f"--limit={switch}", "--extra-vars", f"@{variables}"]
        run = subprocess.Popen(
            command if change else [*command, "--check"],
            cwd=directory, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True,
        )  # fmt: skip
        if not _ends(run, report.with_suffix(".progress")):
            report.write_text(json.dumps({"msg": f"it made no progress for {TIMEOUT} s"}))
        output.seek(0)
        result = json.loads(report.read_text()) if report.exists() else {"msg": " ".join(output.read().split())[-1000:]}
        if "report" not in result:
            raise SwitchError(result["msg"], untouched=not report.with_suffix(".changing").exists())
    return Report.model_validate(result["report"])
