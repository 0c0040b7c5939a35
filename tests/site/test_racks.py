"""Leaf pairs, bonded gateways, switches' logins, a term's projects, and an existing Ceph."""

import copy
import json

import pytest
import yaml

from ansible_collections.bolted.metal.plugins.module_utils import keys
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.site import ceph, inventory, summary
from ansible_collections.bolted.metal.plugins.module_utils.site.state import StateFolder
from ansible_collections.bolted.metal.plugins.module_utils.switch.makes import MAKES
from support import CHECKOUT
from support.inventory import FSID, deploy, node, project, read, whole

_, SETTINGS, HOSTS = read("inventories/example")


def parse(*changes):
    site, hosts = copy.deepcopy((SETTINGS, HOSTS))
    for change in changes:
        change(site, hosts)
    return inventory.parse(site, hosts)


def login(**settings):
    return lambda _, hosts: hosts["switches"]["leaf-b1"]["switch_login"].update(settings)


def on_its_own_host(trunk=("eno2", "eno3"), **more):
    def change(site, hosts):
        hosts["gateways"]["gateway-physics"] = {"ansible_host": "10.10.3.10", "gateway_trunk": trunk}
        cabling = {"switch": "leaf-b1", "port": "Eth1/47", "nics": [{"switch": "leaf-b2", "port": "Eth1/47"}]}
        site["projects"]["physics"] |= {"gateway": "gateway-physics", **cabling, **more}

    return change


def external(**more):
    def change(site, hosts):
        site["machines"]["ceph"] = "10.9.0.0/24"
        site["ceph"], hosts["ceph"] = {"fsid": FSID, "monitors": "10.9.0.1", "filesystem": "files", **more}, {}

    return change


def test_the_example_is_two_racks_of_pairs(tmp_path):
    _, facts, site = deploy(tmp_path, parse(on_its_own_host(channel=47)))
    assert site.peers == {"leaf-a1": "leaf-a2", "leaf-a2": "leaf-a1", "leaf-b1": "leaf-b2", "leaf-b2": "leaf-b1"}
    assert [one.port.name for one in site.uplinks if one.peer] == ["Port-Channel100"] * 2 + ["port-channel100"] * 2
    assert site.nodes["b1"].switches() == site.projects["physics"].switches() == {"leaf-b1", "leaf-b2"}
    assert (site.nodes["b1"].labels, site.nodes["b1"].bmc.username) == ({"rack": "b", "gpu": "h100"}, "bolted")
    assert "Ethernet1/47" in facts["switches"]["leaf-b2"]["ports"]
    assert "at most 1 with gpu; " in (line := summary.lines(parse())[-1])
    assert line.endswith("leases of 30 days until the end of 2030-06-30, UTC")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (whole(pairs=[]), "site_nodes.a1.channel needs two or more NICs, all on one switch or on one pair"),
        (
            lambda s, _: s["pairs"][0].update(switches="leaf-a1, leaf-b1"),
            "the same switch_driver, which must be eos or",
        ),
        (lambda s, _: s["pairs"][0].update(switches=["leaf-a1"] * 2), "entry 1 of site_pairs needs two switches"),
        (lambda s, _: s["pairs"].append(s["pairs"][0]), "have the same leaf leaf-a1"),
        (lambda s, _: s["uplinks"][0].update(to="leaf-a2"), "a peer link belongs only in site_pairs"),
        (node("a2", channel=100), "have the same port Port-Channel100 on leaf-a1"),
        (node("a2", channel=48), "have the same port Port-Channel48 on leaf-a1"),
        (node("b1", port="po9"), "give a node's port channel as 'channel'"),
        (whole(vlans="3900-4000"), "3968-4000, which NXOS keeps for itself"),
        (on_its_own_host(), "has nics, so it needs a channel"),
        (on_its_own_host("eno2", channel=47), "one NIC for each port"),
        (project(lease="2030-01-01"), "has a last_day, so its lease must be a length of time"),
        (project(last_day="June"), "site_projects.physics.last_day 'June' is not a date"),
        (project(max_labelled={"gpu": "two"}), "site_projects.physics.max_labelled.gpu must be a whole number"),
        (whole(node_settings={"*": {"bcm": {}}}), "site_node_settings.* has an unknown key 'bcm': did you mean bmc?"),
        (login(password=None), "needs either a password or a private_key"),
        (login(password=None, private_key="~/.ssh/id_rsa"), "must be the key itself"),
        (external(crush_rule="ssd; reboot"), "site_ceph.crush_rule is not the name of a rule"),
        (external(placement_groups=100), "choose a power of two"),
    ],
)
def test_a_mistake_is_named_with_its_place(change, message):
    with pytest.raises(BoltedError) as error:
        parse(change)
    assert message in str(error.value)


def test_a_switchs_key_goes_to_the_service_alone(tmp_path):
    key = keys.generate()
    _, facts, _ = deploy(tmp_path, parse(login(password=None, private_key=key)))
    given = json.loads((tmp_path / "isolation/switches.json").read_text())["all"]["hosts"]["leaf-b1"]
    assert given["private_key"] == {"__ansible_unsafe": key} and "ansible_password" not in given
    assert "PRIVATE" not in str(facts)


def test_the_collection_depends_on_each_makes_own():
    needed = {make.collections[0] for make in MAKES.values() if make.collections}
    assert needed <= yaml.safe_load((CHECKOUT / "galaxy.yml").read_text())["dependencies"].keys()


def test_only_a_change_to_more_than_projects_restarts_the_service(tmp_path):
    def layout(*changes):
        deploy(tmp_path, parse(*changes))
        return (tmp_path / "isolation/layout.sha256").read_text()

    assert layout() == layout(project(people="carol")) != layout(whole(mtu=1500))


def test_an_existing_ceph_gets_pools_where_it_is_told_and_none_for_shares_that_nobody_uses(tmp_path):
    def script(*changes):
        site = parse(external(crush_rule="ssd", placement_groups=16), *changes)
        ceph.keep_shares(StateFolder(tmp_path), site)
        deploy(tmp_path, site)
        return (tmp_path / "ceph/setup.sh").read_text()

    assert "create bolted-physics 16 16\nceph osd pool set bolted-physics crush_rule ssd\n" in script()
    assert "bolted.files.physics" not in script()
    assert "ceph osd pool set bolted.files.physics crush_rule ssd" in script(project(shares=True))
    assert "create bolted.files.physics" in script()  # since it has had shares
    assert "bolted.files.physics" not in script(project(shares=False))
