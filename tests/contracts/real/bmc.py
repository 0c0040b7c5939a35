"""The service's own IPMI and Redfish controllers, on OpenIPMI's simulator and on the lab's Redfish server."""

import threading
from contextlib import contextmanager

from emulator import bmcs, redfish, redfish_documents
from emulator.paths import IPMI_SIM
from isolation.config import Bmc
from isolation.survey import connect

from .programs import listens, start, stop, wait_until

LOGIN = {"address": "127.0.0.1", "username": "bolted", "password": "secret"}
LAN = """\
name "contract"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 623
  priv_limit admin
  allowed_auths_admin md5
  guid 00000000000000000000000000000001
endlan
chassis_control "{button}"
user 2 true "bolted" "secret" admin 10 md5
"""
BUTTON = """\
#!/bin/sh
cd "${0%/*}"
case "$*" in
"get power") if [ -e on ]; then echo power:1; else echo power:0; fi ;;
"set power 1") [ -e on ] || echo >> boots; touch on ;;
"set power 0") rm -f on ;;
esac
"""


class Server:
    """Its power is a file, which ipmi_sim's script can reach too. As in a real one, power that is on stays on."""

    def __init__(self, folder):
        self._on, self._boots = folder / "on", folder / "boots"
        self._boots.touch()

    @property
    def is_on(self):
        return self._on.exists()

    @property
    def boots(self):
        return len(self._boots.read_text())

    def power_on(self):
        self._boots.write_text("\n" * (self.boots + (not self.is_on)))
        self._on.touch()

    def power_off(self):
        self._on.unlink(missing_ok=True)


class IpmiBmc:
    def __init__(self, folder, server):
        self._folder, self.config = folder, Bmc(**LOGIN, cipher_suite=3)
        (folder / "button").write_text(BUTTON)
        (folder / "button").chmod(0o755)
        (folder / "lan.conf").write_text(LAN.format(button=folder / "button"))
        (folder / "bmc.emu").write_text(bmcs.EMULATION)

    def start(self):
        files = ["--config-file", "lan.conf", "--command-file", "bmc.emu", "--state-dir", "."]
        self._daemon = start(IPMI_SIM, "--nostdio", "--nopersist", *files, cwd=self._folder)
        wait_until(lambda: listens(623, "udp"))

    def stop(self):
        stop(self._daemon)


class RedfishBmc:
    def __init__(self, folder, server):
        def power(on):
            if on is not None:
                (server.power_on if on else server.power_off)()
            return server.is_on

        self._certificate = folder / "bmc.pem"
        pin = redfish.make_certificate(self._certificate).partition("=")[2].replace(":", "")
        self.config = Bmc(**LOGIN, protocol="redfish", port=443, certificate=pin)
        redfish.factory_settings(folder / "memory", "bolted")
        self._bmc = redfish.Bmc(redfish_documents.own(), power, folder / "memory")

    def start(self):
        self._web = redfish.serve(self._bmc, ("127.0.0.1", 443), "bolted:secret", self._certificate)
        threading.Thread(target=self._web.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._web.shutdown()
        self._web.server_close()


class Rig:
    def __init__(self, protocol, folder):
        self.server = Server(folder)
        self._bmc = {"ipmi": IpmiBmc, "redfish": RedfishBmc}[protocol](folder, self.server)
        self._bmc.start()
        self.controller = connect(self._bmc.config)

    def close(self):
        self._bmc.stop()

    @contextmanager
    def down(self):
        self._bmc.stop()
        try:
            yield
        finally:
            self._bmc.start()
