"""The enclave that converge.yml made. Meanwhile the sealed member boots, on the core that these tests leave idle."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import images, measured, observe
from harness.observe import host, reaches
from harness.tenants import Enclave, at_the_gate

from ansible_collections.bolted.metal.plugins.module_utils import keys
from emulator import plan
from emulator.paths import LOGS

pytestmark = pytest.mark.usefixtures("booting_ward")


def test_clean_nodes_are_admitted(research):
    assert research.placed == {"research-1": ("node1", "trusted"), "research-2": ("node3", "trusted")}
    first = research.status["members"][0]
    assert 0 < time.time() - first.pop("seen") < 3600
    assert first == {
        "name": "research-1", "group": "", "host": None, "site": "lab", "node": "node1", "state": "allocated",
        "trust": "trusted", "reason": "", "address": research.address(1), "rescue": False,
    }  # fmt: skip
    observe.assert_only(research)


def test_the_root_is_an_iscsi_disk_backed_by_an_rbd_clone(research):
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


def test_ssh_answers_with_the_host_key_from_the_payload(research):
    # It connects once for each type of key, and a busy emulated CPU can take more than its default 5 s to answer.
    offered = observe.gateway("physics").check_output("ssh-keyscan -q -T60 %s", research.address(1))
    assert offered == f"{research.address(1)} {keys.public_ssh(research.record['members']['research-1']['host_key'])}"
    assert research.member().check_output("hostname; ls /etc/ssh | grep -c ssh_host_; true").split() == [
        "research-1",
        "0",
    ]


def test_the_tpm_holds_what_the_firmwares_build_predicted(research):
    measured.assert_booted_as_predicted(research.member())


def test_a_member_boots_cleanly_with_no_console_login_and_no_secret_on_its_command_line(research):
    member, record = research.member(), research.record["members"]["research-1"]
    assert member.run("systemctl is-system-running --wait").stdout == "running\n"
    assert member.run("pgrep -l 'getty|sulogin|^login'").rc == 1
    assert member.run("systemctl start serial-getty@ttyS0").rc != 0
    assert "login:" not in (LOGS / "node1-console.log").read_text(errors="replace")
    assert record["chap"]["secret"] not in member.check_output("cat /proc/*/cmdline /proc/cmdline | tr '\\0' ' '")
    assert record["chap"]["secret"] not in (LOGS / "node1-console.log").read_text(errors="replace")


def test_the_boot_images_hold_server_nic_drivers_and_no_shell():
    linuxboot, early = images.linuxboot(), images.early()
    assert [name for name in linuxboot if not name.startswith(("lib/modules/", "lib/firmware/"))] == ["init"]
    assert "lib/firmware/intel/ice/ddp/ice.pkg" in linuxboot
    assert {"ixgbe", "i40e", "ice", "bnxt_en", "mlx5_core"} <= {Path(name).name.split(".")[0] for name in linuxboot}
    programs = {name for name in early if ".so" not in name and not name.startswith("lib/spare-firmware/")}
    tools = {"iscsid", "iscsiadm", "sfdisk", "cryptsetup", "dmsetup", "mke2fs", "e2fsck"}
    assert programs == {"init", "usr/lib/ipsec/charon", *(f"usr/sbin/{name}" for name in tools)}


def test_an_airlock_reaches_boot_and_attestation_services_and_nothing_else(research):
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
        others = [there, other["address"], observe.neighbour(research.address(1)), research.address(1), plan.MIRROR]
        others += hosts
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda address: observe.open_ports("light1", address), others))
        assert dict(zip(others, found, strict=True)) == {address: [] for address in others}
    observe.assert_only(research, waiting)
    waiting.delete()


def test_members_reach_each_other_by_name_and_keep_time(research):
    member = research.member()
    assert reaches(member, "research-2", 22) and reaches(research.member(2), "research-1", 22)
    assert not reaches(member, plan.MIRROR, 80)
    assert observe.passes_jumbo_frames(member, research.address(2))
    before = time.time()
    assert before - 1 < float(member.check_output("date +%s.%N")) < time.time() + 1
