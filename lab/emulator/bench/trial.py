"""An enclave that is made to be measured."""

import json
import subprocess
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import IO, Any

from ansible_collections.bolted.metal.plugins.module_utils.client.site import Site

from .. import controller
from ..processes import run
from .runs import mebibytes

# What goes on until a node reaches each stage.
PHASES = {
    "wanted": "plan", "isolated": "airlock", "booting": "airlock", "answering": "firmware", "judged": "gate",
    "passed": "gate", "staged": "payload", "joined": "join", "launched": "launch", "ssh": "system",
}  # fmt: skip


def memory(host: str) -> float:
    """The MiB that all of a host's processes have."""
    return mebibytes(run(*controller.on_host(host), "cat /proc/[0-9]*/smaps_rollup 2>&-; true"))


class Trial:
    def __init__(self, nodes: Sequence[str], project: str = "physics", name: str = "bench", **settings: object) -> None:
        self.nodes, self.project, self.name = list(nodes), project, name
        self.folder = controller.home(project) / "enclaves" / name
        settings = {"name": name, "image": "debian", "nodes": len(nodes), "placement": self.nodes, **settings}
        self.variables = {f"enclave_{key}": value for key, value in settings.items()}

    def play(self, action: str, **more: object) -> float:
        began = time.monotonic()
        controller.playbook(self.project, f"enclave_{action}", **self.variables, **more)
        return time.monotonic() - began

    def create(self) -> dict[str, float]:
        began = time.time()
        self.play("create")
        return self.phases(began)

    def start_create(self, output: int | IO[str]) -> subprocess.Popen[str]:
        """It has a process group of its own."""
        command = ["ansible-playbook", "bolted.metal.enclave_create", "--extra-vars", json.dumps(self.variables)]
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, text=True, env=controller.environment(self.project),
            start_new_session=True,
        )  # fmt: skip

    def phases(self, before: float) -> dict[str, float]:
        """The seconds of each, from the start of a command at `before` until SSH answers on the last member."""
        phases = dict[str, float]()
        times = max((boot["times"] for boot in self.read("status.json")["boots"]), key=lambda one: one.get("ssh", 0))
        for stage, phase in PHASES.items():
            if stage in times:
                phases[phase], before = phases.get(phase, 0) + times[stage] - before, times[stage]
        return phases

    def read(self, file: str) -> Any:
        return json.loads((self.folder / file).read_bytes())

    def ssh(self, number: int = 1) -> list[str]:
        return ["ssh", "-F", str(self.folder / "ssh_config"), f"{self.name}-{number}"]

    def on_gateway(self, command: str, stdin: str = "") -> str:
        return run(*controller.on_host(f"gateway-{self.project}"), command, stdin=stdin)

    def site(self) -> AbstractContextManager[Site]:
        return controller.site(self.project)

    def __enter__(self) -> "Trial":
        return self

    def __exit__(self, *_: object) -> None:
        """The nodes hold no secret, so they go back without the boot that would scrub them."""
        with self.site() as site:
            ours = [name for name, node in site.service.nodes().items() if node.mine and node.label == self.name]
            for move in ("hold", "release"):
                site.service.move({node: {"move": move, "erased": True} for node in ours})
        if (self.folder / "enclave.json").exists():
            self.play("release", enclave_delete_disks=self.name)
