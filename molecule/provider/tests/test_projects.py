"""Projects, people, leases, secrets, and losing the isolation service's host."""

import json
import subprocess

from harness import observe
from harness.observe import eventually, host
from harness.tenants import deploy, deployed, play, recover

from ansible_collections.bolted.metal.plugins.module_utils.site.state import bundle_name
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


def test_a_person_who_leaves_keeps_no_working_credential_and_the_members_keep_their_disks(enclave, tmp_path):
    def works(person):
        folder = tmp_path / person / "lab"
        ssh = ["ssh", "-F", "/dev/null", "-o", "BatchMode=yes", "-o", f"UserKnownHostsFile={RUN / 'known_hosts'}"]
        login = subprocess.run([*ssh, "-i", folder / "gateway_key", "root@172.30.12.2", "true"], check=False)
        token, hold = (observe.service("physics", (folder / name).read_text()) for name in ("token", "hold_token"))
        key = (folder / "ceph.keyring").read_text().split()[3]
        return (
            token.get("caller").is_success,
            login.returncode == 0,
            hold.post("holds", json={"nodes": [], "label": "none"}).is_success,
            host("ceph1").run("rados --id bolted-physics --key %s lspools", key).rc == 0,
        )

    def unpack(person):
        (tmp_path / person).mkdir(exist_ok=True)
        subprocess.run(["tar", "-x", "-f", SITE / bundle_name("physics", person), "-C", tmp_path / person], check=True)

    def target():
        return eventually(lambda: observe.gateway("physics").run("pidof tgtd").stdout)

    hosts, user = "bolted_isolation,bolted_ceph,gateway-physics", enclave("physics", "user", "light1")
    deploy(physics(people=["physics", "bea"]), hosts).succeeded()
    unpack("physics"), unpack("bea")
    user.run("create").succeeded()
    before = target()
    assert works("bea") == (True, True, True, True)
    assert "give everybody there a new bundle" in deploy(hosts=hosts).succeeded().text
    assert (works("physics"), works("bea")) == ((True, True, False, False), (False, False, False, False))
    play("physics", "gateway_deploy").failed("Ceph refuses this key, so the gateway keeps the one that it has")
    unpack("physics"), lifecycle.unpack_bundles()
    assert works("physics") == (True, True, True, True) and target() != before
    observe.assert_only(user)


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
    play("clinic", "gateway_deploy").succeeded()  # Its own gateway needs the new CA too.


def test_a_node_is_removed_and_added_again(enclave):
    with deployed(lambda site, _: site["site_nodes"].pop("light2")):
        assert "light2" not in observe.states()
        faults.inject("light2", "port")
        play("provider", "site_audit", site_audit_repair=True).succeeded()
        assert observe.vlans() == {"light2": {faults.STRAY_VLAN}}
    enclave("genomics", "user", "light2").run("create").succeeded()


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
