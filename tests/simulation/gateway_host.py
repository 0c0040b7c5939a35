"""A project's gateway: the real warden and Bolted's module for the verifier, among fakes of the other daemons."""

import io
import json
import os
import shutil
from contextlib import suppress
from functools import partial
from ipaddress import ip_address

from warden import api
from warden.host import Refused
from warden.model import Settings
from warden.warden import Warden
from warden.watch.spool import Spool

from . import layout
from .fakes.disk_units import DiskUnits
from .fakes.gateway_programs import Programs
from .fakes.keylime import Registrar, Verifier
from .scheduler import Process

RESTART_SECONDS = 2
# The warden's standing jobs run this many times more seldom than on a real gateway, as they may on a busy one.
SLOWER = 10
VERIFIER_PORT = 8881


class Port:
    """What a node meets on one of the gateway's VLANs: DHCP, the web server, and tgt behind the firewall."""

    def __init__(self, gateway, name):
        self.gateway, self.name, self.project = gateway, name, gateway.project
        self._address = gateway.programs.addresses[name]

    def _airlock(self, *parts):
        return os.path.join(self.gateway.settings.boot, "airlocks", str(self._address.ip), *parts)

    def lease(self, mac):
        with suppress(FileNotFoundError), open(os.path.join(self.gateway.settings.boot, "leases")) as leases:
            address = dict(line.split(",") for line in leases.read().split()).get(mac)
            return address if address and ip_address(address) in self._address.network else None
        return None

    def fetch(self, path):
        with suppress(FileNotFoundError), open(self._airlock("v1", path), "rb") as file:
            return file.read()
        return None

    def register(self, agent_id, tpm):
        gateway = self.gateway
        if gateway.keylime.alive and not gateway.disk_is_full and os.path.exists(self._airlock("agents", agent_id)):
            gateway.registrar.register(agent_id, tpm)

    def tgt_for(self, address, port=3260):
        """Return the tgtd that the firewall leads an address to, if that is listening."""
        return self.gateway.disks.daemons.get(self.gateway.programs.iscsi.get((address, port)))


class GatewayHost:
    def __init__(self, site, project):
        self.site, self.project, self.scheduler = site, project, site.scheduler
        self.address = f"{project}.gateway.test"
        self.has_link = True  # of its trunk
        self.clock_error = 0  # in seconds
        self.installations = 0
        self.warden_process = self.keylime = self.systemd = Process("nothing", alive=False)
        self.install()

    def _talkers(self):
        site = self.site
        ports = {
            server: site.gateway_of(server) for server in site.servers.values() if server.lease and not server.host
        }
        return [(site.vlan_of(server), server.mac) for server, port in ports.items() if port and port.gateway is self]

    def install(self):
        """Make it a new host, with nothing of an earlier one's."""
        if self.installations:
            self.power_off()
        self.installations += 1
        folder = self.site.folder / f"{self.address}.{self.installations}"
        for name in ("", "lists", "verdicts", "airlocks"):
            os.mkdir(os.path.join(folder, name))
        (folder / "hold-token").write_text(layout.token(f"warden-{self.project}"))
        self.settings = Settings(
            format=1, bridge="br", trunk="trunk0", ssh_port=22, airlock_subnet="100.127.0.0/24", ceph_user=self.project,
            pool=layout.pool(self.project), public_pool=layout.PUBLIC_POOL, mtu=1500, ipsec="kernel",
            service_url=f"https://{layout.SERVICE_ADDRESS}", service_ca=folder / "hold-token",
            hold_token=folder / "hold-token", spool=folder, state=folder / "state.json", boot=folder,
            firmware=self.site.firmware, run=folder / "run", live_spool=folder / "run",
        )  # fmt: skip
        self.spool, edge = Spool(folder, folder / "run"), self.scheduler.edge
        self.disks = DiskUnits(
            self.site.ceph, folder / "run/exports", edge, lambda job: self.scheduler.spawn(self.systemd, job),
            self.scheduler.sleep,
        )  # fmt: skip
        self.programs = Programs(self.disks, lambda: self.has_link, self._talkers, edge)
        self.registrar = Registrar()
        self.disk_is_full = self.is_up = False
        self.power_on()

    def power_off(self):
        self.is_up = self.warden_process.alive = self.keylime.alive = self.systemd.alive = False
        self.disks.power_off()
        self.programs.reboot()

    def power_on(self):
        """What was in memory is gone, and that includes the verifier's database."""
        if not self.is_up:
            shutil.rmtree(self.settings.run, ignore_errors=True)
            for name in ("", "pulses", "verdicts"):
                os.mkdir(os.path.join(self.settings.run, name))
            self.is_up, self.systemd = True, Process(f"systemd of {self.project}", self)
            self.verifier = Verifier(self.ask_node, lambda job: self.scheduler.spawn(self.keylime, job))
            self.start_keylime()
            self._start_warden()

    def start_keylime(self):
        if self.is_up and not self.keylime.alive:
            self.keylime = Process(f"Keylime of {self.project}", self)
            self.verifier.restart()

    def _start_warden(self):
        if self.is_up and not self.warden_process.alive:
            self.warden_process = Process(f"warden of {self.project}", self)
            self.warden, self._jobs_run = Warden(self.settings), False
            if self.settings.state.exists():
                self.start_jobs()

    def kill_warden(self):
        """systemd starts it again."""

        def restart():
            self.scheduler.pause(RESTART_SECONDS)
            self._start_warden()

        self.site.witness.memory.disturb(self.project)
        self.warden_process.alive = False
        self.scheduler.spawn(self.site.world, restart)

    def start_jobs(self):
        """They have nothing to do on a gateway that has never been asked anything."""
        jobs, self._jobs_run = [] if self._jobs_run else self.warden.jobs(), True
        for job, seconds in jobs:
            self.scheduler.spawn(self.warden_process, partial(self._repeat, job, seconds))

    def _repeat(self, job, seconds):
        while True:
            with suppress(Refused, OSError):
                job()
            self.scheduler.sleep(SLOWER * seconds)

    def ask_warden(self, request):
        def respond():
            self.start_jobs()
            try:
                return api.respond(self.warden, io.BytesIO(request))
            finally:
                if call == "set_enclave":
                    self.site.witness.enclave_is_declared(json.loads(request)["arguments"], self.warden.describe())
                elif call == "forget_enclave":
                    self.site.witness.enclave_is_forgotten(self.project, json.loads(request)["arguments"])

        call = request.split(b'"', 6)[5].decode()
        return self.scheduler.call(lambda: self.warden_process, f"warden {call}", respond)

    def ask_keylime(self, port, method, path, body):
        server = self.verifier if port == VERIFIER_PORT else self.registrar
        asking = partial(server.request, method, path.partition("/agents/")[2], body and json.loads(body))
        status, results = self.scheduler.call(lambda: self.keylime, f"keylime {method}", asking)
        return status, json.dumps({"results": results}).encode()

    def port_behind(self, host, vlan):
        """Return the port that a member's line leads one of its VLANs to."""
        for number in self.programs.lines if self.server_at(host.address) is host.server else ():
            with suppress(FileNotFoundError):
                text = (self.settings.state.parent / f"lines/{number}.conf").read_text()
                if f"remote {host.address} " in text and text.partition("<tls-crypt>")[2] in host.guests.line:
                    patched = self.programs.patches.get(f"away{number}") == vlan
                    home = self.programs.patches.get(f"home{number}")
                    return self.port_on(home) if patched else self.port_on(vlan, f"loan{number}")
        return None

    def port_on(self, vlan, bridge="br"):
        programs = self.programs
        names = (name for name, tag in programs.vlans.items() if (tag, programs.bridges[name]) == (vlan, bridge))
        name = next((name for name in names if name in programs.addresses), None)
        return Port(self, name) if name and self.is_up and self.has_link else None

    def server_at(self, address):
        """Return the server that a packet from this gateway to `address` would reach."""
        for (name, neighbour), mac in self.programs.neighbours.items():
            if neighbour == address:
                server = self.site.servers_by_mac[mac]
                port = self.site.gateway_of(server)
                if port and (port.gateway, port.name) == (self, name) and address in server.addresses():
                    return server
        return None

    def is_dark(self, address):
        """A system that hangs has a kernel that does too."""
        server = self.server_at(address)
        return not server or bool(server.system and server.system.hung)

    def ask_node(self, address, port, method, target, body):
        found = None

        def listening():
            nonlocal found
            server = self.server_at(address)
            found = server and server.listener(port)
            return server.process if found else None

        what = f"agent {target.partition('?')[0].rpartition('/')[2]}"
        return self.scheduler.call(listening, what, lambda: found(method, target, body))
