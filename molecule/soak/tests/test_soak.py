"""Half an hour of honest work in a sealed enclave. The tests run in order."""

import json
import subprocess
import time

import pytest
from harness import cutoff, observe, packages
from harness.tenants import Enclave, play

from emulator.extras import EXTRAS
from support import saved_containers

SECONDS = 30 * 60
calm = Enclave(
    "clinic", "calm", "node2", profile="sealed", require_memory_encryption=False, disk_size="3G", egress=packages.EGRESS
)
seen = {}
CHORES = [
    {"ansible.builtin.user": {"name": "ann", "shell": "/bin/bash"}},
    {"ansible.builtin.copy": {"content": "one\n", "dest": "/home/ann/file"}},
    {"ansible.builtin.lineinfile": {"line": "two", "path": "/home/ann/file"}},
    {"ansible.builtin.systemd_service": {"name": "ssh", "state": "restarted"}},
    {"ansible.builtin.command": "id", "become": True, "become_user": "ann", "become_method": "su"},
    {"ansible.builtin.package_facts": {}},
]


@pytest.fixture(scope="module", autouse=True)
def scratch(tmp_path_factory):
    """It holds box.tar, a container image as `docker save` writes one, whose only program is in no allowed package."""
    folder = tmp_path_factory.mktemp("soak")
    subprocess.run(["dpkg-deb", "--extract", next(EXTRAS.glob("busybox/busybox-static*.deb")), folder], check=True)
    saved_containers.write(folder / "box.tar", (folder / "usr/bin/busybox").read_bytes(), {}, "busybox")

    play("clinic", "node_accept", node_accept_nodes="node2").succeeded()
    try:
        calm.run("create").succeeded()
        seen["began"], seen["connections"] = time.monotonic(), cutoff.connections(calm, 1)
        yield folder
    finally:
        calm.delete()


@pytest.fixture(autouse=True)
def _still_trusted():
    yield
    calm.run("status").succeeded()
    cutoff.await_quotes(calm, 1)


def test_a_playbook_run(scratch):
    (scratch / "bolted.yml").write_text("plugin: bolted.metal.enclave\n")
    (scratch / "chores.yml").write_text(json.dumps([{"hosts": "calm", "tasks": CHORES}]))
    play("clinic", scratch / "chores.yml", "--inventory", scratch / "bolted.yml").succeeded()
    assert calm.member().file("/home/ann/file").content_string == "one\ntwo\n"


def test_packages_that_were_allowed_while_it_ran(scratch):
    calm.run("create", allow={"packages": str(EXTRAS / "podman"), "containers": str(scratch / "box.tar")}).succeeded()
    packages.install(calm.member(), "podman", "podman crun")


def test_an_allowed_container(scratch):
    ssh = ["ssh", "-F", calm.folder / "ssh_config", "calm-1"]
    run = "podman load --quiet && podman run --rm --network none box:1 /busybox echo from the box"
    done = subprocess.run([*ssh, run], input=(scratch / "box.tar").read_bytes(), capture_output=True, check=False)
    assert b"from the box" in done.stdout, done.stderr
    assert " /busybox\n" in calm.member().file("/sys/kernel/security/ima/ascii_runtime_measurements").content_string


def test_the_systems_timers_and_logins_until_half_an_hour_is_up():
    for timer in calm.member().check_output("ls /etc/systemd/system/timers.target.wants").split():
        calm.member().run(f"systemctl start --no-block {timer.replace('.timer', '.service')}")
    end = max(seen["began"] + SECONDS, time.monotonic() + 1)
    while time.monotonic() < end:
        login = ["ssh", "-tt", "-F", calm.folder / "ssh_config", "calm-1"]
        subprocess.run(login, input=b"su - ann -c 'ls; ps x'; exit\n", capture_output=True, check=True)
        time.sleep(30)
    assert cutoff.connections(calm, 1) == seen["connections"] and observe.targets("clinic") == ["calm-1"]
