"""What the switches, the gateway, Ceph and the service's database hold, whatever a playbook reports."""

from contextlib import contextmanager

from simulation import layout
from simulation.simulation import simulation

# The warden removes Keylime's records in a job of its own.
SWEEP_SECONDS = 65


@contextmanager
def checked_site():
    with simulation() as site:
        yield site
        assert site.breaches == []


def states(site):
    return dict(map(tuple, site.site.service.rows("SELECT name, state FROM nodes")))


def powered(site):
    return {name for name, server in site.site.servers.items() if server.is_on}


def vlans(site):
    """The VLANs on the port of each node and gateway that is not shut."""
    switches = site.site.switches.values()
    ports = {port: switch.vlans(port) for switch in switches for port in switch.ports if port != layout.UPLINK}
    return {port: carried for port, carried in ports.items() if carried}


def images(site, project="physics"):
    return site.site.ceph.pools[layout.pool(project)].images


def disks(site, project="physics"):
    """The member that each of the project's disks belongs to."""
    return sorted(name.split(".")[1] for name in images(site, project) if name.startswith("disk."))


def exports(site, project="physics"):
    """The member that each of the gateway's iSCSI targets belongs to."""
    targets = site.site.gateways[project].disks.targets()
    return sorted(target.name.partition(":")[2].split(".")[1] for target in targets)


def keylime_records(site, project="physics"):
    gateway = site.site.gateways[project]
    return [*gateway.registrar.records, *gateway.verifier.records]


def assert_only(site, *enclaves, project="physics"):
    """The project holds what these enclaves need and nothing more: no node, VLAN, export or agent record has leaked."""
    for _ in range(SWEEP_SECONDS // 5):
        if keylime_records(site, project):
            site.pass_time(5)
    assert keylime_records(site, project) == []

    members = {name: node for enclave in enclaves for name, (node, _) in enclave.placed.items()}
    networks = {enclave.record["vlan"] for enclave in enclaves} - {None}
    held = site.site.service.rows(f"SELECT name, state FROM nodes WHERE project = '{project}'")
    assert dict(map(tuple, held)) == dict.fromkeys(members.values(), "allocated")
    ports = vlans(site)
    assert ports.get(project, set()) == networks
    assert {node for node in layout.NODES if ports.get(node, set()) & networks} == set(members.values())
    assert site.site.gateways[project].programs.vlans == {f"enclave{vlan}": vlan for vlan in networks}
    assert exports(site, project) == sorted(members)
    running = {one.name: one.server.name for one in site.site.systems() if one.server.project == project}
    assert running == members
