"""A server: its power, its memory, and its boot through firmware into an agent and then a member's system."""

import json

from support import logs
from support.node import LINUXBOOT, handoff, honest_boot

from ..scheduler import Process
from .agent import HANDOFF_PCR, Agent, stopped, unclaimed
from .system import System
from .tpm import Tpm

AGENT_PORT = 9002
BOOT_TRIES = 6
FIRMWARE = {
    "applications": list(LINUXBOOT.applications),
    "cmdline": LINUXBOOT.cmdline,
    "initrd": LINUXBOOT.initrd,
}
NO_BANK = "the TPM has no SHA-256 bank"
ACTION, LOCALITY = 0x80000007, b"StartupLocality\0"


def plain_board():
    """Return the events of a boot into LinuxBoot."""
    return [logs.Logged(pcr, ACTION, one, b"") for pcr, digests in honest_boot().items() if pcr < 10 for one in digests]


class Server:
    """`wire.gateway_of(server)` gives the gateway's port on its VLAN, if any. `witness` is told what befalls it."""

    def __init__(self, name, mac, scheduler, wire, witness):
        self.name, self.macs, self.mac = name, [mac], mac  # The last is that of the NIC that it booted from.
        self.scheduler, self.wire, self.witness = scheduler, wire, witness
        self.tpm = Tpm()
        self.host = self.vlan = None  # of a guest: the system that runs it, and its VLAN there
        self.tampered = False  # its flash holds other firmware, from its next boot
        self.booted_tampered = False
        self.board = plain_board
        self.stops_at = ""  # why its firmware stops before it has an agent, if it does
        self.memory = None  # the claim under which it was last given keys, until firmware scrubs it
        self.disks, self.devices, self.size = [], [], 1 << 30
        self.process = Process(name, alive=False)
        self._forget_boot()

    def _forget_boot(self):
        self.agent = self.system = self.lease = self.project = self._stopped = None
        self.is_waiting = False
        self.heard = []  # what the agent of this boot was sent

    @property
    def is_on(self):
        return self.process.alive

    def power_on(self):
        self.process = Process(self.name)
        self.booted_tampered = self.tampered
        self.tpm.reset()
        self.witness.check_wire()
        self.scheduler.spawn(self.process, self._boot)

    def power_off(self):
        """The BMC's doing."""
        self.witness.power_is_cut(self)
        self.lose_power()

    def lose_power(self):
        self.process.alive = False
        if self.system:
            self.system.vanish()
        self._forget_boot()

    def _boot(self):
        for _ in range(BOOT_TRIES):
            for mac in self.macs:
                self.mac = mac
                port = self.wire.gateway_of(self)
                if port and port.lease(self.mac) and (claim := port.fetch("claim.json")):
                    self._start_agent(*self._await_claim(port, claim))
                    return
            self.scheduler.sleep(10)

    def _await_claim(self, port, claim):
        while not self.stops_at and json.loads(claim)["mode"] == "wait":
            self.lease, self._stopped, self.is_waiting = port.lease(self.mac), unclaimed(), True
            self.scheduler.sleep(1)
            found = self.wire.gateway_of(self)
            if found and found.lease(self.mac) and (served := found.fetch("claim.json")):
                port, claim = found, served
        self.is_waiting = False
        return port, claim

    def claimed_by(self, claim):
        """Have a waiting node measure a claim, and yet go on waiting."""
        self.tpm.extend(HANDOFF_PCR, handoff(b"claim", claim))

    def _start_agent(self, port, claim):
        is_claimed = json.loads(claim)["mode"] != "wait"
        self.lease, self.project = port.lease(self.mac), port.project if is_claimed else None
        if self.stops_at:
            self._stopped = stopped(self.stops_at)
            return
        events = self.board() + [logs.logged(0, ACTION, b"an implant")] * self.booted_tampered
        self.event_log = logs.write(events)
        for event in events:
            if event.kind != logs.NO_ACTION:
                self.tpm.extend(event.pcr, event.digest)
            elif event.data.startswith(LOCALITY):
                self.tpm.locality = event.data[-1]
        if not self.booted_tampered:
            self.memory = None
        self.agent = Agent(self, self.tpm, claim)
        if self.agent.attests:
            port.register(self.agent.claim["agent_id"], self.tpm)

    @property
    def claim(self):
        """The claim that this boot measured, if it has got that far."""
        return self.agent.claim if self.agent else None

    def addresses(self):
        if self.system:
            return [self.system.address]
        return [self.lease, self.agent.address] if self.agent else [self.lease] * bool(self._stopped)

    def listener(self, port):
        """Return what answers HTTP on a port, if anything does."""
        if self.system:
            return self.system.listener(port)
        return (self.agent.request if self.agent else self._stopped) if port == AGENT_PORT else None

    # What follows is the machine under the agent.

    def fetch(self, path):
        port = self.wire.gateway_of(self)
        return port.fetch(path) if port else None

    def hears(self, what):
        self.witness.agent_hears(self, what)
        self.heard.append(what)
        if what == "payload":
            self.memory = self.claim

    def survey(self):
        disks = [disk.survey() for disk in self.disks]
        nics = [{"mac": mac, "speed": 10000, "link": True} for mac in self.macs]
        return {"cpu": "Simulated", "cpus": 1, "memory": self.size, "disks": disks, "nics": nics, "pci": self.devices}

    def erase(self, name, limit, report):
        (disk,) = (one for one in self.disks if one.name == name)
        self.witness.local_disk_is_erased(self, disk)
        self.scheduler.spawn(self.process, lambda: report(disk.erase(limit, self.scheduler.sleep)))

    def launch(self, member):
        if not self.host:
            self.witness.check_local_disks(self, self.project)
        self.system = System(self, member)
        self.scheduler.spawn(self.process, self.system.boot)
