"""What no gateway may reach, since a tenant is root there: the site's BMCs, its switches and the other gateways."""

import re
from collections.abc import Mapping
from typing import Any

from .inventory import Inventory
from .state import StateFolder

BMC_PORTS = (22, 80, 443)
IPMI_PORT = 623


def write(
    folder: StateFolder, site: Inventory, gateways: Mapping[str, Mapping[str, Any]], more: Mapping[str, str]
) -> None:
    found = targets(site, gateways)
    found += [{"name": name, "address": at, "tcp": BMC_PORTS, "ipmi": [IPMI_PORT]} for name, at in more.items()]
    folder.write_document("fences.json", {"targets": found})
    folder.write("router.nft", rules(found))


def targets(site: Inventory, gateways: Mapping[str, Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each has a `name`, an `address`, and its `tcp` and `ipmi` ports. A gateway's has its `host` too."""
    found: list[dict[str, Any]] = []
    for name, node in sorted(site.nodes.items()):
        bmc = node["bmc"]
        tcp, ipmi = ({bmc["port"]}, IPMI_PORT) if bmc["protocol"] == "redfish" else (set(), bmc["port"])
        ports = {"tcp": sorted({*tcp, *BMC_PORTS}), "ipmi": [ipmi]}
        found.append({"name": f"the BMC of {name}", "address": bmc["address"], **ports})
    for name, login in site.switches.items():
        found.append({"name": f"the switch {name}", "address": login["ansible_host"], "tcp": [login["ansible_port"]]})
    for name, host in gateways.items():
        found.append({"name": f"the gateway {name}", "address": host["address"], "tcp": [host["port"]], "host": name})
    return found


def rules(found: list[dict[str, Any]]) -> str:
    """An nftables table that only drops, so that it can stand beside a router's own rules."""

    def elements(chosen: list[dict[str, Any]]) -> str:
        usable = {one["address"] for one in chosen if re.fullmatch(r"[0-9A-Za-z][0-9A-Za-z.-]*", one["address"])}
        listed = ", ".join(one if re.fullmatch(r"[0-9.]+", one) else f'"{one}"' for one in sorted(usable))
        return listed and f"elements = {{ {listed} }}"

    return f"""\
# Written by site_deploy from the inventory. Load it with `nft --file` on the router of the gateways' uplinks.
table inet bolted-fences
delete table inet bolted-fences
table inet bolted-fences {{
    set gateways {{
        type ipv4_addr
        {elements([one for one in found if "host" in one])}
    }}
    set fenced {{
        type ipv4_addr
        {elements(found)}
    }}
    chain forged {{
        type filter hook prerouting priority -300
        ip daddr @fenced fib saddr . iif oif missing counter drop
    }}
    chain forward {{
        type filter hook forward priority -10
        ip saddr @gateways ip daddr @fenced counter drop
    }}
}}
"""
