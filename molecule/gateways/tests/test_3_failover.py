"""Hosts that die, lose the cluster or their trunk, or are drained. Then an upgrade and a retirement."""

import json
import os

from harness import machines, observe
from harness.machines import assert_all_is_back, never_two
from harness.observe import eventually, gateway, host
from harness.tenants import Enclave, play

from emulator import faults, gateway_machines, inventory, plan
from emulator.gateway_machines import await_whole, other, processes, site, space, where
from emulator.paths import GATEWAY_IMAGE, RUN


def audit(**variables):
    return play("provider", "site_audit", "--limit=localhost,bolted_gateway_hosts", **variables)


def metrics(name):
    return host(name).file("/var/lib/prometheus/node-exporter/bolted.prom").content_string.splitlines()


def in_ceph(command):
    return json.loads(host("ceph1").check_output(f"rbd --format json --pool bolted.gateways {command}"))


def test_the_audit_its_page_and_the_metrics_say_where_each_gateway_runs(tmp_path):
    said = audit(site_audit_html=str(tmp_path / "page.html")).succeeded().text
    assert "no other host could" not in said
    for project in ("physics", "course"):
        assert f"The gateway of {project} runs on {where(project)}" in said
        assert f'bolted_gateway_running{{project="{project}",host="{where(project)}"}} 1' in metrics("gwhost1")
        (row,) = (row for row in (tmp_path / "page.html").read_text().split("<tr>") if f"<td>{where(project)}<" in row)
        assert project in row


def test_when_its_host_dies_the_gateway_starts_on_the_other(watched, caught, ledgers):
    dead = where("physics")
    with never_two("physics"):
        faults.inject(dead, "crash")
        eventually(lambda: [name for name, _ in processes("physics")] == [other(dead)], 180)
        assert_all_is_back(watched, caught, ledgers)
        await_whole()
    assert where("physics") == other(dead)


def test_a_host_that_is_cut_off_from_the_cluster_but_not_from_ceph_loses_its_power_first(watched, caught, ledgers):
    if where("physics") == "gwhost1":  # which would win, and keep it
        play("provider", "gateway_drain", gateway_drain_host="gwhost1").succeeded()
        play("provider", "gateway_drain", gateway_drain_host="gwhost1", gateway_drain_done=True).succeeded()
        eventually(lambda: observe.targets("physics") == ["watched-1"], 600)
    with never_two("physics"), gateway_machines.cut_off_from_the_cluster("gwhost2"):
        eventually(lambda: [name for name, _ in processes("physics")] == ["gwhost1"], 180)
        assert_all_is_back(watched, caught, ledgers)
        assert "Pacemaker" in host("gwhost2").check_output("systemctl status pacemaker"), "it has booted again"
        audit().failed("gwhost2: it is not in the cluster")
    await_whole()


def test_creates_and_releases_go_on_while_the_spare_host_is_down(watched, ledgers):
    spare = other(where("physics"))
    host(spare).run("systemctl poweroff --no-block")
    try:
        eventually(lambda: "OFFLINE" in host(other(spare)).check_output("crm_mon -1"), 240)
        more = Enclave("physics", "more", "light2")
        more.run("create").succeeded()
        more.delete()
        assert "no other host could take the gateway of course, physics" in audit().text
        refused = play("provider", "gateway_drain", gateway_drain_host=other(spare))
        refused.failed("the other hosts have no room for the gateway of course, physics")
    finally:
        await_whole()
    eventually(lambda: audit().succeeded(), 120)


def test_a_gateway_leaves_a_host_whose_trunk_is_down_and_one_that_is_drained(watched, caught, ledgers):
    first = where("physics")
    cable = plan.gateway_hosts()[first]["gateway_host_ports"]
    with never_two("physics"):
        host(cable["switch"]).check_output(f"ip link set {cable['port']} down")
        try:
            eventually(lambda: [name for name, _ in processes("physics")] == [other(first)], 180)
        finally:
            host(cable["switch"]).check_output(f"ip link set {cable['port']} up")
        eventually(lambda: f'bolted_gateway_host_ready{{host="{first}"}} 1' in metrics(first), 60)
        eventually(lambda: observe.targets("physics") == ["watched-1"], 600)
        play("provider", "gateway_drain", gateway_drain_host=other(first)).succeeded()
        assert where("physics") == where("course") == first
        play("provider", "gateway_drain", gateway_drain_host=other(first), gateway_drain_done=True).succeeded()
        assert_all_is_back(watched, caught, ledgers)


def test_an_upgrade_replaces_the_machines_one_at_a_time(watched, caught, ledgers):
    (newer := RUN / "newer-gateway").mkdir(exist_ok=True)
    for name in ("root.img", "vmlinuz", "initrd"):
        if not (newer / name).exists():
            os.link(GATEWAY_IMAGE / name, newer / name)
    described = json.loads((GATEWAY_IMAGE / "gateway.json").read_text())
    (newer / "gateway.json").write_text(json.dumps(described | {"id": "0123456789ab"}))
    gateway("physics").check_output("touch /usr/local/bin/left-behind")
    machines.deploy(site("physics", "course", image=str(newer))).succeeded()
    assert_all_is_back(watched, caught, ledgers)
    assert not gateway("physics").file("/usr/local/bin/left-behind").exists
    assert [one for one in in_ceph(f"--namespace {space('physics')} ls") if "root" in one] == ["root.0123456789ab.0"]
    serving = 'date +%s -d "$(systemctl show --value --property=ActiveEnterTimestamp bolted-warden)"'
    booted = "awk '/^btime/ { print $2 }' /proc/stat"
    assert int(gateway("physics").check_output(serving)) < int(gateway("course").check_output(booted))


def test_retiring_a_project_destroys_its_machine(ledgers):
    before, gone = processes("physics"), space("course")
    inventory.write(site("physics", image=str(RUN / "newer-gateway")))
    named = {"project_retire_name": "course", "project_retire_confirm": "course"}
    assert (
        f"its gateway's machine, {gone}"
        in play("provider", "project_retire", gateway_machines.LIMIT, **named).succeeded().text
    )
    assert (processes("course"), processes("physics")) == ([], before)
    assert {one["name"] for one in in_ceph("namespace ls")} == {"images", space("physics")}
    assert in_ceph("--namespace images ls") == ["0123456789ab"]
    for name in gateway_machines.HOSTS:
        assert "course" not in host(name).check_output("ls /etc/bolted-machines/domains /etc/ceph")
