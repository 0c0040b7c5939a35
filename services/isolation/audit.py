"""Compares the switches and BMCs with the database."""

import time

from . import bmc, leftovers, limits
from .config import Site
from .fabric import Fabric
from .ledger import Actor, note
from .power import Power
from .schema import Finding
from .store import Store
from .switch import SwitchError


def _difference(switch: str, line: str, manual: bool) -> Finding:
    advice = ". Correct the inventory, or the switch by hand" if manual else ""
    return Finding(subject=switch, message=line + advice, repairable=not manual)


class Auditor:
    def __init__(self, site: Site, store: Store, fabric: Fabric, power: Power) -> None:
        self._site, self._store, self._fabric, self._power = site, store, fabric, power
        self.findings: list[Finding] = []
        self.finished = 0.0

    def check(self, actor: Actor) -> list[Finding]:
        """Change nothing. What was not found last time goes into the audit log."""
        found, unused = self._withheld(), self._unused_networks()
        for switch, report in self._fabric.inspect(self._site.switches).items():
            if isinstance(report, SwitchError):
                found.append(Finding(subject=switch, message=f"cannot be read: {report}", repairable=False))
            else:
                found += [_difference(switch, line, line in report.manual) for line in report.differences]
                found += [Finding(subject=switch, message=line, repairable=False) for line in report.outside]
        lists, errors = bmc.each(self._site.nodes, self._node)
        found += [finding for findings in lists.values() for finding in findings]
        found += [Finding(subject=name, message=error.cause, repairable=False) for name, error in errors.items()]
        found += [one for one in self._unused_networks() if one in unused]  # A create takes its nodes a moment later.
        with self._store.transaction() as db:
            for finding in found:
                if finding not in self.findings:
                    note(db, actor, "found", finding.subject, finding.message)
            self.findings, self.finished = found, time.time()
        return found

    def _withheld(self) -> list[Finding]:
        """Nodes that tenants cannot have, for a reason that the provider may not have noticed."""
        with self._store.transaction() as db:
            rows = [row for row in db.execute("SELECT * FROM nodes") if row["name"] in self._site.nodes]
        found = [(row["name"], row["reason"]) for row in rows if row["reason"].startswith(leftovers.WAITING)]
        found += [
            (row["name"], f"is not rented, since nothing isolates its link {link}: unplug it, or see accept_links")
            for row in rows
            for link in limits.stray_links(self._site.nodes[row["name"]], row)
        ]
        return [Finding(subject=name, message=message, repairable=False, fault=False) for name, message in found]

    def _unused_networks(self) -> list[Finding]:
        with self._store.transaction() as db:
            networks = db.execute("SELECT id, project, network FROM vlans WHERE NOT retired AND network NOT NULL")
            labels = {tuple(row) for row in db.execute("SELECT project, label FROM nodes")}
            used = {vlan for (vlan,) in db.execute("SELECT vlan FROM nodes UNION SELECT vlan FROM attachments")}
            return [
                Finding(
                    subject=f"VLAN {vlan}",
                    message=f"the network {name} of {project} has no node. Unless its members are all at other sites, "
                    "that project should run enclave_release",
                    repairable=False,
                    fault=False,
                )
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
        if row["vlan"] is None and bmc.known_power(controller):
            with self._power.reserve([name]):  # It may only be on its way off.
                with self._store.transaction() as db:
                    state, vlan = db.execute("SELECT state, vlan FROM nodes WHERE name = ?", (name,)).fetchone()
                if vlan is None and repair:
                    self._power.switch_off(name)
                elif vlan is None and bmc.known_power(controller):
                    found.append(Finding(subject=name, message=f"is {state}, and its power is on", repairable=True))
        for account in bmc.unknown_accounts(controller, self._site.nodes[name].bmc):
            found.append(Finding(subject=name, message=f"its BMC has an unknown account {account!a}", repairable=False))
        return found
