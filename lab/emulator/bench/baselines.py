"""What a create is compared with. Both run on the node of an open enclave, whose VLAN, address and keys they use.

The warden is stopped meanwhile, so that the gateway serves that VLAN what is put there by hand.
"""

import json
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ansible_collections.bolted.metal.plugins.module_utils import certificates, files, keys
from ansible_collections.bolted.metal.plugins.module_utils.airlock import gate, messages, site_link
from ansible_collections.bolted.metal.plugins.module_utils.airlock.pace import Pace
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Refusal, Visit
from ansible_collections.bolted.metal.plugins.module_utils.build import efi
from ansible_collections.bolted.metal.plugins.module_utils.client.agent import KEYLIME, Agent, NoAnswer
from ansible_collections.bolted.metal.plugins.module_utils.client.site import Site
from ansible_collections.bolted.metal.plugins.module_utils.enclave.member import disks
from ansible_collections.bolted.metal.plugins.module_utils.enclave.member.first_answer import FirstAnswers
from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import networks
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import record
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state.enclave import Enclave
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps import payload
from ansible_collections.bolted.metal.plugins.module_utils.enclave.steps.session import Session
from ansible_collections.bolted.metal.plugins.module_utils.image import sparse

from .. import caches, controller, localboot
from ..paths import CHECKOUT, LOGS, RUN, LabError, inside, node_folder
from ..processes import run, wait_for
from .trial import Trial

BOOT, FIRMWARE = "/var/lib/bolted-boot", "/var/lib/bolted-firmware/linuxboot.efi"


def _power(node: str, on: bool) -> None:
    run(*controller.in_lab(), inside(node_folder(node)) / "chassis", "set", "power", int(on))


@contextmanager
def _by_hand(trial: Trial, gateway: str, power: Callable[[bool], None]) -> Iterator[str]:
    """Give the folder that the gateway serves to the enclave."""
    folder = f"{BOOT}/airlocks/{gateway}/v1"
    trial.on_gateway(f"systemctl stop bolted-warden; mkdir -p {folder}; cp -p {FIRMWARE} {FIRMWARE}.ours")
    try:
        yield folder
    finally:
        power(False)
        trial.on_gateway(f"mv {FIRMWARE}.ours {FIRMWARE}; systemctl start bolted-warden")


def _await_ssh(site: Site, enclave: Enclave) -> None:
    member = enclave.placed()[-1]
    visit = Visit(
        str(member.node), "open", deadline=site.config.boot_timeout, times={"booting": 0, "launched": time.time()}
    )
    try:
        FirstAnswers(site, enclave).wait(visit, member, lambda: None, Pace())
    except (NoAnswer, Refusal) as error:
        raise LabError(f"the baseline did not boot ({error}): see {LOGS}") from None


def _transport_key(agent: Agent, visit: Visit) -> str:
    try:
        visit.transport_key = str(agent.ask(f"{KEYLIME}/keys/pubkey", timeout=5)["pubkey"])
    except NoAnswer:
        return ""
    return visit.transport_key


def bare_boot(trial: Trial, power: Callable[[bool], None] | None = None) -> dict[str, float]:
    """The port, a new disk, its export and the payload are ready before the power goes on, and nothing is judged.

    It boots the enclave's last member. If that is a guest, `power` switches it.
    """
    power = power or partial(_power, trial.nodes[0])
    with trial.site() as site:
        session = Session(site, enclave := record.load(trial.name))
        node = str((member := enclave.placed()[-1]).node)
        power(False)
        member.exported = member.has_disk = False
        member.observed.expected_boot = None
        member.identity, private_keys = certificates.new_admission()
        session.declare_and_hold_cut_offs()
        site.warden.disk_delete(disk=member.disk)
        disks.prepare(site, enclave, [member])
        view, caller = site.service.nodes()[node], site.service.caller()
        links = networks.links(enclave.name, member.name, member.number, enclave.spec.networks, view, caller)
        parts = payload.Parts(
            payload.boot_files(enclave, member.system, gate.Firmware.of(site).early),
            site.config.kernel_arguments,
            links | {"mtu": site_link.MTU} if member.host else links,
            private_keys,
            site.warden.credentials(name=enclave.name),
        )
        member.exported = True
        session.declare_and_hold_cut_offs()
        visit, agent = Visit(node, "open"), Agent(site.gateway, member.address)
        with _by_hand(trial, str(enclave.subnet[1]), power) as folder:
            claim = session.airlocks.claim(visit).decode()
            trial.on_gateway(f"ln -sfn {BOOT}/files {folder}/files && cat > {folder}/claim.json", claim)
            began = time.monotonic()
            power(True)
            wait_for(lambda: _transport_key(agent, visit), "the firmware", 900)
            answering, signed = time.monotonic(), payload.build(enclave, member, visit, parts)
            agent.ask(f"{KEYLIME}/keys/vkey", payload.half(visit, visit.v))
            agent.ask(f"{KEYLIME}/keys/ukey", payload.sealed(visit, signed))
            wait_for(lambda: agent.ask("/bolted/v1/status", timeout=60)["state"] == "staged", "the kernel", 300)
            staged = time.monotonic()
            order = messages.signed(enclave.signing_key, "launch", visit, payload=files.sha256(signed), nonce="bench")
            agent.ask("/bolted/v1/launch", order, timeout=120)
            launched = time.monotonic()
            _await_ssh(site, enclave)
            phases = {"firmware": answering - began, "payload": staged - answering, "launch": launched - staged}
            return phases | {"system": time.monotonic() - launched}


def stock(image: Path) -> None:
    """Put an image on the gateway, in the form that the installer writes fastest."""
    command = [*controller.on_host("gateway-physics"), f"cat > {BOOT}/{image.name}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as sending:
        assert sending.stdin
        for offset, data in sparse.chunks(image):
            sending.stdin.write(struct.pack("<qq", offset, len(data)) + data)


def _installer(boot: localboot.LocalBoot, cmdline: str) -> bytes:
    root = caches.unpacked(files.read_document(CHECKOUT / "firmware/inputs.json")["boot"])
    stub = (root / "usr/lib/systemd/boot/efi/linuxx64.efi.stub").read_bytes()
    return efi.assemble(stub, {".cmdline": cmdline.encode(), ".initrd": boot.initrd({}), ".linux": boot.kernel})


def install(trial: Trial, boot: localboot.LocalBoot, image: Path) -> dict[str, float]:
    """Boot an installer from the network, write the image to a local disk, and boot again from that."""
    node = node_folder(trial.nodes[0])
    with trial.site() as site, tempfile.TemporaryDirectory(dir=RUN) as scratch:
        enclave = record.load(trial.name)
        member, gateway = enclave.placed()[0], str(enclave.subnet[1])
        address = f"{member.address}/{enclave.subnet.prefixlen}"
        given = {
            "etc/ssh/ssh_host_ed25519_key": member.host_key,
            "root/.ssh/authorized_keys": keys.public_ssh(enclave.login_key),
            "etc/machine-id": member.machine_id,
        }
        run("truncate", f"--reference={image}", disk := Path(scratch, "disk"))
        local = [("-drive", f"if=virtio,format=raw,cache=unsafe,file={disk}")]
        second = [*local, *boot.options(Path(scratch), given, address, gateway)]
        installer = _installer(boot, f"{localboot.cmdline(address, gateway)} source=http://{gateway}/v1/image")
        shutil.copy(node / "variables.fd", scratch)
        with _by_hand(trial, gateway, partial(_power, node.name)) as folder:
            _power(node.name, on=False)
            command = f"ln -sfn {BOOT}/{image.name} {folder}/image && cat > {FIRMWARE}"
            subprocess.run([*controller.on_host("gateway-physics"), command], input=installer, check=True)
            try:
                (node / "extras.json").write_text(json.dumps(local))
                began = time.monotonic()
                _power(node.name, on=True)
                run(*controller.in_lab(), "sh", "-c", 'sleep 5; timeout 1800 flock "$0" true', node / "running.lock")
                installed = time.monotonic()
                (node / "extras.json").write_text(json.dumps(second))
                _power(node.name, on=False)
                _power(node.name, on=True)
                _await_ssh(site, enclave)
                return {"install": installed - began, "system": time.monotonic() - installed}
            finally:
                _power(node.name, on=False)
                (node / "extras.json").unlink()
                shutil.copy(Path(scratch, "variables.fd"), node)
