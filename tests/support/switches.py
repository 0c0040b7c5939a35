"""The real IOS and EOS drivers on the lab's simulators, with no SSH between them."""

import re

from ansible_collections.bolted.metal.plugins.action.switch_state import REFUSAL
from ansible_collections.bolted.metal.plugins.module_utils.switch import cli, config, converge
from ansible_collections.bolted.metal.plugins.module_utils.switch.model import Rejected, SwitchError, Wanted
from switchsim.device import Device
from switchsim.shell import Shell

POOL = list(range(100, 200))
UPLINK = 48


class Bench:
    def __init__(self, make):
        self.device, self.commands = Device(make, "sw"), []
        self.drop_after, self.refuse, self.dead, self.watch = None, None, False, lambda: None
        self.driver = cli.Cli(config.DIALECTS[make], self._show, self._configure)
        trunk = ["switchport trunk encapsulation dot1q"] * self.device.ios + ["switchport mode trunk"]
        self.by_hand("vlan 10,20", f"interface {self.port(UPLINK)}", "switchport trunk allowed vlan 10,20", *trunk)
        self.device.save()

    def port(self, number):
        return self.device.port(number)

    def by_hand(self, *lines):
        shell = Shell(self.device)
        for line in ("configure terminal", *lines):
            assert not re.search(REFUSAL, shell.run(line)), line

    def passes(self, number):
        return set(self.device.forwarding(number).vlans)

    def _show(self, command):
        if self.dead:
            raise SwitchError("it does not answer")
        return self._checked(Shell(self.device).run(command))

    @staticmethod
    def _checked(said):
        if re.search(REFUSAL, said):
            raise Rejected(said)
        return said

    def _configure(self, lines):
        shell = Shell(self.device)
        shell.run("configure terminal")
        for line in lines:
            if len(self.commands) == self.drop_after:
                raise SwitchError("the connection dropped")
            self.commands.append(line)
            if self.refuse and re.search(self.refuse, line):
                raise Rejected("% Error")
            said = shell.run(line)
            self.watch()
            self._checked(said)

    def wanted(self, ports, mtu=1500):
        """From each port's number to its setting."""
        given = {
            "ports": {self.port(number): setting for number, setting in ports.items()},
            "channels": [7],
            "vlans": sorted({vlan for setting in ports.values() for vlan in setting["vlans"]}),
            "pool": POOL,
            "mtu": mtu,
        }
        return Wanted.parse(given, self.driver.channel_prefix)

    def apply(self, ports, **more):
        self.commands.clear()
        return converge.apply(self.driver, self.wanted(ports, **more))

    def inspect(self, ports):
        return converge.inspect(self.driver, self.wanted(ports))


def access(vlan, **more):
    return {"mode": "access", "vlans": [vlan], **more}


def trunk(*vlans, **more):
    return {"mode": "trunk", "vlans": list(vlans), **more}


def uplink(*vlans):
    return {"mode": "uplink", "vlans": list(vlans)}


SHUT = {"mode": "shut", "vlans": []}
