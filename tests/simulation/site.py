"""The simulated site's parts, and the cables between them."""

import json
import random
import shutil
import tempfile
from pathlib import Path

from ansible_collections.bolted.metal.plugins.module_utils.airlock import hardware
from support.node import honest_boot, value

from . import layout
from .controller import Controller
from .fakes import rados
from .fakes.agent import encode
from .fakes.bmc import Bmc
from .fakes.ceph import Cluster
from .fakes.local_disk import LocalDisk
from .fakes.node import Server
from .fakes.switch import Switch
from .gateway_host import GatewayHost
from .scheduler import Process, Scheduler
from .service_host import ServiceHost
from .witness import Witness

BASELINE = {str(pcr): value(honest_boot()[pcr]).hex() for pcr in (0, 1, 2, 3, 7)}


class Site:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="bolted-simulation-", dir="/dev/shm"))
        self.random = random.Random(0)
        self.witness = Witness(self)
        self.scheduler = Scheduler(self.witness.crash)
        self.world = Process("world")
        self.webhooks = []  # what the tenants' receiver has been sent
        self.addresses = {}  # of outside hosts, by name
        self.inits = {}  # each image's first program, by the image's digest
        self.is_paired = False
        self.hosting = None  # the gateway host that runs the gateways, if they are machines
        self.not_forwarding = set()  # the switches that pass no frame, and the uplink if it is cut

    def build(self):
        """Deploy and enrol it. The seams must be in place."""
        edge = self.scheduler.edge
        self.switches = {name: Switch(name, edge) for name in (*layout.SWITCHES, *layout.HOSTS)}
        for switch in self.switches.values():
            switch.on_change, switch.is_alone = self.witness.check_wire, lambda: bool(self.not_forwarding)
        self.servers = {
            name: Server(name, layout.mac(name), self.scheduler, self, self.witness) for name in layout.NODES
        }
        for name, disks in layout.DISKS.items():
            self.servers[name].disks = [LocalDisk(*disk) for disk in disks]
        self.servers_by_mac = {server.mac: server for server in self.servers.values()}
        self.bmcs = {name: Bmc(server, edge) for name, server in self.servers.items()}
        self.ceph = rados.cluster = Cluster(edge)
        self.ceph.add_pool(layout.PUBLIC_POOL)
        for project in layout.PROJECTS:
            self.ceph.add_pool(layout.pool(project))
            public = [layout.PUBLIC_POOL] if project == "provider" else []
            self.ceph.add_user(project, writes=[layout.pool(project), *public], reads=[layout.PUBLIC_POOL])
        self.firmware = self.folder
        (self.firmware / "firmware.json").write_text(json.dumps(layout.MANIFEST))
        (self.firmware / "early.cpio.gz").write_bytes(layout.EARLY)
        self.gateways = {project: GatewayHost(self, project) for project in layout.PROJECTS}
        self.people = {person: Controller(self, person) for person in layout.PEOPLE}
        self.service = ServiceHost(self)
        for name, server in self.servers.items():
            record = {"ek": encode(server.tpm.ek), "baselines": [BASELINE], "candidate": None}
            self.service.enrol(name, record | {"hardware": hardware.parse(server.survey())})
        self.import_image("provider", layout.IMAGE)
        self.scheduler.wait(0)

    def import_image(self, project, image):
        """The provider's images are public."""
        storage, token = self.gateways[project].warden.storage, "0" * 32
        sizes = {"image": 8 << 20, "hashes": 1 << 20}
        storage.imports.import_begin(token, image.name, project == "provider", image.record["sha256"], sizes)
        for data in image.boot_files:
            storage.imports.import_file(token, data)
        storage.imports.import_finish(token, image.record)
        storage.work_end(token)
        self.inits[image.record["sha256"]] = image.init

    def close(self):
        self.scheduler.close()
        self.service.close()
        shutil.rmtree(self.folder)

    def pair_switches(self):
        """Give each node and gateway a link to both switches, and deploy that."""
        self.is_paired, self.service.description = True, layout.PAIRED
        for name, server in self.servers.items():
            server.macs.append(layout.mac(name, 1))
            self.servers_by_mac[server.macs[1]] = server
        self.service.kill()

    def host_gateways(self):
        self.hosting, self.service.description = layout.HOSTS[0], layout.HOSTED
        self.service.kill()

    def add_guest(self, host, name, mac):
        name = f"{host.name}.{name}"
        guest = self.servers[name] = self.servers_by_mac[mac] = Server(name, mac, self.scheduler, self, self.witness)
        guest.host = host
        return guest

    def vlans_of(self, server):
        """A leaf with no power counts, since it would come back with these."""
        return {switch.untagged(server.name) for switch in self.switches.values()} - {None}

    def vlan_of(self, server):
        if server.host:
            return server.vlan and (server.host.server.name, server.vlan)
        if self.is_paired:
            return min(self.vlans_of(server), default=None)
        return self.switches[layout.NODES[server.name]].untagged(server.name)

    def _gateway_through_pair(self, server):
        """Firmware has only the link that it booted on, and a member has both."""
        leaves = layout.leaves(server.name)
        for leaf in leaves if server.system else [leaves[server.macs.index(server.mac)]]:
            vlan = self.switches[leaf].untagged(server.name)
            for project, gateway in self.gateways.items() if leaf not in self.not_forwarding else ():
                if vlan in self.switches[leaf].vlans(project):
                    return gateway.port_on(vlan)
        return None

    def gateway_of(self, server):
        """Return the gateway's port that a server's untagged frames reach, if any."""
        if host := server.host:
            under = server.vlan and host.guests.line and not host.hung and self.gateway_of(host.server)
            return under.gateway.port_behind(host, server.vlan) if under else None
        if self.is_paired:
            return self._gateway_through_pair(server)
        vlan, switch = self.vlan_of(server), layout.NODES[server.name]
        if self.not_forwarding & {layout.CORE, switch, switch != layout.CORE and layout.UPLINK}:
            return None
        if layout.NODES[server.name] != layout.CORE and not all(
            vlan in self.switches[name].vlans(layout.UPLINK) for name in layout.SWITCHES
        ):
            return None
        if self.hosting in self.not_forwarding or (
            self.hosting
            and vlan
            not in self.switches[layout.CORE].vlans(self.hosting) & self.switches[self.hosting].vlans(layout.UPLINK)
        ):
            return None
        for project, gateway in self.gateways.items():
            if vlan in self.switches[self.hosting or layout.CORE].vlans(project):
                return gateway.port_on(vlan)
        return None

    def systems(self):
        return [server.system for server in self.servers.values() if server.system]
