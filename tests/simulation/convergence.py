"""Once faults stop, a rerun converges and nothing has leaked. Tenants here do only what the product advises."""

import re

from ansible_collections.bolted.metal.plugins.module_utils.provider.inspection import ENROLMENT

from . import layout
from .variables import PROFILES, settings

MOST_RUNS = 6
# An old copy of the keys can outlive a deletion. DiskLedger judges whether anyone had asked for that.
MISSING = r"disk\.([\w-]+)\S+ is missing from Ceph"
SUMMARY = re.compile(r"\S+ has \d+ members? of the|Run enclave_create again")


def check(simulation):
    site = simulation.site
    for part in sorted(simulation.failed):
        simulation.set_failed(part, False)
    for system in site.systems():
        system.shutdown_seconds = 0
    simulation.pass_time(35)
    if simulation.witness.forked:  # Only people can merge two copies of the keys. DiskLedger has seen to the disks.
        return
    for system in site.systems():
        if system.refuses_news and system.server.project not in simulation.witness.forgetful:
            simulation.witness.note("a member refuses the gateway's bulletins", system.name)
    _recover_nodes(simulation)
    _return_to_unrecorded(simulation)
    for project, name in _enclaves(site):
        for controller in _holders(simulation, project, name):
            if not (_bring_back(simulation, controller, name) and _delete(simulation, controller, name)):
                return
    if site.service.description.warm_nodes:
        simulation.keep_waiting(0)
        simulation.run("provider", "site_audit", site_audit_repair=True)  # for a node whose BMC was dead as it left
    _recover_nodes(simulation)
    simulation.pass_time(65)
    for kind, leaked in _leaks(site).items():
        if leaked and not simulation.witness.forked:
            simulation.witness.note(f"{kind} is left behind", str(leaked))


def _return_to_unrecorded(simulation):
    """A team's first create can die with its turn taken, and nothing else stored. Its person runs something again."""
    for controller in simulation.site.people.values():
        for path in sorted(controller.home.glob("locks/*.turn.json")):
            if not controller.fingerprint(name := path.name.removesuffix(".turn.json")):
                simulation.run(controller.person, "enclave_snapshot", enclave_name=name)


def _enclaves(site):
    return sorted({(one.project, path.parent.name) for one in site.people.values() for path in one.records()})


def _holders(simulation, project, name):
    """One holder of each enclave of that name: whoever changed it last. The enclave that was changed last is first."""
    found = {}
    for controller in simulation.site.people.values():
        if controller.project == project and (fingerprint := controller.fingerprint(name)):
            found.setdefault(fingerprint, controller)
    declared = simulation.witness.declarations
    found |= {key: one.controller for key, one in declared.items() if key in found and one.is_held(name)}
    return [found[key] for key in sorted(found, key=lambda key: -declared[key].order if key in declared else 0)]


def _stuck(simulation, what, run):
    """The first line that gives a reason, less the names and numbers in it, says which kind of trouble this is."""
    lines = run.lines[-1].splitlines() if run.lines else ["it crashed"]
    reason = next((line for line in lines if not SUMMARY.match(line)), lines[0])
    words = re.sub(r"\S*[\d/]\S*|\b[abc]\b", "_", reason)[:70]
    if not simulation.witness.forked:
        simulation.witness.note(f"{what} fails: {words}", run.said)
    return False


def _bring_back(simulation, controller, name):
    spec, person = controller.read(name, "enclave.json")["spec"], controller.person
    profile = next(key for key, flags in reversed(PROFILES.items()) if _has(spec, flags))
    variables = settings(name, spec["nodes"], profile) | {"enclave_volumes": spec["volumes"]}
    if spec["admins"]:  # A colleague may have grown its volumes since.
        variables |= {"enclave_admins": spec["admins"], "enclave_volumes": []}
    for _ in range(MOST_RUNS):
        run = simulation.run(person, "enclave_create", **variables)
        if run.ok:
            break
        hung = [
            one.name for one in simulation.site.systems() if (one.hung or one.has_broken_ssh) and one.name in run.said
        ]
        variables.pop("enclave_replace", None)
        if "is half deleted" in run.said:
            return True
        if gone := re.findall(r"volume-(\S+) is missing from Ceph", run.said):
            variables["enclave_volumes"] = [one for one in variables["enclave_volumes"] if one["name"] not in gone]
            variables["enclave_delete_volumes"] = [*variables.get("enclave_delete_volumes", []), *gone]
        elif members := re.findall(r"(\S+) was revoked", run.said) + re.findall(MISSING, run.said):
            variables["enclave_replace"] = dict.fromkeys(members, "fresh")
        elif restores := re.findall(r"half restored.* enclave_replace=(\S+):(\S+),", run.said):
            variables["enclave_replace"] = dict(restores)
        elif members := re.findall(r"(\S+) stopped while .* rolled back", run.said):
            variables["enclave_accept_rollback"] = members
        elif strays := re.findall(r"node_reclaim_nodes=(\S+)", run.said):
            simulation.run("provider", "node_reclaim", node_reclaim_nodes=strays[0].split(","))
        elif "choose another enclave_subnet" in run.said:
            variables["enclave_subnet"] = "10.99.0.0/24"
        elif hung and "enclave_force_off" in run.said:
            simulation.run(person, "enclave_reboot", enclave_name=name, enclave_members=hung, enclave_force_off=hung)
        elif "it is cut off after" in run.said or any(one.state != "running" for one in simulation.site.systems()):
            simulation.pass_time(layout.BOOT_TIMEOUT)
        elif "too few free nodes" in run.said or "run node_accept" in run.said:
            _recover_nodes(simulation)
    else:
        return _stuck(simulation, "a create", run)
    variables.pop("enclave_replace", None)
    again = simulation.run(person, "enclave_create", **variables)
    if again.changed or not again.ok:
        simulation.witness.note("a second create is not idle", again.said)
    return True


def _has(spec, flags):
    return all(spec[key.removeprefix("enclave_")] == value for key, value in flags.items())


def _delete(simulation, controller, name):
    run = simulation.run(controller.person, "enclave_release", enclave_name=name, enclave_delete_disks=name)
    return run.ok or _stuck(simulation, "a delete", run)


def _recover_nodes(simulation):
    """The provider's timer recovers nodes. Whoever interrupted an enrolment runs it again."""
    if simulation.site.service.rows(f"SELECT 1 FROM nodes WHERE project = 'provider' AND label = '{ENROLMENT}'"):
        run = simulation.run("provider", "node_enrol")
        if not run.ok:
            _stuck(simulation, "an enrolment", run)
    if simulation.site.service.rows("SELECT 1 FROM nodes WHERE state = 'rejected' OR project = 'provider'"):
        run = simulation.run("provider", "node_recover")
        if not run.ok:
            _stuck(simulation, "a recovery", run)


def _leaks(site):
    gateways, pools = site.gateways.values(), [site.ceph.pools[layout.pool(one)] for one in layout.PROJECTS]
    open_ports = [port for switch in site.switches.values() for port in switch.ports if switch.vlans(port)]
    return {
        "a node": [tuple(row) for row in site.service.rows("SELECT name, state FROM nodes WHERE state != 'free'")],
        "a running server": [name for name, server in site.servers.items() if server.is_on],
        "a VLAN": [tuple(row) for row in site.service.rows("SELECT id, project, network FROM vlans")] or open_ports,
        "a gateway's port": [name for gateway in gateways for name in gateway.programs.vlans],
        "an export": [target.name for gateway in gateways for target in gateway.disks.targets()],
        "a Keylime record": [key for one in gateways for key in (*one.registrar.records, *one.verifier.records)],
        "a disk": [name for pool in pools for name in (*pool.images, *pool.objects)],
    }
