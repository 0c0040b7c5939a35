"""Bringing the lab up, and taking it down."""

import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from . import (
    caches,
    clinic,
    controller,
    east,
    inventory,
    pairing,
    plan,
    prerequisites,
    processes,
    saved,
    shelf,
    switches,
)
from .paths import CHECKOUT, FIRMWARE, IMAGE, LOGS, RUN, LabError

READY = RUN / "ready"
DEMO_READY, DEMO_NODES = RUN / "demo-ready", ["node1", "node2"]
START_SECONDS = 180


def _cgroup() -> Path:
    """The lab's own, named for its checkout. It is all that the lab makes outside its namespaces and .lab."""
    return Path(str(prerequisites.cgroup2()), "bolted-lab-" + hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:8])


@contextmanager
def _step(what: str) -> Iterator[None]:
    print(f"lab: {what} ... ", end="", flush=True)
    began = time.monotonic()
    try:
        yield
    except BaseException:
        print("failed", flush=True)
        raise
    print(f"{time.monotonic() - began:.0f} s", flush=True)


def _option(name: str, known: list[str]) -> str:
    value = os.environ.get(name, "").strip().lower()
    if value not in ("", *known):
        raise LabError(f"{name} is {value!r}: choose from {', '.join(known)}")
    return value


def refit(kind: str) -> None:
    """Replace the switches of a lab in which nobody has a node or a network."""
    shelf.check_ports(kind, len(plan.shelf()))
    query = "import sqlite3; print(*sqlite3.connect('isolation.db').execute('SELECT id FROM vlans'), end='')"
    if processes.run(*controller.on_host("isolation"), f'cd /var/lib/bolted-isolation && python3 -c "{query}"'):
        raise LabError("the switches are in use: release every enclave first, or run 'make lab-down'")
    READY.unlink()
    gateway = f",{pairing.GATEWAY}" * (switches.is_paired() != kind.endswith("-pair"))
    switches.fit(kind)
    inventory.write()
    controller.playbook("provider", "site_deploy", f"--limit=localhost,bolted_switches,bolted_isolation{gateway}")
    READY.touch()


def unpack_bundles(*only: str) -> None:
    for project in only or plan.projects():
        home = controller.home(project)
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        processes.run("tar", "--extract", "--file", RUN / f"site/bundles/{project}.tar", "--directory", home)
        if project != clinic.PROJECT:
            (home / "firmware").unlink(missing_ok=True)
            (home / "firmware").symlink_to(FIRMWARE)
    east.add_bundle()


def up(purpose: str = "") -> None:
    """A lab for `tests` is deployed in earnest, never copied. One for the `demo` may have only what that shows.

    One for the scenario `upgrade` has only its hardware, since that scenario deploys the last release on it.
    """
    more = os.environ.get("LAB_LIGHT", "").strip() or "0"
    if not more.isdecimal() or int(more) > plan.MAX_SHELF:
        raise LabError(f"LAB_LIGHT is {more!r}: give the number of light nodes to add, at most {plan.MAX_SHELF}")
    running = bool(processes.alive(controller.PIDFILE))
    kind = _option("LAB_SWITCH", list(switches.KINDS)) or (running and switches.fitted()) or "ovs"
    shelf.check_ports(kind, int(more) or (running and len(plan.shelf())))
    _start(kind, running, purpose)
    if shelf.lacks(int(more)):
        with _step("cabling and enrolling more light nodes"):
            shelf.add(int(more))


def _start(kind: str, running: bool, purpose: str) -> None:
    """A lab that failed half-way stays up to be looked at, and the next run carries on with it."""
    cephs = _option("LAB_CEPH", ["1", "3"])
    if running and cephs and (cephs == "3") != plan.THREE_CEPHS.exists():
        raise LabError("the lab that is up has another number of Ceph hosts: run 'make lab-down' first")
    sites = _option("LAB_SITES", ["1", "2"])
    if running and sites and int(sites) != len(plan.sites()):
        raise LabError("the lab that is up has another number of sites: run 'make lab-down' first")
    if running and READY.exists():
        if kind != switches.fitted():
            with _step(f"replacing the switches with {kind}"):
                refit(kind)
        return
    if running and purpose == "demo" and DEMO_READY.exists():
        return
    prerequisites.check()
    try:
        if running and (RUN / "built").exists():
            _finish(kind, purpose)
        else:
            _make(kind, cephs == "3", sites == "2", purpose)
    except KeyboardInterrupt:
        down()
        raise


def _make(kind: str, three_cephs: bool, two_sites: bool, purpose: str) -> None:
    def recipe() -> str:
        return saved.recipe(kind, str(three_cephs), str(two_sites))

    down()
    RUN.mkdir(mode=0o700, parents=True)
    LOGS.mkdir()
    if three_cephs:
        plan.THREE_CEPHS.touch()
    if two_sites:
        plan.TWO_SITES.touch()
    with _step("building the firmware and the package mirror"):
        caches.fill()
    if is_copy := purpose in ("", "demo") and saved.has(recipe()):
        with _step("copying the lab that was last deployed"):
            saved.restore()
    with _step("starting the hosts, cables and BMCs"):
        _power_up()
    if is_copy:
        with _step("waiting for the services"):
            _await_services()
        READY.touch()
        return
    _finish(kind, purpose)
    if not purpose:
        with _step("saving a copy for next time"):
            saved.save(recipe(), _cgroup())


def _finish(kind: str, purpose: str) -> None:
    if kind != switches.fitted() or switches.HALF_FITTED.exists():
        switches.fit(kind)
    if purpose == "upgrade":
        caches.image()
    elif purpose == "demo":
        _deploy_for_demo()
        DEMO_READY.touch()
    else:
        _deploy()
        READY.touch()


def _await_services() -> None:
    def serves(project: str) -> bool:
        return not subprocess.run(
            [*controller.in_network("controller"), "ansible-playbook", "bolted.metal.image_list"],
            env=controller.environment(project), input=b"", capture_output=True, check=False,
        ).returncode  # fmt: skip

    for project in plan.projects():
        processes.wait_for(partial(serves, project), f"the gateway of {project}", START_SECONDS, every=1)


def _power_up() -> None:
    own = _cgroup() / "supervisor"
    own.mkdir(parents=True)
    lab = processes.start(
        "supervisor", "sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', own,
        "unshare", "--net", "--pid", "--mount", "--propagation=private", "--mount-proc", "--fork", "--kill-child",
        sys.executable, "-m", "emulator.supervisor", _cgroup().parent, _cgroup().name,
        pidfile=controller.PIDFILE,
    )  # fmt: skip
    processes.wait_for(lambda: (RUN / "built").exists() or lab.poll() is not None, "the lab's hardware")
    if lab.poll() is not None:
        raise LabError((LOGS / "supervisor.log").read_text()[-2000:])
    for host in plan.all_hosts():
        await_host(host.name)


def await_host(name: str) -> None:
    command = [*controller.on_host(name), "systemctl is-system-running --wait; true"]
    processes.wait_for(
        lambda: not subprocess.run(command, input=b"", capture_output=True, check=False).returncode, name, START_SECONDS
    )


def _build() -> None:
    caches.image()
    clinic.build_firmware()


def _enrol(*only: str) -> None:
    controller.playbook("provider", "node_enrol", node_enrol_nodes=only)
    controller.playbook("provider", "baseline_publish")


def _import() -> None:
    image = {"image_import_name": "debian", "image_import_file": str(IMAGE), "image_import_public": True}
    controller.playbook("provider", "image_import", **image)


def _stock() -> None:
    _import()
    clinic.set_up()


def _deploy() -> None:
    inventory.write()
    # Until it comes to the gateways, site_deploy keeps only one core busy.
    with _step("site_deploy and image_build"):
        processes.together(lambda: controller.playbook("provider", "site_deploy"), _build)
    unpack_bundles()
    second = [east.set_up] if "east" in plan.sites() else []
    with _step("node_enrol, baseline_publish, image_import and gateway_deploy" + ", and the site east" * len(second)):
        processes.together(_enrol, _stock, *second)


def _deploy_for_demo() -> None:
    inventory.write()
    limit = "--limit=localhost,all,!gateway-genomics"
    with _step("site_deploy and image_build"):
        processes.together(lambda: controller.playbook("provider", "site_deploy", limit), caches.image)
    unpack_bundles("provider", "physics")
    with _step("node_enrol, baseline_publish and image_import"):
        processes.together(lambda: _enrol(*DEMO_NODES), _import)


def down() -> None:
    processes.kill(controller.PIDFILE)
    cgroup = _cgroup()
    if cgroup.exists():
        processes.wait_for(
            lambda: "populated 0" in (cgroup / "cgroup.events").read_text(), "the lab's processes to end"
        )
        for folder in sorted((path for path in cgroup.rglob("*") if path.is_dir()), reverse=True):
            folder.rmdir()
        cgroup.rmdir()
    if RUN.exists():
        shutil.rmtree(RUN)
    plan.variables.cache_clear()
