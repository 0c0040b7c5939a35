"""The lab's two switches as a pair of leaves: node4 and the gateway of physics then have a link to each."""

import json
import sys
from typing import Any

from . import controller, plan
from .paths import CHECKOUT, RUN, node_folder
from .processes import run

CABLED = RUN / "paired"
NODE, PROJECT, GATEWAY = "node4", "physics", "gateway-physics"


def describe(variables: dict[str, Any], groups: dict[str, Any]) -> None:
    """Change the lab's inventory to fit."""
    variables |= {"site_uplinks": [], "site_pairs": [{"switches": ["switch1", "switch2"], "peer_link": "Po48"}]}
    variables["site_nodes"][NODE]["nics"][0]["switch"] = "switch1"
    variables["site_projects"][PROJECT] |= {"nics": [{"switch": "switch2", "port": "swp42"}], "channel": 42}
    groups["bolted_gateways"]["hosts"][GATEWAY]["gateway_trunk"] = ["trunk0", "trunk1"]


def recable(paired: bool) -> None:
    near, far = ("switch2", "switch1") if paired else ("switch1", "switch2")
    node = json.loads((node_folder(NODE) / "node.json").read_text())
    node["nics"][1]["switch"] = far
    run(*controller.in_lab(), "ip", "-netns", near, "link", "set", plan.node(NODE)["nics"][0]["port"], "netns", far)
    run(*controller.in_lab(), "ip", "-netns", far, "link", "set", plan.node(NODE)["nics"][0]["port"], "up")
    (node_folder(NODE) / "node.json").write_text(json.dumps(node))
    if paired:
        patch = [sys.executable, "-m", "emulator.cabling", "switch2", "swp42", GATEWAY, "trunk1"]
        run(*controller.in_lab(), "env", f"PYTHONPATH={CHECKOUT / 'lab'}:{CHECKOUT / 'collections'}", *patch)
        CABLED.touch()
    else:
        run(*controller.in_lab(), "ip", "-netns", "switch2", "link", "delete", "swp42")
        CABLED.unlink()
