"""Rehearsals, pages and credentials from the environment. The tests share one enclave."""

import base64
import hashlib
import json
import shutil
import time

import pytest
from harness import observe, store
from harness.tenants import Enclave, deploy, play

from emulator import controller, inventory
from emulator.paths import FIRMWARE, RUN

HOSTILE = '<script>alert("x")</script>{{ 6 * 7 }}'
BEGAN = int(time.time())
team = Enclave("physics", "habit", "light1", "light2", nodes=1)
NAMED = {"enclave_name": "habit"}
ABANDON = {"enclave_abandon": "habit", "enclave_force_off": "light1"}


@pytest.fixture(scope="module", autouse=True)
def _running():
    try:
        team.run("create").succeeded()
        yield
    finally:
        team.delete()


def everything():
    """What any playbook could change: controllers' files, the service's log, the gateway's state, and Ceph's images."""
    paths = [path for folder in ("homes", "site") for path in (RUN / folder).rglob("*") if path.is_file()]
    return (
        {path: hashlib.sha256(path.read_bytes()).digest() for path in paths},
        observe.service("provider").get("log", params={"since": BEGAN}).json(),
        observe.service("provider").get("nodes").json(),
        observe.gateway("physics").check_output("sha256sum /var/lib/bolted-warden/state.json"),
        observe.host("ceph1").check_output("rbd ls -l bolted-physics"),
    )


@pytest.mark.parametrize(
    ("project", "playbook", "variables", "said"),
    [
        ("physics", "enclave_create", team.variables, None),
        ("physics", "enclave_create", team.variables | {"enclave_nodes": "2"}, "Would admit habit-2 on light2"),
        ("physics", "enclave_status", NAMED, None),
        ("physics", "enclave_renew", NAMED, None),
        ("physics", "enclave_benchmark", NAMED | {"enclave_benchmark_jobs": "files"}, "Would load the first"),
        ("physics", "enclave_reboot", NAMED, "Would shut down habit-1"),
        ("physics", "enclave_snapshot", NAMED | {"enclave_snapshot": "a"}, "Would take snapshot a of habit-1"),
        ("physics", "enclave_release", NAMED | {"enclave_delete_disks": "habit"}, "Would delete 1 disk"),
        ("physics", "enclave_release", NAMED | ABANDON, "Would give up the nodes"),
        ("physics", "node_accept", {"node_accept_nodes": "light2"}, "Would accept light2"),
        ("physics", "node_console", {"node_console_node": "habit-1"}, None),
        ("physics", "node_list", {}, None),
        ("physics", "image_list", {}, None),
        ("physics", "image_delete", {"image_delete_name": "none"}, None),
        ("physics", "site_log", {}, None),
        ("physics", "gateway_deploy", {}, None),
        ("provider", "node_maintain", {"node_maintain_nodes": "light2"}, "Would take light2 out of service"),
        ("provider", "node_reclaim", {"node_reclaim_nodes": "light1"}, "Would cut light1 off"),
        ("provider", "node_enrol", {"node_enrol_nodes": "light2"}, "Would boot light2"),
        ("provider", "node_recover", {"node_recover_nodes": "light2", "node_recover_wipe_disks": "yes"}, "Would boot"),
        ("provider", "baseline_publish", {}, None),
        ("provider", "site_audit", {"site_audit_repair": True}, None),
        ("provider", "site_backup", {"site_backup_file": str(RUN / "site/copy.db")}, "Would copy the database"),
        ("provider", "firmware_build", {"firmware_build_output": str(FIRMWARE)}, None),
        ("provider", "firmware_build", {"firmware_build_output": str(RUN / "site/new")}, "Would build the firmware"),
        ("provider", "image_build", {"image_build_output": str(RUN / "site/new.img")}, "Would build a Debian 13"),
        ("provider", "site_deploy", {}, None),
        ("provider", "site_deploy", {"site_rotate": "physics"}, "Would remove"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rehearsal_says_what_would_happen_and_changes_nothing(project, playbook, variables, said):
    before = everything()
    result = play(project, playbook, "--check", "--diff", **variables).succeeded()
    assert (said in result.text and result.changed) if said else not result.changed, result.output[-4000:]
    assert everything() == before


def test_a_rehearsal_sees_a_missing_library_and_a_deploy_puts_it_back():
    machine, pip = observe.host("isolation"), "/opt/bolted/venv/bin/pip"
    machine.check_output(f"{pip} uninstall --yes python-ipmi")
    try:
        assert play("provider", "site_deploy", "--check", "--limit=localhost,isolation").succeeded().changed == 1
        assert machine.run(f"{pip} show python-ipmi").rc == 1
    finally:
        deploy().succeeded()
    assert machine.run(f"{pip} show python-ipmi").rc == 0


def test_an_import_is_rehearsed(tmp_path):
    before, image = everything(), store.tiny(tmp_path / "image")
    result = play("physics", "image_import", "--check", image_import_name="tiny", image_import_file=str(image))
    assert "Would import tiny" in result.succeeded().text and everything() == before


@pytest.mark.parametrize(
    ("change", "nearest"),
    [
        (lambda site, _: site.update(site_mtuu=1500), "site_mtu"),
        (lambda _, groups: groups["bolted_gateways"]["vars"].update(gateway_ipsek="kernel"), "gateway_ipsec"),
    ],
)
def test_a_slip_in_the_inventory_is_named(change, nearest):
    try:
        deploy(change).failed(f"did you mean {nearest}?")
    finally:
        inventory.write()


def test_the_pages_keep_text_as_text(tmp_path):
    provider, pages = observe.service("provider"), [tmp_path / "a page.html", tmp_path / "audit.html"]
    provider.put("nodes/light1/maintenance", json={"reason": HOSTILE}).raise_for_status()
    try:
        team.run("status", status_html=str(pages[0])).succeeded()
        play("provider", "site_audit", site_audit_html=str(pages[1])).succeeded()
    finally:
        provider.put("nodes/light1/maintenance", json={"reason": ""}).raise_for_status()
    status, audit = (page.read_text() for page in pages)
    for text in (status, audit):
        assert "&lt;script&gt;alert(&#34;x&#34;)&lt;/script&gt;{{ 6 * 7 }}" in text and "<script" not in text
    assert 'title="gate: ' in status and "switch1 " in audit and f"<td>{team.record['vlan']}<td>enclave" in audit


def test_a_job_with_its_bundle_in_the_environment_hands_its_results_on(tmp_path):
    shutil.copytree(team.folder, tmp_path / "enclaves/habit")
    job = {
        "BOLTED_HOME": str(tmp_path),
        "BOLTED_BUNDLE": base64.encodebytes((RUN / "site/bundles/physics.tar").read_bytes()).decode(),
        "ANSIBLE_SHOW_CUSTOM_STATS": "true",
        "ANSIBLE_CALLBACK_RESULT_FORMAT": "json",
    }
    said = team.run("status", env=job).succeeded().output
    stats = json.loads(said.partition("RUN: ")[2])
    assert stats["bolted_enclaves"]["habit"]["members"][0]["trust"] == "trusted"
    token = (controller.home("physics") / "lab/token").read_text()
    assert not any(token in path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    team.run("status", env=job | {"BOLTED_BUNDLE": "physics.tar"}).failed("is not a bundle in base64")
