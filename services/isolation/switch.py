"""Reads and changes a switch by running the collection's `switch` role."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from .wiring import Wanted

TIMEOUT = 120


class SwitchError(Exception):
    pass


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


def run_role(directory: Path, switch: str, wanted: Wanted, change: bool) -> Report:
    """`directory` holds ansible.cfg, the switches' inventory and switch.yml."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as output:
        variables, report = Path(scratch, "variables.json"), Path(scratch, "report.json")
        variables.write_text(json.dumps({"switch_wanted": wanted, "switch_report": str(report)}))
        command = ["ansible-playbook", "switch.yml", f"--limit={switch}", "--extra-vars", f"@{variables}"]
        run = subprocess.Popen(
            command if change else [*command, "--check"],
            cwd=directory, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True,
        )  # fmt: skip
        try:
            run.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            # Ansible passes this on to its worker, which must send nothing more once we have given up.
            run.terminate()
            with suppress(subprocess.TimeoutExpired):
                run.wait(5)
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
            run.wait()
            raise SwitchError(f"it did not finish in {TIMEOUT} s") from None
        output.seek(0)
        result = json.loads(report.read_text()) if report.exists() else {"msg": " ".join(output.read().split())[-1000:]}
    if "report" not in result:
        raise SwitchError(result["msg"])
    return Report.model_validate(result["report"])
