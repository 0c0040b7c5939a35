"""Trust rule 12: a project is more than its name, and whoever leaves keeps no working credential."""

import configparser
import subprocess

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.site import identity
from support.inventory import FSID, deploy, parse, project

HOST = "gateway-physics"


def without_physics(site, hosts):
    del site["projects"]["physics"], hosts["gateways"][HOST]
    for node in site["nodes"].values():
        node.pop("reserved_for", None)


def credentials(root, name):
    keyring = configparser.ConfigParser()
    keyring.read(root / f"ceph/projects/{name}.keyring")
    return {
        (root / f"secrets/projects/{name}/hold_token").read_text(),
        *(keyring[one]["key"] for one in keyring.sections()),
    }


def test_an_identity_outlasts_a_rotation_and_not_a_departure(tmp_path):
    first = deploy(tmp_path)[2].projects["physics"]
    assert first.identity and not first.inherits
    assert deploy(tmp_path, rotate="physics")[2].projects["physics"].identity == first.identity
    deploy(tmp_path, parse(without_physics))
    second = deploy(tmp_path)[2].projects["physics"]
    assert second.identity != first.identity and not second.inherits
    deploy(tmp_path, adopt="physics")
    assert deploy(tmp_path)[2].projects["physics"].inherits
    deploy(tmp_path, parse(without_physics))
    assert not deploy(tmp_path)[2].projects["physics"].inherits
    with pytest.raises(BoltedError, match="site_adopt 'physic' is unknown: did you mean physics"):
        deploy(tmp_path, adopt="physic")


def test_a_project_that_leaves_is_shut_out_of_its_gateway_once(tmp_path):
    opening = deploy(tmp_path)[1]["gateways"][HOST]["login_keys"]
    (left,) = deploy(tmp_path, parse(without_physics))[1]["gateways_left"]
    assert (left["address"], left["keys"]) == (HOST, opening)
    assert deploy(tmp_path, parse(without_physics))[1]["gateways_left"] == []


def test_what_a_leaver_shared_with_colleagues_is_replaced_once(tmp_path):
    deploy(tmp_path, parse(project(people=["ann"])))
    before, others = credentials(tmp_path, "physics"), credentials(tmp_path, "provider")
    deploy(tmp_path, parse(project(people=["ann", "bea"])))
    assert credentials(tmp_path, "physics") == before and len(before) == 3
    deploy(tmp_path, parse(project(people=["ann"])))
    after = credentials(tmp_path, "physics")
    deploy(tmp_path, parse(project(people=["ann"])))
    assert not after & before and (credentials(tmp_path, "physics"), credentials(tmp_path, "provider")) == (
        after,
        others,
    )


def test_the_script_for_an_existing_ceph_removes_the_users_of_a_project_that_left(tmp_path):
    def external(site, hosts):
        site["ceph"] = {"fsid": FSID, "monitors": "10.9.0.1"}
        hosts["ceph"].clear()

    script = tmp_path / "ceph/setup.sh"
    deploy(tmp_path, parse(external))
    assert "auth rm" not in script.read_text()
    deploy(tmp_path, parse(lambda *both: (external(*both), without_physics(*both))))
    assert [line for line in script.read_text().splitlines() if "auth rm" in line] == [
        f"ceph auth rm client.bolted-physics{user}" for user in ("", ".filer", ".machine")
    ]
    subprocess.run(["sh", "-n", script], check=True)


GATEWAY = {"project": "physics", "identity": "b2", "inherits": False, "login_keys": ["ssh-ed25519 NEW"]}
OTHER, EARLIER = "h was the gateway of the project genomics,", "h was the gateway of an earlier project named physics,"


@pytest.mark.parametrize(
    ("stamp", "user", "key", "inherits", "refusal"),
    [
        ("", "", "", False, ""),
        ("physics b2\n", "physics", "", False, ""),
        ("genomics a1\n", "genomics", "", True, OTHER),
        ("genomics a1\n", "", "", False, OTHER),
        ("", "genomics", "ssh-ed25519 NEW", True, OTHER),
        ("physics a1\n", "physics", "ssh-ed25519 NEW", False, EARLIER),
        ("physics a1\n", "physics", "", True, ""),
        ("", "physics", "ssh-ed25519 OLD", False, EARLIER),
        ("", "physics", "ssh-ed25519 NEW", False, ""),
        ("", "physics", "", True, ""),
    ],
)
def test_a_host_must_be_new_or_the_projects_own(stamp, user, key, inherits, refusal):
    found = {"stamp": stamp, "settings": user and f'{{\n "ceph_user": "bolted-{user}"\n}}', "keys": key}
    if refusal:
        with pytest.raises(BoltedError, match=f"^{refusal} whose people were root there: install the host anew"):
            identity.check_host("h", GATEWAY | {"inherits": inherits}, found)
    else:
        assert identity.check_host("h", GATEWAY | {"inherits": inherits}, found) is None
