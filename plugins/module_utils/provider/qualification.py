"""Takes one node through all that a server meets at a site, and keeps a report that anybody may read.

roles/site_qualify calls the steps in order. It makes and releases the enclave itself.
"""

import base64
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .. import files, keys
from ..airlock import gate
from ..build import currency
from ..client import node_names
from ..client.home import home
from ..client.isolation import Node
from ..client.site import Say, Site
from ..errors import BoltedError, printable
from ..evidence.outcome import Outcome
from ..judge.policy import HANDOFF_PCR
from ..judge.reader import BadEvidence
from ..site import preflight
from . import baselines, enrolment, recovery, redaction, upkeep
from .inspection import ENROLMENT, RECOVERY, at_hand, inspection, rejected

REASON = "site_qualify has not passed it yet"
KIND = "qualification"


def _collection_version() -> str:
    top = currency.SOURCE.parent
    if (top / "MANIFEST.json").exists():
        return str(json.loads((top / "MANIFEST.json").read_bytes())["collection_info"]["version"])
    return next(
        line.split()[1] for line in (top / "galaxy.yml").read_text().splitlines() if line.startswith("version:")
    )


@dataclass
class Qualification:
    site: Site
    name: str
    path: Path
    choices: enrolment.Choices
    warn: Say

    @property
    def enclave(self) -> str:
        return f"qualify-{files.sha256(self.name.encode())[:8]}"

    @property
    def _node(self) -> Node:
        return self.site.service.nodes()[self.name]

    def _redactor(self, *more: str) -> redaction.Redactor:
        config, node = self.site.config, self._node
        names = [self.name, config.name, config.gateway_address, str(urlsplit(config.url).hostname), str(home())]
        names += [str(Path.home()), *(port.split()[0] for port in node.ports), *redaction.private_words(node.hardware)]
        return redaction.Redactor(config.token.read_bytes(), [*names, *more])

    def _change(self, change: Callable[[dict[str, Any]], object]) -> None:
        report = files.read_document(self.path)
        change(report)
        files.write_document(self.path, report, 0o644)

    def _note(self, **parts: object) -> None:
        self._change(lambda report: report.update(parts))

    def begin(self, ansible: str) -> None:
        """The node is out of service until it has passed, so that no tenant takes it between two steps."""
        site = self.site
        site.service.require_provider("site_qualify")
        node_names.check([self.name], site.service.nodes(), "site_qualify_node")
        node = self._node
        if node.state == "rejected" or (node.mine and node.label == RECOVERY):
            raise BoltedError(f"{self.name} is not free: run node_recover -e node_recover_nodes={self.name} first")
        if not (at_hand(node, ENROLMENT) or (node.mine and node.label == self.enclave)):
            raise BoltedError(f"{self.name} cannot be qualified while a project has it: wait for its release")
        if self.path.exists() and not self._is_report():
            raise BoltedError(f"{self.path} is not a report of site_qualify: choose another site_qualify_report")
        packages = currency.versions(gate.Firmware.of(site).manifest.get("inputs", {}).get("debian", {}))
        versions = {"collection": _collection_version(), "ansible": ansible, "firmware": packages}
        files.write_document(self.path, {"kind": KIND, "passed": False, "versions": versions, "steps": []}, 0o644)
        if not node.maintenance:
            upkeep.maintain(site, [self.name], REASON)

    def _is_report(self) -> bool:
        try:
            return files.read_document(self.path).get("kind") == KIND
        except (BoltedError, OSError):
            return False

    def close_step(self, failure: str = "") -> None:
        """End the step that is under way, if there is one."""

        def close(report: dict[str, Any]) -> None:
            for step in (one for one in report["steps"] if "result" not in one):
                step |= {"seconds": round(time.time() - step["began"], 1), "result": "failed" if failure else "passed"}
                step |= {"reason": self._redactor().text(printable(" ".join(failure.split()), 4000))} if failure else {}

        self._change(close)

    def perform(self, step: str) -> None:
        self.close_step()
        if step == "release":
            self._note(switch={"admitted": self._ports()})
        self._change(lambda report: report["steps"].append({"step": step, "began": round(time.time(), 1)}))
        work = {
            "preflight": self._preflight,
            "enrolment": self._enrol,
            "refusal": self._refuse,
            "recovery": self._recover,
            "audit": self._audit,
        }
        if step in work:
            work[step]()

    def _ports(self) -> list[str]:
        return list(map(self._redactor().text, self.site.service.call("GET", f"nodes/{self.name}/switch")))

    def _preflight(self) -> None:
        found = self.site.service.call("GET", f"nodes/{self.name}/bmc?whole=true")
        redactor = self._redactor(*redaction.private_words(found["answers"]), *found["unknown_accounts"])
        findings = preflight.check(found, is_signed=True)  # The boots that follow show whether it is.
        for line in preflight.lines({self.name: findings}):
            self.site.say(line)
        kept = {key: found[key] for key in ("model", "firmware", "tpm", "wants", "answers")}
        self._note(bmc=redactor.document(kept), preflight=[redactor.text(one.text) for one in findings])
        if any(one.is_fault for one in findings):
            raise BoltedError(f"the preflight found settings to change: see above, and site_preflight_fix={self.name}")

    def _enrol(self) -> None:
        """A node that has a baseline has had tenants, so nothing new is believed of it."""
        is_new = not self._node.baselines
        choices = enrolment.Choices(self.choices.roots, applications=self.choices.applications, store=is_new)
        if refusal := enrolment.enrol(self.site, [self.name], choices, self.warn, self._keep_log)[1].get(self.name):
            raise BoltedError(f"{self.name} {refusal}")
        if is_new:
            baselines.publish(self.site, [self.name], keep_old=False)
        node = self._node
        self._note(hardware=self._redactor().document(node.hardware), baseline=node.baselines[0])

    def _keep_log(self, log: bytes) -> None:
        try:
            self._note(event_log=base64.b64encode(self._redactor().event_log(log)).decode())
        except BadEvidence as error:  # Its bytes could hold anything, so they stay out.
            self._note(event_log=None, event_log_error=str(error))

    def _refuse(self) -> None:
        """Judge the node against another claim than it measured, as if an earlier tenant's system were answering."""
        exits = {self.name: rejected("site_qualify forced a refusal")}
        with inspection(self.site, RECOVERY, {self.name: self._node}, exits) as (airlocks, moves):
            refusals = airlocks.boot(moves)
            airlocks.signing_key = keys.generate()
            refusal = (refusals or gate.judge_nodes(airlocks)).get(self.name)
        if not refusal:
            raise BoltedError(f"{self.name} passed the gate with another's claim: do not rent it, and report this")
        if refusal.outcome is not Outcome.FAILED or not refusal.detail.startswith(f"PCR {HANDOFF_PCR} "):
            raise BoltedError(f"{self.name} {refusal}")
        self.site.say(f"{self.name}: refused, as it should be, since {refusal.detail}")
        self._change(lambda report: report["switch"].update(rejected=self._ports()))

    def _recover(self) -> None:
        if refusal := recovery.recover(self.site, [self.name], wipe=False)[1].get(self.name):
            raise BoltedError(f"{self.name} {refusal}")

    def _audit(self) -> None:
        """Only what concerns this node counts."""
        ports = [tuple(port.split(" ", 1)) for port in self._node.ports]

        def concerns_it(subject: str, message: str) -> bool:
            starts = [(f"{port} ", "cannot be read") for switch, port in ports if switch == subject]
            return subject == self.name or any(map(message.startswith, starts))

        faults = [
            f"{one['subject']}: {one['message']}"
            for one in self.site.service.call("POST", "audits")
            if one["fault"] and concerns_it(one["subject"], one["message"])
        ]
        if faults:
            raise BoltedError(printable("; ".join(faults), 2000))

    def end(self) -> None:
        self.close_step()
        self._note(passed=True)
        if self._node.maintenance == REASON:
            upkeep.maintain(self.site, [self.name], "")
        for step in files.read_document(self.path)["steps"]:
            self.site.say(f"{step['step']}: {step['result']} in {step['seconds']:.0f} s")
        self.site.say(f"{self.name} is qualified. The report is {self.path}")
