"""A switch's configuration, and what it forwards."""

from dataclasses import dataclass, field, replace

ALL = frozenset(range(1, 4095))
PORTS = 48


@dataclass
class Interface:
    mode: str
    shutdown: bool = False
    access: int = 1
    native: int = 1
    allowed: frozenset[int] = ALL
    voice: int | None = None
    channel: int | None = None
    mtu: int | None = None
    flags: set[str] = field(default_factory=set)  # whole lines, which are printed as they are


@dataclass
class Config:
    interfaces: dict[str, Interface]
    vlans: dict[int, str] = field(default_factory=lambda: {1: "active"})

    def copy(self) -> "Config":
        return Config(
            {name: replace(one, flags=set(one.flags)) for name, one in self.interfaces.items()}, {**self.vlans}
        )


@dataclass(frozen=True)
class Forwarding:
    vlans: frozenset[int]
    untagged: int | None
    channel: int | None = None
    fallback: bool = False


class Device:
    """Out of the box, as real ones are: every port is up, on VLAN 1."""

    def __init__(self, make: str, hostname: str) -> None:
        self.make, self.hostname, self.ios = make, hostname, make == "ios"
        self.running = Config({self.port(number): self.blank() for number in range(1, PORTS + 1)})
        self.startup = self.running.copy()

    def blank(self) -> Interface:
        return Interface("dynamic auto" if self.ios else "access")

    def port(self, number: int) -> str:
        return f"GigabitEthernet1/0/{number}" if self.ios else f"Ethernet{number}"

    def channel(self, number: int) -> str:
        return f"Port-channel{number}" if self.ios else f"Port-Channel{number}"

    def members(self, name: str) -> list[Interface]:
        return [one for one in self.running.interfaces.values() if one.channel and self.channel(one.channel) == name]

    def mtu(self, interface: Interface) -> int:
        return interface.mtu or (1500 if self.ios else 9214)

    def save(self) -> None:
        self.startup = self.running.copy()

    def reload(self) -> None:
        self.running = self.startup.copy()

    def _passes(self, one: Interface) -> Forwarding:
        live = {vlan for vlan, state in self.running.vlans.items() if state == "active"}
        vlans = frozenset(live & (one.allowed if one.mode == "trunk" else {one.access, one.voice}))
        untagged = one.native if one.mode == "trunk" else one.access
        return Forwarding(frozenset() if one.shutdown else vlans, untagged if untagged in vlans else None)

    def forwarding(self, number: int) -> Forwarding:
        """A member of a port channel has the channel's VLANs. IOS suspends it unless its own are the same."""
        interface = self.running.interfaces[self.port(number)]
        own = self._passes(interface)
        if interface.channel is None or interface.shutdown:
            return own
        channel = self.running.interfaces[self.channel(interface.channel)]
        shared = self._passes(channel)
        if self.ios and shared != own:
            return Forwarding(frozenset(), None)
        fallback = {"no port-channel standalone-disable", "port-channel lacp fallback individual"} & channel.flags
        return Forwarding(shared.vlans, shared.untagged, interface.channel, bool(fallback))
