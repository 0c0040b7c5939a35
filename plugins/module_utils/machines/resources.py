"""Pacemaker's configuration. It starts a machine elsewhere only once a fence has cut the power of the old host."""

import copy
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, canonicalize, tostring

from .machine import OVERHEAD, Described, Machine

GROUP = "gateway."
# When two hosts lose each other, each tries to fence the other. Holding one back leaves a survivor.
HEAD_START = 10
OPTIONS = {"stonith-enabled": "true", "placement-strategy": "balanced", "no-quorum-policy": "stop"}
# A machine stays where it is, and one that could not start is tried again.
DEFAULTS = {"resource-stickiness": "1000", "failure-timeout": "60s"}


def _pairs(parent: Element, tag: str, name: str, values: Mapping[str, object]) -> None:
    holder = SubElement(parent, tag, id=name)
    for key, value in values.items():
        SubElement(holder, "nvpair", id=f"{name}.{key}", name=key, value=str(value))


def _primitive(name: str, agent: str, settings: Mapping[str, object], every: int, **timeouts: int) -> Element:
    kind = {"class": "stonith"} if agent.startswith("fence_") else {"class": "ocf", "provider": "heartbeat"}
    found = Element("primitive", kind, id=name, type=agent)
    _pairs(found, "instance_attributes", f"{name}.set", settings)
    operations = SubElement(found, "operations")
    for action, seconds in ({"start": 60, "stop": 60, "monitor": 60} | timeouts).items():
        interval = f"{every if action == 'monitor' else 0}s"
        SubElement(operations, "op", id=f"{name}.{action}", name=action, interval=interval, timeout=f"{seconds}s")
    return found


def _group(machine: Machine) -> Element:
    name = machine.project
    unmeasured = dict.fromkeys((f"autoset_utilization_{one}" for one in ("cpu", "host_memory", "hv_memory")), "false")
    settings = {"config": machine.file, "hypervisor": "qemu:///system", **unmeasured}
    domain = _primitive(f"machine.{name}", "VirtualDomain", settings, 10, start=120, stop=90)
    _pairs(domain, "utilization", f"machine.{name}.needs", {"memory": machine.memory + OVERHEAD})
    group = Element("group", id=GROUP + name)
    group.extend([_primitive(f"address.{name}", "IPaddr2", {"ip": machine.address}, 30), domain])
    return group


def _hosts(site: Described, resources: Element, constraints: Element, levels: Element) -> None:
    for number, (host, devices) in enumerate(site.fences.items()):
        for level, device in enumerate(devices, 1):
            name, settings = f"fence.{number}.{level}", {**device, "pcmk_host_list": host}
            if len(site.fences) == 2 and not number:
                settings["pcmk_delay_base"] = f"{HEAD_START}s"
            resources.append(_primitive(name, settings.pop("agent"), settings, 300))
            SubElement(constraints, "rsc_location", id=f"{name}.away", rsc=name, node=host, score="-INFINITY")
            SubElement(levels, "fencing-level", id=f"{name}.level", target=host, index=str(level), devices=name)
    # A machine's NIC always has a link, so its warden would take a dead trunk for its members' silence.
    place = SubElement(constraints, "rsc_location", {"rsc-pattern": f"^{GROUP[:-1]}[.]"}, id="linked")
    rule = SubElement(place, "rule", id="linked.rule", score="-INFINITY")
    for index in range(max(map(len, site.trunks.values()))):
        SubElement(rule, "expression", id=f"linked.{index}", attribute=f"link{index}", operation="ne", value="1")
    for host, nics in site.trunks.items():
        for index, nic in enumerate(nics):
            name = f"link.{host}.{index}"
            asked = {"interface": nic, "name": f"link{index}", "link_status_only": "true", "repeat_count": 2}
            resources.append(_primitive(name, "ethmonitor", asked | {"repeat_interval": 1}, 2))
            pinned = SubElement(constraints, "rsc_location", {"resource-discovery": "never"}, id=f"{name}.at", rsc=name)
            elsewhere = SubElement(pinned, "rule", id=f"{name}.rule", score="-INFINITY")
            SubElement(elsewhere, "expression", id=f"{name}.other", attribute="#uname", operation="ne", value=host)


def _part(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return SubElement(parent, tag) if found is None else found


def _replace(parent: Element, tag: str, name: str, values: Mapping[str, object]) -> None:
    parent[:] = [one for one in parent if one.get("id") != name]
    _pairs(parent, tag, name, values)
    parent.insert(0, parent[-1])
    del parent[-1]


def wanted(now: Element, site: Described, renewed: str = "") -> Element:
    """Return the configuration with the machine `renewed` as it should be. The others stay as they are, or go."""
    found = copy.deepcopy(now)
    resources, constraints, levels = (_part(found, tag) for tag in ("resources", "constraints", "fencing-topology"))
    groups = {str(one.get("id")).removeprefix(GROUP): one for one in resources.findall("group")}
    if renewed:
        groups[renewed] = _group(site.machines[renewed])
    resources[:], constraints[:], levels[:] = [], [], []
    _hosts(site, resources, constraints, levels)
    resources.extend(one for name, one in groups.items() if name in site.machines)
    _replace(_part(found, "crm_config"), "cluster_property_set", "bolted", OPTIONS)
    _replace(_part(found, "rsc_defaults"), "meta_attributes", "bolted.defaults", DEFAULTS)
    return found


def is_same(one: Element, other: Element) -> bool:
    return canonicalize(tostring(one), strip_text=True) == canonicalize(tostring(other), strip_text=True)


def files(now: Element) -> set[str]:
    """Return the domains' files that Pacemaker may still need."""
    return {str(one.get("value")) for one in now.iterfind(".//primitive[@type='VirtualDomain']//*[@name='config']")}
