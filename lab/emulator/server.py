"""A node while its power is on. This is process 1 of a namespace of its own, so cutting the power ends all of it."""

import ctypes
import fcntl
import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

from . import boards, vendor
from .paths import BASE, CACHE, FIRMWARE, LOGS, inside, node_folder
from .processes import run, wait_for

MEMORY = "1G"
TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x2, 0x1000
PXE_NODES = {"node4"}  # the others use UEFI HTTP boot


def _tpm(folder: Path, fault: str, *channel: str) -> Path:
    state, socket = folder / ("other-tpm" if fault == "tpm" else "tpm"), folder / "tpm.sock"
    if not (state / "made").exists():
        vendor.make_tpm(state)
        (state / "made").touch()
    if fault == "no-sha256":
        state = shutil.copytree(state, folder / "other-banks", dirs_exist_ok=True)
        run("swtpm_setup", "--tpm2", "--tpmstate", state, "--reconfigure", "--pcr-banks", "sha384")
    socket.unlink(missing_ok=True)
    command = ["swtpm", "socket", "--tpm2", "--tpmstate", f"dir={state}", *channel, f"type=unixio,path={socket}"]
    subprocess.Popen(command, close_fds=False)
    wait_for(socket.exists, "swtpm")
    return socket


def processor() -> boards.Options:
    nested = {"vmx", "svm"} & set(Path("/proc/cpuinfo").read_text().split()) and os.path.exists("/dev/kvm")
    features = "+aes,+pclmulqdq,+ssse3,+sse4.1,+sse4.2,+rdrand,+svm,+npt"  # The last two let a member have guests.
    return [("-accel", "kvm" if nested else "tcg"), ("-cpu", f"qemu64,{features}")]


def _tap(switch: str, name: str) -> int:
    """Open a tap in its switch's namespace. It has no virtio header, or all but the guest's TCP would work."""
    with open(f"/run/netns/{switch}", "rb") as namespace:
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
            raise OSError(ctypes.get_errno(), f"cannot enter {switch}")
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TAP | IFF_NO_PI))
    os.set_inheritable(tap, True)
    return tap


def qemu(name: str, node: dict[str, Any], folder: Path, fault: str) -> list[str]:
    options = [
        *processor(),
        ("-machine", "q35,memory-backend=ram"),
        # In a file, memory outlasts the power, as real memory does for a while.
        ("-object", f"memory-backend-file,id=ram,size={MEMORY},mem-path=/run/memory/{name},share=on"),
        ("-display", "none"),
        ("-chardev", f"file,id=console,path={inside(LOGS)}/{name}-console.log,append=on"),
        *boards.options(folder, fault, pxe=name in PXE_NODES),
        ("-serial", "chardev:console"),
        ("-chardev", f"socket,id=tpm,path={_tpm(folder, fault, '--ctrl')}"),
        ("-tpmdev", "emulator,id=tpm,chardev=tpm"),
        ("-device", "tpm-tis,tpmdev=tpm"),
    ]
    for number, nic in enumerate(node["nics"]):
        # LACP needs a link's speed and duplex.
        device = f"virtio-net-pci,netdev=nic{number},mac={nic['mac']},romfile=,speed=10000,duplex=full"
        options += [
            ("-netdev", f"tap,id=nic{number},fd={_tap(nic['switch'], nic['port'])}"),
            ("-device", f"{device},bootindex={number + 1}"),
        ]
    if fault == "cmdline":  # systemd's stub appends this string to the image's command line
        options += [("-smbios", "type=11,value=io.systemd.stub.kernel-cmdline-extra=init_on_free=0")]
    if (folder / "extras.json").exists():  # more hardware, as pairs of QEMU's arguments
        options += map(tuple, json.loads((folder / "extras.json").read_text()))
    return ["qemu-system-x86_64", "-nodefaults", *sum(options, ())]


def light(name: str, node: dict[str, Any], folder: Path, fault: str) -> list[str]:
    """The real agent, and then sshd in a Debian root that is lost at power-off."""
    socket = _tpm(folder, fault, "--flags", "not-need-init,startup-clear", "--server")
    links = {one["address"]: one["ifname"] for one in json.loads(run("ip", "-netns", name, "-json", "link"))}
    for number, link in enumerate(links[nic["mac"]] for nic in node["nics"]):
        reset = f"address flush dev {link}\nlink set dev {link} down\nlink set dev {link} name eth{number}"
        run("ip", "-netns", name, "-batch", "-", stdin=reset)
    shutil.rmtree(folder / "system", ignore_errors=True)
    for part in ("upper", "work", "root"):
        (folder / "system" / part).mkdir(parents=True)
    bmc = folder / "redfish.json"
    tme = bmc.exists() and json.loads(bmc.read_text())["bios"]["MemoryEncryption"] != "Disabled"
    return [
        "nsenter", f"--net=/run/netns/{name}", "unshare", "--mount", "--uts", str(inside(CACHE / "lightnode")),
        f"-tpm={socket}", f"-firmware={inside(FIRMWARE)}/firmware.json", f"-base={inside(BASE)}",
        f"-system={folder}/system", f"-fault={fault}", f"-tme={tme}",
    ]  # fmt: skip


def main(name: str) -> None:
    folder = inside(node_folder(name))
    with (folder / "running.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # until the last of the boot before has gone
        os.set_inheritable(lock.fileno(), True)
        node, fault = json.loads((folder / "node.json").read_text()), (folder / "fault").read_text()
        command = light(name, node, folder, fault) if node["light"] else qemu(name, node, folder, fault)
        with (inside(LOGS) / f"{name}-console.log").open("ab") as console:
            subprocess.run(command, check=False, close_fds=False, stderr=console if node["light"] else None)


if __name__ == "__main__":
    main(sys.argv[1])
