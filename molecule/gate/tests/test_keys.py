"""Keys and secrets in an attested enclave on light nodes, shared by two controllers. The tests run in order."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import cutoff, observe
from harness.observe import eventually
from harness.tenants import Enclave, finish

from ansible_collections.bolted.metal.plugins.module_utils import keys
from emulator import controller

team = Enclave("physics", "team", "light1", "light2", vault=True, certificate_lifetime="1m")


@pytest.fixture(scope="module", autouse=True)
def scratch():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        Path(folder, "password").write_text("the team's password")
        keys.ensure(Path(folder, "ann"))
        team.run("create").failed("enclave_vault needs one vault password")
        patch.setenv("ANSIBLE_VAULT_PASSWORD_FILE", f"{folder}/password")
        yield Path(folder)
        team.delete()
        observe.assert_only()


def logs_in(key):
    config = (team.folder / "ssh_config").read_text().splitlines(keepends=True)
    first = next(number for number, line in enumerate(config) if "IdentityFile" in line)
    config[first] = f"  IdentityFile {key}\n"
    key.with_name("config").write_text("".join(config))
    command = ["ssh", "-F", key.with_name("config"), "-o", "BatchMode=yes", "team-1", "true"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def test_secrets_come_from_ansible_vault_and_no_key_rests_in_the_clear(scratch):
    (scratch / "secrets.yml").write_text("enclave_secrets: {old: !unsafe '{{ one }}', blob: {base64: AP8K}}")
    subprocess.run(["ansible-vault", "encrypt", scratch / "secrets.yml"], capture_output=True, check=True)
    ann = keys.public_ssh((scratch / "ann").read_text())
    team.run("create", "-e", f"@{scratch}/secrets.yml", ssh_keys=ann).succeeded()
    assert team.member(2).check_output("cd /run/bolted/secrets; cat old; od -An -tx1 blob") == "{{ one }} 00 ff 0a"
    assert [path.name for path in team.folder.rglob("*") if path.is_file() and "PRIVATE KEY" in path.read_text()] == []
    shown = subprocess.run(["ansible-vault", "view", team.folder / "enclave.json"], capture_output=True, check=True)
    assert b"PRIVATE KEY" in shown.stdout
    team.run("status", env={"ANSIBLE_VAULT_PASSWORD_FILE": str(scratch / "ann")}).failed("no vault password opens it")


def test_a_colleague_removes_a_key_and_changes_a_secret_with_no_reboot(scratch):
    shutil.copytree(controller.home("physics"), scratch / "colleague", symlinks=True)
    assert logs_in(scratch / "ann")
    team.member().check_output("touch /run/not-rebooted")
    colleague = {"env": {"BOLTED_HOME": str(scratch / "colleague")}, "secrets": {"new": "two"}}
    team.run("create", **colleague).failed("add -e enclave_ssh_keys=[]")
    team.run("create", "-e", "enclave_ssh_keys=[]", **colleague).succeeded()
    assert not logs_in(scratch / "ann")
    assert team.member().check_output("cd /run/bolted/secrets; cat /run/not-rebooted; ls; cat new") == "new\ntwo"


def test_the_stale_copy_is_noticed_before_it_does_harm(scratch):
    for action in ("create", "release", "status"):
        team.run(action).failed("this copy of the keys of team is stale")
    assert observe.states()["light1"] == "allocated"
    shutil.copy(scratch / "colleague/enclaves/team/enclave.json", team.folder)
    assert team.run("create").succeeded().changed == 0
    assert team.member().file("/run/bolted/secrets/new").exists
    finish(team.start("status", env={"BOLTED_HOME": str(scratch / "colleague")})).succeeded()


def test_certificates_are_renewed_and_that_of_a_member_that_left_is_revoked():
    first = cutoff.certificate(team.member())
    eventually(lambda: cutoff.certificate(team.member()) != first, 30)
    leaver = cutoff.certificate(team.member(2))
    assert not cutoff.refuses(team.member(), leaver)
    shrinking = team.start("create", nodes=1)
    eventually(lambda: cutoff.refuses(team.member(), leaver))
    finish(shrinking).succeeded()
    assert not cutoff.refuses(team.member(), cutoff.certificate(team.member()))
