"""Print what a preflight found."""

import json
from typing import Any

from ..module_utils import check_mode, text, values
from ..module_utils.client import node_names
from ..module_utils.site import preflight
from ..module_utils.site.findings import Finding
from ..modules.site_survey import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        survey = json.loads(arguments["survey"]) | json.loads(arguments["after"] or "{}")
        findings = {node: preflight.check(found, arguments["signed"]) for node, found in survey.items()}
        if arguments["plan"]:
            return {"changed": False, "changes": json.dumps(self._changes(arguments["fix"], findings))}
        self.say(*text.table(preflight.rows(survey, findings)), *preflight.lines(findings))
        if arguments["after"]:
            self.say("The changes take effect at each server's next boot. Enrol a node again if it was enrolled before")
        due = [node for node, found in findings.items() if any(one.is_fault for one in found)]
        fixable = [node for node in due if preflight.changes(findings[node])]
        fix = (
            f". To have their BMCs set what they can, add -e site_preflight_fix={','.join(fixable)}" if fixable else ""
        )
        return {
            "changed": False,
            "failed": bool(due),
            "msg": f"{', '.join(due)}: see TO CHANGE above{fix}" if due else "",
        }

    def _changes(self, fix: object, findings: dict[str, list[Finding]]) -> dict[str, Any]:
        names = values.nodes(fix, "a node in site_preflight_fix")
        node_names.check(names, findings, "site_preflight_fix")
        changes = {name: one for name in names if (one := preflight.changes(findings[name]))}
        lines = preflight.lines({name: [one for one in findings[name] if one.bios or one.other] for name in changes})
        self.say(*(f"{'Would change' if check_mode.active else 'Changing'} {line}" for line in lines))
        return {} if check_mode.active else changes
