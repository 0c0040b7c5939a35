"""Inventory, names, ways in and out, growing, shrinking, rebooting and hooks. The tests share one enclave, in order."""

import json
import socket

import pytest
from harness import observe
from harness.observe import reaches
from harness.tenants import Enclave, play

from emulator import faults, plan

LIGHT = ["light1", "light2", "light3"]
work = Enclave("physics", "work", *LIGHT, nodes=2, subnet="192.168.77.0/28")
UPLINK = next(one.address for one in plan.hosts() if one.name == "gateway-physics")


@pytest.fixture(scope="module", autouse=True)
def _running():
    work.run("create").succeeded()
    yield
    work.delete()
    observe.assert_only()


def mark(*numbers):
    for number in numbers:
        work.member(number).check_output("touch /run/same-boot")


def same_boot(*numbers):
    return [work.member(number).file("/run/same-boot").exists for number in numbers]


def test_input_as_people_type_it_changes_nothing():
    typed = {
        "name": " Work ",
        "nodes": "2",
        "profile": "Attested ",
        "placement": "light1, LIGHT2,light3",
        "disk_size": "20 GiB",
    }
    assert work.run("create", **typed).succeeded().changed == 0


def test_members_resolve_each_other_on_the_chosen_subnet():
    assert work.member().check_output("getent hosts work-2").split() == ["192.168.77.3", "work-2"]
    assert reaches(work.member(2), "work-1", 22)


def test_the_tenants_own_playbook_runs_on_admitted_members_alone(tmp_path):
    (tmp_path / "bolted.yml").write_text("plugin: bolted.metal.enclave\nenclaves: [work]\n")
    task = {"ansible.builtin.copy": {"content": "{{ bolted_node }}", "dest": "/root/node"}}
    (tmp_path / "own.yml").write_text(json.dumps([{"hosts": "work:&trusted", "tasks": [task]}]))

    def run():
        return play("physics", tmp_path / "own.yml", "--inventory", tmp_path / "bolted.yml")

    run().succeeded()
    assert [work.member(number).file("/root/node").content_string for number in (1, 2)] == ["light1", "light2"]

    faults.inject("light2", "power-cut")
    work.run("status").failed("work-2 on light2 is unreachable: its power is off")
    warnings, _, played = run().succeeded().output.partition("PLAY [")
    assert "work-2 is left out of the inventory" in warnings
    assert "work-1" in played and "work-2" not in played
    work.run("create").succeeded()


def test_egress_is_off_until_asked_for_and_then_filtered():
    member, ceph = work.member(), plan.hosts("ceph")[0].address
    member.check_output(f"echo 'deb [trusted=yes] http://{plan.MIRROR}/ ./' > /etc/apt/sources.list")
    assert not reaches(member, plan.MIRROR, 80)

    work.run("create", egress=[f"{plan.MIRROR}:80", f"{ceph}:3300"]).succeeded()
    member.check_output("apt-get update && apt-get install --yes nftables")
    assert member.check_output("getent hosts work-2").split()[1] == "work-2"
    assert reaches(observe.gateway("physics"), plan.hosts("isolation")[0].address, 8443)
    assert not reaches(member, plan.hosts("isolation")[0].address, 8443)
    assert reaches(observe.gateway("physics"), ceph, 3300) and not reaches(member, ceph, 3300)

    work.run("create").failed("enclave_egress is left out, which would close their ways out")
    assert reaches(member, plan.MIRROR, 80)
    work.run("create", egress=[]).succeeded()
    assert not reaches(member, plan.MIRROR, 80)


def test_a_published_port_is_forwarded_from_its_sources_alone():
    def banner():
        return observe.in_namespace("controller", "ssh-keyscan", "-T2", "-p2222", UPLINK).stdout

    door = {"port": 2222, "member": "work-2", "member_port": 22, "sources": "0.0.0.0/0"}
    assert banner() == ""
    work.run("create", publish=[door]).succeeded()
    assert (work.folder / "known_hosts").read_text().splitlines()[1].split()[2] in banner()
    with socket.create_connection((UPLINK, 2222), 5) as kept, socket.create_connection((UPLINK, 2222), 5) as ended:
        assert kept.recv(200).startswith(b"SSH-") and ended.recv(200).startswith(b"SSH-")
        work.run("create", publish=[door | {"sources": plan.CONTROLLER}]).succeeded()
        assert observe.goes_on_with_ssh(kept)
        work.run("create", publish=[door | {"sources": "172.30.200.0/24"}]).succeeded()
        assert not observe.goes_on_with_ssh(ended)
    assert banner() == ""
    work.run("create", publish=[]).succeeded()


def test_growing_and_shrinking_leave_the_others_alone_and_hooks_run(tmp_path):
    note = {"ansible.builtin.copy": {"content": "{{ bolted_nodes | join }}", "dest": str(tmp_path / "before")}}
    visit = {
        "ansible.builtin.command": "touch /root/greeted",
        "delegate_to": "{{ item }}",
        "loop": "{{ bolted_members }}",
    }
    (tmp_path / "before.yml").write_text(json.dumps([note]))
    (tmp_path / "after.yml").write_text(json.dumps([visit]))
    mark(1, 2)

    hooks = {f"{when}_admission": str(tmp_path / f"{when}.yml") for when in ("before", "after")}
    work.run("create", nodes=3, **hooks).succeeded()
    assert (tmp_path / "before").read_text() == "light3"
    assert [work.member(number).file("/root/greeted").exists for number in (1, 2, 3)] == [False, False, True]

    work.run("create").failed("add -e enclave_weaken=before_admission,after_admission")
    work.run("create", weaken=list(hooks)).succeeded()
    assert (list(work.placed), work.status["parked"], observe.states()["light3"]) == (
        ["work-1", "work-2"],
        ["work-3"],
        "free",
    )
    assert same_boot(1, 2) == [True, True]
    observe.assert_only(work)


def test_named_members_reboot_and_a_rolling_reboot_stops_at_a_failure():
    mark(1, 2)
    work.run("reboot", members="work-2").succeeded()
    assert same_boot(1, 2) == [True, False]

    mark(2)
    faults.inject("light1", "mute")
    work.run("reboot", rolling=True).failed("work-1 did not come back, so no other member was rebooted")
    assert same_boot(2) == [True]
    assert (work.placed["work-1"], observe.states()["light1"]) == (("light1", "unreachable"), "held")

    faults.inject("light1", "none")
    work.run("reboot").succeeded()
    assert same_boot(1, 2) == [False, False]
    observe.assert_only(work)
