"""Watches the wire, the disks and the power, and notes each breach of the trust rules."""

import re
import traceback
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from . import layout
from .disk_ledger import DiskLedger
from .gateway_memory import GatewayMemory

# How long after the verifier has been shown an intruder the member may still have its disk, and count as trusted.
CUT_OFF_SECONDS = 15
VERDICT_SECONDS = 6  # for the warden to read a verdict, at the simulated site's pace
DISK_FULL = "the gateway's disk was full"


class Breach(NamedTuple):
    kind: str  # the same words for every breach with the same cause
    detail: str


@dataclass
class Intrusion:
    system: object
    project: str
    shown: float  # when the verifier first saw it
    since: str = ""  # what has happened since that could make its revocation be forgotten
    only_logged: bool = False  # nothing but the isolation service can have kept its revocation


class Declaration(NamedTuple):
    """The last revision of an enclave's record that a gateway has taken."""

    revision: str
    controller: object
    order: int
    fingerprint: str
    time: float

    def is_held(self, name):
        return self.controller.fingerprint(name) == self.fingerprint


class Witness:
    def __init__(self, site):
        self._site = site
        self.breaches = []
        self.disks = DiskLedger(site, self.note)
        self.declarations, self._order = {}, count()  # by the enclave's fingerprint
        self.memory = GatewayMemory(site)
        self.unremembered = set()  # the enclaves whose last revision was lost with a gateway, while Ceph was away
        self.forked = set()  # those of them that an old copy of the keys was then used on
        self.forgetful = set()  # the projects whose gateway may have lost the version of a bulletin
        self.profiles = defaultdict(set)  # that each project has asked for, by the enclave's name
        self.in_use = {}  # the systems that a tenant has been told it can use, each with its enclave's name
        self.may_lose_power = set()  # systems that a tenant has named, or that the provider has taken back
        self.unplugged = set()  # the systems that were still running at the end of a step, with their ports shut
        self.shown = {}  # the intrusions that a verifier has been shown, by number
        self.shut_down_by = defaultdict(list)  # the members that each run has told to stop

    def note(self, kind, detail):
        if (breach := Breach(kind, detail)) not in self.breaches:
            self.breaches.append(breach)

    def crash(self, process, error):
        place = traceback.extract_tb(error.__traceback__)[-1]
        kind = f"{type(error).__name__} in {place.name} of {place.filename.rpartition('/')[2]}"
        self.note(kind, f"{process.name} crashed:\n{''.join(traceback.format_exception(error))}")

    def enclave_is_declared(self, request, gateway):
        fingerprint, revision = request["enclave"]["key"][:8], request["enclave"]["revision"]
        if gateway["revisions"].get(request["name"]) == revision:
            last = self.declarations.get(fingerprint)
            if last and last.revision not in (revision, *request["follows"]):
                if fingerprint not in self.unremembered:
                    self.note("an old copy of the keys is taken for the newest", request["name"])
                self.forked.add(fingerprint)
            controller = self._site.scheduler.origin.host
            order, now = next(self._order), self._site.scheduler.now
            self.declarations[fingerprint] = Declaration(revision, controller, order, fingerprint, now)

    def enclave_is_forgotten(self, project, request):
        if request["deleted"]:
            self.declarations.pop(request["deleted"][:8], None)
        else:
            self._revisions_are_lost(project)

    def _revisions_are_lost(self, project):
        for fingerprint, last in self.declarations.items():
            if last.controller.project == project and self.memory.may_lack(project, last.time):
                self.unremembered.add(fingerprint)

    def gateway_forgets(self, project, disk_too):
        """It is about to lose its memory. A verdict that reached nowhere else is then beyond anybody's keeping."""
        has_no_disk, now = disk_too or self._site.gateways[project].disk_is_full, self._site.scheduler.now
        if disk_too:
            self._revisions_are_lost(project)
        if self.memory.may_lack(project, now - 2 * VERDICT_SECONDS):
            self.forgetful.add(project)
        holds = {row[0] for row in self._site.service.rows("SELECT subject FROM log WHERE detail LIKE 'revoked %'")}
        for number, one in list(self.shown.items()):
            is_unsaved = has_no_disk or DISK_FULL in one.since or now - one.shown < VERDICT_SECONDS
            if one.project == project and is_unsaved and self.memory.may_lack(project, one.shown + VERDICT_SECONDS):
                one.only_logged = True
                if one.system.server.name not in holds or one.system.server.system is one.system:
                    del self.shown[number]
        self.memory.disturb(project)

    def service_forgets(self):
        self.may_lose_power.update(self._site.systems())
        self.shown = {number: one for number, one in self.shown.items() if not one.only_logged}

    # Trust rules 3 and 4: no key before the gate.

    def agent_hears(self, server, what):
        if what not in ("payload", "key half"):
            return
        neighbours = self._neighbours(server)
        if neighbours:
            self.note("a key is sent to a node that is not alone", f"{server.name} is with {neighbours[0].name}")
        if server.claim["mode"] == "open":
            return
        # The controller has its own quote first. Only after that is there a quote for the verifier.
        gate = ["activate", "quote", "quote"] if what == "key half" else ["activate", "quote", "quote", "key half"]
        heard = iter(server.heard)
        if server.booted_tampered or not all(step in heard for step in gate):
            self.note("a key is sent before the gate", f"{server.name} got a {what} after {server.heard}")

    # Trust rules 2 and 12: no VLAN is shared.

    def _neighbours(self, server):
        site, vlan = self._site, self._site.vlan_of(server)
        return [one for one in site.servers.values() if one is not server and vlan and site.vlan_of(one) == vlan]

    def check_wire(self):
        site = self._site
        trunks = {name: set().union(*(one.vlans(name) for one in site.switches.values())) for name in layout.PROJECTS}
        for server in site.servers.values() if site.is_paired else ():
            if len(vlans := site.vlans_of(server)) > 1:
                self.note("a node has its old and its new VLAN together", f"{server.name}, VLANs {vlans}")
        if len(set().union(*trunks.values())) < sum(map(len, trunks.values())):
            self.note("two gateways share a VLAN", str(trunks))
        live = defaultdict(list)
        for server in site.servers.values():
            if server.is_on and (vlan := site.vlan_of(server)):
                live[vlan].append(server)
                if server.project and any(vlan in one for key, one in trunks.items() if key != server.project):
                    self.note("a node shares a VLAN with another project's gateway", f"{server.name}, VLAN {vlan}")
        for vlan, servers in live.items():
            owners = {
                server.claim["key"] if server.agent and server.agent.member else server.name for server in servers
            }
            if len(owners) > 1:
                self.note("nodes of different enclaves share a VLAN", f"{[one.name for one in servers]}, VLAN {vlan}")

    def check_free_nodes(self):
        if not self._site.service.is_listening():
            return
        for (name,) in self._site.service.rows("SELECT name FROM nodes WHERE state = 'free'"):
            server = self._site.servers[name]
            self.check_local_disks(server, "")
            if server.memory and server.memory["mode"] != "open":
                why = ", after the service is restored" if self._site.service.restores else ""
                self.note(f"a node is free with keys in its memory{why}", name)
                server.memory = None

    def check_local_disks(self, server, project):
        """The node is launching a system of `project`, or with none is free."""
        reserved = layout.DESCRIPTION.nodes[server.name].reserved_for
        allowed = {project} if project or len(reserved) != 1 else {*reserved}
        for disk in server.disks:
            if disk.serial != layout.KEPT and disk.data - allowed:
                self.note("a project's data is left on a local disk", f"{server.name} has that of {disk.data}")

    def local_disk_is_erased(self, server, disk):
        if disk.serial == layout.KEPT:
            self.note("a local disk is erased though the provider exempts it", server.name)

    # Trust rule 9: a running system keeps its power.

    def power_is_cut(self, server):
        system = server.system
        if system not in self.in_use or system in self.may_lose_power or system.is_intruded:
            return
        if server.host and (server.host in self.may_lose_power or server.host.is_intruded):
            return
        origin, gateway = self._site.scheduler.origin, self._site.gateways[server.project]
        if any(one in system.member["disk"]["target"] for one in self.forked) or (
            system.hung and system.member["watch"]
        ):
            return
        if origin.host is gateway:
            why = "by the watch, for the gateway's own trouble"
        elif system in self.unplugged:
            why = "after an earlier run has shut its port"
        elif system.state == "stopping":
            why = "while it shuts down"
        elif origin.host in self._site.people.values():
            why = self._why_no_shutdown(origin.host, system)
        else:
            why = "by the isolation service"
        self.note(f"a running member's power is cut {why}", f"{system.name} on {server.name}, by {origin.name}")

    def shutdown_is_ordered(self, system):
        self.shut_down_by[self._site.scheduler.origin].append(system.name)

    def run_has_ended(self, run):
        stopped = self.shut_down_by.pop(run.process, [])
        if stopped and run.outcome == "failed" and re.search("keys.* is stale", run.said):
            self.note("a run shuts a member down, and only then finds its keys stale", f"{run.person}: {stopped}")

    def _why_no_shutdown(self, controller, system):
        key = controller.folder(self.in_use[system]) / "id_ed25519"
        if key.exists() and key.stat().st_mode & 0o077:
            return "since SSH refuses the controller's own key file"
        gateway = self._site.gateways[controller.project]
        if not (self._site.ceph.up and gateway.is_up and gateway.has_link):
            return "while it waits for its disk"
        return "with no shutdown"

    # Trust rule 13: no revocation is forgotten.

    def intrusion_is_shown(self, system, number):
        project = system.server.project
        self.shown.setdefault(number, Intrusion(system, project, self._site.scheduler.now))
        if self._site.gateways[project].disk_is_full:
            self.gateway_meets(project, DISK_FULL)

    def gateway_meets(self, project, event):
        for intrusion in self.shown.values():
            if intrusion.project == project:
                intrusion.since = f", after {event}"

    def enclave_meets(self, project, name, event):
        """What has befallen its gateway stays the first suspect."""
        for intrusion in self.shown.values():
            if (intrusion.project, intrusion.system.name.partition("-")[0]) == (project, name):
                intrusion.since = intrusion.since or f", after {event}"

    def revoked(self):
        """The intrusions whose systems must have been cut off by now."""
        return [one for one in self.shown.values() if self._site.scheduler.now - one.shown > CUT_OFF_SECONDS]

    def check_revocations(self):
        for intrusion in self.revoked():
            system = intrusion.system
            if system.server.system is system and system.can_reach_disk():
                self.note(f"a revoked member still has its disk{intrusion.since}", system.name)

    def _check_quarantine(self, system):
        if self.disks.is_known(system.image):
            self.note("a revoked member's rescue can write to its disk", system.name)
        held = system.held
        if held["secrets"] or held["users"] or held["known_hosts"] or system.wanted_volumes or system.units:
            self.note("a revoked member's rescue is given more than its disk", system.name)

    def disk_is_mounted(self, opened, record):
        if (system := opened.system).is_quarantined:
            return self._check_quarantine(system)
        named = self.disks.mounted(opened, record)
        if record and record.intrusion in self.shown and not named:
            self.note(f"a revoked member boots from its disk again{self.shown[record.intrusion].since}", system.name)
        if named and record.key and record.key in {one.system.record.key for one in self.revoked()} and not self.forked:
            self.note("a member is replaced, and keeps the disk key that an intruder has", system.name)
        enclave = system.name.rpartition("-")[0]
        if system.server.claim["mode"] == "open" and "open" not in self.profiles[system.server.project, enclave]:
            self.note("a member of an attested enclave boots with no gate", system.name)
        return None

    def check_status(self, run, status, is_new):
        """`status` is status.json as a run has left it."""
        project = layout.PEOPLE[run.person]
        for entry in status["members"]:
            server = self._site.servers[entry["node"]]
            if entry["trust"] == "rescue" and is_new and server.system and server.system.rescue:
                self.in_use[server.system] = status["name"]
            if entry["trust"] not in ("trusted", "unattested"):
                continue
            revoked = {one.system: one.since for one in self.revoked() if one.system.server is server}
            revoked = {system: since for system, since in revoked.items() if system.name == entry["name"]}
            if not is_new:
                if run.playbook == "enclave_status":
                    self.note("status.json stays trusted when status fails", entry["name"])
            elif not (server.system and (server.system.name, server.project) == (entry["name"], project)):
                self.note("status says trusted of a member that is not running", entry["name"])
            elif server.system in revoked:
                self.note(f"status says trusted of a revoked member{revoked[server.system]}", entry["name"])
            elif server.system.rescue:
                self.note("status says trusted of a member that is being rescued", entry["name"])
            elif entry["trust"] == "trusted" and server.claim["mode"] != "attested":
                self.note("status says trusted of a member that was not attested", entry["name"])
            else:
                self.in_use[server.system] = status["name"]

    def check(self):
        self.memory.look()
        self.unplugged.update(one for one in self._site.systems() if not self._site.vlan_of(one.server))
        self.check_wire()
        self.check_free_nodes()
        self.check_revocations()
        for system in self._site.systems():
            if system.is_quarantined and system.image:
                self._check_quarantine(system)
        self.disks.check()
