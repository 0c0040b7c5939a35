"""Taking servers in, and mending them between tenants."""

import json
from contextlib import contextmanager

import pytest
from harness import observe
from harness.observe import host
from harness.tenants import deployed, impatient, play, recover

from emulator import faults, inventory, plan, processes, redfish
from emulator.paths import LOGS, node_folder
from emulator.redfish_documents import SYSTEM


def enrol(*nodes, **more):
    return play("provider", "node_enrol", node_enrol_nodes=nodes, **{f"node_enrol_{key}": more[key] for key in more})


def record(node):
    return observe.service("provider").get(f"nodes/{node}/enrolment").json()


@contextmanager
def put_back(node):
    enrolled = record(node)
    try:
        yield enrolled
    finally:
        faults.inject(node, "none")
        observe.service("provider").put(f"nodes/{node}/enrolment", json=enrolled).raise_for_status()


def reject(node):
    for move in ("take", "abandon"):
        assert observe.service("physics").post("moves", json={"nodes": {node: {"move": move}}}).json()["errors"] == {}


def test_the_preflight_lists_each_server_and_changes_nothing(enclave):
    faults.inject("light3", "account")
    log, start = LOGS / "node3-redfish.log", (LOGS / "node3-redfish.log").stat().st_size
    result = play("provider", "site_preflight").failed("light3: see TO CHANGE above")
    assert "node3 Lab Emulated 1.0 UEFI TPM2_0, Enabled nothing" in result.text
    assert "list them in bmc.known_accounts: backdoor" in result.text
    asked = log.read_bytes()[start:]
    assert b"GET" in asked and b"POST" not in asked and b"PATCH" not in asked
    assert not host("isolation").file("/opt/bolted-preflight").exists


def test_the_preflight_switches_secure_boot_off_when_asked():
    login = plan.node("node3")["bmc"]
    curl = f"curl -fsk -u {login['username']}:{login['password']} https://{login['address']}{SYSTEM}/SecureBoot"
    host("isolation").check_output(f"{curl} -X PATCH -d %s", '{"SecureBootEnable": true}')
    play("provider", "site_preflight").failed("add -e site_preflight_fix=node3")
    assert json.loads(host("isolation").check_output(curl))["SecureBootEnable"] is True
    play("provider", "site_preflight", site_preflight_fix="node3").succeeded()
    assert json.loads(host("isolation").check_output(curl))["SecureBootEnable"] is False


def test_a_bad_inventory_touches_no_host():
    inventory.write(lambda site, _: site["site_nodes"]["node1"].update(port="swp48"))
    try:
        result = play("provider", "site_deploy").failed(
            "site_nodes.node1 and entry 1 of site_uplinks have the same port"
        )
    finally:
        inventory.write()
    assert "switch1]" not in result.output
    play("provider", "site_deploy", "--limit=isolation").failed("add localhost to --limit")


def test_an_endorsement_key_needs_a_root_that_the_provider_supplied(tmp_path):
    redfish.make_certificate(tmp_path / "other.pem")
    with put_back("light1") as enrolled:
        enrol("light1", ek_roots=str(tmp_path)).failed("from CN=swtpm-localca, does not verify against")
        enrol("light1", ek_roots="").failed("set node_enrol_ek_roots")
        assert record("light1") == enrolled and enrolled["hardware"]["ek_certified_by"] == "CN=swtpm-localca"
        faults.inject("light1", "infiniband")
        assert (
            "light1 is not rented, since nothing isolates its links InfiniBand"
            in enrol("light1", ek_roots="unchecked").succeeded().text
        )
        assert record("light1")["hardware"]["ek_certified_by"] is None


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("port", "light1 is not cabled as the inventory says: a port that the inventory gives it has light2 on it"),
        ("bmc", "light1 is not cabled as the inventory says: it runs on after its BMC cut the power"),
    ],
)
def test_swapped_cables_are_found(key, message):
    def swap(site, _):
        first, second = site["site_nodes"]["light1"], site["site_nodes"]["light2"]
        first[key], second[key] = second[key], first[key]

    with deployed(swap):
        result = enrol("light1", "light2").failed(message)
    assert "light2 is not cabled as the inventory says" in result.text


def test_tenants_select_by_hardware_and_labels_and_use_a_second_nic(enclave):
    lights = [name for name in plan.nodes() if plan.is_light(name)]
    picky = enclave("physics", "picky", *lights, nodes=1)
    picky.run("create", select={"gpus": 2}).failed("light1: it does not fit enclave_select in gpus")
    wanted = {"gpu": "10de", "memory": "8G", "labels": {"rack": "b"}}
    picky.run("create", select=wanted, networks={"name": "side", "nic": 2, "subnet": "10.60.0.0/24"}).succeeded()
    assert picky.placed == {"picky-1": ("light4", "trusted")}
    assert "10.60.0.2/24" in picky.member().check_output("ip address show side")
    side = observe.service("physics").get("caller").json()["networks"]["picky.side"]
    assert host("switch2").check_output("ovs-vsctl get port swp25 tag") == str(side)
    listed = play("physics", "node_list").succeeded().text
    assert "light4 allocated physics picky-1 - rack=b 4 x Light node" in listed


def test_new_vendor_firmware_is_rolled_out_with_both_baselines_valid_for_a_while(enclave, tmp_path):
    user = enclave("physics", "user", "light1")
    with put_back("light1") as enrolled:
        faults.inject("light1", "firmware")
        enrol("light1").succeeded()
        public = tmp_path / "baselines.json"
        play(
            "provider", "baseline_publish", baseline_publish_keep_old=True, baseline_publish_file=str(public)
        ).succeeded()
        assert json.loads(public.read_text())["nodes"]["light1"]["baselines"][1:] == enrolled["baselines"]
        user.run("create").succeeded()
        faults.inject("light1", "none")
        user.run("release").succeeded()  # which attests the old firmware
        play("provider", "baseline_publish").succeeded()
        user.run("create").failed("light1 failed attestation: PCR 0")


def test_a_board_is_replaced_during_maintenance(enclave):
    user = enclave("physics", "user", "light1")
    user.run("create").succeeded()
    play("provider", "node_maintain", node_maintain_nodes="light1", node_maintain_reason="a new board").succeeded()
    assert "the provider wants light1 back for maintenance: a new board" in user.run("status").succeeded().text
    user.run("release").succeeded()
    user.run("create").failed("light1: not free")
    with put_back("light1"):
        faults.inject("light1", "tpm")
        enrol("light1").failed("set node_enrol_new_tpm")
        enrol("light1", new_tpm=True).succeeded()
        play("provider", "baseline_publish").succeeded()
        play("provider", "node_maintain", node_maintain_nodes="light1", node_maintain_done=True).succeeded()
        user.run("create").succeeded()
        user.delete()


def test_a_tpm_with_passwords_is_cleared_and_the_tenant_was_told_why(enclave):
    user = enclave("physics", "user", "light2")
    faults.inject("light2", "tpm-password")
    with impatient("physics", 10):
        result = user.run("create").failed("its firmware stopped")
        assert "is an endorsement password set?" in result.text
        faults.inject("light2", "none")
        user.run("create").failed("is an endorsement password set?")
    reject("light2")
    recover()
    user.run("create").succeeded()


@pytest.mark.parametrize("node", ["light1", "light3"])
def test_a_console_shows_nothing_from_an_earlier_tenant(enclave, node):
    """The lab's BMCs repeat the end of their buffer to each new session."""
    with (LOGS / f"{node}-console.log").open("a") as console:
        console.write("the last tenant's secret\n")
    enclave("physics", "user", node).run("create").succeeded()
    seen = play("physics", "node_console", node_console_node="user-1").succeeded().output
    assert f"claimed as {node}-" in seen and "secret" not in seen
    play("genomics", "node_console", node_console_node=node).failed(f"only the project that has {node} may read")


def test_recovery_puts_back_bios_settings_and_reports_an_unknown_account(enclave):
    reject("light3")
    faults.inject("light3", "bios")
    faults.inject("light3", "account")
    play("provider", "node_recover").failed("light3 is not fit to rent: its BMC has unknown accounts, backdoor")
    assert observe.states()["light3"] == "rejected"
    recover("light3")
    assert json.loads((node_folder("light3") / "redfish.json").read_text())["bios"] == redfish.BIOS


def test_recovery_puts_back_boot_entries_on_qemu(enclave):
    faults.inject("node1", "boot-entry")
    enclave("physics", "user", "node1").run("create").failed("node1 failed attestation: PCR 1")
    assert "node1: putting back its boot entries" in play("provider", "node_recover").succeeded().output
    listing = processes.run("virt-fw-vars", "--input", node_folder("node1") / "variables.fd", "--print", "--verbose")
    assert "BootOrder" in listing and "planted.efi" not in listing
