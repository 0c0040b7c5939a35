"""Builds a site's nodes and cabling from NetBox's devices and interfaces."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import files, values
from ..errors import BoltedError
from ..switch.makes import MAKES
from .inventory import Inventory
from .state import StateFolder

# The tags of interfaces, and the custom field of a device that holds more keys of its node.
BOOT, UPLINK, PEER_LINK, FIELD = "bolted-boot", "bolted-uplink", "bolted-peer-link", "bolted"
LEAVING, NOT_RACKED = "decommissioning", ("planned", "inventory")

Record = Mapping[str, Any]


def _at(record: object, path: str) -> Any:
    for key in path.split("."):
        record = record.get(key) if isinstance(record, Mapping) else None
    return record


def _has_tag(record: Record, tag: str) -> bool:
    return any(one["slug"] == tag for one in record.get("tags") or ())


def _by_name(record: Record) -> list[str]:
    return values.natural(record["name"])


def _address(device: Record, key: str) -> str:
    return str(_at(device, f"{key}.address") or "").partition("/")[0]


@dataclass
class Cabling:
    """`labels` maps each label to where a device has its value, such as rack.name."""

    servers: Sequence[Record]
    switches: Sequence[Record]
    interfaces: Sequence[Record]  # of both
    labels: Mapping[str, str]
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._switches = {one["id"]: one["name"] for one in self.switches}
        self._by_id, self._of = {one["id"]: one for one in self.interfaces}, defaultdict(list)
        for interface in sorted(self.interfaces, key=_by_name):
            self._of[interface["device"]["id"]].append(interface)
        names = [str(one["name"] or "").lower() for one in (*self.servers, *self.switches)]
        if twice := sorted(name for name in set(names) if not name or names.count(name) > 1):
            raise BoltedError(f"NetBox has a device with no name, or two that are named {twice[0]!r}: choose fewer")

    def _far(self, interface: Record) -> Record | None:
        """Return the port of a chosen switch at the other end, through any patch panels."""
        if interface["connected_endpoints_type"] != "dcim.interface" or not interface["connected_endpoints_reachable"]:
            return None
        end = interface["connected_endpoints"][0]
        return self._known(end) if end["device"]["id"] in self._switches else None

    def _known(self, brief: Record) -> Record:
        if brief["id"] not in self._by_id:
            raise BoltedError(f"NetBox names an interface {brief['name']!r} that it does not list: check its token")
        return self._by_id[brief["id"]]

    def _lag(self, port: Record) -> Record:
        return self._known(port["lag"]) if port["lag"] else port

    def _node(self, device: Record) -> dict[str, Any]:
        own = sorted(self._of[device["id"]], key=lambda one: not _has_tag(one, BOOT))
        cabled = [(one, far) for one in own if not one["mgmt_only"] and (far := self._far(one))]
        if not cabled:
            raise BoltedError("none of its interfaces is cabled to a chosen switch")
        if bare := [one["name"] for one, _ in cabled if not one["mac_address"]]:
            raise BoltedError(f"its interface {bare[0]} has no MAC address")
        if not _address(device, "oob_ip"):
            raise BoltedError("it has no out-of-band IP address, for its BMC")
        channels = {"".join(re.findall(r"\d+$", _at(far, "lag.name") or "")) for _, far in cabled}
        if len(channels) > 1:
            raise BoltedError("its switch ports are not all in one LAG, with one number")
        more = _at(device, f"custom_fields.{FIELD}") or {}
        if not isinstance(more, Mapping) or not isinstance(more.get("bmc", {}), Mapping) or _at(more, "bmc.password"):
            raise BoltedError(f"its custom field {FIELD} must be a JSON object, with no password in it")
        first, *others = (
            {"mac": one["mac_address"], "switch": far["device"]["name"], "port": far["name"]} for one, far in cabled
        )
        labels = {label: value for label, path in self.labels.items() if (value := _at(device, path)) not in (None, "")}
        node = {**more, **first, "bmc": {**more.get("bmc", {}), "address": _address(device, "oob_ip")}}
        optional = {"nics": others, "labels": labels, "channel": channels.pop()}
        return node | {key: value for key, value in optional.items() if value}

    def variables(self) -> dict[str, Any]:
        nodes, leaving = {}, []
        for device in sorted(self.servers, key=_by_name):
            if (status := device["status"]["value"]) == LEAVING:
                leaving.append(device["name"].lower())
            elif status not in NOT_RACKED:
                try:
                    nodes[device["name"].lower()] = self._node(device)
                except BoltedError as error:
                    self.warnings.append(f"{device['name']} is left out of the site, since {error}")
        uplinks, pairs = self._links()
        found = {"nodes": list(nodes), "leaving": leaving}
        return {"site_nodes": nodes, "site_uplinks": uplinks, "site_pairs": pairs, "site_netbox": found}

    def _links(self) -> tuple[list[dict[str, str]], list[dict[str, list[str]]]]:
        uplinks, pairs = dict[tuple[str, str], dict[str, str]](), {}
        for switch in sorted(self.switches, key=_by_name):
            for interface in (one for one in self._of[switch["id"]] if not one["mgmt_only"]):
                port, far = self._lag(interface), self._far(interface)
                near = {"switch": switch["name"], "port": port["name"]}
                if far and (_has_tag(port, PEER_LINK) or _has_tag(self._lag(far), PEER_LINK)):
                    ends = sorted([(switch["name"], port["name"]), (far["device"]["name"], self._lag(far)["name"])])
                    pairs[tuple(ends)] = {"switches": [end[0] for end in ends], "peer_link": [end[1] for end in ends]}
                elif far and port["mode"] is not None:  # A link with no 802.1Q mode is routed, and carries no VLAN.
                    uplinks[switch["name"], port["name"]] = near | {"to": far["device"]["name"]}
                elif _has_tag(port, UPLINK):
                    uplinks.setdefault((switch["name"], port["name"]), near)
        return list(uplinks.values()), list(pairs.values())

    def hosts(self) -> dict[str, dict[str, str]]:
        """Return each switch, with those of its variables that NetBox knows."""
        found = {}
        for switch in self.switches:
            words = re.split(r"[-_]", (_at(switch, "platform.slug") or "").replace("nx-os", "nxos"))
            known = {"ansible_host": _address(switch, "primary_ip"), "switch_driver": "".join(MAKES.keys() & words)}
            found[switch["name"]] = {key: value for key, value in known.items() if value}
        return found


def check_nothing_is_lost(found: Mapping[str, Any], named: object, site: Inventory, folder: StateFolder) -> None:
    """A filter, a token that sees less, or a missing cable can each hide a node, so its absence removes nothing."""
    deployed = folder.root / "isolation/site.json"
    if found and set(found["nodes"]) != site.nodes.keys():
        raise BoltedError("site_nodes comes from NetBox, so set it nowhere else: site_node_settings can add to a node")
    if found and deployed.exists():
        meant = {*found["leaving"], *values.nodes(named, "a node in site_remove_nodes")}
        if lost := sorted(files.read_document(deployed)["nodes"].keys() - site.nodes.keys() - meant):
            raise BoltedError(
                f"NetBox's answer lacks {', '.join(lost[:20])}, so nothing was changed. To remove a node, set its "
                f"status to {LEAVING} in NetBox, or name it in site_remove_nodes"
            )
