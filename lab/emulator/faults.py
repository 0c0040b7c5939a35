"""Things that go wrong with a node, a switch or a gateway host."""

import json

from . import boards, controller, gateway_hosts, plan, switches
from .paths import VENV, LabError, inside, node_folder
from .processes import run

# These last until another replaces them, and take effect at the next power-on.
ANY_NODE = {
    "none": "all is well again",
    "firmware": "its flash is altered",
    "tpm": "its TPM is swapped for another",
    "no-sha256": "its TPM's SHA-256 bank is off",
    "dead": "it never boots",
    "cmdline": "LinuxBoot is given another command line, with the scrub off",
    "jammed": "its BMC takes the order to power off, and it stays on",
    "stuck": "from now on its BMC reports every power change, and makes none",
}
LIGHT_NODE = {
    "unrestricted": "its agent uses an attestation key that can sign anything",
    "replay": "its agent answers with a quote over an old nonce",
    "relabel": "its firmware is altered, and its agent reports other PCRs as the ones asked for",
    "mute": "its agent registers and then takes no connection",
    "hang": "its agent registers, takes connections and never answers",
    "tpm-password": "its TPM gets passwords, which stay until it is cleared",
    "slow": "like a real server, it takes 40 s to start and 0.7 s for a quote",
    "infiniband": "it has an InfiniBand adapter",
}
AT_ONCE = {
    "power-cut": "it loses power now",
    "port": "its switch port is moved to another VLAN by hand",
}
# What a tenant may leave behind. It stays until it is undone.
REDFISH_NODE = {"bios": "a BIOS setting is changed", "account": "its BMC gets another account, until 'none'"}
QEMU_NODE = {
    "boot-entry": "while it is off, it gets another UEFI boot entry",
    "loader": "it runs a stranger's program before LinuxBoot, until 'none'",
}
# For a node to which lab/board gave such a part. They last like the first.
BY_BOARD = {
    "rom": {"linuxboot": "one byte of the LinuxBoot in its flash is changed"},
    "option-rom": {"option-rom": "its card's option ROM holds another driver"},
}
SWITCH = {
    "none": "all is well again",
    "dead": "it takes connections and never answers",
    "drop": "it drops the connection after two more configuration commands",
    "reload": "it reloads now, and loses what was not saved",
    "off": "it loses its power, until 'none'",
}
GATEWAY_HOST = {"none": "it has power again", "crash": "it stops dead, and its BMC still works"}
STRAY_VLAN = 999


def _check(name: str, kind: str, kinds: dict[str, str]) -> None:
    if kind not in kinds:
        raise LabError(
            f"{name} has no fault {kind!r}. Choose from:\n" + "\n".join(f"  {k:14}{v}" for k, v in kinds.items())
        )


def _break_switch(name: str, kind: str) -> None:
    _check(name, kind, SWITCH)
    faults: dict[str, dict[str, object]] = {"dead": {"dead": True}, "drop": {"drop_after": 2}}
    switches.misbehave(name, **faults.get(kind, {}))
    if kind in ("off", "none"):
        switches.set_power(name, kind == "none")
    if kind == "reload":
        switches.type_in(name, "reload")


def _break_gateway_host(name: str, kind: str) -> None:
    _check(name, kind, GATEWAY_HOST)
    if kind == "crash":
        run(*controller.in_lab(), inside(gateway_hosts.folder(name)) / "chassis", kind)
    else:
        (gateway_hosts.folder(name) / "state").write_text("on")


def inject(name: str, kind: str) -> None:
    controller.pid()
    if name in [host.name for host in plan.hosts("switches")]:
        return _break_switch(name, kind)
    if name in plan.gateway_hosts():
        return _break_gateway_host(name, kind)
    node, folder = plan.node(name), node_folder(name)
    memory = folder / "redfish.json"
    own = (LIGHT_NODE if plan.is_light(name) else QEMU_NODE) | (REDFISH_NODE if memory.exists() else {})
    own |= {fault: what for way in boards.ways(folder) for fault, what in BY_BOARD.get(way, {}).items()}
    _check(name, kind, ANY_NODE | AT_ONCE | own)
    if memory.exists() and kind in (*REDFISH_NODE, "none"):
        stored = json.loads(memory.read_text())
        stored["bios"] |= {"SriovSupport": "Enabled"} if kind == "bios" else {}
        stored["accounts"] = stored["accounts"][:1] + ["backdoor"] * (kind == "account")
        memory.write_text(json.dumps(stored))
    if kind == "power-cut":
        run(*controller.in_lab(), inside(folder) / "chassis", "cut")
    elif kind == "port":
        switches.move_by_hand(node["switch"], node["port"], STRAY_VLAN)
    elif kind == "boot-entry":
        run(VENV / "bin/virt-fw-vars", "--inplace", folder / "variables.fd", "--append-boot-filepath", "\\planted.efi")
    elif kind not in REDFISH_NODE:
        (folder / "fault").write_text(kind)
