"""A BMC for each node: OpenIPMI's simulator, and for some redfish.py too, with chassis.py for a power supply."""

import json
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import plan, redfish, serial
from .paths import CHECKOUT, IPMI_SIM, inside, node_folder
from .prerequisites import OVMF
from .processes import start

EMULATION = """\
mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02 persist_sdr
sel_enable 0x20 1000 0x0a
mc_enable 0x20
"""


def simulate(name: str, folder: Path, bmc: Mapping[str, Any], guid: str, console: str = "") -> None:
    """The script `chassis` in the folder is its power button."""
    (folder / "lan.conf").write_text(f"""\
name "{name}"
set_working_mc 0x20
startlan 1
  addr {bmc["address"]} 623
  priv_limit admin
  allowed_auths_admin md5
  guid {guid.rjust(32, "0")}
endlan
chassis_control "{folder}/chassis"
{console}
user 2 true "{bmc["username"]}" "{bmc["password"]}" admin 10 md5
""")
    (folder / "bmc.emu").write_text(EMULATION)
    start(
        f"{name}-bmc", "nsenter", "--net=/run/netns/bmcs", inside(IPMI_SIM), "--nostdio", "--nopersist",
        "--config-file", folder / "lan.conf", "--command-file", folder / "bmc.emu", "--state-dir", folder,
    )  # fmt: skip


def rack(name: str) -> None:
    node, folder = plan.node(name), inside(node_folder(name))
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "node.json").write_text(json.dumps({**node, "nics": plan.nics(node), "light": plan.is_light(name)}))
    (folder / "fault").write_text("none")
    if is_new:
        shutil.copy(OVMF / "OVMF_VARS_4M.fd", folder / "variables.fd")
    shutil.copy(Path(__file__).with_name("button.sh"), folder / "chassis")
    supply = folder / "supply"
    # The BMC waits for this, so it starts a Python that loads as little as it can.
    python = (
        f"PYTHONPATH={shlex.quote(str(CHECKOUT / 'lab'))} exec {shlex.quote(str(Path(sys.executable).resolve()))} -S"
    )
    supply.write_text(f'#!/bin/sh\n{python} -m emulator.chassis {name} "$@"\n')
    supply.chmod(0o755)
    bmc = node["bmc"]
    simulate(name, folder, bmc, node["mac"].replace(":", ""), f'sol "tcp:127.0.0.1:{serial.port(name)}" 115200')
    if bmc.get("protocol") == "redfish":
        if is_new:
            redfish.factory_settings(folder / "redfish.json", bmc["username"])
        start(f"{name}-redfish", "nsenter", "--net=/run/netns/bmcs", sys.executable, "-m", "emulator.redfish", name)
