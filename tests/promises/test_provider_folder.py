"""Every release must deploy from the site folders of earlier ones, and lock nobody out.

provider-1.tar.xz is a lab's, and provider-2.tar.xz has gateways in machines. Their keys open nothing.
"""

import configparser
import tarfile

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files, keys
from ansible_collections.bolted.metal.plugins.module_utils.site import inventory
from ansible_collections.bolted.metal.plugins.module_utils.site.state import StateFolder
from isolation.config import Site
from support.inventory import settle
from support.machines import with_machines
from support.samples import lost, unpack

GATEWAYS = {"provider": "gateway1", "physics": "gateway2", "genomics": "gateway3", "clinic": "own"}
HOSTS = {
    "switches": {"switch1": {"ansible_host": "10.0.0.1", "switch_driver": "ovs"}},
    "isolation": {"isolation": {"ansible_host": "10.0.0.3"}},
    "ceph": {"ceph1": {"ansible_host": "10.0.0.2"}},
    "gateways": {f"gateway{number}": {"ansible_host": f"10.0.1.{number}"} for number in (1, 2, 3)},
}
SETTINGS = {
    "name": "lab",
    "vlans": "100-299",
    "nodes": {},
    "projects": {name: {"gateway": host, "switch": "switch1", "port": name} for name, host in GATEWAYS.items()},
}


@pytest.fixture
def root(tmp_path):
    return unpack("provider-1.tar.xz", tmp_path) / "site"


def deploy(root):
    return settle(StateFolder(root), inventory.parse(SETTINGS, HOSTS))


def ceph_keys(path):
    keyring = configparser.ConfigParser()
    keyring.read_string(path.read_text())
    return {(user, keyring[user]["key"]) for user in keyring.sections()}


def test_the_cluster_and_the_switches_keep_their_keys(root):
    cluster, fsid = ceph_keys(root / "ceph/mon.keyring"), (root / "secrets/ceph-fsid").read_text()
    switch_key = keys.public_ssh((root / "secrets/switch_key").read_text())
    facts = deploy(root)
    assert (facts["fsid"], facts["switch_key"]) == (fsid, switch_key)
    assert ceph_keys(root / "ceph/mon.keyring") == cluster


@pytest.mark.parametrize("name", GATEWAYS)
def test_a_bundle_that_was_handed_out_still_opens_everything(root, tmp_path, name):
    with tarfile.open(root / f"bundles/{name}.tar") as archive:
        archive.extractall(tmp_path)
    bundle, facts = tmp_path / "lab", deploy(root)
    project = Site.model_validate_json((root / "isolation/site.json").read_bytes()).projects[name]
    assert project.tokens == {files.sha256_file(bundle / "token"): name}
    assert project.hold_token == files.sha256_file(bundle / "hold_token")
    assert set() < ceph_keys(bundle / "ceph.keyring") <= ceph_keys(root / "ceph/projects.keyring")
    if GATEWAYS[name] != "own":
        assert facts["gateways"][GATEWAYS[name]]["login_keys"] == [
            keys.public_ssh((bundle / "gateway_key").read_text())
        ]
    assert project.inherits


def test_projects_keep_their_identities_and_machines(tmp_path):
    folder, names = StateFolder(unpack("provider-2.tar.xz", tmp_path) / "site"), ("identities.json", "machines.json")
    before = {name: folder.document(name) for name in names}
    facts = settle(folder, with_machines("physics", "provider"))
    assert lost(before, {name: folder.document(name) for name in names}) == []
    assert facts["machines"]["projects"]["physics"]["address"] == "10.10.5.101"
    assert before["identities.json"]["projects"]["left"]["left"]
