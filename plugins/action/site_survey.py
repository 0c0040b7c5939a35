"""Print what a preflight found."""

from typing import Any

from ..module_utils import text
from ..module_utils.site import preflight
from ..modules.site_survey import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        self.say(*text.table(preflight.rows(arguments["survey"])))
        due = [node for node, found in arguments["survey"].items() if preflight.advice(found)]
        return {"changed": False, "failed": bool(due), "msg": f"{', '.join(due)}: see TO CHANGE above" if due else ""}
