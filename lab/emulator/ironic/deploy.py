"""Has Ironic deploy an image to a QEMU node's local disk, by its direct interface."""

import hashlib
import json
import os
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .. import controller, plan, switches, warm
from ..localboot import LocalBoot
from ..paths import RUN, LabError, inside, node_folder
from ..processes import run, wait_for
from . import roots
from .service import ADDRESS, NODE_ADDRESS, VLAN, WEB, Ironic

SECONDS = 1800
LOOK_SECONDS = 2  # Each look takes CPU time from Ironic.


def stock(ironic: Ironic, image: Path) -> dict[str, str]:
    """Return what a node is told of the image. The agent must check a digest, and MD5 costs an emulated CPU least."""
    os.link(image, ironic.web / image.name)
    with image.open("rb") as file:
        digest = hashlib.file_digest(file, "md5").hexdigest()
    return {
        "image_source": f"{WEB}/{image.name}", "image_disk_format": "raw", "image_type": "whole-disk",
        "image_os_hash_algo": "md5", "image_os_hash_value": digest,
    }  # fmt: skip


def _await_state(ironic: Ironic, name: str, *states: str) -> None:
    def is_there() -> bool:
        node = ironic.call("GET", f"nodes/{name}?fields=provision_state,last_error,reservation")
        if node["last_error"]:
            raise LabError(f"Ironic failed: {node['last_error']}")
        return node["provision_state"] in states and not node["reservation"]

    wait_for(is_there, f"Ironic's state {states[0]}", SECONDS, every=LOOK_SECONDS)


def _order(ironic: Ironic, name: str, target: str, then: str, **more: object) -> None:
    ironic.call("PUT", f"nodes/{name}/states/provision", {"target": target, **more})
    _await_state(ironic, name, then)


@contextmanager
def _lent(name: str, scratch: Path) -> Iterator[None]:
    """The isolation service leaves a node in maintenance alone, and sets its port anew when it is next taken."""
    folder, (nic, *_) = node_folder(name), plan.nics(plan.node(name))
    warm.withhold([name], "Ironic has it")
    shutil.copy(folder / "variables.fd", scratch)
    try:
        switches.move_by_hand(nic["switch"], nic["port"], VLAN)
        run(*controller.on_host(nic["switch"]), f"ip link set {nic['port']} mtu {plan.variables()['site_mtu']} up")
        yield
    finally:
        run(*controller.in_lab(), inside(folder) / "chassis", "set", "power", 0)
        run(*controller.on_host(nic["switch"]), f"ovs-vsctl --if-exists del-port {nic['port']}")
        (folder / "extras.json").unlink(missing_ok=True)
        shutil.copy(scratch / "variables.fd", folder)
        warm.withhold([name], "")


@contextmanager
def _enrolled(ironic: Ironic, name: str, image: dict[str, str], fast_track: bool) -> Iterator[None]:
    node = plan.node(name)
    driver = {f"ipmi_{key}": value for key, value in node["bmc"].items()} | {
        "deploy_kernel": f"{WEB}/{roots.KERNEL.name}", "deploy_ramdisk": f"{WEB}/{roots.RAMDISK.name}",
        "deploy_forces_oob_reboot": True, "has_dedicated_power_supply": True, "fast_track": fast_track,
    }  # fmt: skip
    hardware = {"cpu_arch": "x86_64", "capabilities": "boot_mode:uefi", "root_device": {"name": "/dev/vda"}}
    made = ironic.call("POST", "nodes", {"name": name, "driver": "ipmi", "driver_info": driver, "properties": hardware})
    ironic.call("POST", "ports", {"node_uuid": made["uuid"], "address": node["mac"]})
    _order(ironic, name, "manage", "manageable")
    if fast_track:  # Any step will do that leaves the agent running.
        steps = [{"interface": "deploy", "step": "erase_devices_metadata"}]
        _order(ironic, name, "clean", "manageable", clean_steps=steps)
    _order(ironic, name, "provide", "available")
    ironic.call("PATCH", f"nodes/{name}", [{"op": "add", "path": "/instance_info", "value": image}])
    yield
    _await_state(ironic, name, "active")
    ironic.call("PUT", f"nodes/{name}/maintenance", {})
    ironic.call("DELETE", f"nodes/{name}")


def _ssh_answers() -> bool:
    with suppress(OSError), socket.create_connection((NODE_ADDRESS, 22), timeout=1) as connection:
        connection.settimeout(60)
        return connection.recv(4).startswith(b"SSH-")
    return False


def deploy(ironic: Ironic, name: str, boot: LocalBoot, image: dict[str, str], fast_track: bool) -> dict[str, float]:
    """Return the seconds from the order until SSH answers. The second boot is that of the minimal installer."""
    extras = node_folder(name) / "extras.json"
    with tempfile.TemporaryDirectory(dir=RUN) as scratch, _lent(name, folder := Path(scratch)):
        run("truncate", "--size=10G", folder / "disk")
        local = [("-drive", f"if=virtio,format=raw,cache=unsafe,file={folder}/disk")]
        given = {"etc/ssh/ssh_host_ed25519_key": (RUN / "host_key").read_text(), "etc/machine-id": os.urandom(16).hex()}
        second = [*local, *boot.options(folder, given, f"{NODE_ADDRESS}/24", ADDRESS)]
        extras.write_text(json.dumps(local))
        with _enrolled(ironic, name, image, fast_track):
            began = time.monotonic()
            ironic.call("PUT", f"nodes/{name}/states/provision", {"target": "active"})
            _await_state(ironic, name, "wait call-back")
            time.sleep(1)  # QEMU has read it by then.
            extras.write_text(json.dumps(second))
            _await_state(ironic, name, "active")
            deployed = time.monotonic()
            wait_for(lambda: ironic.inside.submit(_ssh_answers).result(), "SSH on Ironic's node", SECONDS)
            return {"install": deployed - began, "system": time.monotonic() - deployed}
