"""Names as sites really have them are taken, and are never more than text."""

import tarfile

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import values
from ansible_collections.bolted.metal.plugins.module_utils.airlock.visit import Visit
from ansible_collections.bolted.metal.plugins.module_utils.client import federation
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from support.inventory import deploy, parse, project
from warden.model import site_and_name


def renamed(kind, old, new):
    def change(site, _):
        site[kind][new] = site[kind].pop(old)
        for node in site["nodes"].values():
            node.pop("reserved_for", None)

    return change


def test_people_and_projects_get_their_bundles_and_keys(tmp_path):
    def change(site, hosts):
        project(people=["J.Smith", "alice@uni.example"])(site, hosts)
        renamed("projects", "physics", "cs_101")(site, hosts)

    _, facts, site = deploy(tmp_path, parse(change))
    assert sorted(site.projects["cs_101"].tokens.values()) == ["alice@uni.example", "j.smith"]
    assert "bolted-cs_101" in facts["pools"]
    with tarfile.open(tmp_path / "bundles/cs_101.alice@uni.example.tar") as bundle:
        assert b"[client.bolted-cs_101]" in bundle.extractfile("example/ceph.keyring").read()


@pytest.mark.parametrize("name", ["r1-n01.dc.example", "7XK2Q53", "node_01"])
def test_a_node_is_the_same_node_at_home_and_on_loan(name):
    own = name.lower()
    assert own in parse(renamed("nodes", "a1", name)).nodes
    home, borrowed = federation.parse([name, f"East:{name}"], "it")
    for node, site in ((home, ""), (borrowed, "east")):
        assert (federation.lender(node), federation.local(node)) == site_and_name(node) == (site, own)
        assert Visit(node, "open").agent_id.replace("-", "").isalnum()


def test_a_borrowed_node_with_a_plain_name_has_one_form():
    assert federation.parse("east.node5, east:node5", "it") == ["east.node5"]


def test_a_node_whose_name_would_read_as_a_borrowed_one_is_refused():
    with pytest.raises(BoltedError) as caught:
        parse(renamed("nodes", "a1", "n01.dc"))
    assert str(caught.value) == "the node n01.dc would read as SITE.NODE: give it its whole domain, or no dot"


def test_an_images_name_can_have_its_version():
    assert values.image(" Ubuntu-24.04", "it") == "ubuntu-24.04"
    with pytest.raises(BoltedError, match=r"^it was read as the number 24\.1: put it in quotes$"):
        values.image(24.10, "it")


@pytest.mark.parametrize("form", [values.PLAIN, values.PROJECT, values.DOTTED, values.PERSON])
@pytest.mark.parametrize("name", ["..", "a..b", ".a", "a/b", "-a", "a b", "a\nb", "a$b", "a'b", "{{a}}", "a%b", "é"])
def test_no_name_can_be_a_path_an_option_or_code(form, name):
    with pytest.raises(BoltedError, match="is not a valid name"):
        values.name(name, "it", form=form)
