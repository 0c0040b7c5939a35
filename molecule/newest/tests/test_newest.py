"""The main jobs on Ansible's newest release, which must have nothing to warn of."""

import os

from harness import observe
from harness.tenants import play

from emulator.extras import NEWEST

ENV = {"PATH": f"{NEWEST}:{os.environ['PATH']}"}


def quietly(result):
    assert f"executable location = {NEWEST}" in result.succeeded().output
    assert [line for line in result.output.splitlines() if "WARNING]" in line] == []
    return result


def test_a_deploy_puts_back_what_is_missing_and_then_changes_nothing():
    observe.host("isolation").check_output("rm /opt/bolted/isolation/api.py")
    quietly(play("provider", "site_deploy", "-vv", "--limit=localhost,isolation", env=ENV))
    assert observe.host("isolation").file("/opt/bolted/isolation/api.py").exists
    assert quietly(play("provider", "site_deploy", "-vv", env=ENV)).changed == 0


def test_an_enclave_is_created_and_released(enclave):
    team = enclave("physics", "newest", "node1")
    quietly(team.run("create", "-vv", env=ENV))
    assert team.member().check_output("hostname") == "newest-1"
    observe.assert_only(team)
    assert quietly(team.run("create", "-vv", env=ENV)).changed == 0
    quietly(team.run("status", "-vv", env=ENV))
    quietly(team.run("release", "-vv", env=ENV, delete_disks="newest"))
    observe.assert_only()


def test_bad_input_is_refused_in_plain_words(enclave):
    slip = enclave("physics", "slip", "light1", profil="sealed")
    slip.run("create", env=ENV).failed("did you mean enclave_profile?")
