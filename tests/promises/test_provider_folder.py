"""provider-1.tar.xz holds a lab's site folder. Every release must deploy from it and lock nobody out.

Its keys opened nothing but that lab.
"""

import configparser
import tarfile
from pathlib import Path

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files, keys
from ansible_collections.bolted.metal.plugins.module_utils.site import inventory
from ansible_collections.bolted.metal.plugins.module_utils.site.state import StateFolder
from isolation.config import Site
from support.inventory import settle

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
    with tarfile.open(Path(__file__).with_name("provider-1.tar.xz")) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "site"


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
