"""Changes the cluster."""

import subprocess
import time
from xml.etree.ElementTree import Element, fromstring, tostring

from . import resources
from .machine import Described
from .status import ClusterError, read, run

JOIN_SECONDS = 120


def configuration() -> Element:
    return fromstring(run("cibadmin", "--query", "--scope=configuration"))


def settle() -> None:
    run("crm_resource", "--wait", "--timeout=600s")


def await_joined(host: str) -> None:
    deadline, why = time.monotonic() + JOIN_SECONDS, f"{host} did not join the cluster"
    while time.monotonic() < deadline:
        try:
            if (found := read()["hosts"].get(host)) and found["state"] in ("online", "drained"):
                return
        except ClusterError as error:
            why = str(error)
        time.sleep(1)
    raise ClusterError(f"{why}: let UDP port 5405 pass between the gateway hosts, and see 'journalctl -u corosync'")


def configure(site: Described, renewed: str = "", only_looking: bool = False) -> bool:
    """Pacemaker stops a machine that is left out. Return whether anything differed."""
    now = configuration()
    wanted = resources.wanted(now, site, renewed)
    left = [str(one.get("uname")) for one in now.iterfind("nodes/node") if one.get("uname") not in site.fences]
    differs = not resources.is_same(now, wanted)
    if not only_looking:
        if differs:
            run("cibadmin", "--replace", "--scope=configuration", "--xml-pipe", stdin=tostring(wanted, "unicode"))
        for name in left:
            run("crm_node", "--force", f"--remove={name}")
    return differs or bool(left)


def offer_memory(host: str, memory: int, only_looking: bool) -> bool:
    if read()["hosts"][host]["memory"] == memory:
        return False
    if not only_looking:
        run("crm_attribute", "--utilization", f"--node={host}", "--name=memory", f"--update={memory}")
    return True


def why_no_fence(device: dict[str, str]) -> str:
    """Ask a fence agent for the power, as Pacemaker would. Return what went wrong, or ""."""
    lines = "".join(f"{key}={value}\n" for key, value in {**device, "action": "status"}.items() if key != "agent")
    try:
        done = subprocess.run(
            [f"/usr/sbin/{device['agent']}"], input=lines, capture_output=True, text=True, timeout=120, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    said = " ".join((done.stderr + done.stdout).split())[-300:].replace(device.get("password") or "\0", "...")
    return "" if done.returncode in (0, 2) else said  # 2 says that the power is off
