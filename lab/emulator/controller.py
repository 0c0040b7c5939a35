"""The controller's side of the lab: its network namespace, and each project's environment."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from ansible_collections.bolted.metal.plugins.module_utils.client.site import Site, connect

from . import plan, processes
from .paths import CHECKOUT, INVENTORY, LAB, LOGS, RUN, VENV, LabError

PIDFILE = RUN / "lab.pid"


def pid() -> int:
    """The process whose end is the end of the whole lab."""
    if found := processes.alive(PIDFILE):
        return found
    raise LabError("the lab is not up: run 'make lab'")


def in_network(namespace: str) -> list[str]:
    return ["nsenter", f"--net=/proc/{pid()}/root/run/netns/{namespace}"]


def in_lab() -> list[str]:
    return ["nsenter", f"--target={pid()}", "--mount", "--net", f"--pid=/proc/{pid()}/ns/pid_for_children"]


def on_host(host: str) -> list[str]:
    return [*in_network("controller"), "ssh", "-F", str(RUN / "ssh_config"), host]


def home(project: str) -> Path:
    return RUN / "homes" / project


@contextmanager
def site(project: str) -> Iterator[Site]:
    """Connect as a project's controller does. The caller must be in the controller's network."""
    with patch.dict(os.environ, BOLTED_HOME=str(home(project))), connect(None, lambda _: None) as connected:
        yield connected


def environment(project: str | None) -> dict[str, str]:
    """Ansible with its collections. With a project, also that project's bundle, in place of any other's."""
    found = {key: value for key, value in os.environ.items() if key not in ("ANSIBLE_INVENTORY", "BOLTED_HOME")}
    found |= {
        "PATH": f"{VENV}/bin:{os.environ['PATH']}",
        "ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "collections"),
        "ANSIBLE_LOCALHOST_WARNING": "false",
        "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        "ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml",
        "BOLTED_LAB": str(LAB),
    }
    if project is not None:
        known = [*plan.projects(), *(f"provider-{site}" for site in plan.sites()[1:])]
        if project not in known:
            raise LabError(f"the lab has no project {project!r}: choose from {', '.join(known)}")
        found["BOLTED_HOME"] = str(home(project))
        # In the lab's own /run, so that no connection is reused from a lab that has gone.
        found["ANSIBLE_SSH_CONTROL_PATH"] = f"/proc/{pid()}/root/run/ssh/{project}-%%h"
    if project == "provider":
        found["ANSIBLE_INVENTORY"] = str(INVENTORY)
    elif project == "provider-east":
        found["ANSIBLE_INVENTORY"] = str(plan.SOURCES["east"])
    return found


def playbook(project: str | None, name: str | Path, *options: str, **variables: object) -> None:
    """Run a file, or one of the collection's playbooks, quietly: inside the lab as a project, or else outside it."""
    log, path = LOGS / f"{Path(name).stem}.log", str(name) if isinstance(name, Path) else f"bolted.metal.{name}"
    command = [*(in_network("controller") if project else []), "ansible-playbook", path]
    with log.open("wb") as file:
        done = subprocess.run(
            [*command, *options, "--extra-vars", json.dumps(variables)],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            env=environment(project),
            check=False,
        )
    if done.returncode != 0:
        raise LabError(f"{log.read_text()[-4000:]}\n{name} failed: all of its output is in {log}")
