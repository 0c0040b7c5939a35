"""Brings a switch to what is wanted, and says how what it then reads back differs."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from .model import Driver, Observed, Port, Rejected, Setting, Vlans, Wanted, listed

# A port is configured in one round and opened in the next. One that changes its port channel takes a third.
ROUNDS = 3


@dataclass
class Report:
    """The switch as it was last read. roles/switch/README.md describes each field."""

    differences: list[str] = field(default_factory=list)
    manual: list[str] = field(default_factory=list)
    outside: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)
    lacking: list[int] = field(default_factory=list)
    busy: list[int] = field(default_factory=list)
    carried: dict[str, list[int]] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    printed: dict[str, str] = field(default_factory=dict)
    sent: int = 0


def apply(driver: Driver, wanted: Wanted) -> Report:
    observed, refusals, sent = driver.read(wanted), {}, 0
    for _ in range(ROUNDS):
        batches = [batch for batch in driver.plan(observed, wanted) if tuple(batch) not in refusals]
        if not batches:
            break
        for batch in batches:
            try:
                driver.send(batch)
                sent += 1
            except Rejected as error:
                refusals[tuple(batch)] = f"{batch[0]}: {error}"
        observed = driver.read(wanted)
    if sent or not driver.is_saved():
        driver.save()
    report = compare(driver, observed, wanted, {})
    report.refusals, report.sent = list(refusals.values()), sent
    return report


def inspect(driver: Driver, wanted: Wanted) -> Report:
    observed = driver.read(wanted)
    report = compare(driver, observed, wanted, driver.negotiated_trunks())
    report.printed = {name: observed.ports[name].printed for name in wanted.ports if name in observed.ports}
    if not driver.is_saved():
        report.differences.append("its running configuration is not saved")
    return report


def compare(driver: Driver, observed: Observed, wanted: Wanted, negotiated: dict[str, Vlans]) -> Report:
    report, theirs = Report(), observed.in_use(wanted)
    existing = wanted.vlans if observed.vlans is None else observed.vlans
    lacking = set(wanted.vlans - (existing - observed.suspended))
    lingering = (existing & wanted.pool) - wanted.vlans - theirs.keys()
    report.differences += [f"VLAN {vlan} is missing or suspended" for vlan in sorted(lacking)]
    report.differences += [f"VLAN {vlan} exists, and nobody has it" for vlan in sorted(lingering)]

    present = set(existing) | theirs.keys()
    for name, setting in wanted.ports.items():
        port = observed.ports.get(name)
        channel = observed.ports.get(port.channel) if port and port.channel and not port.shut else None
        carried = (port.carried if port else frozenset()) | (channel.carried if channel else frozenset())
        report.carried[name] = sorted(carried)
        present |= carried
        if port is None or (port.fault and setting.mode != "shut"):
            problem = f"has no working device ({port.fault})" if port else "does not exist"
            mendable = False
            lacking |= setting.vlans if setting.mode == "uplink" else set()
        elif setting.mode == "uplink":
            problem = _uplink_problem(port, setting, wanted, theirs)
            mendable = _may_mend_uplink(driver, port)
            lacking |= setting.vlans - carried if port.mode == "trunk" and not port.channel else setting.vlans
        else:
            problem, mendable = _problem(port, setting, wanted.mtu), True
            if not problem and setting.channel:
                problem = _problem(channel or Port(shut=True), wanted.channels[setting.channel], wanted.mtu)
                problem = problem and f"is in {setting.channel}, which {problem}"
        if problem:
            report.wrong.append(name)
            report.differences.append(f"{name} {problem}")
            if not mendable:
                report.manual.append(f"{name} {problem}")

    report.outside = list(_outside(observed, wanted, negotiated))
    report.lacking = sorted(lacking | (wanted.vlans & theirs.keys()))
    report.busy = sorted((present & wanted.pool) - wanted.vlans)
    return report


def _problem(port: Port, setting: Setting, mtu: int) -> str:
    if port.shut if setting.mode == "shut" else not port.shut and port.fits(setting, mtu):
        return ""
    if str(port) != str(setting):
        return f"is {port}, and should be {setting}"
    flaws = [*(f"lacks '{line}'" for line in port.lacks), *(f"has '{line}'" for line in port.strays)]
    return " and ".join(flaws) or f"has MTU {port.mtu}, and should have {mtu}"


def _uplink_problem(port: Port, setting: Setting, wanted: Wanted, theirs: dict[int, str]) -> str:
    if port.channel:
        return f"is in {port.channel}: name that as the uplink"
    if port.shut or port.mode != "trunk":
        return f"is {port}, and an uplink must be a trunk"
    ours = (port.carried & wanted.pool) - (theirs.keys() - setting.vlans)
    if ours != setting.vlans:
        return f"carries the tenant VLANs {listed(ours)}, and should carry {listed(setting.vlans)}"
    return f"has MTU {port.mtu}, and should have {wanted.mtu}" if port.mtu < wanted.mtu else ""


def _may_mend_uplink(driver: Driver, port: Port) -> bool:
    return driver.opens_uplinks if port.shut else port.mode == "trunk" and not port.channel


def _outside(observed: Observed, wanted: Wanted, negotiated: dict[str, Vlans]) -> Iterator[str]:
    """Ways into tenants' VLANs that we may not close."""
    for vlan in sorted(observed.routed & wanted.pool):
        yield f"the switch has an interface Vlan{vlan}, which is in site_vlans"
    for name, port in observed.ports.items():
        if name not in wanted.ports and name not in wanted.channels and not port.shut:
            # A dynamic port counts as it is now, or every unused port of an IOS switch would.
            carried = negotiated.get(name, port.extra | {port.access}) if port.mode == "dynamic" else port.carried
            if port.channel in wanted.channels:
                yield f"{name} is not in the inventory, and is in {port.channel}"
            elif not port.channel and carried & wanted.pool:
                yield f"{name} is not in the inventory, and carries the tenant VLANs {listed(carried & wanted.pool)}"
        elif name in wanted.ports and wanted.ports[name].mode == "uplink" and port.native in wanted.pool:
            yield f"the uplink {name} has the tenant VLAN {port.native} as its native VLAN"
