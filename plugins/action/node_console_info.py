"""Show the serial log of one of the project's nodes."""

from typing import Any

from ..module_utils import reports, values
from ..module_utils.client.site import connect
from ..modules.node_console_info import DOCUMENTATION
from ..plugin_utils.controller import ControllerAction, Result


class ActionModule(ControllerAction):
    documentation = DOCUMENTATION

    def perform(self, arguments: dict[str, Any]) -> Result:
        name = values.name(arguments["node"], "node_console_node", 63, values.DOTTED)
        count = values.number(arguments["lines"], "node_console_lines", 1, 100000)
        with connect(arguments["site"], self.say) as site:
            lines = reports.console(site, name, count)
        self.say(*lines or ["Its console is blank"])
        return {"changed": False, "lines": lines}
