"""Gateway hosts in the inventory, and what each project's machine is given."""

import json
import re

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError
from ansible_collections.bolted.metal.plugins.module_utils.site import fences, identity, machine_login, machines
from ansible_collections.bolted.metal.plugins.module_utils.site.state import StateFolder
from isolation import topology
from isolation.config import Site
from support.inventory import FSID, parse, settle
from support.machines import with_machines


@pytest.fixture
def folder(tmp_path):
    return StateFolder(tmp_path)


def service(folder):
    return Site.model_validate_json((folder.root / "isolation/site.json").read_bytes())


def ports(folder, project):
    return [f"{port.switch} {port.name}" for port in service(folder).projects[project].ports()]


def host(**settings):
    return lambda _, hosts: hosts["gateway_hosts"]["gw1"].update(settings)


def fence(**settings):
    return lambda _, hosts: hosts["gateway_hosts"]["gw1"]["gateway_host_fence"].update(settings)


def usual(**settings):
    return lambda site, _: site["machines"].update(settings)


def course(**entry):
    return lambda site, _: site["projects"].update(course=entry)


def test_a_project_is_one_entry_and_changes_nothing_of_the_others(folder):
    first = settle(folder, with_machines("provider", "physics"))["machines"]["projects"]
    layout = (folder.root / "isolation/layout.sha256").read_text()
    facts = settle(folder, with_machines("provider", "physics", "course"))
    found = facts["machines"]["projects"]
    assert found == first | {"course": found["course"]}
    assert (found["course"]["address"], ports(folder, "course")) == ("10.10.5.102", ["gw1 gwtrunk2", "gw2 gwtrunk2"])
    assert (folder.root / "isolation/layout.sha256").read_text() == layout, "the service would be restarted"
    assert topology.way(service(folder), {"gw1", "gw2"}) == {"gw1", "rack-a", "rack-b", "gw2"}
    assert "fence-secret" not in json.dumps(facts) and "PRIVATE KEY" not in json.dumps(facts)
    assert "elements = {  }" not in fences.rules(fences.targets(parse(), {}))


def test_a_number_and_an_address_are_reused_only_once_the_hosts_have_stopped_their_machine(folder):
    settle(folder, with_machines("never-started"))
    settle(folder, parse())
    for one in settle(folder, with_machines("first", "second"))["machines"]["projects"].values():
        folder.write(f"machines/settings/{one['project']}.{one['identity']}", "packed")
    third = settle(folder, with_machines("second", "third"))["machines"]["projects"]["third"]
    assert (third["number"], third["address"]) == (2, "10.10.5.102")
    with pytest.raises(BoltedError, match="has no address left for fourth"):
        settle(folder, with_machines("second", "third", "fourth"))
    with pytest.raises(BoltedError, match="the gateway hosts still run first, second:"):
        settle(folder, parse())
    machines.forget_stopped(folder)
    fourth = settle(folder, with_machines("second", "third", "fourth"))["machines"]["projects"]["fourth"]
    assert (fourth["number"], fourth["address"]) == (0, "10.10.5.100")


def test_a_later_project_of_the_same_name_gets_nothing_of_the_machine(folder):
    def given():
        facts = settle(folder, with_machines("course"))["machines"]["projects"]["course"]
        keyring = (folder.root / "ceph/projects.keyring").read_text()
        return {
            facts["host_key"],
            *re.search(r"course.machine]\s+key = (\S+).*?namespace=(\S+)", keyring, re.S).groups(),
        }

    before = given()
    assert given() == before
    settle(folder, with_machines())
    assert not given() & before


def test_a_project_keeps_its_ports_until_its_old_gateway_has_stopped(folder):
    settle(folder, parse())
    for _ in range(2):
        assert settle(folder, with_machines("physics"))["machines"]["projects"]["physics"]["old_host"]
        assert ports(folder, "physics") == ["rack-b Ethernet48"]
    machines.hand_over(folder, "physics")
    assert settle(folder, with_machines("physics"))["machines"]["projects"]["physics"]["old_host"]
    assert ports(folder, "physics") == ["gw1 gwtrunk0", "gw2 gwtrunk0"]
    identity.end_move(folder, "physics")
    assert not settle(folder, with_machines("physics"))["machines"]["projects"]["physics"]["old_host"]


def test_a_reinstall_takes_no_ports_from_an_old_gateway_that_has_not_been_asked_to_stop(folder):
    settle(folder, parse())
    assert settle(folder, with_machines("physics"), anew="physics")["machines"]["projects"]["physics"]["old_host"]
    assert ports(folder, "physics") == ["rack-b Ethernet48"]


def test_a_move_ends_without_a_state_that_could_not_be_had(folder):
    settle(folder, parse())
    settle(folder, with_machines("physics"), anew="physics")
    with pytest.raises(BoltedError, match="should hold the state of the old gateway of physics"):
        machine_login.move_in(folder, "physics", may_be_dead=False)
    machine_login.move_in(folder, "physics", may_be_dead=True)
    assert not settle(folder, with_machines("physics"))["machines"]["projects"]["physics"]["old_host"]


def test_only_a_deploy_that_is_accepted_reinstalls_a_machine(folder):
    def generation(**named):
        return settle(folder, site, **named)["machines"]["projects"]["physics"]["generation"]

    site = with_machines("physics")
    assert generation() == 0
    machines.settle(folder, site, identity.read(folder), "physics")
    assert generation() == 0
    assert [generation(anew="physics"), generation()] == [1, 1]


def test_a_project_that_comes_back_to_a_machine_gets_a_new_state(folder):
    before = settle(folder, with_machines("physics"))["machines"]["projects"]["physics"]["born"]
    settle(folder, with_machines())
    machines.forget_stopped(folder)
    assert settle(folder, with_machines("physics"))["machines"]["projects"]["physics"]["born"] != before


def test_a_gateway_from_before_identities_is_not_left_running(folder):
    settle(folder, parse())
    (folder.root / identity.FILE).unlink()
    with pytest.raises(BoltedError, match="run site_deploy once with physics on the gateway that it has"):
        settle(folder, with_machines("physics"))


def test_a_hosts_link_can_be_a_port_channel_across_a_pair(folder):
    def paired(site, hosts):
        hosts["switches"]["rack-c"] = hosts["switches"]["rack-b"] | {"ansible_host": "10.10.0.4"}
        site["pairs"] = {"switches": ["rack-b", "rack-c"], "peer_link": "Po100"}
        across = [{"switch": leaf, "port": "Po40"} for leaf in ("rack-b", "rack-c")]
        host(gateway_host_trunk=["eno2", "eno3"], gateway_host_ports=across)(site, hosts)

    facts = settle(folder, with_machines("course", change=paired))
    needed = {
        f"{one.port.switch} {one.port.name}" for one in topology.needed_uplinks(service(folder), {"gw1", "rack-b"})
    }
    assert needed == {"gw1 bolted-trunk", *(f"rack-{x} Port-Channel{n}" for x in "bc" for n in (40, 100))}
    assert facts["switches"]["gw1"]["ports"] == ["eno2", "eno3", "gwtrunk0"]


def test_too_little_memory_is_refused_and_too_little_to_lose_a_host_is_a_warning(folder):
    settle(folder, with_machines("one", "two"))
    assert machines.check_room(folder, {"gw1": 4608, "gw2": 4608}) == []
    assert machines.check_room(folder, {"gw1": 4608, "gw2": 4607})[0].startswith("Without gw1, ")
    with pytest.raises(BoltedError, match="too little memory for two: 2 machines would need 4608 MiB"):
        machines.check_room(folder, {"gw1": 4000, "gw2": 2000})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, hosts: hosts["gateway_hosts"].pop("gw2"), "bolted_gateway_hosts has 1 host"),
        (lambda _, hosts: hosts.pop("gateway_hosts"), "site_projects.course lacks gateway, switch, port"),
        (lambda _, hosts: hosts["ceph"].update(gw1=hosts["gateway_hosts"]["gw1"]), "give it no other part"),
        (host(ansible_host="10.10.0.10"), "have the same ansible_host"),
        (host(gateway_host_fence=""), "gw1 has no gateway_host_fence"),
        (host(gateway_host_trunk=""), "gateway_host_trunk of gw1 must name"),
        (host(gateway_host_ports={"switch": "rack-a", "port": "Gi1/0/1"}), "have the same port"),
        (host(gateway_host_ports=[{"switch": x, "port": "Po4"} for x in ("rack-a", "rack-b")]), "each leaf of a pair"),
        (fence(ip="10.10.9.2"), "have the same fence at 10.10.9.2"),
        (fence(password="a\naction=off"), "cannot have 'password' like that"),
        (fence(password=1234), "must be text"),
        (fence(agent="../bin/sh"), "one of Debian's fence agents"),
        (usual(addresses="10.10.5.0-10.10.6.0"), "must be up to 250 addresses"),
        (usual(addresses="10.10.9.1"), "which is fence 10.10.9.1 of gw1"),
        (usual(memory="512M"), "too little for a gateway"),
        (usual(bandwidth="10GB"), "write it as 10Gbit"),
        (usual(reach="10.0.0.1/8"), "is not an IPv4 network"),
        (usual(cpu=2), "did you mean cpus"),
        (course(switch="rack-a", port="Gi1/0/30"), "name the gateway on it"),
        (course(gateway="own", switch="rack-a", port="Gi1/0/30", machine={"cpus": 4}), "only with no other gateway"),
        (course(gateway="own", switch="gw1", port="eno3"), "no node or gateway can be cabled to it"),
        (
            lambda site, hosts: (site.update(ceph={"fsid": FSID, "monitors": "10.0.0.1"}), hosts.update(ceph={})),
            "site_machines.ceph must list",
        ),
    ],
)
def test_slips(folder, change, message):
    with pytest.raises(BoltedError, match=message):
        settle(folder, with_machines("course", change=change))


def test_settings_as_people_type_them(folder):
    def typed(site, hosts):
        usual(
            addresses="10.10.5.100 \u2013 10.10.5.101, 10.10.5.7", reach="Internet, 10.7.0.0/16", bandwidth="2.5 Gbps"
        )(site, hosts)
        course(gateway="Machine", machine={"memory": "4 GiB", "cpus": "4"})(site, hosts)

    found = settle(folder, with_machines(change=typed))["machines"]
    assert found["addresses"] == ["10.10.5.100", "10.10.5.101", "10.10.5.7"]
    assert (found["internet"], found["reach"]) == (True, ["10.7.0.0/16"])
    assert [found["projects"]["course"][key] for key in ("memory", "cpus", "bandwidth")] == [4096, 4, 2500]
