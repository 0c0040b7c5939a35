"""Compares the switches and BMCs with the database."""

import sqlite3
import time
from collections.abc import Mapping

from . import bmc, leftovers, limits
from .config import Port, Site
from .fabric import Fabric
from .ledger import Actor, note
from .power import Power
from .schema import Finding
from .store import Store
from .switch import Report, SwitchError


def _warning(subject: str, message: str) -> Finding:
    return Finding(subject=subject, message=message, repairable=False, fault=False)


class Auditor:
    def __init__(self, site: Site, store: Store, fabric: Fabric, power: Power) -> None:
        self._site, self._store, self._fabric, self._power = site, store, fabric, power
        self.findings: list[Finding] = []
        self.finished = 0.0

    def check(self, actor: Actor) -> list[Finding]:
        """Change nothing. What was not found last time goes into the audit log."""
        found, unused = self._withheld(), self._unused_networks()
        reports, told = self._fabric.inspect(self._site.switches), dict[str, list[tuple[str, str, str]]]()
        for switch, report in reports.items():
            if isinstance(report, SwitchError):
                found.append(Finding(subject=switch, message=f"cannot be read: {report}", repairable=False))
                continue
            with self._store.transaction() as db:
                for line in report.differences:
                    whose, entries = self._exposed(db, switch, line.split()[0], report)
                    advice = ". Correct the inventory, or the switch by hand" * (line in report.manual)
                    found.append(Finding(subject=switch, message=line + whose + advice, repairable=not advice))
                    told[switch + found[-1].message] = entries
            lines = [*report.outside, *self._pair(switch, report, reports)]
            found += [Finding(subject=switch, message=line, repairable=False) for line in lines]
        lists, errors = bmc.each(self._site.nodes, self._node)
        found += [finding for findings in lists.values() for finding in findings]
        found += [Finding(subject=name, message=error.cause, repairable=False) for name, error in errors.items()]
        found += [one for one in self._unused_networks() if one in unused]  # A create takes its nodes a moment later.
        with self._store.transaction() as db:
            for finding in found:
                if finding not in self.findings:
                    note(db, actor, "found", finding.subject, finding.message)
                    for project, subject, detail in told.get(finding.subject + finding.message, []):
                        note(db, actor, "exposed", subject, detail, about=project)
            self.findings, self.finished = found, time.time()
        return found

    def _exposed(
        self, db: sqlite3.Connection, switch: str, port: str, report: Report
    ) -> tuple[str, list[tuple[str, str, str]]]:
        """Say whose server and networks a wrong port touches: for the provider, and in each project's own log."""
        site, place, words, entries = self._site, Port(switch=switch, name=port), "", []
        owner = next((name for name, one in site.projects.items() if place in one.ports()), None)
        subject = "gateway" if owner else ""
        for name in (name for name, node in site.nodes.items() if any(nic.port == place for nic in node.nics)):
            subject, (owner,) = name, db.execute("SELECT project FROM nodes WHERE name = ?", (name,)).fetchone()
        if not subject:
            return "", []
        if owner:
            words = f". That is the port of {'the ' * (subject == 'gateway')}{subject} of {owner}"
            own = {vlan for (vlan,) in db.execute("SELECT id FROM vlans WHERE project = ?", (owner,))}
            if not (report.behind and own.issuperset(report.carried[port])):
                entries.append((owner, subject, "its switch port was not as Bolted had set it"))
        for vlan, project, network in db.execute("SELECT id, project, network FROM vlans WHERE NOT retired"):
            if vlan in report.carried[port] and project != owner:
                words += f". It puts {subject} on a network of {project}"
                entries.append((project, network or "airlock", "a machine that is not the project's was on its VLAN"))
        return words, entries

    def _pair(self, switch: str, report: Report, reports: Mapping[str, Report | SwitchError]) -> list[str]:
        peer = self._site.peers.get(switch, switch)
        other, lines = reports[peer], [f"its peer link to {peer} is down"] * report.alone
        if peer != switch and isinstance(other, Report) and other.domain != report.domain:
            lines.append(f"its pair is {report.domain!a}, and that of {peer} is {other.domain!a}")
        return lines

    def _withheld(self) -> list[Finding]:
        """Nodes that tenants cannot have, for a reason that the provider may not have noticed."""
        with self._store.transaction() as db:
            rows = [row for row in db.execute("SELECT * FROM nodes") if row["name"] in self._site.nodes]
        found = [_warning(row["name"], row["reason"]) for row in rows if row["reason"].startswith(leftovers.WAITING)]
        links = [(row["name"], link) for row in rows for link in limits.stray_links(self._site.nodes[row["name"]], row)]
        why = "is not rented, since nothing isolates its link {}: unplug it, or see accept_links"
        return found + [_warning(name, why.format(link)) for name, link in links]

    def _unused_networks(self) -> list[Finding]:
        with self._store.transaction() as db:
            networks = db.execute("SELECT id, project, network FROM vlans WHERE NOT retired AND network NOT NULL")
            labels = {tuple(row) for row in db.execute("SELECT project, label FROM nodes")}
            used = {vlan for (vlan,) in db.execute("SELECT vlan FROM nodes UNION SELECT vlan FROM attachments")}
            why = "has no node. Unless its members are all at other sites, that project should run enclave_release"
            return [
                _warning(f"VLAN {vlan}", f"the network {name} of {project} {why}")
                for vlan, project, name in networks
                if vlan not in used and (project, name.partition(".")[0]) not in labels
            ]

    def repair(self, actor: Actor) -> None:
        with self._store.transaction() as db:
            note(db, actor, "repair", "site")
        self._fabric.sync(self._site.switches, force=True)
        bmc.each(self._site.nodes, lambda name: self._node(name, repair=True))

    def _node(self, name: str, repair: bool = False) -> list[Finding]:
        with self._store.transaction() as db:
            row = db.execute("SELECT * FROM nodes WHERE name = ?", (name,)).fetchone()
        if row["maintenance"] and not row["project"]:  # Somebody may be working on it.
            return []
        controller, found = self._power.controller(name), []
        if not (row["vlan"] or row["waits_on"]) and bmc.known_power(controller):
            with self._power.reserve([name]):  # It may only be on its way off.
                with self._store.transaction() as db:
                    query = "SELECT state, coalesce(vlan, waits_on) FROM nodes WHERE name = ?"
                    state, vlan = db.execute(query, (name,)).fetchone()
                if vlan is None and repair:
                    self._power.switch_off(name)
                elif vlan is None and bmc.known_power(controller):
                    found.append(Finding(subject=name, message=f"is {state}, and its power is on", repairable=True))
        for account in bmc.unknown_accounts(controller, self._site.nodes[name].bmc):
            found.append(Finding(subject=name, message=f"its BMC has an unknown account {account!a}", repairable=False))
        return found
