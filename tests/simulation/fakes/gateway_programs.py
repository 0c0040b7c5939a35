"""The programs that the warden runs on a gateway, as far as they decide which packets pass."""

import json
import re
from ipaddress import IPv4Interface
from types import SimpleNamespace

ISCSI_RULE = re.compile(r" translate .* ip saddr ([\d.]+) .*tcp dport (\d+) dnat ip to [\d.]+:(\d+)\n.* exports ")


class Programs:
    """Open vSwitch's ports, their addresses, the firewall's rules, and strongSwan's connections."""

    def __init__(self, disks, has_link, talkers, edge):
        """`talkers` gives the VLAN and MAC of each server that is sending to the gateway."""
        self._disks, self._has_link, self._talkers, self._edge = disks, has_link, talkers, edge
        self.vlans, self.bridges = {}, {}  # by internal port
        self.patches = {}  # the VLAN of each patch port
        self.reboot()

    def reboot(self):
        """Only Open vSwitch keeps its settings on the disk."""
        self.addresses, self.neighbours, self.rules, self.tunnels = {}, {}, "", set()
        self.lines = set()  # the numbers of those whose OpenVPN runs
        self.iscsi = {}  # the port that each address is let through to, by the one that it asks for

    def run(self, command, stdin):
        """Return the status, output and errors."""
        program, *arguments = command
        if program == "systemctl" and arguments[-1].startswith("bolted-disk@"):
            return 0, self._disks.systemctl(arguments), ""
        if (program, *arguments[:1]) == ("ovs-appctl", "fdb/show"):
            rows = [f"    1  {vlan:4}  {mac}    0" for vlan, mac in self._talkers()]
            return 0, "\n".join([" port  VLAN  MAC                Age", *rows]), ""
        handlers = {"ovs-vsctl": self._vsctl, "ip": self._ip, "nft": self._nft, "systemctl": self._systemctl}
        return 0, handlers[program](arguments, stdin) or "", ""

    def _systemctl(self, arguments, _):
        numbers = set(re.findall(r"bolted-line@(\d+)", " ".join(arguments)))
        self.lines = self.lines | numbers if arguments[0] == "start" else self.lines - numbers

    def _vsctl(self, arguments, _):
        if arguments[-2:] == ["list", "port"]:
            return "\n".join(self.vlans)
        if arguments[-1] == "datapath_type":
            return "system"
        self._edge("ovs-vsctl")
        for words in (part.split() for part in " ".join(arguments).split(" -- ")):
            match words:
                case ["add-port", bridge, port, tag, *_]:
                    self.vlans[port], self.bridges[port] = int(tag.removeprefix("tag=")), bridge
                case ["del-port", port]:
                    self._delete(port)
                case ["set", "port", port, "vlan_mode=access", tag]:
                    self.patches[port] = int(tag.removeprefix("tag="))
                case ["--if-exists", "del-br", bridge]:
                    for port in [one for one in self.vlans if self.bridges[one] == bridge]:
                        self._delete(port)
                    for end in ("home", "away"):
                        self.patches.pop(bridge.replace("loan", end), None)
        return ""

    def _delete(self, port):
        del self.vlans[port]
        self.addresses.pop(port, None)
        self.neighbours = {key: mac for key, mac in self.neighbours.items() if key[0] != port}

    def _ip(self, arguments, stdin):
        if arguments == ["-json", "link"]:
            return json.dumps([{"ifname": "trunk0", "flags": ["UP", "LOWER_UP" if self._has_link() else "NO-CARRIER"]}])
        if arguments == ["-json", "address"]:
            return json.dumps([self._device(name) for name in self.vlans])
        if arguments == ["-json", "neighbour"]:
            return json.dumps([{"dev": dev, "dst": to, "lladdr": mac} for (dev, to), mac in self.neighbours.items()])
        if arguments[0] == "-batch":
            self._edge("ip -batch")
            for words in map(str.split, stdin.splitlines()):
                if words[:2] == ["address", "add"]:
                    self.addresses[words[4]] = IPv4Interface(words[2])
                elif words[:2] == ["neighbour", "replace"]:
                    self.neighbours[words[6], words[2]] = words[4]
        return "[]" if arguments[0] == "-json" else ""

    def _device(self, name):
        if not (address := self.addresses.get(name)):
            return {"ifname": name, "flags": [], "addr_info": []}
        found = {"family": "inet", "local": str(address.ip), "prefixlen": address.network.prefixlen}
        return {"ifname": name, "flags": ["UP"], "addr_info": [found]}

    def _nft(self, _, stdin):
        if stdin != self.rules:
            self._edge("nft")
            self.rules = stdin
            self.iscsi = {(address, int(asked)): int(port) for address, asked, port in re.findall(ISCSI_RULE, stdin)}

    def charon(self):
        """Return a session with strongSwan. Nothing in the simulated site is really encrypted on the wire."""
        return SimpleNamespace(
            get_conns=lambda: {"conns": [name.encode() for name in self.tunnels]},
            load_conn=lambda connection: self.tunnels.update(connection),
            unload_conn=lambda request: self.tunnels.discard(request["name"]),
            list_sas=lambda _: [],
            load_key=lambda _: None,
        )
