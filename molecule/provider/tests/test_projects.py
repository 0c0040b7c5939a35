"""Projects, people, leases, secrets, and losing the isolation service's host."""

import json
import subprocess

from harness import observe
from harness.observe import eventually, host
from harness.tenants import deploy, deployed, play, recover

from emulator import faults, lifecycle, plan
from emulator.paths import RUN

SITE = RUN / "site"


def physics(**settings):
    return lambda site, _: site["site_projects"]["physics"].update(settings)


def test_quotas_and_a_lease_that_is_renewed_warned_of_and_ends(enclave):
    user = enclave("physics", "user", "light1", "light2", nodes=1)
    with deployed(physics(max_nodes=1, lease="60s")):
        user.run("create", nodes=2).failed("would have 2 nodes, and its quota is 1")
        user.run("create").succeeded()
        assert "light1: leased until" in user.run("renew").succeeded().output
        assert "the lease of" not in user.run("status").succeeded().output
        eventually(lambda: "the lease of light1 ends at" in user.run("status").text, 60)
        eventually(lambda: observe.states()["light1"] == "rejected", 60)
        assert "power:0" in observe.chassis("light1") and observe.disks("physics") == ["user-1"]
    user.run("status").failed("light1 is no longer this enclave's")
    log = play("physics", "site_log").succeeded().text
    assert "service reclaim light1 its lease expired" in log and "physics/physics renew light1" in log
    assert "provider/provider" not in log.partition("physics/physics renew")[2] and "node-hours" in log
    user.run("create").succeeded()


def test_a_person_who_leaves_loses_the_service_and_the_gateway(tmp_path):
    def works(person):
        token = (tmp_path / person / "lab/token").read_text()
        ssh = ["ssh", "-F", "/dev/null", "-o", "BatchMode=yes", "-o", f"UserKnownHostsFile={RUN / 'known_hosts'}"]
        login = subprocess.run(
            [*ssh, "-i", tmp_path / person / "lab/gateway_key", "root@172.30.12.2", "true"], check=False
        )
        return observe.service("physics", token).get("caller").is_success, login.returncode == 0

    hosts = "bolted_isolation,gateway-physics"
    with deployed(physics(people=["physics", "ann", "bea"]), hosts):
        for person in ("ann", "bea"):
            (tmp_path / person).mkdir()
            subprocess.run(
                ["tar", "-x", "-f", SITE / f"bundles/physics.{person}.tar", "-C", tmp_path / person], check=True
            )
        assert works("ann") == works("bea") == (True, True)
        deploy(physics(people=["physics", "ann"]), hosts).succeeded()
        assert (works("ann"), works("bea")) == ((True, True), (False, False))


def test_every_secret_is_rotated_under_a_running_member(enclave):
    user = enclave("physics", "user", "light1")
    user.run("create").succeeded()
    names = ["tls/ca.pem", "tls/isolation.pem", "secrets/switch_key", "ceph/projects/physics.keyring"]
    before, token = [(SITE / name).read_text() for name in names], observe.service("physics").headers["Authorization"]
    deploy(hosts="all", site_rotate="authority,switch_key,physics").succeeded()
    user.run("status").failed("CERTIFICATE_VERIFY_FAILED")
    lifecycle.unpack_bundles()
    assert not any((SITE / name).read_text() == old for name, old in zip(names, before, strict=True))
    assert observe.service("physics", token.split()[1]).get("caller").status_code == 401
    assert host("switch1").file("/root/.ssh/authorized_keys").content_string.count("bolted-isolation") == 1
    user.run("create", nodes=2, placement=["light1", "light2"]).succeeded()


def test_a_project_and_a_node_are_removed_and_added_again(enclave):
    def without(site, groups):
        del site["site_projects"]["genomics"], site["site_nodes"]["light2"]
        del groups["bolted_gateways"]["hosts"]["gateway-genomics"]

    user, hosts = enclave("genomics", "user", "light1"), "bolted_isolation,bolted_ceph"
    user.run("create").succeeded()
    deploy(without, hosts).failed("genomics still has light1, so the inventory must name both")
    user.run("release").succeeded()
    try:
        deploy(without, hosts).succeeded()
        assert observe.service("genomics").get("caller").status_code == 401 and "light2" not in observe.states()
        assert "bolted-genomics" not in host("ceph1").check_output("ceph auth ls") and observe.disks("genomics") == [
            "user-1"
        ]
        faults.inject("light2", "port")
        play("provider", "site_audit", site_audit_repair=True).succeeded()
        assert observe.vlans() == {"light2": {faults.STRAY_VLAN}}
    finally:
        deploy(hosts=f"{hosts},gateway-genomics").succeeded()
        lifecycle.unpack_bundles()
    user.run("create", placement="light2").succeeded()


def test_the_service_audits_on_a_timer_and_a_monitor_sees_it():
    monitor = observe.service("provider", (SITE / "secrets/monitor_token").read_text())
    with observe.site_setting(lambda site: site.update(audit_interval=2)):
        eventually(lambda: monitor.get("health").is_success)
        faults.inject("light1", "port")
        eventually(lambda: "is access 999" in monitor.get("health").text)
        assert "bolted_audit_findings 1.0" in monitor.get("metrics").text
    eventually(lambda: observe.vlans() == {})


def test_the_service_loses_its_host_and_is_restored(enclave, tmp_path):
    old, new = enclave("physics", "old", "light1"), enclave("genomics", "new", "light4")
    old.run("create").succeeded()
    play("provider", "site_backup", site_backup_file=str(tmp_path / "backup.db")).succeeded()
    deploy(site_restore=str(tmp_path / "backup.db")).failed("has a database, so nothing is restored")
    new.run("create").succeeded()
    host("isolation").check_output("touch /wipe")
    observe.reboot("isolation")
    deploy().failed("has lost the site's database")
    old.member().check_output("touch /run/same-boot")

    deploy(site_restore=str(tmp_path / "backup.db")).succeeded()
    old.run("status").succeeded()
    assert old.member().file("/run/same-boot").exists
    assert (observe.states()["light4"], observe.chassis("light4")) == ("rejected", "power:0\n")
    eventually(lambda: set(observe.vlans()) == {"light1", "physics"})
    play("provider", "site_log", site_log_file=str(tmp_path / "log.json")).succeeded()
    entries = json.loads((tmp_path / "log.json").read_text())["entries"]
    assert {one["subject"] for one in entries if one["action"] == "moved on"} == plan.nodes().keys() - {"light1"}
    recover()
    new.run("create").succeeded()
    play("provider", "site_audit").succeeded()
