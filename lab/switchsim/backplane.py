"""Makes Open vSwitch forward what the configuration says. Port N is the link swpN."""

import subprocess
from pathlib import Path

from .device import PORTS, Device, Forwarding


class Backplane:
    def __init__(self, bridge: str) -> None:
        self._bridge = bridge
        self._cabled = [number for number in range(1, PORTS + 1) if Path(f"/sys/class/net/swp{number}").exists()]
        self._ports: dict[str, list[str]] = {name: [] for name in self._vsctl("list-ports", bridge).split()}

    @staticmethod
    def _vsctl(*arguments: str) -> str:
        return subprocess.run(["ovs-vsctl", *arguments], check=True, capture_output=True, text=True).stdout

    def follow(self, device: Device) -> None:
        passing = {number: device.forwarding(number) for number in self._cabled}
        wanted = {}
        for number, one in passing.items():
            if one.vlans:
                bundle = [other for other in passing if one.channel and passing[other] == one] or [number]
                mtu = device.mtu(device.running.interfaces[device.port(number)])
                wanted[f"swp{bundle[0]}" + "-bond" * (len(bundle) > 1)] = self._port(bundle, one, mtu)
        commands = []
        for name in self._ports.keys() - wanted.keys():
            commands += ["--", "del-port", name]
        for name, lines in wanted.items():
            commands += lines if self._ports.get(name) != lines else []
        if commands:
            self._vsctl(*commands)
        self._ports = wanted

    def _port(self, numbers: list[int], one: Forwarding, mtu: int) -> list[str]:
        links = [f"swp{number}" for number in numbers]
        name, words = links[0], ["--", "--may-exist", "add-port", self._bridge, links[0]]
        if len(links) > 1:
            name += "-bond"
            words = [
                "--",
                "--may-exist",
                "add-bond",
                self._bridge,
                name,
                *links,
                "lacp=active",
                "bond_mode=balance-tcp",
            ]
            words += [
                f"other_config:lacp-fallback-ab={str(one.fallback).lower()}",
                f"other_config:bond-primary={links[0]}",
            ]
        mode = "access" if one.vlans == {one.untagged} else "native-untagged" if one.untagged else "trunk"
        trunks = [] if mode == "access" else sorted(one.vlans)
        words += ["--", "set", "port", name, f"vlan_mode={mode}", f"tag={one.untagged or []}", f"trunks={trunks}"]
        return words + [word for link in links for word in ("--", "set", "interface", link, f"mtu_request={mtu}")]
