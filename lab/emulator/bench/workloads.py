"""Times a container's start against plain podman's, and a guest's admission against its bare boot."""

import json
import shlex
import tempfile
import time
from pathlib import Path

from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import hosts
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.declaration import GUESTS_VLAN

from .. import controller, workloads
from ..processes import run
from . import baselines
from .runs import ROUNDS, Runs
from .trial import Trial

IMAGE = "workloads"
GUEST = {"image": "debian", "memory": "512M", "disk_size": "2G"}


def _apply(trial: Trial, folder: Path, role: str, **settings: object) -> None:
    (folder / "bolted.yml").write_text("plugin: bolted.metal.enclave\n")
    play = {"hosts": trial.name, "gather_facts": False, "roles": [f"bolted.metal.{role}"]}
    (folder / f"{role}.yml").write_text(json.dumps([play]))
    variables = {f"{role}_{key}": value for key, value in settings.items()}
    controller.playbook(trial.project, folder / f"{role}.yml", f"--inventory={folder}/bolted.yml", **variables)


def containers(runs: Runs, trial: Trial, folder: Path) -> None:
    """The program ends at once. The first start of each kind also prepares the image, and is not counted."""
    digest = workloads.save(archive := folder / "greeter.tar", workloads.PROGRAM.read_bytes(), Entrypoint=["/greeter"])
    _apply(trial, folder, "container", name="once", archive=str(archive), digest=digest, command=["--once"])
    starts = {
        "container": "/run/initramfs/bolted-container run once",
        "plain podman": f"podman run --rm --pull=never {digest} --once",
    }
    script = ["set -e", "systemctl stop bolted-container@once", *(f"{one} >&2" for one in starts.values())]
    for name in [*starts] * ROUNDS:
        script += ["began=$(date +%s%N)", f"{starts[name]} >&2", f"echo {shlex.quote(name)} $(($(date +%s%N) - began))"]
    for line in run(*trial.ssh(), "\n".join(script)).splitlines():
        name, nanoseconds = line.rsplit(maxsplit=1)
        runs.add(name, int(nanoseconds) / 1e9)
    _apply(trial, folder, "container", name="once", state="absent")


def guests(runs: Runs, trial: Trial, folder: Path, rounds: int = ROUNDS) -> None:
    """Each round has a new guest, and so a new disk."""
    run(*trial.ssh(), workloads.LOAD_KVM)
    for name in (f"vm{number}" for number in range(rounds)):
        began = time.time()
        _apply(trial, folder, "guest", name=name, **GUEST)
        runs.add_phases("guest", trial.phases(began))
        member = trial.read("enclave.json")["members"][f"{trial.name}-1-{name}"]
        order = {"name": name, "number": member["number"], "mac": member["mac"], "vlan": GUESTS_VLAN}
        text = json.dumps({"guests": [order | {"memory": 512, "cpus": 1}]})

        def power(on: bool, text: str = text) -> None:
            run(*trial.ssh(), f"{hosts.PROGRAM} {'start' if on else 'stop'}", stdin=text)

        runs.add_phases("guest's bare boot", baselines.bare_boot(trial, power))
        _apply(trial, folder, "guest", name=name, state="absent")


def measure(runs: Runs) -> None:
    controller.playbook("physics", "image_import", image_import_name=IMAGE, image_import_file=str(workloads.IMAGE))
    try:
        with (
            Trial(["node1"], image=IMAGE, watch=True, watch_grace="10m") as trial,
            tempfile.TemporaryDirectory() as path,
        ):
            trial.play("create")
            containers(runs, trial, Path(path))
            guests(runs, trial, Path(path))
    finally:
        controller.playbook("physics", "image_delete", image_delete_name=IMAGE)
