"""A filer host that is a QEMU machine, whose kernel enforces limits and AppArmor. The tests run in order."""

import pytest
from harness import observe
from harness.tenants import deploy, deployed, with_filer_host

from emulator import machines
from emulator.bench import filers

MEMORY = 400 << 20
GROUP = "/sys/fs/cgroup/bolted.slice/bolted-filers.slice/bolted-filers-0.slice"


@pytest.fixture(scope="module")
def machine():
    def change(variables, groups):
        with_filer_host(variables, groups)
        limits = {"filer_host_cpus": "0.5", "filer_host_memory": f"{MEMORY >> 20}M"}
        groups["bolted_filers"]["hosts"]["filer1"] = {"ansible_host": started.address, **limits}

    filers.prepare_workstation()
    with machines.started(1) as started, deployed(with_filer_host, "ceph1"):
        deploy(change, "filer1").succeeded()
        with filers.filer("genomics", started.address, "confined") as port:
            filers.work(port)
            yield observe.host(started.address)
            filers.work(port)


def server(machine):
    return machine.check_output("pgrep -x ganesha.nfsd")


def as_a_filer(machine, command):
    """In the container's cgroup, as code that had taken over one of its servers would be."""
    group = machine.check_output(f"cut -d: -f3- /proc/{server(machine)}/cgroup")
    return machine.run(f"echo $$ > '/sys/fs/cgroup{group}/cgroup.procs' && {{ {command}; }}")


def test_every_process_of_the_filer_is_under_the_profile_and_is_denied_nothing(machine):
    labels = machine.check_output(f"for pid in $(cat {GROUP}/*/cgroup.procs); do cat /proc/$pid/attr/current; done")
    assert set(labels.splitlines()) == {"bolted-filer (enforce)"} and len(labels.splitlines()) > 4
    assert not [line for line in machine.check_output("journalctl --dmesg").splitlines() if '"DENIED"' in line]


def test_the_servers_that_came_with_the_host_no_longer_listen(machine):
    ports = {line.split()[4].rpartition(":")[2] for line in machine.check_output("ss -Htuln").splitlines()}
    assert ports == {"22", "2200"}


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("date > /tmp/file", True),
        ("date > /var/tmp/file", False),
        ("cp /usr/bin/true /tmp/copy && /tmp/copy", False),
        ("python3 -c 'import socket; socket.socket(socket.AF_PACKET, socket.SOCK_RAW)'", False),
    ],
)
def test_the_profile_alone_stops_what_root_could_otherwise_do(machine, command, allowed):
    machine.check_output("sh -c %s", command)
    assert (machine.run("aa-exec --profile=bolted-filer -- sh -c %s", command).rc == 0) == allowed


def test_memory_past_the_limit_is_refused_and_the_filer_lives(machine):
    before = server(machine)
    hog = "echo 1000 > /proc/self/oom_score_adj; python3 -c 'b\"x\" * {}'"
    assert machine.run(hog.format(MEMORY)).rc == 0
    assert as_a_filer(machine, hog.format(1 << 20)).rc == 0
    assert as_a_filer(machine, hog.format(MEMORY)).rc != 0
    assert "oom_kill 1" in machine.check_output(f"cat {GROUP}/memory.events")
    assert server(machine) == before


def test_a_busy_container_is_throttled(machine):
    def throttled():
        return int(machine.check_output(f"grep nr_throttled {GROUP}/cpu.stat").split()[1])

    before = throttled()
    as_a_filer(machine, "timeout 10 sha256sum /dev/zero")
    assert throttled() > before + 20
    assert machine.check_output(f"cat {GROUP}/cpu.max") == "50000 100000"
