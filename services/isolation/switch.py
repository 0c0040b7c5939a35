"""Changes a switch by running the collection's `switch` role."""

import json
import subprocess
import tempfile
from pathlib import Path

from .fabric import Setting, SwitchError

TIMEOUT = 120


def run_role(directory: Path, switch: str, ports: dict[str, Setting]) -> None:
    """`directory` holds ansible.cfg, the switches' inventory and switch.yml."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as variables:
        json.dump({"switch_ports": ports}, variables)
        variables.flush()
        try:
            run = subprocess.run(
                ["ansible-playbook", "switch.yml", f"--limit={switch}", "--extra-vars", f"@{variables.name}"],
                cwd=directory,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=TIMEOUT,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise SwitchError(str(error)) from error
    if run.returncode != 0:
        raise SwitchError(run.stdout[-2000:] + run.stderr[-2000:])
