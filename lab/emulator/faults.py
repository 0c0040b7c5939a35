"""Things that go wrong with a node."""

from . import controller, plan
from .paths import LabError, inside, node_folder
from .processes import run

# These last until another replaces them, and take effect at the next power-on.
ANY_NODE = {
    "none": "all is well again",
    "firmware": "its flash is altered",
    "tpm": "its TPM is swapped for another",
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
}
AT_ONCE = {
    "power-cut": "it loses power now",
    "port": "its switch port is moved to another VLAN by hand",
}
KINDS = ANY_NODE | LIGHT_NODE | AT_ONCE
STRAY_VLAN = 999


def inject(name: str, kind: str) -> None:
    node = plan.node(name)
    controller.pid()
    if kind not in KINDS or (kind in LIGHT_NODE and not plan.is_light(name)):
        kinds = KINDS if plan.is_light(name) else ANY_NODE | AT_ONCE
        raise LabError(
            f"{name} has no fault {kind!r}. Choose from:\n" + "\n".join(f"  {k:13}{v}" for k, v in kinds.items())
        )
    if kind == "power-cut":
        run(*controller.in_lab(), inside(node_folder(name)) / "chassis", "cut")
    elif kind == "port":
        port = node["port"]
        run(
            *controller.on_host(node["switch"]),
            f"ovs-vsctl --if-exists del-port {port} -- add-port br-bolted {port} tag={STRAY_VLAN}",
        )
    else:
        (node_folder(name) / "fault").write_text(kind)
