"""libvirt and swtpm on a member, and the early userspace's part in running guests."""

import base64
import json
from types import SimpleNamespace

from support.node import sha256

from .agent import answer_quote
from .tpm import Tpm

UEFI_PATH, UEFI = "/usr/share/OVMF/OVMF_CODE_4M.fd", b"a UEFI"
QEMU_PATH, QEMU = "/usr/bin/qemu-system-x86_64", b"a hypervisor"
BINDING_PCR = 23


class Guests:
    def __init__(self, system):
        self._system, self.machines = system, {}
        self.has_virtualisation, self.memory = True, 8192
        self.uefi, self.qemu, self.line = UEFI, QEMU, ""

    def carry_out(self, verb, stdin):
        """Return the status, output and errors of one of the controller's commands."""
        if verb == "survey":
            if not self.has_virtualisation:
                return 1, "", "it has no virtualisation, or no driver for it"
            return 0, json.dumps({"memory": self.memory}), ""
        if verb == "list":
            return 0, "\n".join(name for name, one in self.machines.items() if one.is_on), ""
        order = json.loads(stdin)
        self.line = self.line or order.get("line", "")
        act = {"start": self._start, "stop": self._stop, "admit": self._plug, "console": lambda _: None}[verb]
        for guest in order["guests"]:
            act(SimpleNamespace(**guest))
        return 0, "", ""

    def _start(self, guest):
        self._stop(guest)
        self._system.measure(QEMU_PATH, self.qemu)
        machine = self._system.server.wire.add_guest(self._system, guest.name, guest.mac)
        machine.tpm, machine.uefi, machine.keys, machine.size = Tpm(), self.uefi, set(), guest.memory << 20
        machine.first_ek, self.machines[guest.name] = machine.tpm.ek, machine
        self._plug(guest)
        machine.power_on()

    def _plug(self, guest):
        if machine := self.machines.get(guest.name):
            machine.vlan = guest.vlan

    def _stop(self, guest):
        if machine := self.machines.pop(guest.name, None):
            machine.vlan = None
            machine.power_off()

    def vanish(self):
        self.line = ""
        while self.machines:
            machine = self.machines.popitem()[1]
            machine.vlan = None
            machine.lose_power()

    def bind(self, query, body):
        asked, tpm = json.loads(body), self._system.server.tpm
        ek, ak = (base64.b64decode(asked[key]) for key in ("ek", "ak"))
        if not ((machine := self.machines.get(asked["guest"])) and machine.is_on):
            raise ValueError("this member runs no guest of that name")
        if ek != machine.first_ek:
            raise ValueError("that TPM is not the one that this member made for the guest")
        machine.keys.add(ak)
        digests = [sha256(one).hex() for one in (ek, ak, machine.uefi)]
        tpm.extend(BINDING_PCR, sha256(" ".join(["bolted guest", asked["guest"], *digests]).encode()))
        answer = answer_quote(tpm, self._system.name, query)
        del tpm.measured[BINDING_PCR]
        return answer | {"firmware": digests[2], "reboots": self._system.reboots}

    def take_order(self, _, body):
        order = self._system.signed("stop", body)
        if (machine := self.machines.get(order["guest"])) and base64.b64decode(order["ak"]) in machine.keys:
            machine.power_off()
        return {}
