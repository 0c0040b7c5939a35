"""One small guest, since a member whose CPU is emulated runs it slowly. The tests run in order."""

import json
import subprocess

import pytest
from harness import auditor, observe
from harness.observe import eventually
from harness.tenants import Enclave, apply_role, running_on_own_image

from emulator import controller, workloads

rack = Enclave(
    "physics", "rack", "node1", image="libvirt", watch=True, watch_grace="10m", secrets={"shared": "the members' own"}
)
SECRET = "only-the-guest-knows"
SMALL = {"name": "vm", "image": "debian", "memory": "512M", "disk_size": "2G", "secrets": {"token": SECRET}}


def apply(*options, **more):
    return apply_role(rack, "guest", *options, **SMALL | more)


def on_guest(command):
    ssh = ["ssh", "-F", rack.folder / "ssh_config", "rack-1-vm", command]
    return subprocess.run(ssh, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False).stdout


def machines():
    return rack.member().run("pgrep --count qemu-system").stdout.strip()


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guests")
    (folder / "bolted.yml").write_text("plugin: bolted.metal.enclave\n")
    with running_on_own_image(rack, workloads.IMAGE):
        yield folder
    observe.assert_only()


def test_no_virtualisation_more_memory_than_the_member_has_and_check_mode_start_nothing():
    apply().failed("it has no virtualisation")
    rack.member().check_output(workloads.LOAD_KVM)
    apply(memory="1G").failed("would have 1024M of memory")
    assert apply("--check").succeeded().changed
    assert list(rack.record["members"]) == ["rack-1"] and machines() == "0"


def test_a_guest_is_admitted_and_reads_its_own_secret(folder):
    assert SECRET not in apply("-vvvv").succeeded().output
    said = on_guest("hostname; cd /run/bolted; ls secrets; cat secrets/token; echo; ls tls").split()
    assert said[:3] == ["rack-1-vm", "token", SECRET] and "cert.pem" in said
    assert rack.member().check_output("ls /run/bolted/secrets") == "shared" and machines() == "1"
    assert rack.placed == {"rack-1": ("node1", "trusted"), "rack-1-vm": ("rack-1.vm", "trusted")}
    assert not apply().succeeded().changed
    listing = subprocess.check_output(
        ["ansible-inventory", "--inventory", folder / "bolted.yml", "--list"], env=controller.environment("physics")
    )
    assert [json.loads(listing)[group]["hosts"] for group in ("rack", "rack_guests")] == [["rack-1"], ["rack-1-vm"]]


def test_its_bundle_holds_the_whole_chain(folder):
    bundle = max((rack.folder / "evidence").glob("*rack-1.vm-admission*"))  # Earlier runs leave theirs.
    result, report = auditor.verify(rack, bundle, folder)
    result.succeeded()
    assert "that is the guest's member, on node1" in report and "the member's TPM signed" in report


def test_a_guest_that_runs_something_unlisted_is_cut_off_alone():
    on_guest("(cat /bin/true; echo) >/root/odd; chmod +x /root/odd; setsid sh -c 'sleep 5; /root/odd' <&- >&- 2>&- &")
    eventually(lambda: machines() == "0", 300)
    rack.run("status").failed("/root/odd")
    assert {name: trust for name, (_, trust) in rack.placed.items()} == {"rack-1": "trusted", "rack-1-vm": "revoked"}
