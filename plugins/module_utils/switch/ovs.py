"""Open vSwitch. A shut port is one that the bridge does not have."""

import json
from collections.abc import Mapping
from typing import Any

Setting = Mapping[str, Any]

EVERY_VLAN = list(range(1, 4095))
LISTING = ["--format=json", "--data=json", "--columns=name,tag,trunks,vlan_mode", "list", "port"]


def _members(cell: Any) -> list[Any]:
    """OVSDB writes a set of one as its member."""
    return list(cell[1]) if isinstance(cell, list) else [cell]


def parse(listing: str, names: list[str]) -> dict[str, Setting]:
    """What each named port really carries. With no tag and no list of trunks, that is every VLAN."""
    found: dict[str, Setting] = {name: {"mode": "shut", "vlans": []} for name in names}
    for name, *cells in json.loads(listing)["data"]:
        tag, trunks, modes = map(_members, cells)
        mode = modes[0] if modes else "access" if tag else "trunk"
        if name in found:
            native = tag if mode != "trunk" else []
            found[name] = {
                "mode": mode,
                "vlans": tag if mode == "access" else sorted({*native, *(trunks or EVERY_VLAN)}),
            }
    return found


def commands(bridge: str, observed: Mapping[str, Setting], wanted: Mapping[str, Setting]) -> list[str]:
    """The arguments of one ovs-vsctl call. It is one transaction, so no port is ever half changed."""
    arguments = []
    for name, setting in wanted.items():
        mode, vlans = setting["mode"], [int(vlan) for vlan in setting["vlans"]]
        sizes = {"shut": not vlans, "access": len(vlans) == 1, "trunk": bool(vlans)}
        if not sizes.get(mode) or not all(2 <= vlan <= 4094 for vlan in vlans):
            raise ValueError(f"port {name} cannot be {mode} with VLANs {vlans}")
        if observed[name] == {"mode": mode, "vlans": sorted(vlans)}:
            continue
        if mode == "shut":
            arguments += ["--", "--if-exists", "del-port", name]
        else:
            tag, trunks = (vlans[0], []) if mode == "access" else ([], vlans)
            arguments += ["--", "--may-exist", "add-port", bridge, name]
            arguments += ["--", "set", "port", name, f"vlan_mode={mode}", f"tag={tag}", f"trunks={trunks}"]
    return arguments
