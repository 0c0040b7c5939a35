"""The inventory's switches, and what is plugged into them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .. import values
from ..errors import BoltedError
from ..switch.makes import MAKES
from ..switch.model import listed

Port = dict[str, str]


class Cabling:
    """Knows each switch's make, and the first place in the inventory that names each thing."""

    def __init__(self, drivers: Mapping[str, object]) -> None:
        self.drivers = {
            switch: values.choice(driver or "ovs", f"switch_driver of {switch}", MAKES)
            for switch, driver in drivers.items()
        }
        self._places: dict[str, str] = {}
        self.peers: dict[str, str] = {}  # each leaf of a pair, with the other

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
        typed, make = str(entry["port"]).strip(), self.drivers[switch]
        if not (name := MAKES[make].full_name(typed)):
            raise BoltedError(f"{place}: {typed[:80]!r} is not a port's name on {make}")
        if name.lower().startswith("port-") and not uplink:
            raise BoltedError(f"{place} names {name}: name each link, and give a node's port channel as 'channel'")
        self.once(f"port {name} on {switch}", place)
        return {"switch": switch, "name": name}

    def channel(self, value: object, ports: list[Port], place: str) -> int:
        number, first = values.number(value, f"{place}.channel", 1, 2000), ports[0]["switch"]
        switches = sorted({port["switch"] for port in ports})
        if len(ports) < 2 or not {*switches} <= {first, self.peers.get(first)}:
            raise BoltedError(f"{place}.channel needs two or more NICs, all on one switch or on one pair in site_pairs")
        for switch in switches:
            self.once(f"port {MAKES[self.drivers[switch]].channel_prefix}{number} on {switch}", place)
        return number

    def pairs(self, value: object) -> list[dict[str, Any]]:
        """Return both ends of each pair's peer link, as uplinks."""
        found = []
        for number, item in enumerate(values.items(value), 1):
            place = f"entry {number} of site_pairs"
            entry = values.fields(item, place, ("switches", "peer_link"))
            leaves = [self.switch(one, place) for one in values.words(entry["switches"])]
            links, makes = values.words(entry["peer_link"]), {self.drivers[leaf] for leaf in leaves}
            if len(leaves) != 2 or len(set(leaves)) != 2 or len(links) not in (1, 2):
                raise BoltedError(f"{place} needs two switches, and one peer_link or one for each")
            if len(makes) != 1 or not MAKES[makes.pop()].pair_line:
                able = " or ".join(name for name, make in MAKES.items() if make.pair_line)
                raise BoltedError(f"{place} needs two switches with the same switch_driver, which must be {able}")
            for leaf, peer, link in zip(leaves, reversed(leaves), (links[0], links[-1]), strict=True):
                self.once(f"leaf {leaf}", place)
                self.peers[leaf] = peer
                port = self.port({"switch": leaf, "port": link}, place, uplink=True)
                found.append({"port": port, "to": peer, "peer": True})
        return found

    def _vertex(self, switch: str) -> str:
        return min(switch, self.peers.get(switch, switch))

    def uplinks(self, value: object, of_hosts: Iterable[Mapping[str, str]] = ()) -> list[dict[str, Any]]:
        """Each is one end of a link. With no `to`, it leads to a network that we do not manage."""
        found, links = [], {}
        given = [(f"entry {number} of site_uplinks", item) for number, item in enumerate(values.items(value), 1)]
        for place, item in given + [(f"the link from {one['switch']} to {one['to']}", one) for one in of_hosts]:
            entry = values.fields(item, place, ("switch", "port"), ["to"])
            port, to = self.port(entry, place, uplink=True), self.switch(entry["to"], place) if entry.get("to") else ""
            if self._vertex(to) == self._vertex(port["switch"]):
                own = "itself" if to == port["switch"] else "its own pair: a peer link belongs only in site_pairs"
                raise BoltedError(f"{place} leads from {port['switch']} to {own}")
            found.append({"port": port, "to": to})
            links[self._vertex(port["switch"]), self._vertex(to)] = place
        for (switch, to), place in links.items():
            if to and (to, switch) not in links:
                raise BoltedError(f"{place} leads to {to}, and site_uplinks lacks the port of {to} at its other end")
        reached = {self._vertex(next(iter(self.drivers)))}
        while more := {end for link in links if reached & set(link) for end in link} - reached:
            reached |= more
        if apart := sorted(switch for switch in self.drivers if self._vertex(switch) not in reached):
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
        for make in sorted(set(self.drivers.values())):
            if reserved := pool & MAKES[make].reserved:
                raise BoltedError(f"site_vlans includes {listed(reserved)}, which {make.upper()} keeps for itself")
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
