"""Trust rules 4 and 5 against OVMF, the real image and a real kexec."""

import json
import subprocess
import sys

from harness import images, observe
from harness.observe import canaries, gateway
from harness.tenants import finish, read_until

from emulator import controller, faults
from emulator.paths import FIRMWARE, LOGS, node_folder
from support.node import CALLING, SEPARATOR, event_log

SERVED = "/var/lib/bolted-firmware/linuxboot.efi"
# From RAM, since its disk will go: wait until the old gateway is gone, then become the agent.
LURK = """
import ctypes, os, socket, sys, time
ctypes.CDLL(None).mlockall(3)
os.chroot("/run/kit")
open("/lurking", "w").close()
while True:
    with socket.socket() as probe:
        probe.settimeout(5)
        if probe.connect_ex((sys.argv[1].encode(), 80)):
            os.execv("/agent", ["agent"])
    time.sleep(1)
"""


def test_another_boot_image_and_a_changed_command_line_are_refused(enclave):
    """The second turns the kernel's half of the scrub off."""
    observe.plant_canaries("node2")
    swapped, changed = enclave("genomics", "swapped", "node1"), enclave("physics", "changed", "node2")
    faults.inject("node2", "cmdline")
    gateway("genomics").check_output(f"cp {SERVED} /root/ && sed -i s/console=tty0/console=tty1/ {SERVED}")
    try:
        first, second = swapped.start("create"), changed.start("create")
        finish(first).failed("node1 failed attestation: PCR 4 shows a boot application other than the expected")
        finish(second).failed("node2 failed attestation: PCR 9 shows that LinuxBoot ran with another command line")
    finally:
        gateway("genomics").check_output(f"mv /root/linuxboot.efi {SERVED}")
    assert canaries("node2") > 10_000


def test_a_payload_signed_by_another_key_is_not_run(enclave):
    forged = enclave("physics", "forged", "node1")
    hook = forged.folder.parent / "swap-key.yml"
    swap = (
        "from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import runner;"
        "from ansible_collections.bolted.metal.plugins.module_utils import keys;"
        "sign = keys.sign; other = keys.generate(); keys.sign = lambda _, message: sign(other, message);"
        "runner.lock.held_by = lambda *_: True; runner.perform('forged', 'deliver', [], 0, print)"
    )
    environment = {"PYTHONPATH": controller.environment(None)["ANSIBLE_COLLECTIONS_PATH"]}
    hook.write_text(
        json.dumps([{"ansible.builtin.command": {"argv": [sys.executable, "-c", swap]}, "environment": environment}])
    )
    console = LOGS / "node1-console.log"
    start = console.stat().st_size
    forged.run("create", before_admission=str(hook)).failed(
        "the payload is refused: it is not signed by the claimed key"
    )
    said = console.read_bytes()[start:]
    assert b"stopped: the payload is refused" in said and b"launching" not in said
    assert observe.targets("physics") == []


def test_a_previous_tenants_system_that_runs_the_agent_is_refused(enclave):
    """Its BMC lies about the power, so the system is still running in the next tenant's airlock, on good firmware."""
    squatter, victim = enclave("genomics", "squatter", "node1", profile="open"), enclave("physics", "victim", "node1")
    squatter.run("create").succeeded()
    applications = json.loads((FIRMWARE / "firmware.json").read_text())["linuxboot"]["applications"]
    kit = {
        "agent": images.linuxboot()["init"],
        "log": event_log({4: [CALLING, SEPARATOR, *map(bytes.fromhex, applications)]}),
    }
    ssh = ["ssh", "-F", squatter.folder / "ssh_config", "squatter-1"]
    for name, data in kit.items():
        subprocess.run([*ssh, f"mkdir -p /run/kit && cat > /run/kit/{name}"], input=data, check=True)
    squatter.member().check_output(
        "cd /run/kit && mount -o remount,exec /run && chmod +x agent && mkdir dev sys"
        " && mount --bind /dev dev && mount --bind /sys sys && mount -t tmpfs none sys/kernel/security"
        " && install -D log sys/kernel/security/tpm0/binary_bios_measurements"
        " && systemd-run python3 -c %s %s && until [ -e lurking ]; do sleep 1; done"
        " && systemctl stop ssh && systemctl mask --runtime poweroff.target",
        LURK,
        observe.neighbour(squatter.address(1)),
    )
    faults.inject("node1", "stuck")
    connections = "ss --no-header --tcp state established sport ge 21000 sport le 32767"
    assert gateway("genomics").check_output(connections) != ""
    process = squatter.start("release")
    read_until(process, "its early userspace shuts it down")
    (node_folder("node1") / "claims-on").unlink()  # Its BMC now says that the power is off.
    finish(process).succeeded()
    assert gateway("genomics").check_output(connections) == ""
    process = victim.start("create")
    read_until(process, "its firmware answers")
    finish(process).failed(
        "node1 failed attestation: PCR 15 (hand-off) shows another claim, or that a system was already launched"
    )
    faults.inject("node1", "power-cut")
