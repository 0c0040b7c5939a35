"""The provider's inventory is checked whole, and the example passes."""

import json
import tarfile

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files, keys, values
from ansible_collections.bolted.metal.plugins.module_utils.client.home import site_config
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.site import prepare
from support.inventory import EXAMPLE, FSID, deploy, node, parse, project, whole


def test_the_example_gives_a_service_configuration_and_a_bundle_once(tmp_path, monkeypatch):
    assert deploy(tmp_path / "site")[0].changed
    folder, facts, site = deploy(tmp_path / "site")
    assert not folder.changed and set(site.nodes) == set(EXAMPLE["site_nodes"])
    assert "vault_" not in json.dumps(facts)
    assert (site.projects["physics"].lease, facts["pools"]["bolted-physics"]) == (30 * 86400, 2 << 40)
    with tarfile.open(folder.root / "bundles/physics.bob.tar") as bundle:
        assert {member.mode & 0o077 for member in bundle} == {0}
        bundle.extractall(tmp_path / "home")
    monkeypatch.setenv("BOLTED_HOME", str(tmp_path / "home"))
    assert site.projects["physics"].tokens[files.sha256_file(site_config(None).token)] == "bob"
    assert site.projects["physics"].hold_token == files.sha256_file(site_config(None).hold_token)


def test_a_project_with_its_own_gateway_gets_a_bundle_that_names_none(tmp_path):
    def own(site, hosts):
        del hosts["gateways"][site["projects"]["physics"]["gateway"]]
        site["projects"]["physics"]["gateway"] = " Own "

    folder, facts, _ = deploy(tmp_path, parse(own))
    assert [one["project"] for one in facts["own_gateways"]] == ["physics"]
    assert "physics" not in [one["project"] for one in facts["gateways"].values()]
    prepare.bundles(folder, "physics", "example", {"url": "https://site", "ceph": {}}, None)
    with tarfile.open(tmp_path / "bundles/physics.bob.tar") as bundle:
        assert "gateway" not in " ".join(bundle.getnames()) + bundle.extractfile("sites.yml").read().decode()


def test_leaving_and_rotation_revoke_just_what_they_name(tmp_path):
    def tokens(site):
        return {person: digest for one in site.projects.values() for digest, person in one.tokens.items()}

    first = tokens(deploy(tmp_path)[2])
    bobs_key = keys.public_ssh((tmp_path / "secrets/projects/physics/people/bob/gateway_key").read_text())
    _, facts, site = deploy(tmp_path, parse(project(people="alice")))
    assert tokens(site) == {person: first[person] for person in ("alice", "provider")}
    assert facts["gateways"]["gateway-physics"]["retired_keys"] == [bobs_key]
    assert not (tmp_path / "bundles/physics.bob.tar").exists()

    ceph = (tmp_path / "ceph/projects/physics.keyring").read_text()
    second = tokens(deploy(tmp_path, rotate="Physics/Alice")[2])
    assert [person for person in first if first[person] == second[person]] == ["provider"]
    assert (tmp_path / "ceph/projects/physics.keyring").read_text() == ceph
    deploy(tmp_path, rotate=["physics"])
    assert (tmp_path / "ceph/projects/physics.keyring").read_text() != ceph
    with pytest.raises(BoltedError, match="did you mean physics/alice"):
        deploy(tmp_path, rotate="physics/alise")


def test_an_existing_ceph_gets_a_script_and_no_admin_key(tmp_path):
    site = parse(
        lambda site, hosts: site.update(ceph={"fsid": FSID, "monitors": "10.9.0.1, 10.9.0.2"}) or hosts["ceph"].clear()
    )
    _, facts, _ = deploy(tmp_path, site)
    assert facts["gateways"]["gateway-physics"]["ceph"]["monitors"] == ["10.9.0.1", "10.9.0.2"]
    assert f"set-quota bolted-physics max_bytes {2 << 40}" in (tmp_path / "ceph/setup.sh").read_text()
    assert not (tmp_path / "ceph/admin.keyring").exists()


@pytest.mark.parametrize(
    "spelling",
    [
        "3C:EC:EF:00:00:01",
        "3c-ec-ef-00-00-01",
        "3cec.ef00.0001",
        "3cecef-000001",
        "3CECEF000001",
        "3c:ec:ef:0:0:1",
        " 3c ec ef 00 00 01",
    ],
)
def test_a_mac_as_any_vendor_prints_it(spelling):
    assert values.mac(spelling, "it") == "3c:ec:ef:00:00:01"


def test_input_as_people_type_it():
    fingerprint = "SHA256 Fingerprint=" + ":".join(["00"] * 32)
    assert parse() == parse(node("a1", port="gigabitethernet 1/0/1 ", labels={"Rack": "A"}))
    assert parse() == parse(project(lease="30 days", max_storage="2 TiB", people="Alice, bob", networks="campus"))
    assert parse() == parse(
        lambda site, _: site["nodes"]["b1"]["bmc"].update(certificate=fingerprint, protocol="Redfish")
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (node("a2", mac="3CEC.EF00.0001"), "site_nodes.a2 and site_nodes.a1 have the same MAC"),
        (node("a1", mac="3c:ec:ef:00:00:03"), "NIC 2 of site_nodes.a2 and site_nodes.a1 have the same MAC"),
        (node("a2", mac=525400000001), "write six hex bytes, in quotes"),
        (node("a2", port="GigabitEthernet1/0/1"), "site_nodes.a2 and site_nodes.a1 have the same port"),
        (node("a1", port="TenGigabitEthernet1/1/1"), "site_nodes.a1 and entry 1 of site_uplinks have the same port"),
        (project(port="Ethernet2"), "site_projects.physics and NIC 2 of site_nodes.b1 have the same port"),
        (node("a1", port="Gi1/0/1; reload"), "site_nodes.a1: 'Gi1/0/1; reload' is not a port's name on ios"),
        (node("a1", port="Po1"), "give a node's port channel as 'channel'"),
        (node("a1", channel=2), "site_nodes.a1.channel needs two or more NICs"),
        (node("a1", switch="rak-a"), "unknown switch 'rak-a': did you mean rack-a?"),
        (node("a1", mca="x"), "site_nodes.a1 has an unknown key 'mca'"),
        (node("a1", reserved_for="physic"), "did you mean physics?"),
        (lambda s, _: s["nodes"]["b1"]["bmc"].pop("certificate"), "b1.bmc.certificate must be the SHA-256"),
        (lambda s, _: s["nodes"]["b1"]["bmc"].pop("protocol"), "set 'protocol: redfish'"),
        (lambda s, _: s["nodes"]["b1"]["bmc"].update(address="https://10.10.9.11/"), "must be a bare address"),
        (whole(vlans="1-99"), "a VLAN in site_vlans must be a whole number from 2 to 4094"),
        (whole(vlans=["100-199", "150-250"]), "100-199 and 150-250 in site_vlans overlap at 150-199"),
        (whole(vlans="1000-1499"), "includes 1002-1005, which IOS keeps for itself"),
        (whole(networks={"campus": 2001}), "site_networks.campus and site_vlans overlap at 2001"),
        (whole(uplinks=[]), "site_uplinks does not join rack-b to rack-a"),
        (lambda s, _: s["uplinks"].pop(), "lacks the port of rack-b at its other end"),
        (lambda s, _: s["uplinks"][1].update(port="Po1"), "site_nodes.b1 and entry 2 of site_uplinks have the same"),
        (whole(ceph={"fsid": FSID, "monitors": "10.9.0.1"}), "the group bolted_ceph must be empty"),
        (project(lease=30), "site_projects.physics.lease '30' is not a length of time"),
        (project(networks="campos"), "did you mean campus?"),
        (project(gateway="gateway-provider"), "have the same gateway"),
        (lambda s, _: s["projects"]["provider"].update(gateway="own"), "names an unknown gateway 'own'"),
        (lambda s, _: s["nodes"]["a1"].update(boot=None), "site_nodes.a1.boot has no value"),
        (lambda s, _: s["projects"].pop("provider"), "needs a project named provider"),
        (lambda _, h: h["switches"]["rack-b"]["switch_login"].pop("host_key"), "switch_login of rack-b lacks host_key"),
        (
            lambda _, h: h["switches"]["rack-b"].update(switch_driver="junos"),
            "switch_driver of rack-b 'junos' is unknown",
        ),
        (lambda _, h: h["ceph"].update(h["gateways"]), "is a gateway, where a tenant is root"),
        (lambda _, h: h["isolation"].clear(), "needs exactly one isolation host"),
    ],
)
def test_a_mistake_is_named_with_its_place(change, message):
    with pytest.raises(BoltedError) as error:
        parse(change)
    assert message in str(error.value)


def test_all_mistakes_are_named_at_once():
    with pytest.raises(BoltedError) as error:
        parse(
            lambda *both: [change(*both) for change in (node("a1", mac="x"), node("b1", port="Gi1"), project(lease=1))]
        )
    assert len(str(error.value).splitlines()) == 3
