"""The enclave that converge.yml made. The tests share its boots, so they run in order."""

import csv
import json
import re
import time
from pathlib import Path

import pytest
from harness import images, measured, observe, provider
from harness.observe import CANARY, canaries, eventually, host, reaches
from harness.tenants import Enclave, at_the_gate, finish, recover

from ansible_collections.bolted.metal.plugins.module_utils import keys
from emulator import plan
from emulator.paths import LOGS

research = Enclave("physics", "research", "node1", "node2", "node3", nodes=2)
genes = Enclave("genomics", "genes", "node1", profile="open")


@pytest.fixture(scope="module", autouse=True)
def _tidy():
    yield
    host("switch1").run("systemctl stop watch-ports watch-node1 watch-node2")
    genes.delete()
    research.delete()
    assert set(observe.states().values()) == {"free"}


def test_clean_nodes_are_admitted():
    assert research.placed == {"research-1": ("node1", "trusted"), "research-2": ("node3", "trusted")}
    assert research.status["members"][0] == {
        "name": "research-1", "group": "", "site": "lab", "node": "node1", "state": "allocated",
        "trust": "trusted", "reason": "", "address": research.address(1),
    }  # fmt: skip
    observe.assert_only(research)


def test_the_root_is_an_iscsi_disk_backed_by_an_rbd_clone():
    member, disk = research.member(), research.record["members"]["research-1"]["disk"]
    root = member.check_output("findmnt --noheadings --output SOURCE /")
    assert member.check_output("lsblk --noheadings --inverse --output TRAN %s", root).split() == ["iscsi"]
    assert 19 << 30 < int(member.check_output("findmnt --noheadings --bytes --output SIZE /")) < 20 << 30
    assert (
        json.loads(host("ceph1").check_output(f"rbd info --format json bolted-physics/{disk}"))["parent"]["image"]
        == "image.debian"
    )

    member.check_output("echo written-through-to-ceph > /root/marker && sync")
    block = int(member.check_output("debugfs -R 'bmap /root/marker 0' %s 2>/dev/null", root))
    image = f"rbd.Image(cluster.open_ioctx('bolted-physics'), '{disk}')"
    offset = (1 << 20) + block * 4096
    read = f"import rados, rbd\nwith rados.Rados(conffile='') as cluster: print({image}.read({offset}, 23))"
    assert host("ceph1").check_output("python3 -c %s", read) == "b'written-through-to-ceph'"


def test_ssh_answers_with_the_host_key_from_the_payload():
    offered = observe.gateway("physics").check_output("ssh-keyscan -q %s", research.address(1))
    assert offered == f"{research.address(1)} {keys.public_ssh(research.record['members']['research-1']['host_key'])}"
    assert research.member().check_output("hostname; ls /etc/ssh | grep -c ssh_host_; true").split() == [
        "research-1",
        "0",
    ]


def test_the_tpm_holds_what_the_firmwares_build_predicted():
    measured.assert_booted_as_predicted(research.member())


def test_a_member_boots_cleanly_with_no_console_login_and_no_secret_on_its_command_line():
    member, record = research.member(), research.record["members"]["research-1"]
    assert member.run("systemctl is-system-running --wait").stdout == "running\n"
    assert member.run("pgrep -l 'getty|sulogin|^login'").rc == 1
    assert member.run("systemctl start serial-getty@ttyS0").rc != 0
    assert "login:" not in (LOGS / "node1-console.log").read_text(errors="replace")
    assert record["chap"]["secret"] not in member.check_output("cat /proc/*/cmdline /proc/cmdline | tr '\\0' ' '")
    assert record["chap"]["secret"] not in (LOGS / "node1-console.log").read_text(errors="replace")


def test_the_boot_images_hold_server_nic_drivers_and_no_shell():
    linuxboot, early = images.linuxboot(), images.early()
    assert [name for name in linuxboot if not name.startswith("lib/modules/")] == ["init"]
    assert {"ixgbe", "i40e", "ice", "bnxt_en", "mlx5_core"} <= {Path(name).name.split(".")[0] for name in linuxboot}
    programs = {name for name in early if ".so" not in name}
    tools = {"iscsid", "iscsiadm", "sfdisk", "cryptsetup", "dmsetup", "mke2fs"}
    assert programs == {"init", "usr/lib/ipsec/charon", *(f"usr/sbin/{name}" for name in tools)}


def test_altered_firmware_is_rejected_with_its_event_named():
    reason = "failed attestation: PCR 0 (firmware code) differs from the node's baseline: in PCR 0, event "
    seen = observe.service("provider").get("nodes").json()["node2"]
    assert seen["state"] == "rejected" and seen["reason"].startswith(f"physics: {reason}")
    assert "must reflash" in seen["reason"]


def test_the_altered_node_got_no_key_no_disk_and_never_the_enclaves_vlan():
    switch = host("switch1")
    clean, altered = (switch.file(f"/root/{node}.pcap").content for node in ("node1", "node2"))
    assert b"/quotes/integrity" in altered
    for request in (b"/keys/ukey", b"/keys/vkey", b"/launch"):
        assert request in clean and request not in altered
    assert b"iqn." not in altered
    assert sorted(observe.disks("physics")) == ["research-1", "research-2"]

    history = list(csv.reader(switch.check_output("journalctl --unit watch-ports --output cat").splitlines()))
    tags = {port: {row[3] for row in history if len(row) == 4 and row[2] == port} for port in ("swp1", "swp2")}
    assert str(research.record["vlan"]) in tags["swp1"]
    assert len(tags["swp2"]) == 1 and str(research.record["vlan"]) not in tags["swp2"]
    assert "node2" not in observe.vlans()


def test_an_airlock_reaches_boot_and_attestation_services_and_nothing_else():
    """The probes are sent from the switch ports of two nodes that wait at the gate."""
    waiting = Enclave("physics", "waiting", "light1", "light2")
    with at_the_gate(waiting):
        own, other = (waiting.record["visits"][node] for node in ("light1", "light2"))
        here, there = (observe.neighbour(visit["address"]) for visit in (own, other))
        observe.in_namespace("light1", "ip", "route", "replace", "default", "via", here)

        assert observe.open_ports("light1", here) == [80]
        assert observe.http("light1", f"http://{here}/v1/claim.json")[1]["agent_id"] == own["agent_id"]
        assert observe.http("light1", f"http://{here}/v2.1/agents/{own['agent_id']}", {})[0] == 200
        assert observe.http("light1", f"http://{here}/v2.1/agents/{other['agent_id']}", {})[0] == 403
        assert observe.http("light1", f"http://{here}/v2.1/agents/")[0] == 404
        hosts = [one.address for one in plan.hosts()]
        for address in [
            there,
            other["address"],
            observe.neighbour(research.address(1)),
            research.address(1),
            plan.MIRROR,
            *hosts,
        ]:
            assert observe.open_ports("light1", address) == [], address
    observe.assert_only(research, waiting)
    waiting.delete()


def test_members_reach_each_other_by_name_and_keep_time():
    member = research.member()
    assert reaches(member, "research-2", 22) and reaches(research.member(2), "research-1", 22)
    assert not reaches(member, plan.MIRROR, 80)
    assert observe.passes_jumbo_frames(member, research.address(2))
    before = time.time()
    assert before - 1 < float(member.check_output("date +%s.%N")) < time.time() + 1


def test_without_encryption_the_provider_reads_disks_and_traffic_and_can_join_the_vlan():
    """The control for the scenario `sealed`."""
    assert provider.sees_a_marker(research) == {"ceph": True, "iscsi": True, "peer": True}
    with provider.intruder(research) as answers:
        assert answers(f"{research.address(1)}:22", f"{research.address(1)}:7") == ["open", "closed"]


def test_recovery_scrubs_every_byte_that_a_tenants_kernel_can_use():
    """Linux keeps the first MiB empty, and never touches what UEFI reserves."""
    ranges = re.findall(r"^(\w+)-(\w+) : System RAM", research.member().check_output("cat /proc/iomem"), re.M)
    usable = [(int(start, 16), int(end, 16) + 1) for start, end in ranges if int(start, 16) >= 1 << 20]
    assert sum(end - start for start, end in usable) > 1000 << 20
    observe.plant_canaries("node2")
    recover("node2")
    assert observe.states()["node2"] == "free"
    assert {hex(start): canaries("node2", start, end) for start, end in usable if canaries("node2", start, end)} == {}


def test_release_scrubs_attests_and_frees_the_node():
    write = f"import sys; [sys.stdout.buffer.write({CANARY!r} * 1000) for _ in range(2000)]"
    research.member().check_output("python3 -c %s > /dev/shm/canary", write)
    assert canaries("node1") > 1_000_000

    output = research.run("release").succeeded().output
    assert "node1: passed by Keylime" in output
    assert canaries("node1") == 0
    assert (research.status["members"], research.status["parked"]) == ([], ["research-1", "research-2"])
    assert (observe.states()["node1"], observe.vlans()) == ("free", {})
    observe.assert_only()


def test_the_other_project_uses_the_node_as_open_and_the_projects_are_apart():
    """research-1 moves to node3, with its files. Both enclaves have one subnet, so only VLANs part them."""
    moving = research.start("create", nodes=1, placement=["node3"])
    genes.run("create", subnet=research.record["spec"]["subnet"]).succeeded()
    finish(moving).succeeded()
    assert genes.placed == {"genes-1": ("node1", "unattested")}
    assert research.member().file("/root/marker").content_string == "written-through-to-ceph\n"
    assert not genes.member().file("/root/marker").exists

    beacons = {
        genes: observe.neighbour(research.address(1), 100),
        research: observe.neighbour(research.address(1), 101),
    }
    for enclave, address in beacons.items():
        enclave.member().check_output(f"ip address add {address}/22 dev bolted0")
        eventually(lambda enclave=enclave, address=address: reaches(observe.gateway(enclave.project), address, 22))
    assert not reaches(research.member(), beacons[genes], 22)
    assert not reaches(genes.member(), beacons[research], 22)
