"""IOS and EOS. A port is changed while it is shut, and opened only once it has read back right."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar

from . import config
from .model import STANDARD_MTU, Observed, Port, Rejected, Setting, Vlans, Wanted, ranges

SECTIONS = ("^interface", "^vlan")
RANGES_A_LINE = 20
ALLOWED = "switchport trunk allowed vlan"


def _each(command: str, vlans: Vlans) -> list[str]:
    """Short lines, and none for an empty list: a bare `allowed vlan` or its `no` form opens a trunk to all."""
    parts = ranges(vlans)
    return [f"{command} {','.join(parts[at : at + RANGES_A_LINE])}" for at in range(0, len(parts), RANGES_A_LINE)]


def _retrunk(old: Vlans, new: Vlans) -> list[str]:
    return _each(f"{ALLOWED} remove", old - new) + _each(f"{ALLOWED} add", new - old)


@dataclass(frozen=True)
class Cli:
    dialect: config.Dialect
    show: Callable[[str], str]
    configure: Callable[[list[str]], None]
    opens_uplinks: ClassVar[bool] = False

    @property
    def channel_prefix(self) -> str:
        return self.dialect.channel_prefix

    def _config(self, which: str) -> str:
        """Only these sections, so that no password leaves the switch."""
        return "\n".join(self.show(f"show {which}-config | section {section}") for section in SECTIONS)

    def read(self, wanted: Wanted) -> Observed:
        default_mtu = None
        if self.dialect is config.IOS and wanted.mtu > STANDARD_MTU:
            with suppress(Rejected):  # not every model has one
                default_mtu = config.system_mtu(self.show("show system mtu"))
        observed = config.parse(self._config("running"), self.dialect, default_mtu)
        observed.vlans, observed.suspended = config.vlan_table(self.show("show vlan"))
        return observed

    def is_saved(self) -> bool:
        running, startup = (
            sorted(one for one in config.stanzas(self._config(which)) if one[0].startswith(("interface ", "vlan ")))
            for which in ("running", "startup")
        )
        return running == startup

    def save(self) -> None:
        self.show("write memory")

    def negotiated_trunks(self) -> dict[str, Vlans]:
        return config.operational_trunks(self.show("show interfaces switchport")) if self.dialect is config.IOS else {}

    def send(self, batch: list[str]) -> None:
        self.configure(batch)

    def plan(self, observed: Observed, wanted: Wanted) -> list[list[str]]:
        existing, theirs = observed.vlans or frozenset(), frozenset(observed.in_use(wanted))
        batches = [[f"vlan {vlan}", "exit"] for vlan in sorted(wanted.vlans - existing)]
        batches += [[f"vlan {vlan}", "state active", "exit"] for vlan in sorted(wanted.vlans & observed.suspended)]
        for name, setting in (wanted.channels | wanted.ports).items():
            port = observed.ports.get(name)
            if name in wanted.channels:
                if _strangers(name, observed, wanted):
                    continue
                if port is None and setting.mode != "shut":
                    port = Port("routed", lacks=list(self.dialect.guards), mtu=self.dialect.default_mtu)
            if port is None:
                continue
            if setting.mode == "uplink":
                steps = self._uplink(port, setting, wanted, theirs)
            elif setting.mode == "shut":
                steps = self._park(port)
            elif port.fits(setting, wanted.mtu):
                bundle = name if name in wanted.channels else setting.channel
                steps = [["no shutdown"]] if port.shut and _bundle_fits(bundle, observed, wanted) else []
            else:
                steps = self._change(name, port, setting, observed, wanted)
            batches += [[f"interface {name}", *step] for step in steps if step]
        return batches + [[f"no vlan {vlan}"] for vlan in sorted((existing & wanted.pool) - wanted.vlans - theirs)]

    def _raise_mtu(self, port: Port, mtu: int) -> list[str]:
        return [line.format(mtu) for line in self.dialect.raise_mtu if port.mtu < mtu]

    def _uplink(self, port: Port, setting: Setting, wanted: Wanted, theirs: Vlans) -> list[list[str]]:
        if port.mode != "trunk" or port.channel:
            return []
        ours = (port.allowed & wanted.pool) - (theirs - setting.vlans)
        return [_retrunk(ours, setting.vlans - ({port.native} - port.allowed)), self._raise_mtu(port, wanted.mtu)]

    def _change(self, name: str, port: Port, setting: Setting, observed: Observed, wanted: Wanted) -> list[list[str]]:
        if name in wanted.channels:
            return self._rebuild(port, setting, wanted.mtu, self.dialect.fallback)
        if setting.channel:
            shared = _strangers(setting.channel, observed, wanted)
            return self._park(port) if shared else self._rebuild(port, setting, wanted.mtu)
        if port.shut or not replace(port, access=min(setting.vlans), allowed=setting.vlans).fits(setting, wanted.mtu):
            return self._rebuild(port, setting, wanted.mtu)
        # Only the VLANs differ, so the link stays up, as a gateway's must.
        if port.mode == "access":
            return [[f"switchport access vlan {min(setting.vlans)}"]]
        return [_retrunk(port.allowed, setting.vlans)]

    def _while_shut(self, port: Port, mode: str, lines: list[str], optional: tuple[str, ...] = ()) -> list[list[str]]:
        """Each line that may be refused goes alone, and before those that make the port count as done."""
        start = ["shutdown", *["no channel-group"] * bool(port.channel), *["switchport"] * (port.mode == "routed")]
        return [*([*start, line] for line in (*self.dialect.helpful[mode], *optional)), [*start, *lines]]

    def _park(self, port: Port) -> list[list[str]]:
        """Shut, and a trunk of nothing, so that even a `no shutdown` by hand does not put it on VLAN 1."""
        if port.shut and (port.mode, port.allowed, port.access, port.channel) == ("trunk", frozenset(), 1, None):
            return []
        return self._while_shut(
            port, "trunk", [f"{ALLOWED} none", "switchport mode trunk", "no switchport access vlan"]
        )

    def _rebuild(self, port: Port, setting: Setting, mtu: int, optional: tuple[str, ...] = ()) -> list[list[str]]:
        lines = [f"no {line}" for line in port.strays if line != "channel-group"]
        if setting.mode == "access":
            lines += [f"switchport access vlan {min(setting.vlans)}"]
        else:
            native = f"switchport trunk native vlan {setting.native or 1}"
            lines += [f"{ALLOWED} none", *_retrunk(frozenset(), setting.vlans), native]
        lines += [f"switchport mode {setting.mode}", *port.lacks, *self._raise_mtu(port, mtu)]
        if setting.channel:
            lines += [f"channel-group {setting.channel.removeprefix(self.channel_prefix)} mode active"]
        return self._while_shut(port, setting.mode, lines, optional)


def _strangers(channel: str, observed: Observed, wanted: Wanted) -> bool:
    """Whether a port that is not ours is in the channel, so that changing the channel would change it too."""
    return any(port.channel == channel and name not in wanted.ports for name, port in observed.ports.items())


def _bundle_fits(channel: str | None, observed: Observed, wanted: Wanted) -> bool:
    """Opening any part of a port channel can open the others, so all must be right first."""
    if channel is None:
        return True
    parts = {channel, *(name for name, port in observed.ports.items() if port.channel == channel)}
    settings = wanted.channels | wanted.ports
    return all(
        name in observed.ports and name in settings and observed.ports[name].fits(settings[name], wanted.mtu)
        for name in parts
    )
