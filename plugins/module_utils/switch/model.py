"""What a switch should have, and what it has, in no vendor's words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, ClassVar, Protocol

EVERY_VLAN = frozenset(range(1, 4095))
STANDARD_MTU = 1500

Vlans = frozenset[int]


class SwitchError(Exception):
    """The switch cannot be reached, or what it printed makes no sense."""


class Rejected(SwitchError):
    """The switch refused a command, and is ready for others."""


def expand(text: str) -> Vlans:
    """From a list as switches print it, such as 10-20,40."""
    if text.lower() in ("all", "none"):
        return EVERY_VLAN if text.lower() == "all" else frozenset()
    ranges = [part.split("-") for part in text.split(",") if part]
    if not all(len(ends) <= 2 and all(end.isdigit() and int(end) < 4096 for end in ends) for ends in ranges):
        raise SwitchError(f"cannot read the VLAN list {text[:80]!r}")
    return frozenset(vlan for ends in ranges for vlan in range(int(ends[0]), int(ends[-1]) + 1))


def ranges(vlans: Iterable[int]) -> list[str]:
    runs = [[vlan for _, vlan in run] for _, run in groupby(enumerate(sorted(vlans)), lambda at: at[1] - at[0])]
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def listed(vlans: Iterable[int]) -> str:
    return ",".join(ranges(vlans)) or "none"


@dataclass(frozen=True)
class Setting:
    """What one port should do. On an uplink, `vlans` are its share of the pool, and the rest is not ours."""

    mode: str = "shut"  # or access, trunk, uplink
    vlans: Vlans = frozenset()
    native: int | None = None  # a trunk's untagged VLAN
    channel: str | None = None  # the port channel that it is bundled into

    def __post_init__(self) -> None:
        sizes = {"shut": not self.vlans, "access": len(self.vlans) == 1, "trunk": bool(self.vlans), "uplink": True}
        if not sizes.get(self.mode) or not self.vlans <= EVERY_VLAN - {1} or self.native not in (None, *self.vlans):
            raise SwitchError(f"a port cannot be {self.mode} with VLANs {listed(self.vlans)}")

    def __str__(self) -> str:
        if self.mode == "shut":
            return "shut"
        untagged = f" with {self.native} untagged" if self.native else ""
        return f"{self.mode} {listed(self.vlans)}{untagged}" + (f" in {self.channel}" if self.channel else "")


@dataclass(frozen=True)
class Wanted:
    ports: dict[str, Setting]
    channels: dict[str, Setting]
    vlans: Vlans  # that must exist
    pool: Vlans
    mtu: int

    @classmethod
    def parse(cls, given: Mapping[str, Any], channel_prefix: str) -> "Wanted":
        """roles/switch/README.md describes what is given."""
        ports, channels = {}, {f"{channel_prefix}{number}": Setting() for number in given["channels"]}
        for name, port in given["ports"].items():
            plain = (port["mode"], frozenset(port["vlans"]), port.get("native"))
            channel = f"{channel_prefix}{port['channel']}" if port.get("channel") else None
            ports[name] = Setting(*plain, channel)
            if channel:
                channels[channel] = Setting(*plain)
        return cls(ports, channels, frozenset(given["vlans"]), frozenset(given["pool"]), given["mtu"])


@dataclass
class Port:
    """One port as it is configured. The defaults are the ones that switches do not print."""

    mode: str = "access"  # or trunk, dynamic, routed, or a vendor's other word
    shut: bool = False
    access: int = 1
    native: int = 1
    allowed: Vlans = EVERY_VLAN
    extra: Vlans = frozenset()  # reached in some other way, such as a voice VLAN
    channel: str | None = None
    mtu: int = STANDARD_MTU
    fault: str = ""  # why it has no device that works
    # The commands that it needs before a tenant may use it, and the lines that it must lose.
    lacks: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    printed: str = field(default="", compare=False)  # what the switch said of it

    @property
    def carried(self) -> Vlans:
        """All that it may pass. A dynamic port becomes a trunk if its neighbour asks."""
        if self.shut or self.mode == "routed":
            return frozenset()
        tagged = frozenset() if self.mode == "access" else self.allowed
        return self.extra | tagged | ({self.access} if self.mode != "trunk" else set())

    @property
    def untagged(self) -> int | None:
        if self.mode == "trunk":
            return self.native if self.native in self.allowed else None
        return None if self.mode == "routed" else self.access

    def fits(self, setting: Setting, mtu: int) -> bool:
        """Whether it would be exactly `setting` if it were not shut."""
        if self.lacks or self.strays or (self.mode, self.channel) != (setting.mode, setting.channel) or self.mtu < mtu:
            return False
        if self.mode == "access":
            return {self.access} == setting.vlans
        return (self.allowed, self.untagged) == (setting.vlans, setting.native)

    def __str__(self) -> str:
        if self.shut:
            return "shut"
        untagged = f" with {self.untagged} untagged" if self.mode == "trunk" and self.untagged else ""
        return f"{self.mode} {listed(self.carried)}{untagged}" + (f" in {self.channel}" if self.channel else "")


@dataclass
class Observed:
    ports: dict[str, Port]
    vlans: Vlans | None = None  # that exist, or None where a VLAN needs no making
    suspended: Vlans = frozenset()
    routed: Vlans = frozenset()  # the switch has an interface of its own on these

    def in_use(self, wanted: Wanted) -> dict[int, str]:
        """The pool's VLANs that something not ours has untagged, and what that is."""
        ours = {name for name, one in (wanted.ports | wanted.channels).items() if one.mode != "uplink"}
        users = {port.untagged or 0: name for name, port in self.ports.items() if name not in ours and not port.shut}
        users |= {vlan: f"Vlan{vlan}" for vlan in self.routed}
        return {vlan: user for vlan, user in users.items() if vlan in wanted.pool}


class Driver(Protocol):
    """One make of switch. Any method may raise SwitchError."""

    opens_uplinks: ClassVar[bool]

    @property
    def channel_prefix(self) -> str: ...

    def read(self, wanted: Wanted) -> Observed: ...

    def plan(self, observed: Observed, wanted: Wanted) -> list[list[str]]:
        """The next batches of commands. Trust rule 2 holds after each command, whichever others were refused."""

    def send(self, batch: list[str]) -> None:
        """Stop at the first command that is refused, and raise Rejected."""

    def is_saved(self) -> bool: ...

    def save(self) -> None: ...

    def negotiated_trunks(self) -> dict[str, Vlans]:
        """The dynamic ports that are trunks right now."""
