"""The deployed site: a second run, its units, and a reboot of every host."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import observe, secrets
from harness.observe import eventually, host
from harness.tenants import play

from emulator import faults, plan, switches

UNITS = {
    **({"switch1": {"ports"}} if switches.make("switch1") == "ovs" else {}),
    "isolation": {"isolation"},
    "gateway-physics": {
        "firewall", "dhcp", "resolver", "web", "time", "registrar", "verifier", "disk@21000", "ipsec", "warden",
    },
}  # fmt: skip


def test_a_second_site_deploy_changes_nothing_and_shows_no_secret():
    result = play("provider", "site_deploy", "-vvvv", "--diff").succeeded()
    assert result.changed == 0
    assert secrets.leaks(secrets.of_site(), {"output": result.output} | secrets.logs_and_boot_files()) == []


@pytest.mark.parametrize("name", UNITS)
def test_our_units_are_hardened(name):
    for unit in UNITS[name]:
        host(name).check_output(f"systemd-analyze security --threshold=35 bolted-{unit}")


def test_ceph_keeps_its_data_in_bluestore():
    assert json.loads(host("ceph1").check_output("ceph osd metadata 0"))["osd_objectstore"] == "bluestore"


def test_site_audit_finds_a_port_that_was_moved_by_hand_and_repairs_it_on_request():
    faults.inject("node1", "port")
    play("provider", "site_audit").failed(
        f"switch1: {switches.port_name('switch1', 'swp1')} is access 999, and should be shut"
    )
    assert observe.vlans() == {"node1": {faults.STRAY_VLAN}}
    assert play("provider", "site_audit", site_audit_repair=True).succeeded().changed == 1
    assert observe.vlans() == {}


def test_every_daemon_comes_back_after_a_reboot_of_every_host(enclave):
    running = enclave("physics", "running", "light1")
    running.run("create").succeeded()
    before = observe.vlans()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(observe.reboot, [one.name for one in plan.hosts()]))

    for one in plan.hosts():
        assert (
            host(one.name).check_output("systemctl list-units --failed --no-legend 'bolted*' 'ceph*' 'o*vs*'") == ""
        ), one.name
    for name, units in UNITS.items():
        host(name).check_output("systemctl is-active " + " ".join(f"bolted-{unit}" for unit in units))
    assert observe.vlans() == before
    eventually(lambda: observe.targets("physics") == ["running-1"], 120)
    observe.assert_only(running)
    running.run("create", nodes=2, placement=["light1", "light2"]).succeeded()
