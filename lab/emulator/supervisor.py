"""Process 1 of the lab. Every namespace, mount and daemon hangs from it, so when it ends nothing is left."""

import os
import subprocess
import sys
import threading
from pathlib import Path

from . import bmcs, cabling, gateway_hosts, hosts, plan, redfish, vendor
from .paths import INSIDE, LAB, MIRROR, RUN, inside
from .processes import run, start

CGROUPS = Path("/sys/fs/cgroup")


def _mounts(cgroup2: str) -> None:
    run("mount", "-t", "tmpfs", "-o", "mode=0755,size=6G", "lab", "/run")
    for name in ("lab", "cgroup2", "memory", "ssh", "systemd/nspawn"):
        Path("/run", name).mkdir(parents=True)
    run("mount", "--bind", LAB, INSIDE)
    # systemd-nspawn wants the unified hierarchy alone, and in its usual place.
    run("mount", "--bind", cgroup2, "/run/cgroup2")
    run("umount", "--recursive", CGROUPS)
    run("mount", "--bind", "/run/cgroup2", CGROUPS)


def build(cgroup2: str, cgroup: str) -> None:
    _mounts(cgroup2)
    cabling.lay()
    web = ["-m", "http.server", "--bind", plan.MIRROR, "--protocol", "HTTP/1.1", "--directory", inside(MIRROR), "80"]
    start("mirror", "nsenter", "--net=/run/netns/mirror", sys.executable, *web)
    if not vendor.ROOTS.exists():  # A copy of a lab has all these.
        hosts.make_keys()
        vendor.found()
        (RUN / "bmc.sha256").write_text(redfish.make_certificate(redfish.CERTIFICATE))
    hosts.make_devices()
    for host in plan.all_hosts():
        kind = gateway_hosts if host.name in plan.gateway_hosts() else hosts
        threading.Thread(target=kind.keep_running, args=(host, CGROUPS / cgroup)).start()
    start("serial", "nsenter", "--net=/run/netns/bmcs", sys.executable, "-m", "emulator.serial", *plan.all_nodes())
    for name in plan.all_nodes():
        bmcs.rack(name)
    (RUN / "built").touch()


def main() -> None:
    if os.getpid() != 1:
        try:
            build(*sys.argv[1:])
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        threading.Event().wait()
    builder = subprocess.Popen([sys.executable, "-m", "emulator.supervisor", *sys.argv[1:]])
    while os.wait()[0] != builder.pid:  # orphans come here to be reaped
        pass


if __name__ == "__main__":
    main()
