"""The inventory's switches, and what is plugged into them."""

import re
from collections.abc import Mapping
from typing import Any

from .. import values
from ..errors import BoltedError
from ..switch import names
from ..switch.model import SwitchError, listed

DRIVERS = ("ovs", "ios", "eos")
IOS_RESERVED = {1002, 1003, 1004, 1005}

Port = dict[str, str]


class Cabling:
    """Knows each switch's make, and the first place in the inventory that names each thing."""

    def __init__(self, drivers: Mapping[str, object]) -> None:
        self.drivers = {
            switch: values.choice(driver or "ovs", f"switch_driver of {switch}", DRIVERS)
            for switch, driver in drivers.items()
        }
        self._places: dict[str, str] = {}

    def once(self, thing: str, place: str) -> None:
        if thing in self._places:
            raise BoltedError(f"{place} and {self._places[thing]} have the same {thing}")
        self._places[thing] = place

    def switch(self, value: object, place: str) -> str:
        switch = str(value).strip()
        if switch not in self.drivers:
            raise BoltedError(f"{place} names an unknown switch {switch!r}: {values.suggest(switch, self.drivers)}")
        return switch

    def port(self, entry: Mapping[str, Any], place: str, uplink: bool = False) -> Port:
        switch = self.switch(entry["switch"], place)
        try:
            name = names.canonical(str(entry["port"]).strip(), self.drivers[switch])
        except SwitchError as error:
            raise BoltedError(f"{place}: {error}") from None
        if name.startswith("Port-") and not uplink:
            raise BoltedError(f"{place} names {name}: name each link, and give a node's port channel as 'channel'")
        self.once(f"port {name} on {switch}", place)
        return {"switch": switch, "name": name}

    def channel(self, value: object, ports: list[Port], place: str) -> int:
        number, switch = values.number(value, f"{place}.channel", 1, 2000), ports[0]["switch"]
        if len(ports) < 2 or any(port["switch"] != switch for port in ports):
            raise BoltedError(f"{place}.channel needs two or more NICs, all on one switch")
        name = (
            f"bolted{number}" if self.drivers[switch] == "ovs" else names.canonical(f"Po{number}", self.drivers[switch])
        )
        self.once(f"port {name} on {switch}", place)
        return number

    def uplinks(self, value: object) -> list[dict[str, Any]]:
        """Each is one end of a link. With no `to`, it leads to a network that we do not manage."""
        found, links = [], {}
        for number, item in enumerate(values.items(value), 1):
            place = f"entry {number} of site_uplinks"
            entry = values.fields(item, place, ("switch", "port"), ["to"])
            port, to = self.port(entry, place, uplink=True), self.switch(entry["to"], place) if entry.get("to") else ""
            if to == port["switch"]:
                raise BoltedError(f"{place} leads from {to} to itself")
            found.append({"port": port, "to": to})
            links[port["switch"], to] = place
        for (switch, to), place in links.items():
            if to and (to, switch) not in links:
                raise BoltedError(f"{place} leads to {to}, and site_uplinks lacks the port of {to} at its other end")
        reached = {next(iter(self.drivers))}
        while more := {end for link in links if reached & set(link) for end in link} - reached:
            reached |= more
        if apart := sorted(self.drivers.keys() - reached):
            raise BoltedError(f"site_uplinks does not join {', '.join(apart)} to {next(iter(self.drivers))}")
        return found

    def pool(self, value: object) -> list[int]:
        parts: dict[str, set[int]] = {}
        for part in (part.strip() for item in values.items(value) for part in str(item).split(",")):
            first, *last = re.split(r"[-\u2013]", part, maxsplit=1)
            low = values.number(first, "a VLAN in site_vlans", 2, 4094)
            vlans = set(
                range(low, values.number((last or [first])[0], "the end of a range in site_vlans", low, 4094) + 1)
            )
            for other, theirs in parts.items():
                if vlans & theirs:
                    raise BoltedError(f"{other} and {part} in site_vlans overlap at {listed(vlans & theirs)}")
            parts[part] = vlans
        pool = set().union(*parts.values())
        if not pool:
            raise BoltedError("site_vlans is empty: give the VLANs that tenants may use, such as 100-199")
        if "ios" in self.drivers.values() and pool & IOS_RESERVED:
            raise BoltedError(f"site_vlans includes {listed(pool & IOS_RESERVED)}, which IOS keeps for itself")
        return sorted(pool)

    def provider_networks(self, value: object, pool: list[int]) -> dict[str, int]:
        networks = {}
        if not isinstance(value or {}, Mapping):
            raise BoltedError("site_networks must map each network's name to its VLAN, such as {campus: 50}")
        for key, vlan in value.items() if isinstance(value, Mapping) else ():
            place = f"site_networks.{key}"
            vlan = networks[values.name(key, "a network in site_networks")] = values.number(vlan, place, 2, 4094)
            self.once(f"VLAN {vlan}", place)
            if vlan in pool:
                raise BoltedError(f"{place} and site_vlans overlap at {vlan}")
        return networks
