"""The XML files are what Pacemaker 3.0 printed in the lab, just after both gateways had come to run on gwhost2."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import SubElement, fromstring, parse, tostring

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import pages
from ansible_collections.bolted.metal.plugins.module_utils.machines import resources, status
from ansible_collections.bolted.metal.plugins.module_utils.machines.machine import POOL, Described, Host, Machine
from ansible_collections.bolted.metal.plugins.module_utils.provider import gateway_hosts
from ansible_collections.bolted.metal.plugins.module_utils.site import ceph_removal

MACHINE = Machine("physics", "9f2c", 0, "192.0.2.100", 2, 2048, "", "ab12", 0, "5f1c")


def captured(name):
    return parse(Path(__file__).with_name(f"{name}.xml")).getroot()


def described(*projects, hosts=("gwhost1", "gwhost2")):
    fences = {host: [{"agent": "fence_ipmilan", "ip": host, "password": '<"&>'}] for host in hosts}
    machines = {name: replace(MACHINE, project=name) for name in projects}
    return Described(fences, {host: ["eno2"] for host in hosts}, machines, {})


def seen(change=lambda configuration, monitor: None):
    both = captured("configuration"), captured("monitor")
    change(*both)
    return status.parse(*both)


def node(name, **said):
    return lambda _, monitor: monitor.find(f"nodes/node[@name='{name}']").attrib.update(said)


def said(change, filters=True):
    found = gateway_hosts.findings({"gwhost2": {"status": seen(change), "filters": filters}})
    return [(one["subject"], one["message"][:28], one["fault"]) for one in found]


def test_one_machine_is_renewed_at_a_time_and_one_that_has_left_goes():
    now = captured("configuration")
    course, physics = sorted(resources.files(now))
    site = described("physics", "course", "new")
    assert resources.files(resources.wanted(now, site)) == {course, physics}
    assert resources.files(resources.wanted(now, site, "physics")) == {course, str(MACHINE.file)}
    assert resources.files(resources.wanted(now, described("physics"))) == {physics}
    once = fromstring(tostring(resources.wanted(now, site, "new")))
    assert resources.is_same(once, resources.wanted(once, site, "new")) and not resources.is_same(once, now)
    assert once.find(".//nvpair[@name='password']").get("value") == '<"&>'


def test_fencing_stays_on_and_only_the_first_of_two_hosts_is_given_a_head_start():
    now = captured("configuration")
    SubElement(now.find("crm_config")[-1], "nvpair", name="stonith-enabled", value="false")
    two, three = (resources.wanted(now, described(hosts=hosts)) for hosts in ("ab", "abc"))
    assert two.find("crm_config//nvpair[@name='stonith-enabled']").get("value") == "true"
    assert [len(one.findall(".//nvpair[@name='pcmk_delay_base']")) for one in (two, three)] == [1, 0]
    assert [one.get("target") for one in three.iterfind("fencing-topology/*")] == list("abc")


def test_a_machine_is_confined_and_its_kernel_arguments_stay_text():
    domain = fromstring(replace(MACHINE, kernel_arguments="a=</cmdline>&").domain(Host("kvm", True, "system")))
    assert domain.findtext("os/cmdline").endswith(" a=</cmdline>&") and domain.get("type") == "kvm"
    assert [one.get("model") for one in domain.iterfind("seclabel")] == ["dac", "apparmor"]
    assert ceph_removal.MACHINES == POOL


def test_a_sound_cluster_has_no_finding():
    assert seen()["gateways"] == {name: {"host": "gwhost2", "memory": 1280} for name in ("physics", "course")}
    assert said(lambda *_: None) == []
    assert (
        "<td>gwhost2<td>online<td>2560 of " in (page := pages.audit("lab", {}, [], seen()))
        and "course, physics" in page
    )


def test_what_an_audit_says_of_each_trouble():
    def small(configuration, _):
        configuration.find("nodes/node[@uname='gwhost1']//nvpair").set("value", "2559")

    def unfenceable(_, monitor):
        SubElement(SubElement(monitor, "failures"), "failure", op_key="fence.0.1_monitor_300000")

    def unlinked(_, monitor):
        monitor.find("node_attributes/node[@name='gwhost1']/attribute").set("value", "0")

    stranded = ("gwhost2", "if it were lost, no other ho", False)
    assert said(small) == [stranded] and 'bolted_gateway_host_stranded{host="gwhost2"} 1' in status.metrics(seen(small))
    assert said(node("gwhost1", standby="true")) == [("gwhost1", "it is drained", False), stranded]
    assert said(node("gwhost1", online="false")) == [("gwhost1", "it is not in the cluster", True), stranded]
    assert said(unlinked) == [("gwhost1", "its trunk has no link, so it", True), stranded]
    assert said(unfenceable) == [("gwhost1", "a device that fences it does", True)]
    assert said(lambda *_: None, filters=False) == [("gwhost2", "the rules that confine its m", True)]


def test_a_gateway_on_a_host_that_could_not_be_fenced_does_not_count_as_running():
    subjects = [subject for subject, _, fault in said(node("gwhost2", online="false", unclean="true")) if fault]
    assert subjects == ["gwhost2", "the gateway of physics", "the gateway of course"]


@pytest.mark.parametrize(("change", "settled"), [({}, True), ({"unclean": "true"}, False)])
def test_no_number_is_freed_while_a_host_may_still_run_its_machine(monkeypatch, change, settled):
    node("gwhost1", **change)(None, monitor := captured("monitor"))
    monkeypatch.setattr(status, "run", lambda *_: tostring(monitor))
    assert status.is_settled() == settled
