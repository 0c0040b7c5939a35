"""Finding the scenarios, and running one of them in the lab."""

import os
import shlex
import shutil
import subprocess
import time

from .. import controller, lifecycle, plan, processes
from ..paths import CHECKOUT, LAB, LOGS, RUN, LabError
from . import results

RESULTS = LAB / "results"
# The lab's command that downloads or builds what a scenario needs. The lab itself has no route out.
DOWNLOADS = {
    "cluster": "cluster",
    "confined": "machines",
    "containers": "workloads",
    "elastic": "stock",
    "examples": "extras",
    "gateways": "gateway",
    "guests": "workloads",
    "netbox": "netbox",
    "newest": "newest",
    "platforms": "platforms",
    "second_day": "kernel",
    "servers": "backports",
    "soak": "extras",
    "term": "promtool",
    "upgrade": "release",
}
UPGRADE = "upgrade"  # It needs a lab of its own, with one site on which nothing is deployed.
TAKEN = """import sqlite3
rows = sqlite3.connect("/var/lib/bolted-isolation/isolation.db").execute("SELECT name FROM nodes WHERE state != 'free'")
print(*(name for name, in rows))"""


def choose(names: list[str]) -> list[str]:
    """The named scenarios in the order given, or else all of them, with the one that needs its own lab last."""
    known = sorted(path.parent.name for path in CHECKOUT.glob("molecule/*/molecule.yml"))
    for name in names:
        if name not in known:
            raise LabError(f"there is no scenario {name!r}: choose from {', '.join(known)}")
    return list(dict.fromkeys(names)) or sorted(known, key=lambda name: name == UPGRADE)


def _emulate(*words: str, **variables: str) -> int:
    """Run one of the lab's commands as the caller would have, with its output on the terminal."""
    environment = os.environ | {"PYTHONPATH": os.environ.get("CALLER_PYTHONPATH", "")} | variables
    return subprocess.run([CHECKOUT / "lab/emulate", *words], cwd=CHECKOUT, env=environment, check=False).returncode


class Lab:
    """The real lab, as a run of scenarios uses it."""

    def make_anew(self, scenario: str) -> None:
        purpose, settings = (UPGRADE, {"LAB_SITES": "1"}) if scenario == UPGRADE else ("tests", {})
        if _emulate("down") or _emulate("up", "--for", purpose, **settings):
            raise LabError("a new lab could not be made")
        plan.variables.cache_clear()

    def remove(self) -> None:
        if _emulate("down"):
            raise LabError("the lab could not be removed")

    def is_deployed(self) -> bool:
        """Not while a deploy or a change of switches stands half done."""
        return lifecycle.READY.exists()

    def not_idle(self) -> str:
        """Why a scenario cannot start now. It is empty if every node of every site is free."""
        if processes.alive(controller.PIDFILE) and not (RUN / "site").exists():
            return ""
        try:
            taken = [
                node
                for host in plan.all_hosts("isolation")
                for node in processes.run(*controller.on_host(host.name), "python3", stdin=TAKEN).split()
            ]
        except LabError as error:
            return str(error)
        return f"not every node is free: {', '.join(taken)}" if taken else ""

    def keep_logs(self, scenario: str) -> None:
        if LOGS.exists():
            shutil.copytree(LOGS, RESULTS / "last" / scenario / "logs", dirs_exist_ok=True)

    def run(self, scenario: str) -> results.Result:
        began = time.monotonic()
        report, state = RESULTS / "last" / scenario / "junit.xml", RUN / "molecule" / scenario
        shutil.rmtree(report.parent, ignore_errors=True)
        # Molecule would remember that it has prepared the scenario before, and skip that.
        shutil.rmtree(state, ignore_errors=True)
        if scenario in DOWNLOADS and _emulate(DOWNLOADS[scenario]):
            why = f"lab/emulate {DOWNLOADS[scenario]} failed"
            return results.Result(scenario, "failed", seconds=time.monotonic() - began, why=why)
        exit_code = _emulate(
            "run-as", "physics", "molecule", "test", "--scenario-name", scenario,
            MOLECULE_EPHEMERAL_DIRECTORY=str(state),
            PYTEST_ADDOPTS=f"{os.environ.get('PYTEST_ADDOPTS', '')} --junit-xml={shlex.quote(str(report))}",
        )  # fmt: skip
        return results.from_report(scenario, exit_code, report, time.monotonic() - began)
