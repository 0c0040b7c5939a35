"""Connects to a BMC by its protocol, and says what it knows of its server."""

from typing import Any

from .bmc import Controller, patiently, unknown_accounts
from .config import Bmc, Node
from .ipmi import Ipmi
from .redfish import Redfish


def connect(bmc: Bmc) -> Controller:
    return Redfish(bmc) if bmc.protocol == "redfish" else Ipmi(bmc)


def describe(controller: Controller, node: Node, whole: bool = False) -> dict[str, Any]:
    """`wants` is what the inventory asks of the server."""
    wants = {"mac": node.nics[0].mac, "boot": node.bmc.boot, "console": bool(node.bmc.console_port)}
    found = patiently(lambda: controller.survey(whole)).model_dump()
    return {**found, "unknown_accounts": unknown_accounts(controller, node.bmc), "wants": wants}
