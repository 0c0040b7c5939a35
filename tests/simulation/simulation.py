"""What can happen in a simulated site. The rules are checked after each step."""

import random
from contextlib import contextmanager
from functools import partial, wraps
from typing import NamedTuple

from ansible_collections.bolted.metal.plugins.module_utils import values

from . import convergence, layout, seams
from .fakes.node import NO_BANK
from .site import Site
from .variables import settings
from .witness import DISK_FULL

STEP_SECONDS = 5
WAITING_SECONDS = 160  # three rounds
CLOCK_ERROR = 7200


class Fault(NamedTuple):
    """What goes wrong in the middle of a run, at the `nth` edge whose name has `at` in it.

    `what` is "kill controller", "kill warden", "kill service", "lose answer", or a part for `Simulation.fail`.
    """

    what: str
    at: str = ""
    nth: int = 1


def step(method):
    @wraps(method)
    def checked(self, *arguments, **options):
        result = method(self, *arguments, **options)
        self.pass_time(STEP_SECONDS)
        return result

    return checked


class Simulation:
    def __init__(self, site):
        self.site, self.witness = site, site.witness
        self.failed = set()  # parts
        self.backup = site.folder / "backup.db"
        self._intrusions, self._accepted = 0, False

    @property
    def breaches(self):
        return self.witness.breaches

    def pass_time(self, seconds):
        """Meanwhile, every member that is in use writes a record."""
        self.site.scheduler.wait(seconds)
        for system in self.site.systems():
            if system in self.witness.in_use and system.state == "running":
                system.write()
        self.witness.check()

    # What people do.

    @step
    def run(self, person, playbook, fault=None, **variables):
        """Run one of the collection's playbooks."""
        return self.run_all([(person, playbook, variables)], fault)[0]

    def create(self, person, name, nodes=1, profile="attested", fault=None, **more):
        return self.run(person, "enclave_create", fault, **settings(name, nodes, profile), **more)

    def apply(self, person, role, member, fault=None, **variables):
        """Apply the role `container` or `guest` to a member. Its variables are given without their prefix."""
        host = {"inventory_hostname": member, "bolted_enclave": member.partition("-")[0], "__guest_first": member}
        return self.run(person, role, fault, **host, **{f"{role}_{key}": one for key, one in variables.items()})

    @step
    def together(self, *commands, order=0):
        """Run playbooks at the same time. Each command is a person, a playbook and its variables."""
        self.site.scheduler.jitter = partial(random.Random(order).uniform, 0, 0.01)
        try:
            return self.run_all(commands)
        finally:
            self.site.scheduler.jitter = None

    @step
    def fetch_keys(self, person, colleague, name):
        """Take the newest copy of an enclave's keys from a colleague, unless that would overwrite another enclave's."""
        ours, theirs = self.site.people[person], self.site.people[colleague]
        last = self.witness.declarations.get(theirs.fingerprint(name))
        if last and last.controller is theirs and ours.fingerprint(name) in (None, theirs.fingerprint(name)):
            ours.fetch_keys(name, theirs)

    @step
    def loosen_key(self, person, name):
        """Leave the key for an enclave's SSH readable by all, as a checkout from git does."""
        if (key := self.site.people[person].folder(name) / "id_ed25519").exists():
            key.chmod(0o644)

    @step
    def pair_switches(self):
        """Only a new site can be recabled. The fault `reload` is then the death of a leaf."""
        self.site.pair_switches()

    @step
    def host_gateways(self):
        """Only a new site's gateways can become machines. The fault `reload` is then also the death of their host."""
        self.site.host_gateways()

    @step
    def keep_waiting(self, count):
        """Deploy the site with this `site_warm_nodes`, and give the provider's gateway the time to act on it."""
        service = self.site.service
        service.description = service.description.model_copy(update={"warm_nodes": count})
        service.kill()
        self.site.gateways["provider"].start_jobs()
        self.site.scheduler.wait(WAITING_SECONDS)

    def _fail_over(self):
        """Do what Pacemaker does: a dead host's gateways boot on the other, with the disks that they had."""
        site = self.site
        if site.hosting in site.not_forwarding and (alive := set(layout.HOSTS) - site.not_forwarding):
            running = [f"gateway {name}" for name in layout.PROJECTS if f"gateway {name}" not in self.failed]
            for failed in (True, False):
                for part in running:
                    self.set_failed(part, failed)
                site.hosting = min(alive)

    @step
    def back_up_service(self):
        return self.run_all([("provider", "site_backup", {"site_backup_file": str(self.backup)})])[0]

    @step
    def restore_service(self):
        """Start the isolation service from the last backup. It takes back whatever has moved on since."""
        if self.backup.exists():
            self.witness.service_forgets()
            self.failed.discard("service")
            self.site.service.restore(self.backup.read_bytes())

    @step
    def rebuild_gateway(self, person):
        """Replace the project's gateway with a new host, and deploy it from this person's controller."""
        project = layout.PEOPLE[person]
        self.failed -= {f"{part} {project}" for part in ("gateway", "keylime", "disk")}
        self.witness.gateway_forgets(project, disk_too=True)
        self.site.gateways[project].install()
        self.witness.gateway_meets(project, "its gateway is rebuilt")
        return self.run_all([(person, "gateway_deploy", {})])[0]

    # What befalls nodes and members. A node that runs no member is left alone.

    @step
    def intrude(self, node):
        """Have a watched member run a program that is not on its allowlist."""
        if (system := self._running(node)) and system.member["watch"] and not system.is_intruded:
            self._intrusions += 1
            system.run_intruder(self._intrusions)

    @step
    def hang(self, node):
        if system := self._running(node):
            system.hung = True

    @step
    def reboot(self, node, seconds=50):
        """Have root run `reboot`. By default it takes longer than the watch's grace."""
        if system := self._running(node):
            system.reboot(seconds)

    @step
    def break_ssh(self, node):
        if system := self._running(node):
            system.has_broken_ssh = True

    @step
    def slow_down(self, node, seconds=300):
        """Have a member take so long over its next shutdown."""
        if system := self._running(node):
            system.shutdown_seconds = seconds

    @step
    def use_local_disks(self, node):
        if system := self._running(node):
            system.use_local_disks()

    @step
    def power_failure(self, node):
        self.site.servers[node].lose_power()

    @step
    def roll_back_disk(self, person, name, member):
        """As the provider, put a member's encrypted disk back to how it was before its last boot."""
        for disk in self.witness.disks.of(self.site.people[person].fingerprint(name), [member]):
            self.witness.disks.roll_back(disk)

    def _running(self, node):
        system = self.site.servers[node].system
        return system if system and system.serves_ssh else None

    # What befalls the site.

    @step
    def wait(self, seconds):
        self.site.scheduler.wait(seconds)

    @step
    def end_leases(self):
        self.witness.may_lose_power.update(one for one in self.site.systems() if one.server.project == "physics")
        self.site.scheduler.jump(layout.LEASE_SECONDS + 1)

    @step
    def kill(self, process):
        """`process` is "service", or "warden" and a project. It starts again by itself."""
        kind, _, project = process.partition(" ")
        self.site.service.kill() if kind == "service" else self.site.gateways[project].kill_warden()

    @step
    def fail(self, part):
        """Put a part out of order until it is mended. `set_failed` lists the kinds of part."""
        self.set_failed(part, True)

    @step
    def mend(self, part):
        self.set_failed(part, False)

    def set_failed(self, part, failed):
        site, (kind, _, name) = self.site, part.partition(" ")
        (self.failed.add if failed else self.failed.discard)(part)
        match kind:
            case "switch":
                site.switches[name].dead = failed or f"reload {name}" in self.failed
            case "reload":
                site.switches[name].dead = failed or f"switch {name}" in self.failed
                (site.not_forwarding.add if failed else site.not_forwarding.discard)(name)
                self._fail_over()
            case "uplink":
                (site.not_forwarding.add if failed else site.not_forwarding.discard)(layout.UPLINK)
            case "bmc":
                site.bmcs[name].dead = failed
            case "busy":
                site.bmcs[name].is_moody = failed
            case "tpm":
                site.servers[name].stops_at = NO_BANK if failed else ""
            case "firmware":
                site.servers[name].tampered = failed
            case "ceph":
                self.witness.memory.look()
                site.ceph.up = not failed
                for project in layout.PROJECTS:
                    self.witness.memory.disturb(project)
            case "quota":
                site.ceph.set_quota(layout.pool(name), int(failed))
                self.witness.memory.disturb(name)
            case "clock":
                site.gateways[name].clock_error = CLOCK_ERROR if failed else 0
            case "service":
                site.service.power_off() if failed else site.service.power_on()
            case "gateway" if failed:
                self.witness.gateway_forgets(name, disk_too=False)
                site.gateways[name].power_off()
            case "gateway":
                self.witness.memory.disturb(name)
                site.gateways[name].power_on()
            case "keylime" if failed:
                site.gateways[name].keylime.alive = False
            case "keylime":
                site.gateways[name].start_keylime()
            case "trunk":
                site.gateways[name].has_link = not failed
            case "disk":
                site.gateways[name].disk_is_full = failed
                if failed:
                    self.witness.gateway_meets(name, DISK_FULL)
            case "home":
                site.people[name].disk_is_full = failed
            case _:
                raise ValueError(f"the site has no part {part!r}")

    def converge(self):
        """End all faults. Then every enclave must come back with its data, and leave nothing behind when it goes."""
        convergence.check(self)

    # What follows is how playbooks are run, and what the witness is told about them.

    def run_all(self, commands, fault=None):
        started, endings = [], []
        for person, playbook, variables in commands:
            if playbook == "enclave_create" and layout.PEOPLE[person] == layout.OWN_GATEWAY:
                self._accept_nodes(person)
            shared = [one.get("enclave_name") for _, _, one in commands].count(variables.get("enclave_name")) > 1
            endings.append(self._before(self.site.people[person], playbook, variables, shared))
        for person, playbook, variables in commands:
            started.append(self.site.people[person].start(playbook, variables, fault and partial(self._plan, fault)))
        self.site.scheduler.finish(*(task for _, task in started))
        for (run, _), after in zip(started, endings, strict=True):
            after(run)
            self.witness.run_has_ended(run)
        return [run for run, _ in started]

    def _accept_nodes(self, person):
        """What a tenant with its own gateway does once, before its first enclave."""
        if not self._accepted:
            nodes = [name for (name,) in self.site.service.rows("SELECT name FROM nodes WHERE state = 'free'")]
            runs = self.run_all([(person, "gateway_deploy", {}), (person, "node_accept", {"node_accept_nodes": nodes})])
            self._accepted = all(run.ok for run in runs) and len(nodes) == len(layout.NODES)

    def _plan(self, fault, run):
        seen = 0

        def at_edge(what):
            nonlocal seen
            seen += fault.at in what
            if seen == fault.nth and not run.struck:
                run.struck = True
                self._strike(fault.what, run)

        return at_edge

    def _strike(self, what, run):
        match what:
            case "kill controller":
                run.process.alive = False
            case "kill warden":
                self.site.gateways[layout.PEOPLE[run.person]].kill_warden()
            case "kill service":
                self.site.service.kill()
            case "lose answer":
                self.site.scheduler.lose_answer()
            case part:
                self.set_failed(part, True)

    def _fingerprint(self, controller, name, variables):
        """Of the enclave that a command is about. This controller may have yet to fetch a team's latest."""
        copies = [
            one for one in self.site.people.values() if one.project == controller.project and one.fingerprint(name)
        ]
        own = controller.read(name, "enclave.json")
        if not (variables.get("enclave_admins") or (own and own["spec"]["admins"])) or not copies:
            return controller.fingerprint(name)
        return max(copies, key=lambda one: one.read(name, "enclave.json")["made"]).fingerprint(name)

    def _before(self, controller, playbook, variables, shared):
        """Tell the witness what a command names. Return what tells it how the run ended.

        If the enclave is `shared` with a run at the same time, its status may be out of date as soon as it is written.
        """
        witness, name = self.witness, variables.get("enclave_name") or variables.get("bolted_enclave")
        if playbook == "node_reclaim":
            witness.may_lose_power.update(self.site.servers[node].system for node in variables["node_reclaim_nodes"])
        if not name:
            return lambda run: None
        fingerprint, status = self._fingerprint(controller, name, variables), controller.folder(name) / "status.json"
        members = values.names(variables.get("enclave_members"), "a name")
        disks = witness.disks.of(fingerprint, members)
        volumes = witness.disks.volumes_of(fingerprint)  # Which of them are the members' is the product's to say.
        for disk in witness.disks.volumes_of(fingerprint, variables.get("enclave_delete_volumes") or ["none"]):
            disk.may_be_deleted = True
        snapshot, action = variables.get("enclave_snapshot"), variables.get("enclave_snapshot_action", "take")
        if playbook == "enclave_create":
            witness.profiles[controller.project, name].add(variables.get("enclave_profile", "attested"))
        if variables.get("enclave_abandon"):
            witness.enclave_meets(controller.project, name, "an enclave is abandoned")
        forced = values.names(variables.get("enclave_force_off"), "a name")
        witness.may_lose_power.update(
            one
            for one, enclave in witness.in_use.items()
            if (enclave, one.server.project) == (name, controller.project)
            and (one.name in forced or one.server.name in forced or variables.get("enclave_delete_disks"))
        )
        for disk in witness.disks.of(fingerprint, variables.get("enclave_accept_rollback", ["none"])):
            disk.is_rolled_back = False
        if variables.get("enclave_delete_disks"):
            witness.disks.name_for_deletion(fingerprint)
            witness.enclave_meets(controller.project, name, "a delete that did not finish")
        for member, source in variables.get("enclave_replace", {}).items():
            for disk in witness.disks.of(fingerprint, [member]):
                disk.may_be_replaced = True
                witness.disks.name_for_restore(disk, source)
        for disk in {*disks, *volumes} if snapshot else ():
            if action == "restore":
                witness.disks.name_for_restore(disk, snapshot)
            elif action == "delete":
                disk.snapshots.pop(snapshot, None)
        acknowledged = [disk.acknowledged for disk in disks]
        controller.written.clear()

        def after(run):
            if snapshot and action == "take" and run.ok:
                for disk, number in zip(disks, acknowledged, strict=True):
                    witness.disks.snapshot_is_taken(disk, snapshot, number, run)
            if run.outcome != "killed" and status.exists() and not shared:
                witness.check_status(run, controller.read(name, "status.json"), str(status) in controller.written)

        return after


@contextmanager
def simulation():
    """A new site, deployed and enrolled, with the image `debian`."""
    site = Site()
    with seams.joined(site):
        site.build()
        try:
            yield Simulation(site)
        finally:
            site.close()
