"""The provider's inventory is checked whole, and the example passes."""

import copy
import tarfile

import pytest
import yaml

from ansible_collections.bolted.metal.plugins.module_utils.client.home import site_config
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.site import inventory
from ansible_collections.bolted.metal.plugins.module_utils.site.state import StateFolder
from isolation.config import Site
from support import CHECKOUT

EXAMPLE = yaml.safe_load((CHECKOUT / "inventories/example/group_vars/all.yml").read_bytes())
GROUPS = yaml.safe_load((CHECKOUT / "inventories/example/hosts.yml").read_bytes())
HOSTS = {group.removeprefix("bolted_"): list(members["hosts"]) for group, members in GROUPS.items()}
ADDRESSES = {name: host["ansible_host"] for members in GROUPS.values() for name, host in members["hosts"].items()}


def parse(change=lambda site, hosts: None):
    site, hosts = copy.deepcopy((EXAMPLE, HOSTS))
    change(site, hosts)
    return inventory.parse(*(site[f"site_{key}"] for key in ("name", "vlans", "nodes", "projects")), hosts)


def test_the_example_gives_a_service_configuration_and_a_bundle_once(tmp_path, monkeypatch):
    for first in (True, False):
        folder = StateFolder(tmp_path / "site")
        facts = folder.prepare(parse(), ADDRESSES, HOSTS, 3600)
        assert folder.changed is first
    assert set(Site.model_validate_json((tmp_path / "site/isolation/site.json").read_bytes()).nodes) == set(
        EXAMPLE["site_nodes"]
    )

    folder.write("tls/ca.pem", "a certificate")
    entry = {
        "url": "https://site",
        "gateway": {"address": "gateway"},
        "ceph": facts["gateways"]["gateway-physics"]["ceph"],
    }
    with tarfile.open(folder.bundle("physics", "example", entry, "ssh-ed25519 AAAA comment")) as bundle:
        assert {member.mode & 0o077 for member in bundle} == {0}
        bundle.extractall(tmp_path / "home")
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path / "home"))
    assert site_config(None).token.read_text() == (tmp_path / "site/secrets/physics/token").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda s, _: s["site_nodes"]["node2"].update(mac="3CEC.EF00.0001"),
            "site_nodes.node2 and site_nodes.node1 have the same MAC",
        ),
        (lambda s, _: s["site_nodes"]["node2"].update(mac=525400000001), "write six hex bytes, in quotes"),
        (
            lambda s, _: s["site_projects"]["physics"].update(port="swp1"),
            "site_projects.physics and site_nodes.node1 have the same port",
        ),
        (lambda s, _: s["site_nodes"]["node1"].update(port="swp1; reboot"), "which is not a port's name"),
        (
            lambda s, _: s["site_nodes"]["node1"].update(switch="swich1"),
            "unknown switch 'swich1': did you mean switch1?",
        ),
        (lambda s, _: s["site_nodes"]["node1"].update(mca="x"), "site_nodes.node1 has an unknown key 'mca'"),
        (
            lambda s, _: s["site_nodes"]["node1"].update(switch="switch2") or _["switches"].append("switch2"),
            "one switch",
        ),
        (lambda s, _: s.update(site_vlans="1-99"), "a VLAN in site_vlans must be a whole number from 2 to 4094"),
        (lambda s, _: s["site_projects"].pop("provider"), "needs a project named provider"),
        (lambda s, _: s["site_projects"]["physics"].update(gateway="gateway-provider"), "have the same gateway"),
        (
            lambda _, hosts: hosts["ceph"].append("gateway-physics"),
            "gateway-physics is a gateway, where a tenant is root",
        ),
        (lambda _, hosts: hosts["isolation"].clear(), "needs exactly one isolation host"),
    ],
)
def test_a_mistake_is_named_with_its_place(change, message):
    with pytest.raises(BoltedError) as error:
        parse(change)
    assert message in str(error.value)
