"""From a host of its own into a machine, and a second project beside it."""

import pytest
from harness import machines
from harness.observe import gateway, host

from emulator import gateway_machines, inventory
from emulator.gateway_machines import HOSTS, processes, site


def hosts(groups):
    return groups["bolted_gateway_hosts"]["hosts"]


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda groups: hosts(groups).pop("gwhost2"), "bolted_gateway_hosts has 1 host"),
        (lambda groups: hosts(groups)["gwhost2"].pop("gateway_host_fence"), "gwhost2 has no gateway_host_fence"),
        (
            lambda groups: hosts(groups)["gwhost2"]["gateway_host_fence"].update(password="wrong"),
            "cannot fence gwhost2",
        ),
        (lambda groups: groups["bolted_gateway_hosts"]["vars"].update(gateway_host_memory="1G"), "too little memory"),
        (lambda groups: groups["bolted_gateway_hosts"]["vars"].pop("gateway_host_apparmor"), "has AppArmor off"),
    ],
    ids=["one host", "no fence", "a fence that does not work", "memory", "AppArmor"],
)
def test_what_would_not_work_is_named_before_anything_changes(slip, message):
    def state():
        looked_at = "ls -l --full-time /etc/bolted-isolation/site.json /etc/bolted-machines /etc/corosync; true"
        return [host(name).check_output(looked_at) for name in ("isolation", *HOSTS)]

    before = state()
    try:
        machines.deploy(lambda variables, groups: (site("physics")(variables, groups), slip(groups))).failed(message)
    finally:
        inventory.write()
    assert state() == before


def test_a_project_moves_into_a_machine_with_its_members_running(watched, caught, ledgers):
    boot = "cat /proc/sys/kernel/random/boot_id"
    before = watched.member().check_output(boot)
    machines.deploy(site("physics")).succeeded()
    watched.run("status")  # which gives ssh_config the new address
    machines.assert_all_is_back(watched, caught, ledgers)
    assert watched.member().check_output(boot) == before
    old = host("gateway-physics")
    assert old.run("pgrep -x tgtd || pgrep -f '[-]m warden' || grep bolted-controller /root/.ssh/authorized_keys").rc
    assert "swp42" not in host("switch1").check_output("ovs-vsctl list-ports br-bolted").split()


def test_a_further_project_is_one_entry_and_disturbs_no_other(ledgers):
    def others():
        service = host("isolation").check_output("systemctl show --value --property=MainPID bolted-isolation")
        return processes("physics"), gateway("physics").check_output("pgrep -x tgtd; pgrep -f '[-]m warden'"), service

    before = others()
    machines.deploy(site("physics", "course")).succeeded()
    assert others() == before
    assert gateway_machines.where("course") != gateway_machines.where("physics")
    assert gateway("course").check_output("systemctl is-system-running --wait") == "running"
    assert machines.deploy(site("physics", "course")).succeeded().changed == 0
    assert machines.deploy(site("physics", "course"), "--check").succeeded().changed == 0
